import asyncio
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from matinee.web.batches import Batches
from matinee.web.schemas import LARGEST_BODY


def same(response, frame):
    assert response.status_code == 200, response.text
    assert_frame_equal(pl.DataFrame(response.json(), frame.schema), frame)
    assert list(response.json()[0]) == frame.columns


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n": 3, "sort": "rating", "not_genre": "drama"},
        {"genre": ["comedy", "Drama"], "since": 1990, "adventure": 0.5},
    ],
)
def test_lists_are_those_of_the_python_api(client, live, options):
    model = live.current
    same(client.get("/api/users/7/recommendations", params=options), model.recommend(7, **options))
    history = [{"movieId": 3, "rating": 5}, {"title": "Film 9", "rating": 1}, {"movieId": "4"}]
    same(
        client.post("/api/recommendations", json={"ratings": history, **options}),
        model.recommend(ratings={3: 5, 9: 1, 4: None}, **options),
    )


def test_other_answers_are_those_of_the_python_api(client, live):
    model, pairs = live.current, pl.DataFrame({"userId": [1, 999], "movieId": [2, 2]})
    same(client.post("/api/predictions", json=pairs.to_dicts()), model.predict(pairs))
    same(client.get("/api/search?text=flim 12&n=5"), model.search("flim 12", 5))
    same(client.get("/api/films/12/similar?until=2000"), model.similar(12, until=2000))


def test_among_limits_a_posted_history(client, caplog):
    asked = {"ratings": [{"movieId": 1, "rating": 4}], "among": [1, 2, "3"]}
    films = client.post("/api/recommendations", json=asked).json()
    assert {film["movieId"] for film in films} == {2, 3}
    assert not caplog.text


def test_starters_have_more_genres_than_the_most_rated(client, movies, ratings):
    most_rated = ratings["movieId"].value_counts().top_k(8, by="count").join(movies, on="movieId")
    genres = {genre for film in client.get("/api/starters").json()[:8] for genre in film["genres"]}
    assert len(genres) > len(set("|".join(most_rated["genres"]).split("|")))


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("users/999/recommendations", None, 404, "no user 999"),
        ("users/a%2Fb/recommendations", None, 404, "no user 'a/b'"),
        ("users/1/recommendations?n=1001", None, 422, "n is '1001'"),
        ("users/1/recommendations?genra=x", None, 422, "genra"),
        ("users/1/recommendations?genre=Polka", None, 422, "'Polka'"),
        ("users/1/recommendations?adventure=nan", None, 422, "adventure"),
        ("films/999/similar", None, 404, "'999'"),
        ("profiles/999/entries", None, 404, "no profile 999"),
        ("recommendations", {"ratings": [{"movieId": 999}]}, 404, "999"),
        ("recommendations", {"ratings": [{"movieId": 1, "rating": 6}]}, 422, "6"),
        ("recommendations", {"ratings": [], "among": [1, "Film 2"]}, 404, "id 'Film 2'"),
        ("recommendations", {"n": 1}, 422, "ratings is missing"),
        ("recommendations", {"ratings": "ratings.csv"}, 422, "list"),
        ("profiles", {"name": "\ud800"}, 422, "name"),
        ("profiles", {"name": "x" * LARGEST_BODY}, 413, "Too Large"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals_give_the_reason(client, path, body, status, reason):
    content = body and json.dumps(body)
    headers = {"Content-Type": "application/json"}
    answer = client.request(
        "POST" if body else "GET", f"/api/{path}", content=content, headers=headers
    )
    assert answer.status_code == status
    assert reason in answer.text


@pytest.mark.parametrize("users", [["1", "2", "1", "003"], ["1", "999", "2"]])
def test_requests_that_arrive_together_get_their_own_answers(live, users):
    batches = Batches(live)
    asked = [(user, query) for user in users for query in (b"n=5", b"n=7", b"n=399")]

    async def films(user, query):
        try:
            return [row["movieId"] for row in json.loads((await batches.answer(user, query)).body)][
                :9
            ]
        except ValueError as error:
            return str(error)

    async def together():
        return await asyncio.gather(*(films(*one) for one in asked))

    assert asyncio.run(together()) == [asyncio.run(films(*one)) for one in asked]
