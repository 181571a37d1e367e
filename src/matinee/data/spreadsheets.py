"""Frames made safe to write as CSV."""

import polars as pl

CONTROL = r"\p{Cc}"


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists joined by bars, control characters gone, and a quote before any would-be formula."""
    frame = frame.with_columns(pl.col(pl.List(pl.String)).list.join("|").replace("", None))
    frame.columns = pl.Series(frame.columns).str.replace_all(CONTROL, " ").to_list()
    text = pl.col(pl.String).str.replace_all(CONTROL, " ")
    formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^-[\w.-]+$")
    return frame.with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())
