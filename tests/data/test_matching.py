from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from matinee.data.catalogue import Catalogue, read_catalogue
from matinee.data.exports import SCHEMA
from matinee.data.matching import Matcher, summary
from matinee.errors import MatineeError, NotFoundError

RATINGS = {
    "Matrix, The (1999)": 900,
    "Matrix Reloaded, The (2003)": 400,
    "Matriarch (2018)": 1,
    "Seven (a.k.a. Se7en) (1995)": 500,
    "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)": 300,
    "WALL·E (2008)": 200,
    "8 1/2 (8½) (1963)": 20,
    "Alien (1979)": 300,
    "Alien³ (1992)": 90,
    "Star Wars: Episode IV - A New Hope (1977)": 800,
    "Star Wars: Episode VII - The Force Awakens (2015)": 100,
    "Rocky II (1979)": 30,
    "Dune (1984)": 40,
    "Dune (2021)": 60,
    "Old Boy (2003)": 50,
    "Oldboy (2013)": 5,
    "Casablanca (1942)": 100,
    "Heat (1995)": 700,
    "Heat (1986)": 30,
    "Emma (1996)": 30,
    "Emma (1996) ": 9,
    "Aladdin (1992)": 600,
    "Aladdin (1992) ": 1,
    "Godfather, The (1972)": 700,
    "Godfather (2022)": 1,
    "Wonder Woman (2017)": 80,
    "Wonder Woman 1984 (2020)": 10,
    "Fast & Furious (2009)": 10,
    "Moonlight": 40,
    "Fair Play (2023)": 1,
    "Брат (1997)": 3,
    "Athena": 2,
    "Athena (2022)": 2,
}
LISTED = list(RATINGS)
FILMS = pl.DataFrame({"title": LISTED}).with_row_index("movieId", 100)
COUNTS = np.array(list(RATINGS.values()))
MATCHER = Matcher(read_catalogue(FILMS), COUNTS)
LINKED = Matcher(
    read_catalogue(FILMS.with_columns(imdbId=pl.col("movieId") * 10, tmdbId="movieId")), COUNTS
)


def outcome(matcher=MATCHER, **entry):
    film, status = matcher.match(pl.DataFrame([entry])).select("film", "status").row(0)
    assert (film is not None) == (status == "matched")
    return status if film is None else LISTED[film]


@pytest.mark.parametrize(
    ("name", "year", "expected"),
    [
        ("The Matrix", 1999, "Matrix, The (1999)"),
        ("matrix", 1999, "Matrix, The (1999)"),
        ("Matrix, The (1999)", None, "Matrix, The (1999)"),
        ("Se7en", 1995, "Seven (a.k.a. Se7en) (1995)"),
        ("Amélie", 2001, LISTED[4]),
        ("Le Fabuleux Destin d’Amélie Poulain", 2001, LISTED[4]),
        ("Wall-E", 2008, "WALL·E (2008)"),
        ("8½", 1963, "8 1/2 (8½) (1963)"),
        ("Alien 3", 1992, "Alien³ (1992)"),
        ("Rocky 2", 1979, "Rocky II (1979)"),
        ("Fast and Furious", 2009, "Fast & Furious (2009)"),
        ("БРАТ", 1997, "Брат (1997)"),
        ("Star Wars", 1977, LISTED[9]),
        ("A New Hope", 1977, LISTED[9]),
        ("Star Wars: The Force Awakens", 2015, LISTED[10]),
        ("Dune", 1984, "Dune (1984)"),
        ("Dune: Part One", 2021, "Dune (2021)"),
        ("Oldboy", 2003, "Old Boy (2003)"),
        ("Casablanca", 1943, "Casablanca (1942)"),
        ("Moonlight", 2016, "Moonlight"),
        ("Aladdin", 1992, "Aladdin (1992)"),
        ("Emma", 1996, "ambiguous"),
        ("Heat", None, "ambiguous"),
        ("Oldboy", None, "ambiguous"),
        ("Heat", 1994, "not found"),
        ("Casablanca", 1944, "not found"),
        ("Rocky III", 1979, "not found"),
        ("Dune: Part Two", 2021, "not found"),
        ("Dune: Behind the Scenes", 2021, "not found"),
        ("Star Wars", 1978, "not found"),
        ("Casa Blanca", 1943, "not found"),
        ("Athena", 1954, "not found"),
        ("Fair Play", 2024, "newer"),
        ("Moonlight", 2025, "newer"),
        (None, None, "not found"),
    ],
)
def test_title_and_year(name, year, expected):
    assert outcome(name=name, year=year) == expected


def test_outside_ids_outrank_titles():
    assert outcome(LINKED, name="Der Pate", imdbId=1000) == LISTED[0]
    assert outcome(LINKED, name="Alien", year=1979, tmdbId=100) == LISTED[0]
    assert outcome(LINKED, name="Alien", year=1979, imdbId=7) == "not found"
    assert outcome(MATCHER, name="Alien", year=1979, imdbId=7) == "Alien (1979)"


def test_an_episode_is_not_the_film_of_its_name():
    assert outcome(name="Heat", year=1995, is_film=False) == "not a film"
    assert outcome(LINKED, imdbId=1000, is_film=False) == LISTED[0]


def test_a_movie_id_never_overrules_what_else_is_known():
    assert outcome(movieId="0100") == outcome(movieId=100) == LISTED[0]
    assert outcome(movieId="100", name="Alien", year=1979) == "Alien (1979)"
    assert outcome(movieId="100", name="Anora", year=2020) == "not found"
    assert outcome(movieId="100", imdbId=1070) == "not found"
    assert outcome(LINKED, movieId="100", imdbId=1070) == "Alien (1979)"
    assert outcome(movieId="112", name="Dune", year=2021) == "Dune (2021)"


def test_a_movie_id_settles_ties():
    assert outcome(movieId="120", name="Emma", year=1996) == "Emma (1996) "
    assert outcome(movieId="122", name="Aladdin", year=1992) == "Aladdin (1992) "
    assert outcome(movieId="118", name="Heat") == "Heat (1986)"


def test_a_catalogue_of_text_ids_without_titles():
    matcher = Matcher(Catalogue.of(pl.DataFrame({"movieId": ["a", "b"]})), np.array([0, 0]))
    entries = pl.DataFrame({"movieId": ["b", "c", None], "name": [None, None, "Heat"]})
    assert matcher.match(entries)["film"].to_list() == [1, None, None]
    assert matcher.find("id:a") == 0
    assert len(matcher.search("heat", 5)) == 0


def test_entries_keep_their_order_and_are_summed_up():
    names = ["Anora", "Heat", "Alien", "Nope", "Alien"]
    matched = MATCHER.match(pl.DataFrame({"name": names, "year": [2024, None, 1979, 2022, 1979]}))
    assert matched["name"].to_list() == names
    assert matched["film"].to_list() == [None, None, 7, None, 7]
    assert summary(matched) == (
        "2 of 5 matched; 1 newer than this catalogue, 1 ambiguous, 1 not found"
    )
    assert summary(MATCHER.match(SCHEMA.to_frame())) == "0 of 0 matched"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the matrix", "Matrix, The (1999)"),
        ("matirx", "Matrix, The (1999)"),
        ("Heat (1986)", "Heat (1986)"),
        ("dune 1984", "Dune (1984)"),
        ("casablanka 1942", "Casablanca (1942)"),
        ("Wonder Woman 1984", "Wonder Woman 1984 (2020)"),
        ("force awakens", LISTED[10]),
        ("the godfather", "Godfather, The (1972)"),
        ("id:120", "Emma (1996) "),
    ],
)
def test_find(text, expected):
    assert LISTED[MATCHER.find(text)] == expected


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("heat", "Heat (1995); Heat (1986)."),
        ("godfather", "The Godfather (1972); Godfather (2022)."),
        ("emma 1996", "Emma (1996) id:119; Emma (1996) id:120."),
        ("star wars", "A New Hope (1977); Star Wars: Episode VII"),
    ],
)
def test_find_lists_the_choices(text, choices):
    with pytest.raises(MatineeError) as error:
        MATCHER.find(text)
    assert choices in str(error.value)
    assert not isinstance(error.value, NotFoundError)


@pytest.mark.parametrize(
    ("text", "hint"), [("Aliens", "Alien"), ("Rocky III", "Rocky II"), ("Dune 2024", "Dune")]
)
def test_find_suggests_but_does_not_take_a_sequel_for_a_slip(text, hint):
    with pytest.raises(NotFoundError, match=f"Did you mean {hint} "):
        MATCHER.find(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("matr", ["Matrix, The (1999)", "Matrix Reloaded, The (2003)", "Matriarch (2018)"]),
        ("reloaded matrix", ["Matrix Reloaded, The (2003)"]),
        ("casablnca", ["Casablanca (1942)"]),
        ("dune 1984", ["Dune (1984)"]),
        (" ", []),
    ],
)
def test_search(text, expected):
    assert [LISTED[film] for film in MATCHER.search(text, 3)] == expected


def test_threads_may_share_a_new_matcher():
    matcher = Matcher(read_catalogue(FILMS), COUNTS)
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(
            lambda text: (matcher.find(text), *matcher.search(text, 1)), ["matirx"] * 32
        )
    assert set(found) == {(0, 0)}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(st.characters()) | st.text("Heat (1995):id-"))
@example("id:\udcff")
def test_any_text_is_answered_or_refused(text):
    found = MATCHER.search(text, 3).tolist()
    assert len(set(found)) == len(found) <= 3
    with suppress(MatineeError):
        assert 0 <= MATCHER.find(text) < len(LISTED)


def test_a_translated_title_is_matched_by_its_original():
    assert outcome(name="Il padrino", original="The Godfather", year=1972) == LISTED[23]
