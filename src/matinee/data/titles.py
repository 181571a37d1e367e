"""Titles as catalogues list them: "Matrix, The (1999)", "Seven (a.k.a. Se7en) (1995)"."""

import polars as pl

_ARTICLES = "The|An?|Les?|La|L'|Une?|El|Los|Las|Una|Il|Gli|Der|Das|Eine?|Het"
# These are also English words, so "Die, Mommie, Die" has to be told from "Welle, Die".
_DOUBTFUL_ARTICLES = "Die|I|Lo|Os?|As|De|Den|Det|En|Ett"
_YEAR = r"\(((?:18|19|20)[0-9]{2})(?:[-–][0-9]{0,4})?\)"
_BRACKETS = r" \((?:[^()]|\([^()]*\))+\)"
# Brackets that carry the sentence on are part of the title, and not another name for it.
_OWN_BRACKETS = r"(?i)^[^(]*(?:(?:\bor|:) \(| \((?:and|or|with|if|parts?|vol|volume)[ .,:])[^)]*\)"


def parse_titles(raw: pl.Series) -> pl.DataFrame:
    """Each `title` in natural order, without its year and other names, and its `year`."""
    listed, name = pl.col("listed"), pl.col("name")
    return (
        pl.LazyFrame({"listed": raw.cast(pl.String)})
        .with_columns(name=_undated(listed), year=listed.str.extract(_YEAR).cast(pl.Int32))
        .with_columns(name=name.str.strip_suffix(_other_names(name)))
        .select(title=_natural(name), year="year")
        .collect()
    )


def _undated(listed: pl.Expr) -> pl.Expr:
    return listed.str.replace_all(rf"\s*{_YEAR}\)?", "").str.strip_chars()


def _other_names(name: pl.Expr) -> pl.Expr:
    """The brackets at the end that hold a.k.a. and original titles, or an empty string."""
    return name.str.replace(_OWN_BRACKETS, "").str.extract(f"(?:{_BRACKETS})+$", 0).fill_null("")


def _natural(name: pl.Expr) -> pl.Expr:
    """Move an article from the end, or from before a subtitle, to the front."""
    return name.str.replace(
        rf"^(?:(.+?), ({_ARTICLES})|([^,]+), ({_DOUBTFUL_ARTICLES}))($|: | - )", "$2$4 $1$3$5"
    ).str.replace("^L' ", "L'")
