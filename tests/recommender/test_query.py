"""Questions put to a Recommender, with answers worked out from the tables it was trained on."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import matinee
from benchmarks.synthetic import GENRES
from matinee import MatineeError, NotFoundError
from matinee.models import DEFAULT
from matinee.recommender import recommender


@pytest.fixture(scope="module")
def model(trained):
    return trained(DEFAULT)


@pytest.fixture(scope="module")
def seen(ratings):
    return lambda *users: set(ratings.filter(pl.col("userId").is_in(users))["movieId"])


def test_a_list_is_the_unseen_films_in_order_of_score(trained, seen):
    als = trained("als")
    scores = als.model.films @ als.model.users[6]
    expected = [film for film in np.argsort(-scores) + 1 if film not in seen(7)]
    assert als.recommend(7)["movieId"].to_list() == expected[:20]


def test_a_list_has_the_documented_fields(model, movies):
    films = model.recommend(7)
    fields = "userId rank movieId title year genres predicted low high because"
    assert films.columns[:10] == fields.split()
    written = films.select(
        "movieId",
        title=pl.format("{} ({})", "title", "year"),
        genres=pl.col("genres").list.join("|"),
    )
    assert_frame_equal(written, movies[films["movieId"] - 1])
    assert "userId" not in model.recommend(like=1)


@given(
    n=st.integers(1, 500),
    genre=st.lists(st.sampled_from(GENRES), max_size=2),
    not_genre=st.lists(st.sampled_from(GENRES), max_size=2),
    since=st.none() | st.integers(1950, 2000),
    until=st.none() | st.integers(2000, 2030),
    adventure=st.sampled_from([0, 0.5, 1]),
    users=st.sampled_from([[7], [7, 8]]),
)
def test_filters_leave_a_list_as_full_as_it_can_be(
    model, movies, seen, n, genre, not_genre, since, until, adventure, users
):
    fitting = {
        film
        for film, title, genres in movies.iter_rows()
        if (since or 0) <= int(title[-5:-1]) <= (until or 9999)
        and any(name in genres for name in genre or [""])
        and not any(name in genres for name in not_genre)
    } - seen(*users)
    filters = {"genre": genre, "not_genre": not_genre, "since": since, "until": until}
    films = model.recommend(users, n, adventure=adventure, together=len(users) > 1, **filters)
    assert len(films) == len(fitting & set(films["movieId"])) == min(n, len(fitting))
    assert films["rank"].to_list() == list(range(1, len(films) + 1))


def test_genres_are_found_however_written(model):
    assert_frame_equal(model.recommend(7, genre="sci fi"), model.recommend(7, genre=["Sci-Fi"]))


def test_adventure_leads_to_lesser_known_films(model):
    def fame(adventure):
        films = model.recommend(range(1, 40), adventure=adventure)["movieId"]
        return model.counts[films - 1].mean()

    assert fame(0) > fame(0.5) > fame(1)


def test_sorting_by_rating_gives_higher_stars_without_one_off_raves(ratings, movies):
    raves = ratings[:5].with_columns(movieId=pl.int_range(396, 401), rating=5.0)
    model = matinee.train(pl.concat([ratings, raves], how="vertical_relaxed"), algorithm="bayes")
    films = model.recommend(range(2, 40), 5, sort="rating")
    assert films["predicted"].mean() > ratings["rating"].mean() + 0.5
    assert (films["movieId"] > 395).mean() < 0.02


def test_a_group_gets_one_list_with_each_ones_stars(trained, seen):
    model = trained("bayes")
    films = model.recommend([1, 2], ratings={5: 5, 6: 1}, together=True)
    assert len(films) == 20
    assert not set(films["movieId"]) & (seen(1, 2) | {5, 6})
    own = model.predict(films.select("movieId", userId=2))["predicted"]
    np.testing.assert_allclose(films["predicted_2"], own, atol=1e-3)
    each = films.select("predicted_1", "predicted_2", "predicted_newcomer1")
    np.testing.assert_allclose(films["predicted"], each.mean_horizontal(), atol=0.1)


def test_a_shared_list_suits_each_better_than_the_others_own_choice_does(trained, seen):
    model, unseen = trained("als"), set(range(1, 401)) - seen(1, 2)
    scores = model.model.users[:2] @ model.model.films.T
    shared = model.recommend([1, 2], 10, together=True)["movieId"] - 1
    for own, other in zip(scores, (2, 1), strict=True):
        theirs = model.recommend(other, 10, among=unseen)["movieId"] - 1
        assert own[shared].sum() > own[theirs].sum()


def test_among_ranks_only_the_given_films(model, seen):
    wanted = list(range(1, 400, 9))
    films = model.recommend(7, 100, among=pl.DataFrame({"movieId": [*wanted, 9999]}))
    assert set(films["movieId"]) == set(wanted) - seen(7)
    assert_frame_equal(model.recommend(7, 100, among=wanted), films)


def test_batches_join_up_into_the_same_lists(model, monkeypatch):
    whole = model.recommend_all(3)
    monkeypatch.setattr(recommender, "SCORES_AT_ONCE", 400 * 7)
    assert_frame_equal(model.recommend_all(3), whole, abs_tol=1e-3)


def test_threads_can_share_a_recommender(model):
    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(model.recommend, range(1, 40)))
    assert_frame_equal(pl.concat(lists), pl.concat(map(model.recommend, range(1, 40))))


def test_predictions_keep_their_order_and_flag_what_is_unknown(trained, ratings, monkeypatch):
    model, mean = trained("bayes"), ratings["rating"].mean()
    pairs = pl.DataFrame({"userId": ["9", "x", "2", "0", "9"], "movieId": [4, 4, 999, 999, 4]})
    answers = model.predict(pairs)
    assert_frame_equal(answers["userId", "movieId"], pairs)
    assert answers["unknown"].to_list() == [None, "user", "film", "both", None]
    assert answers.row(0) == answers.row(4)
    assert answers[3, "low"] < mean < answers[3, "high"]
    assert answers[3, "predicted"] == model.predict(pairs[3])[0, "predicted"]
    assert model.predict(pairs.clear()).columns == answers.columns
    monkeypatch.setattr(recommender, "PAIRS_AT_ONCE", 2)
    assert_frame_equal(model.predict(pairs), answers)


def test_the_baseline_predicts_each_films_damped_mean(trained, ratings):
    stars = ratings.filter(movieId=4)["rating"]
    expected = (stars.sum() + 5 * ratings["rating"].mean()) / (len(stars) + 5)
    answer = trained("popular").predict(pl.DataFrame({"userId": 1, "movieId": 4}))
    assert answer.row(0)[2:5] == (pytest.approx(expected, abs=1e-3), None, None)


def test_similar_films_share_a_genre_and_leave_the_film_out(model, movies):
    films = model.similar("Film 4", 5)
    assert 4 not in films["movieId"]
    assert films["similarity"].is_sorted(descending=True)
    assert films["similarity"].is_between(0, 1).all()
    assert all(set(genres) & set(movies[3, "genres"].split("|")) for genres in films["genres"])
    assert model.similar(4, since=2010)["year"].min() >= 2010


def test_text_ids_come_back_as_they_were_given(ratings):
    named = ratings.with_columns(
        userId=pl.format("u{}", "userId"), movieId=pl.format("m{}", "movieId")
    )
    model = matinee.train(named, algorithm="als")
    assert model.recommend("u7")["userId"].unique().to_list() == ["u7"]
    films = model.recommend(ratings={"m1": 5}, n=400)["movieId"]
    assert set(films) == set(named["movieId"]) - {"m1"}
    with pytest.raises(NotFoundError, match="no user 7"):
        model.recommend(7)


@pytest.mark.parametrize(
    ("question", "complaint"),
    [
        ({"user": None}, "Say who"),
        ({"user": 0}, "no user 0"),
        ({"user": 10**30}, "no user 1000"),
        ({"user": "ann"}, "no user 'ann'"),
        ({"n": 0}, "n is 0"),
        ({"n": 2.5}, "n is 2.5"),
        ({"sort": "year"}, "sort is 'year'"),
        ({"adventure": 2}, "adventure is 2"),
        ({"adventure": "lots"}, "adventure is 'lots'"),
        ({"adventure": float("nan")}, "adventure is nan"),
        ({"since": "1990"}, "since is '1990'"),
        ({"since": 2000, "until": 1990}, "later than"),
        ({"genre": "Mime"}, "'Mime'.*Action"),
        ({"watchlist": "only"}, "no watchlist"),
        ({"together": True}, "from 2 to 50"),
        ({"user": [1, "1"], "together": True}, "different people"),
        ({"like": "Film 1"}, "one newcomer"),
        ({"user": None, "like": 1, "dislike": 1}, "both liked and disliked"),
        ({"user": None, "like": "Zardoz"}, "Zardoz"),
        ({"user": None, "ratings": {9999: 5}}, "9999"),
        ({"user": None, "ratings": {1: 11}}, "is 11. Expected a number from 0.5 to 5"),
        ({"user": None, "ratings": {1: "good"}}, "is 'good'"),
        ({"user": None, "ratings": {1: float("nan")}}, "is nan"),
        ({"user": None, "ratings": 5}, "Expected a path"),
    ],
)
def test_a_bad_question_is_refused_by_name(model, question, complaint):
    with pytest.raises(MatineeError, match=complaint):
        model.recommend(**{"user": 1} | question)
