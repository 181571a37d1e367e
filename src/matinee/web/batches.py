"""Known users' lists. Requests that arrive together are scored together, at a fraction of the cost.

It all runs on the event loop, as a hop to a thread takes longer than an answer does.
"""

import asyncio
from contextlib import suppress
from urllib.parse import parse_qs

from fastapi import Response

from matinee.errors import NotFoundError
from matinee.web.live import LiveModel
from matinee.web.responses import rows
from matinee.web.schemas import ListOptions


class Batches:
    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._waiting: dict[bytes, tuple[list[int | str], list[Response]]] = {}

    async def answer(self, user: str, query: bytes) -> Response:
        """The list that a query string of `ListOptions` asks for."""
        users, answers = self._waiting.setdefault(query, ([], []))
        place = len(users)
        # Numbers are looked up far more quickly than text.
        users.append(int(user) if len(user) < 19 and user.isdecimal() and user[0] != "0" else user)
        # Two turns of the loop let in the requests that have already come, and wait for none.
        await asyncio.sleep(0)
        await asyncio.sleep(0)
        if place == 0:
            del self._waiting[query]
            if len(users) > 1:
                with suppress(NotFoundError):
                    answers += self._lists(users, query)
        # One person's unknown id or short list must not spoil the others', so then each asks alone.
        return answers[place] if answers else self._lists([users[place]], query)[0]

    def _lists(self, users: list[int | str], query: bytes) -> list[Response]:
        """One for each user, or none if the lists cannot be told apart by their lengths."""
        given = parse_qs(query.decode("latin-1"), keep_blank_values=True)
        asked = ListOptions.model_validate(
            {name: values if "genre" in name else values[-1] for name, values in given.items()}
        )
        model = self._live.current
        lists = model.lists(model.people(users), asked.options())
        if len(users) == 1:
            return [rows(lists, asked.format)]
        full = len(lists) == asked.n * len(users)
        return [rows(one, asked.format) for one in lists.iter_slices(asked.n)] if full else []
