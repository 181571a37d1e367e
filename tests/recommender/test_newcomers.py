"""The many ways to describe someone, which must all lead to the same history."""

import zipfile

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from matinee import MatineeError

STARS = {10: 5, 20: 4.5, 30: 1}


@pytest.fixture(scope="module")
def model(trained):
    return trained("bayes")


@pytest.fixture
def export(movies, tmp_path):
    """From Letterboxd: STARS and a film that is too new; 40 is watched, 50 and 60 are wished."""

    def lines(films, header=""):
        yield f"Date,Name,Year,Letterboxd URI{header}\n"
        for film in films:
            year, rating = movies[film - 1, "title"][-5:-1], f",{STARS[film]}" if header else ""
            yield f"2024-01-01,Film {film},{year},uri{film}{rating}\n"

    with zipfile.ZipFile(tmp_path / "ann.zip", "w") as archive:
        archive.writestr("ratings.csv", "".join(lines(STARS, ",Rating")) + ",Later,2090,uri,3\n")
        archive.writestr("watched.csv", "".join(lines([*STARS, 40])))
        archive.writestr("watchlist.csv", "".join(lines([50, 60])))
    return tmp_path / "ann.zip"


def unlisted(films):
    return set(range(1, 401)) - set(films["movieId"])


def test_titles_ids_frames_and_other_scales_say_the_same(model):
    expected, stars = model.recommend(ratings=STARS), pl.Series(STARS.values(), strict=False)
    for ratings in (
        {f"film {film}": rating for film, rating in STARS.items()},
        pl.DataFrame({"movieId": list(STARS), "rating": stars}),
        pl.DataFrame({"movieId": list(STARS), "rating/10": 2 * stars}).to_pandas(),
    ):
        assert_frame_equal(model.recommend(ratings=ratings), expected)


def test_like_and_dislike_are_the_ends_of_the_scale_and_outrank_a_file(model, export):
    expected = model.recommend(ratings={10: 0.5, 20: 4.5, 30: 5, 40: None})
    assert_frame_equal(model.recommend(ratings=export, like=30, dislike="Film 10"), expected)


def test_a_dislike_outranks_a_viewing_in_a_watch_log(train, ratings, movies):
    model = train(ratings.drop("rating"), "als", movies=movies)
    expected = model.recommend(like=10, n=400).remove(movieId=20).head(20).drop("rank")
    for asked in ({"like": 10}, {"ratings": {10: 1, 20: 1}}, {"ratings": {10: 5, 20: 5}}):
        assert_frame_equal(model.recommend(**asked, dislike=20).drop("rank"), expected)


def test_a_like_beside_ratings_out_of_five_counts_in_a_watch_log(train, ratings, movies):
    model = train(ratings.drop("rating"), "als", movies=movies)
    assert_frame_equal(model.recommend(ratings={10: 5}, like=20), model.recommend(like=[10, 20]))


def test_the_top_of_a_scale_is_on_it_though_float32_rounds_it_down(train, ratings):
    model = train(ratings.with_columns(pl.col("rating").cast(pl.Float64) * 0.94), "bayes")
    assert model.data.scale.high < 4.7
    for given in ({1: 4.7}, pl.DataFrame({"movieId": [1], "rating": [4.7]})):
        assert_frame_equal(model.recommend(ratings=given), model.recommend(like=1))


def test_film_ids_that_are_imdbs_match_an_imdb_export(train, ratings):
    constants = "tt" + pl.col("movieId").cast(pl.String).str.zfill(7)
    model = train(ratings.with_columns(movieId=constants), "popular")
    export = pl.DataFrame({"Const": ["tt0000012"], "Title": ["Il film"], "Your Rating": [8]})
    assert model.match(export)["movieId"].to_list() == ["tt0000012"]


@pytest.mark.parametrize("column", [pl.Series, pd.Series, pd.Index, pd.array, iter])
def test_any_column_will_do_for_a_list(model, column):
    asked = {"user": [1, 2], "among": list(range(1, 90)), "genre": ["Comedy", "Drama"]}
    columns = {name: column(values) for name, values in asked.items()}
    assert_frame_equal(model.recommend(**columns, not_genre=None), model.recommend(**asked))


def test_similar_refuses_an_option_that_it_would_ignore(model):
    with pytest.raises(MatineeError, match="similar takes no adventure"):
        model.similar(1, adventure=0.5)


def test_likes_add_to_a_file_of_one_user_but_not_of_several(model, ratings):
    own = ratings.filter(userId=1)
    films = model.recommend(ratings=own, like=400, n=400)
    assert unlisted(films) == {*own["movieId"], 400}
    with pytest.raises(MatineeError, match="one newcomer"):
        model.recommend(ratings=ratings[:500], like=400)


def test_nothing_rated_or_watched_comes_back(model, export, caplog):
    assert unlisted(model.recommend(ratings=export, n=400)) == {10, 20, 30, 40}
    assert "6 of 7 matched" in caplog.text


def test_a_watchlist_is_ranked_or_hidden(model, export):
    assert set(model.recommend(ratings=export, watchlist="only")["movieId"]) == {50, 60}
    films = model.recommend(ratings=export, n=400, watchlist="hide")
    assert unlisted(films) == {10, 20, 30, 40, 50, 60}


def test_a_group_ranks_the_watchlist_of_the_one_who_has_one(model, export, ratings):
    films = model.recommend(1, ratings=export, together=True, watchlist="only")
    assert set(films["movieId"]) == {50, 60} - set(ratings.filter(userId=1)["movieId"])


def test_known_users_and_newcomers_keep_their_own_lists_in_one_call(model, export):
    lists = model.recommend([2, 1], 400, ratings=[export, {1: 5}, export], watchlist="hide")
    alone = {
        "2": {"user": 2},
        "1": {"user": 1},
        "ann": {"ratings": export},
        "newcomer2": {"ratings": {1: 5}},
        "ann3": {"ratings": export},
    }
    assert lists["userId"].unique(maintain_order=True).to_list() == list(alone)
    for name, who in alone.items():
        expected = model.recommend(n=400, watchlist="hide", **who)
        assert unlisted(lists.filter(userId=name)) == unlisted(expected)


def test_each_user_of_a_file_gets_a_list_even_if_nothing_matches(model):
    file = pl.DataFrame({"userId": [10, 9, 10], "movieId": [1, 9999, 2], "rating": [5, 4, 3]})
    lists = model.recommend(ratings=file, n=3)
    assert lists["userId"].to_list() == [9, 9, 9, 10, 10, 10]
    assert_frame_equal(lists[3:].drop("userId"), model.recommend(ratings={1: 5, 2: 3}, n=3))


def test_match_accounts_for_every_row(model, export):
    rows = model.match(export)
    assert rows["row"].to_list() == list(range(1, 8))
    assert rows["movieId"].to_list() == [10, 20, 30, None, 40, 50, 60]
    assert rows[3, "status"] == "newer"
    unknown = model.match(pl.DataFrame({"title": ["Zardoz"]}))
    assert unknown["movieId", "status"].rows() == [(None, "not found")]
