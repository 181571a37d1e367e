import pytest
from fastapi.testclient import TestClient

from matinee import MatineeError
from matinee.web.app import create_app
from matinee.web.guard import check_exposure

TOKEN = "sixteen-letters!"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 201),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_the_page_itself_may_use_profiles(client, database, headers, status):
    assert client.post("/api/profiles", json={"name": "A"}, headers=headers).status_code == status
    assert client.get("/api/profiles", headers=headers).is_success == bool(database.names())


def test_a_token_guards_all_but_the_page_and_health(live, database):
    client = TestClient(create_app(live, database, TOKEN), "http://films.example")
    for given, status in ("", 401), (f"Bearer {TOKEN}x", 401), (f"Bearer {TOKEN}", 200):
        assert client.get("/api/profiles", headers={"Authorization": given}).status_code == status
    assert client.get("/api/health").json() == {"status": "ok"}
    assert "default-src 'self'" in client.get("/").headers["Content-Security-Policy"]


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("", None), ("::", "short")])
def test_an_open_address_needs_a_good_token(host, token):
    with pytest.raises(MatineeError, match="token"):
        check_exposure(host, token)
