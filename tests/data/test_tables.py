import csv
import gzip
import io
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matinee.data import delimited, tables
from matinee.data.tables import parse_table, read_table
from matinee.errors import MatineeError

CLEAN = 'user,title,rating\n1,Amélie,4.5\n2,"Misérables, Les",3\n'
SAVED = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "macOS accents": CLEAN.replace("é", "e\u0301").encode(),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": f"My ratings, so far\nRows,2\n,,\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n").encode() + b",,\n",
    "semicolons": "sep=;\nUSER;Title;Rating\n1;Amélie;4,5\n2;Misérables, Les;3\n".encode(),
    "tabs": "user\ttitle\trating\t\n1\tAmélie\t4.5\t\n2\tMisérables, Les\t3\t\n".encode(),
    "colons": "user::title::rating\n1::Amélie::4.5\n2::Misérables, Les::3\n".encode(),
    "spaces": 'user , title, rating\n 1 , Amélie , 4.5\n2, "Misérables, Les", 3 \n'.encode(),
    "pandas index": ',user,title,rating\n0,1,Amélie,4.5\n1,2,"Misérables, Les",3\n'.encode(),
}


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Run a test on both routes, by making every file count as large."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE", 0)


def column(*cells):
    return parse_table("\n".join(["id;cell", *(f"1;{cell}" for cell in cells)]).encode(), "t.csv")


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_alike(form, any_size, tmp_path):
    path = tmp_path / "saved [1].csv"
    path.write_bytes(SAVED[form])
    table = read_table(path)
    assert table.ids(table.find("user")).to_list() == [1, 2]
    assert table.text(table.find("title")).to_list() == ["Amélie", "Misérables, Les"]
    assert table.numbers(table.find("rating")).to_list() == [4.5, 3]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text(' ab,;|"\n\té', max_size=8), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([0, delimited.LARGE]),
)
def test_what_the_csv_module_writes_comes_back(titles, separator, large):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "title"), *enumerate(titles)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LARGE", large)
        table = parse_table(file.getvalue().encode(), "t.csv")
    assert table.text("title").to_list() == [title.strip() or None for title in titles]


@pytest.mark.parametrize("value", ["great", "NaN", "inf", "#DIV/0!"])
def test_a_fault_is_named_by_its_line_in_the_file(value, any_size):
    data = f'Title\n\nid,note,rating\n1,"two\nlines",4\n\n2,,{value}\n'.encode()
    with pytest.raises(MatineeError, match=f"t.csv, line 7: rating is '{value}'"):
        parse_table(data, "t.csv").numbers("rating")


@pytest.mark.parametrize("late", [4.1, 2**40])
def test_a_late_value_may_outgrow_the_first_rows(late, any_size):
    assert column(*[4] * 200, late).numbers("cell")[-1] == late


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n1,4,5\n", "line 3: 3 values under 2 columns"),
        (b'a,b\n1,"open\n2,x\n', "line 2: a quotation mark"),
        (b"a,a\n1,2\n", "2 columns are named 'a'"),
        (b"PAR1 and no more", "damaged"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "damaged"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_what_is_no_table_is_refused(data, message, any_size):
    with pytest.raises(MatineeError, match=message):
        parse_table(data, "t.csv")


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(tables, "MAX_UNPACKED", 100)
    with pytest.raises(MatineeError, match="unpacks to over"):
        parse_table(gzip.compress(b"a,b\n" * 100), "t.csv.gz")


def test_ids_are_numbers_only_if_all_are():
    assert column("007", "8.0", 2**62 + 1).ids("cell").to_list() == [7, 8, 2**62 + 1]
    assert column("007", "bond").ids("cell").to_list() == ["007", "bond"]
    assert column(10**30, 10**30 + 1).ids("cell").n_unique() == 2


@pytest.mark.parametrize(
    ("read", "cell", "message"),
    [
        ("ids", "", "blank"),
        ("ids", "1.23457E+11", "no exact id"),
        ("numbers", "1,234", "decimals or thousands"),
        ("times", "01/02/2024", "ambiguous"),
        ("times", "2024-02-30", "not a date"),
        ("times", "1969-01-01", "outside 1970"),
    ],
)
def test_doubtful_cells_are_refused(read, cell, message):
    with pytest.raises(MatineeError, match=f"line 2: .*{message}"):
        getattr(column(cell), read)("cell")


@pytest.mark.parametrize(
    ("cell", "hour"),
    [
        *[(day, 0) for day in ("2024-01-31", "2024/01/31", "20240131", "45322", "31 Jan 2024")],
        *[(day, 0) for day in ("1/31/2024", "31/01/24", "31.01.2024", "January 31, 2024")],
        *[(f"1706706000{unit}", 13) for unit in ("", ".0", "000", "000000", "000000000")],
        ("45322,5", 12),
        ("2024-01-31T13:00:00.000Z", 13),
        ("2024-01-31 15:00:00+02:00", 13),
        ("1/31/2024 1:00 PM", 13),
        ("Wed Jan 31 13:00:00 2024", 13),
    ],
)
def test_times(cell, hour):
    expected = datetime(2024, 1, 31, hour, tzinfo=UTC).timestamp()
    assert column("", cell).times("cell").to_list() == [None, expected]


def test_one_row_or_an_option_settles_the_order_of_day_and_month():
    february, january = column("2024-02-01", "2024-01-02").times("cell")
    assert column("01/02/2024", "13/02/2024").times("cell")[0] == february
    assert column("01/02/2024", "02/13/2024").times("cell")[0] == january
    assert column("01/02/2024").times("cell", "mdy")[0] == january
    with pytest.raises(MatineeError, match="not a date"):
        column("13/02/2024", "02/13/2024").times("cell")


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "user": [1, "ann"],
            "film": pd.Categorical([7, 8]),
            "rating": pd.array([4, None], dtype="Int64"),
            "at": pd.to_datetime(["1970-01-02 01:00+01:00", None]),
            "genres": [np.array(["Drama", "War"]), None],
        }
    )
    table = read_table(frame.set_index("user"))
    assert table.ids("user").to_list() == ["1", "ann"]
    assert table.ids("film").to_list() == [7, 8]
    assert table.numbers("rating").to_list() == [4, None]
    assert table.times("at").to_list() == [86_400, None]
    assert table.text("genres").to_list() == ["Drama|War", None]


def test_a_float_too_large_to_be_exact_is_no_id():
    with pytest.raises(MatineeError, match=r"row 1: .* no exact id"):
        read_table(pl.DataFrame({"user": [2.0**60]})).ids("user")


@pytest.mark.parametrize("quote", ["", '"'])
def test_commas_in_a_single_column_belong_to_its_titles(quote, any_size):
    titles = ["Matrix, The", "Good, the Bad and the Ugly, The", "Heat"]
    text = "\n".join(f"{quote}{cell}{quote}" for cell in ["Title", *titles])
    assert parse_table(text.encode(), "t.csv").frame.to_dict(as_series=False) == {"Title": titles}
