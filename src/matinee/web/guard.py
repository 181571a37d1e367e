"""Who may ask. Other sites open in the same browser may not, nor anyone without the token."""

import re
import secrets

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from matinee.errors import MatineeError
from matinee.web.responses import refusal

_LOOPBACK = re.compile(r"(localhost|127(\.[0-9]{1,3}){3}|::1|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not _LOOPBACK.fullmatch(host):
        raise MatineeError(f"Others can reach {host!r}, so it needs --token or MATINEE_TOKEN.")
    if token is not None and not re.fullmatch(r"[!-~]{16,}", token):
        raise MatineeError("The token must be 16 or more ASCII letters, digits or signs.")


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._bearer = app, token and f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refused = scope["type"] == "http" and self._refusal(scope["path"], dict(scope["headers"]))
        await (refused or self._app)(scope, receive, send_guarded)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> Response | None:
        host = headers.get(b"host", b"")
        # A site can point its own name at this machine, but it cannot know the token.
        if not (self._bearer or _LOOPBACK.fullmatch(host.decode("latin-1"))):
            return refusal(403, "Without a token, this server answers only as localhost.")
        if not path.startswith("/api/"):
            return None
        foreign = headers.get(b"origin", host).split(b"://")[-1] != host
        if foreign or headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            return refusal(403, "This server does not answer other sites' pages.")
        given = headers.get(b"authorization", b"")
        if (
            self._bearer
            and path != "/api/health"
            and not secrets.compare_digest(given, self._bearer)
        ):
            challenge = {"WWW-Authenticate": "Bearer"}
            return refusal(401, "Expected the header Authorization: Bearer TOKEN.", challenge)
        return None
