import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matinee.data.titles import names, parse_titles


@pytest.mark.parametrize(
    ("listed", "title", "year"),
    [
        ("Matrix, The (1999)", "The Matrix", 1999),
        ("Seven (a.k.a. Se7en) (1995) ", "Seven", 1995),
        ("Or (a.k.a. My Treasure) (2004)", "Or", 2004),
        ("Avventura, L' (Adventure, The) (1960)", "L'Avventura", 1960),
        ("Crow, The: Wicked Prayer (2005)", "The Crow: Wicked Prayer", 2005),
        ("Good, the Bad and the Ugly, The (1966)", "The Good, the Bad and the Ugly", 1966),
        ("Welle, Die (2008)", "Die Welle", 2008),
        ("Die, Mommie, Die (2003)", "Die, Mommie, Die", 2003),
        ("Pamela, A Love Story (2023)", "Pamela, A Love Story", 2023),
        ("Babies (Bébé(s)) (2010)", "Babies", 2010),
        ("(500) Days of Summer (2009)", "(500) Days of Summer", 2009),
        ("Birdman: Or (The Virtue) (2014)", "Birdman: Or (The Virtue)", 2014),
        ("Dead in a Week (Or Your Money Back)", "Dead in a Week (Or Your Money Back)", None),
        ("Victim(s) (2020)", "Victim(s)", 2020),
        ("Death Note (2006–2007)", "Death Note", 2006),
        ("The Naked Truth (1957) (Your Past Is Showing)", "The Naked Truth", 1957),
        ("Blade Runner 2049", "Blade Runner 2049", None),
        (None, None, None),
    ],
)
def test_listed_titles_are_shown_as_people_say_them(listed, title, year):
    assert parse_titles(pl.Series([listed])).row(0) == (title, year)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text() | st.text("The, (1999):-L'a.k"), max_size=5))
def test_any_text_gives_one_row(listed):
    listed = pl.Series(listed, dtype=pl.String)
    parsed = parse_titles(listed)
    assert parsed.schema == {"title": pl.String, "year": pl.Int32}
    assert parsed["title"].is_null().to_list() == listed.is_null().to_list()
    assert names(listed)["key"].null_count() == 0
