"""The many ways of writing a time, as seconds since 1970. One without a zone is taken as UTC."""

from typing import Literal

import polars as pl

DateOrder = Literal["dmy", "mdy"]

LOCAL = {"dmy": ("%d/%m/", "%d-%m-", "%d.%m."), "mdy": ("%m/%d/", "%m-%d-")}
DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y")
CLOCKS = ("", "%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%H:%M:%S%.f UTC", "%H:%M", "%H:%M%#z")
CLOCKS_12 = ("%I:%M %p", "%I:%M:%S %p")
CTIME = "%a %b %d %H:%M:%S %Y"
SPREADSHEET_1970 = 25_569  # spreadsheets count days from the end of 1899


def from_numbers(numbers: pl.Series) -> pl.Series:
    """Read 20240131, a spreadsheet's count of days, or a Unix time in any unit, by its size."""
    dated = numbers.filter(numbers != 0) if numbers.min() == 0 else numbers
    if dated.null_count() == len(dated):
        return numbers
    low, high = dated.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
    if 1970_01_01 <= low <= high <= 2100_01_01:
        return _parse(numbers.cast(pl.Int64).cast(pl.String), "%Y%m%d")
    if SPREADSHEET_1970 <= low <= high < 3 * SPREADSHEET_1970:
        return ((numbers - SPREADSHEET_1970) * 86_400).round().clip(0).cast(pl.Int64)
    while 1e11 < high < 1e20:
        large = pl.first().abs() > 1e11
        scaled = pl.when(large).then(pl.first() // 1000).otherwise(pl.first())
        numbers, high = numbers.to_frame().select(scaled).to_series(), high // 1000
    return numbers


def from_text(text: pl.Series, order: DateOrder) -> pl.Series:
    """Read written dates, in any mix of forms. The first that fits no form is left null."""
    days = [start + year for start in LOCAL[order] for year in ("%y", "%Y")] + list(DAYS)
    forms = [f"{day} {clock}".strip() for day in days for clock in CLOCKS + CLOCKS_12]
    forms += [f"%Y-%m-%dT{clock}" for clock in CLOCKS] + [CTIME]
    seconds = pl.Series([None], dtype=pl.Int64).new_from_index(0, len(text))
    while len(unread := text.filter(seconds.is_null()).drop_nulls()):
        form = next((form for form in forms if _parse(unread[:1], form)[0] is not None), None)
        if form is None:
            break
        forms.remove(form)
        seconds = seconds.fill_null(_parse(text, form))
    return seconds


def _parse(text: pl.Series, form: str) -> pl.Series:
    time = pl.first().str.to_datetime(form, time_unit="ms", time_zone="UTC", strict=False)
    # %Y would take the 31 of 31/01/24 for a year.
    return text.to_frame().select(pl.when(time.dt.year() > 1800).then(time.dt.epoch("s")))[:, 0]
