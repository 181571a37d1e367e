import gzip
import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matinee.data import exports
from matinee.data.exports import SCHEMA, letterboxd_list, parse_export, read_export
from matinee.errors import MatineeError

FILMS = "Date,Name,Year,Letterboxd URI"
LETTERBOXD = {
    "ratings.csv": f"{FILMS},Rating\n2022-06-30,Amélie,2001,u,4.5\n2022-07-01,1917,2019,u,3\n",
    "diary.csv": f"{FILMS},Rating,Tags,Watched Date\n"
    "2020-01-02,Amélie,2001,d,2,,2020-01-01\n"
    "2021-01-02,Heat,1995,d,5,,2021-01-01\n"
    "2020-01-02,Heat,1995,d,1,,1969-01-01\n"
    "2023-01-02,Heat,1995,d,,,2023-01-01\n",
    "watched.csv": f"{FILMS}\n2022-06-30,Amélie,2001,u\n2022-06-30,Dune,1984,u\n",
    "likes/films.csv": f"{FILMS}\n2022-06-30,Alien,1979,u\n",
    "watchlist.csv": f"{FILMS}\n2022-06-30,Dune,2021,u\n2022-06-30,Dune,1984,u\n,Soon,,u\n",
    "deleted/diary.csv": f"{FILMS},Rating\n2022-06-30,Cats,2019,u,5\n",
    "orphaned/ratings.csv": f"{FILMS},Rating\n2022-06-30,Cats,2019,u,5\n",
    "lists/watched.csv": "Letterboxd list export v7\n",
    "profile.csv": '\0"unreadable',
}
IMDB = {
    "2017": '"position","const","created","Title","Title type","You rated","IMDb Rating","Year"\n'
    '"1","tt0211915","Thu Jun 30 00:00:00 2022","Amélie","Feature Film","8","8.3","2001"\n'
    '"2","tt12345678","Thu Jun 30 00:00:00 2022","Heat","TV Episode","9","7.0","1995"\n',
    "2018": "Const,Your Rating,Date Rated,Title,Title Type,IMDb Rating,Year\n"
    "tt0211915,8,2022-06-30,Amélie,movie,8.3,2001\n"
    "tt12345678,9,2022-06-30,Heat,tvEpisode,7.0,1995\n",
    "2024": "Const,Your Rating,Date Rated,Title,Original Title,Title Type,IMDb Rating,Year\n"
    "tt0211915,8,2022-06-30,Amélie,Le fabuleux destin,Film,8.3,2001\n"
    "tt12345678,9,2022-06-30,Heat,Heat,Episodio TV,7.0,1995\n",
}
HEAT = {"title": "Heat", "year": 1995, "ids": {"imdb": "tt0113277", "tmdb": 949}}
TRAKT = json.dumps([{"rated_at": "2022-06-30T00:00:00.000Z", "rating": 9, "movie": HEAT}])


def day(*date):
    return int(datetime(*date, tzinfo=UTC).timestamp())


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, method)
    return packed.getvalue()


def parsed(text, *columns, name="export.csv"):
    entries = parse_export(text.encode(), name)
    assert entries.schema == SCHEMA
    return entries.select(columns).rows()


def test_letterboxd_files_merge_into_one_entry_per_film():
    entries = parse_export(zipped(LETTERBOXD), "export.zip")
    assert entries.select("name", "year", "kind", "rating", "time").rows() == [
        ("Amélie", 2001, "rated", 4.5, day(2022, 6, 30)),
        ("1917", 2019, "rated", 3.0, day(2022, 7, 1)),
        ("Heat", 1995, "rated", 5.0, day(2021, 1, 1)),
        ("Alien", 1979, "watched", None, day(2022, 6, 30)),
        ("Dune", 1984, "watched", None, day(2022, 6, 30)),
        ("Dune", 2021, "watchlist", None, day(2022, 6, 30)),
        ("Soon", None, "watchlist", None, None),
    ]
    assert set(entries["top"]) == {5}


def test_a_folder_and_a_zip_of_it_read_alike(tmp_path):
    nested = {f"export/{name}": text for name, text in LETTERBOXD.items()}
    for name, text in nested.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "download").write_bytes(zipped(nested | {"__MACOSX/export/._ratings.csv": "\0"}))
    expected = parse_export(zipped(LETTERBOXD), "export.zip")
    assert read_export(tmp_path / "export").equals(expected)
    assert read_export(tmp_path / "download").equals(expected)


def test_a_lone_file_keeps_its_rows():
    assert parsed(LETTERBOXD["diary.csv"], "rating") == [(2,), (5,), (1,), (None,)]
    assert set(parsed(LETTERBOXD["watchlist.csv"], "kind", name="watchlist.csv")) == {
        ("watchlist",)
    }


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("vintage", IMDB)
def test_imdb(vintage, encoding):
    entries = parse_export(IMDB[vintage].encode(encoding), "ratings.csv")
    assert entries.select("name", "year", "imdbId", "rating", "top", "time", "is_film").rows() == [
        ("Amélie", 2001, 211915, 8, 10, day(2022, 6, 30), True),
        ("Heat", 1995, 12345678, 9, 10, day(2022, 6, 30), False),
    ]


@pytest.mark.parametrize("name", ["ratings-movies.json", "ratings/ratings-movies-1.json"])
def test_trakt(name):
    entries = parse_export(zipped({name: TRAKT, "watched-movies.json": "[]"}), "trakt.zip")
    assert entries.equals(parse_export(TRAKT.encode(), "download"))
    assert entries.select("name", "imdbId", "tmdbId", "rating", "top", "time").rows() == [
        ("Heat", 113277, 949, 9, 10, day(2022, 6, 30))
    ]


def test_a_trakt_show_lends_no_ids_to_a_film():
    show = json.dumps([{"rating": 9, "type": "show", "show": HEAT}])
    assert parsed(show, "tmdbId", "is_film") == [(None, False)]


def test_movielens_org():
    text = "movie_id,imdb_id,tmdb_id,rating,average_rating,title\n6,0113277,,4.5,3.8,Heat (1995)\n"
    assert parsed(text, "movieId", "imdbId", "tmdbId", "rating", "top", "name") == [
        ("6", 113277, None, 4.5, 5, "Heat (1995)")
    ]


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("title,year,rating\nHeat,1995,4\n", (None, "Heat", None, "rated", None)),
        ("userId,movieId,rating\n007,6,4\n", ("7", None, "6", "rated", None)),
        ("Film,Rating/10\nHeat,8\n", (None, "Heat", None, "rated", 10)),
        ("movie,score\n6,4\n", (None, None, "6", "rated", None)),
        ("title\nHeat\n", (None, "Heat", None, "watched", None)),
    ],
)
def test_plain_lists(text, entry):
    assert parsed(text, "userId", "name", "movieId", "kind", "top") == [entry]


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_frames(frame):
    entries = read_export(frame({"movieId": [6, 1], "year": [1995, None], "rating": [4, None]}))
    assert entries.select("movieId", "year", "kind").rows() == [
        ("6", 1995, "rated"),
        ("1", None, "watched"),
    ]


def test_a_spreadsheet_save_reads_as_the_clean_file():
    saved = (
        "My films;;;;\r\n;;;;\r\nDATE;NAME;YEAR;LETTERBOXD URI;RATING\r\n"
        "30/06/2022;Amélie ;2001;u;4,5\r\n;;;;\r\n01/07/2022;1917;2019;u;3\r\n"
    )
    clean = parse_export(LETTERBOXD["ratings.csv"].encode(), "ratings.csv")
    assert parse_export(saved.encode("cp1252"), "ratings.csv").equals(clean)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a,b\n1,2\n", "no title or id column"),
        (b"title,year\nHeat,soon 5\n", "line 2: year is 'soon 5'"),
        (b"Const,Your Rating\ntt1,11\n", "line 2: Your Rating is '11'"),
        (b'[{"movie": 1}]', "Trakt"),
        (b'[{"movie": {"title": "\\ud800"}}]', "Trakt"),
        (gzip.compress(b"title\nHeat\n", mtime=0), "compressed"),
        (zipped({"profile.csv": "Name\nMe\n"}), "no export"),
        (zipped({"a/ratings.csv": "", "b/ratings.csv": ""}), "more than one export"),
        (zipped(LETTERBOXD)[:-30], "damaged"),
        (zipped(LETTERBOXD, zipfile.ZIP_BZIP2), "unusual"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(data, message):
    with pytest.raises(MatineeError, match=message):
        parse_export(data, "export")


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 400), ("MAX_ROWS", 3)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(exports, limit, value)
    with pytest.raises(MatineeError, match="for an export"):
        parse_export(zipped(LETTERBOXD), "export.zip")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from([zipped(LETTERBOXD), TRAKT.encode(), *map(str.encode, IMDB.values())]),
    st.floats(0, 1),
    st.integers(0, 8),
    st.binary(max_size=8) | st.text('0123456789,;"\n-.e', max_size=8).map(str.encode),
)
def test_damaged_files_are_read_or_refused(data, where, lost, inserted):
    at = int(where * len(data))
    with suppress(MatineeError):
        assert parse_export(data[:at] + inserted + data[at + lost :], "export").schema == SCHEMA


def test_a_list_for_letterboxd():
    films = {"title": ["Heat", "M"], "year": [1995, None], "imdbId": [113277, None]}
    listed = letterboxd_list(pl.DataFrame(films | {"tmdbId": [949, None]}))
    assert listed.write_csv() == "imdbID,tmdbID,Title,Year\ntt0113277,949,Heat,1995\n,,M,\n"


@pytest.mark.parametrize(
    ("commas", "rows", "complaint"),
    [(30_000, 90_000, "far more than its rows fill"), (25, 8_000_000, "over 100,000 rows")],
)
def test_a_small_zip_cannot_become_a_vast_table(commas, rows, complaint):
    table = "Name,Rating" + "," * commas + "\n" + "a,4\n" * rows
    with pytest.raises(MatineeError, match=complaint):
        parse_export(zipped({"ratings.csv": table}), "export.zip")
