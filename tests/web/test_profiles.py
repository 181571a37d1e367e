import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import matinee
from matinee.web.database import Database

EXPORT = "title,year,rating/5,date\nFilm 1,,4.5,2020-01-02\nFilm 2,,,\n=Tomorrow,2040,5,\n"


def held(client, profile, *fields):
    entries = client.get(f"{profile}/entries").json()
    return {tuple(entry[field] for field in fields) for entry in entries}


def listed(client, profile, **options):
    films = client.get(f"{profile}/recommendations", params=options).raise_for_status().json()
    return [film["movieId"] for film in films]


def upload(client, profile, content, name="ratings.csv"):
    return client.post(f"{profile}/import", params={"name": name}, content=content)


def test_a_profile_is_answered_as_its_ratings_are(client, live, profile):
    for film, rating in (3, 1), (3, 5), (8, 2), (9, 4):
        client.put(f"{profile}/films/{film}", json={"rating": rating})
    client.delete(f"{profile}/films/9")
    assert held(client, profile, "movieId", "rating") == {(3, 5), (8, 2)}
    expected = live.current.recommend(ratings={3: 5, 8: 2})
    assert listed(client, profile) == expected["movieId"].to_list()


def test_marks_hide_films_and_a_watchlist_can_be_ranked(client, profile):
    for film, kind in enumerate(["watched", "dismissed", "watchlist"], 1):
        client.put(f"{profile}/films/{film}", json={"kind": kind})
    assert set(listed(client, profile, n=1000)) == set(range(3, 401))
    assert listed(client, profile, watchlist="only") == [3]


@pytest.mark.parametrize("opinion", [{}, {"rating": 5.5}, {"kind": "watched", "rating": 3}])
def test_a_bad_rating_leaves_the_old_one(client, profile, opinion):
    client.put(f"{profile}/films/1", json={"rating": 8, "top": 10})
    assert client.put(f"{profile}/films/1", json=opinion).status_code == 422
    assert held(client, profile, "rating", "top") == {(8, 10)}


def test_a_group_gets_films_that_none_has_seen(client, profile):
    other = client.post("/api/profiles", json={"name": "Bo"}).json()["id"]
    client.put(f"{profile}/films/1", json={"rating": 5})
    client.put(f"/api/profiles/{other}/films/2", json={"rating": 5})
    assert set(listed(client, profile, n=1000, together=other)) == set(range(3, 401))


def test_importing_twice_neither_doubles_rows_nor_undoes_a_later_rating(client, profile):
    assert upload(client, profile, EXPORT).json()["summary"].startswith("2 of 3 matched")
    client.put(f"{profile}/films/1", json={"rating": 2})
    upload(client, profile, EXPORT)
    assert len(client.get(f"{profile}/entries").json()) == 3
    assert held(client, profile, "movieId", "rating") == {(1, 2), (2, None), (None, 5)}


@pytest.mark.parametrize("content", ["", "PK\3\4x", "userId,movieId,rating\n1,1,4\n2,1,3"])
def test_a_bad_export_changes_nothing(client, profile, content):
    assert upload(client, profile, content).status_code == 422
    assert not held(client, profile, "id")


def test_a_download_is_safe_in_a_spreadsheet_and_can_be_imported(client, profile):
    upload(client, profile, EXPORT)
    upload(client, profile, "title\nFilm 3", "watchlist.csv")
    content = client.get(f"{profile}/download").content
    assert b"'=Tomorrow" in zipfile.ZipFile(io.BytesIO(content)).read("ratings.csv")
    copy = f"/api/profiles/{client.post('/api/profiles', json={'name': 'Bo'}).json()['id']}"
    upload(client, copy, content)
    fields = "movieId", "kind", "rating", "time", "status"
    assert held(client, copy, *fields) == held(client, profile, *fields)


def test_deleting_leaves_no_trace(client, profile, home):
    upload(client, profile, EXPORT)
    assert client.delete(profile).status_code == 204
    assert client.get(f"{profile}/entries").status_code == 404
    assert b"Tomorrow" not in (home / "profiles.sqlite").read_bytes()


def test_ratings_follow_their_films_into_another_catalogue(client, live, profile, ratings, movies):
    client.put(f"{profile}/films/1", json={"rating": 5})
    upload(client, profile, "movieId,rating\n2,3\n4,1\n999,2")
    upload(client, profile, "title,year,rating/5\nTomorrow,2040,4")
    first, before = live.current, held(client, profile, "movieId", "rating")

    renamed = pl.col("title").replace(movies.filter(movieId=4)["title"][0], "Tomorrow (2040)")
    moved = pl.col("movieId") + 599
    live.current = matinee.train(
        ratings.with_columns(moved, rating=2 * pl.col("rating")),
        movies=pl.concat(
            [
                movies.with_columns(moved, renamed),
                movies[8].with_columns(
                    movieId=pl.lit(1, movies["movieId"].dtype), title=pl.lit("Usurper (1999)")
                ),
            ]
        ),
        algorithm="popular",
    )
    after = {(600, 5), (601, 3), (None, 1), (None, 2), (603, 4)}
    assert held(client, profile, "movieId", "rating") == after
    assert not {600, 601, 603} & set(listed(client, profile, n=1000))
    live.current = first
    assert held(client, profile, "movieId", "rating") == before


def test_an_untitled_films_rating_never_passes_to_a_titled_one(client, live, profile, ratings):
    titled, live.current = live.current, matinee.train(ratings, algorithm="popular")
    client.put(f"{profile}/films/1", json={"rating": 5})
    assert held(client, profile, "movieId", "rating") == {(1, 5)}
    live.current = titled
    assert held(client, profile, "movieId", "rating") == {(None, 5)}
    (entry,) = client.get(f"{profile}/entries").json()
    client.delete(f"{profile}/entries/{entry['id']}")
    assert not held(client, profile, "id")


def test_a_database_of_schema_1_opens(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("profiles-1.sqlite"), tmp_path))
    with closing(Database(path)) as database:
        assert database.names() == {1: "Synthetic"}
        assert database.entries(1).select("name", "kind", "rating", "top").rows() == [
            ("Film 1", "rated", 4.5, 5),
            ("Film 2", "watched", None, 5),
            (None, "dismissed", None, 5),
        ]


def test_a_newer_or_damaged_database_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(newer := tmp_path / "newer")) as connection:
        connection.execute("PRAGMA user_version = 2")
    (damaged := tmp_path / "damaged").write_text("no database " * 99)
    for path, reason in (newer, "newer Matinee"), (damaged, "not a database"):
        before = path.read_bytes()
        with pytest.raises(matinee.MatineeError, match=reason):
            Database(path)
        assert path.read_bytes() == before


def test_a_full_disk_refuses_an_import_and_keeps_the_profile(client, profile, database):
    client.post(f"{profile}/import", content=EXPORT)
    before = held(client, profile, "name", "rating")
    database._connection.execute("PRAGMA max_page_count = 1")  # No more than it has now.
    many = "title,rating\n" + "".join(f"Another {number},4\n" for number in range(2000))
    answer = client.post(f"{profile}/import", content=many)
    assert (answer.status_code, "disk is full" in answer.text) == (503, True)
    assert held(client, profile, "name", "rating") == before
