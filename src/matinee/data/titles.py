"""Titles as catalogues list them, such as "Matrix, The (1999)", and the names that they go by."""

import polars as pl

_ARTICLES = "The|An?|Les?|La|L'|Une?|El|Los|Las|Una|Il|Gli|Der|Das|Eine?|Het"
# These are also English words, so "Die, Mommie, Die" has to be told from "Welle, Die".
_DOUBTFUL_ARTICLES = "Die|I|Lo|Os?|As|De|Den|Det|En|Ett"
_YEAR = r"\(((?:18|19|20)[0-9]{2})(?:[-–][0-9]{0,4})?\)"
_BRACKETS = r" \((?:[^()]|\([^()]*\))+\)"
# Brackets that carry the sentence on are part of the title, and not another name for it.
_OWN_BRACKETS = r"(?i)^[^(]*(?:(?: or|:) \(| \((?:and|or|with|if|parts?|vol|volume)[ .,:])[^)]*\)"
_SEPARATOR = "(?:: | [-–—] )"
_EPISODE = "Episode [IVX]+ - "
# Letters that Unicode does not take apart, and signs that are also spelt out.
_LETTERS = {"æ": "ae", "œ": "oe", "ø": "o", "ß": "ss", "đ": "d", "ł": "l", "ı": "i", "&": " and "}
_NUMBERS = {
    f" {word} ": str(number)
    for first, words in enumerate(
        ("one two three four five six seven eight nine ten eleven twelve", "ii iii iv v vi vii"), 1
    )
    for number, word in enumerate(words.split(), first)
}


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


def names(listed: pl.Series) -> pl.DataFrame:
    """Every name of each listed title, by `row`, as plain `words` and as a `key` to compare.

    Its `form` is "title", "other" (an a.k.a. or original title), "bare" (either of those without
    its article) or "part" (what comes before or after a colon or dash).
    """
    name, form = pl.col("name"), pl.col("form")
    full = pl.DataFrame({"name": listed}).select(_undated(name)).with_row_index("row").drop_nulls()
    bracketed = full.filter(name.str.ends_with(")")).with_columns(others=_other_names(name))
    others = pl.col("others")
    whole = pl.concat(
        [
            full.select("row", "name", form=pl.lit("title")),
            bracketed.select("row", name.str.strip_suffix(others), form=pl.lit("title")),
            bracketed.select("row", name=others.str.extract_all(_BRACKETS), form=pl.lit("other"))
            .explode("name")
            .with_columns(name.str.replace(r"(?i)^ \((?:a\.?k\.?a\.? )?(.*)\)$", "$1")),
        ]
    ).with_columns(_natural(name))
    divided = whole.filter(form == "title", name.str.contains(_SEPARATOR))
    parts = [
        name.str.extract(f"^(.+?){_SEPARATOR}"),
        name.str.extract(f"^(.+{_SEPARATOR}.+){_SEPARATOR}"),
        name.str.extract(rf"^.+{_SEPARATOR}(\S+ \S+ .+)"),  # shorter ones fit too many films
        pl.when(name.str.contains(_EPISODE)).then(name.str.replace(_EPISODE, "")),
    ]
    found = (
        pl.concat(
            [whole, *(divided.with_columns(name=part, form=pl.lit("part")) for part in parts)]
        )
        .drop_nulls()
        .with_columns(words=plain_words(name))
    )
    words = pl.col("words")
    bare = found.filter(words.str.contains("^(?:the|an?|l[ae]s?|el|il|der|das) ")).with_columns(
        words.str.replace(r"^\w+ ", ""), form.replace({"title": "bare", "other": "bare"})
    )
    return pl.concat([found, bare]).filter(words != "").with_columns(key=key_of(words))


def plain_words(name: pl.Expr) -> pl.Expr:
    """Lower case, without accents or punctuation, unless punctuation is all that there is."""
    # Most titles are plain ASCII, and nulls cost nothing.
    accented = pl.when(name.str.len_bytes() > name.str.len_chars()).then(name)
    words = (
        accented.str.normalize("NFKD")
        .str.replace_all(r"[\u0300-\u036f]", "")
        .fill_null(name)
        .str.to_lowercase()
        .str.replace_many(_LETTERS | dict.fromkeys("'’`", ""))
        .str.replace_all(r"[^\w ]\W*| \W+", " ")
        .str.strip_chars()
    )
    return words.replace("", None).fill_null(name)


def key_of(words: pl.Expr) -> pl.Expr:
    """The same for "rocky ii" and "rocky 2", and for "old boy" and "oldboy"."""
    spaced = " " + words.str.replace_all(" ", "  ", literal=True) + " "
    return spaced.str.replace_many(_NUMBERS).str.replace_all(" ", "", literal=True)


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
