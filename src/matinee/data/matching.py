"""Finds the film in a catalogue that an export or a person means. No match beats a wrong one."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from matinee.arrays import Floats, Ints
from matinee.data import titles
from matinee.data.catalogue import Catalogue
from matinee.data.entries import SCHEMA
from matinee.data.tables import whole_numbers
from matinee.errors import MatineeError, NotFoundError

_MISSES = {
    "newer": "newer than this catalogue",
    "not a film": "series, episodes or games",
    "ambiguous": "ambiguous",
    "not found": "not found",
}
# Of two films with one title and year, one with this many times the ratings is the one meant.
_ECLIPSE = 50
# A year that is one off is believed only where no namesake came out within this many years.
_QUIET_YEARS = 10
# The share of letters that must be right: one slip in six to pick a film, more to suggest one.
_SURE, _PLAUSIBLE = 0.83, 0.7
_MOST_CHOICES = 8
_TYPED_YEAR = re.compile(r"(.*\S)[\s,]+\(?((?:18|19|20)[0-9]{2})\)?")


class Matcher:
    """Looks films up by id or title. `counts` is the number of ratings of each catalogue row."""

    def __init__(self, catalogue: Catalogue, counts: Ints) -> None:
        self._films = catalogue.frame.with_columns(
            film=pl.int_range(pl.len()), count=pl.Series(counts, dtype=pl.Int64)
        )

    def match(self, entries: pl.DataFrame) -> pl.DataFrame:
        """The entries with each one's `film` (a catalogue row, or null) and `status`.

        The status is "matched", "newer", "not a film", "ambiguous" or "not found". Columns of
        `entries.SCHEMA` may be left out. A `movieId` is trusted only where it is all that an
        entry has; otherwise it settles ties between the films that the title or other ids name.
        """
        asked = self._prepare(entries)
        found = self._choices(asked).group_by("entry").agg(pl.first("film"), choices=pl.len())
        status = (
            pl.when(pl.col("choices") == 1)
            .then(pl.lit("matched"))
            .when(~pl.col("is_film"))
            .then(pl.lit("not a film"))
            .when(pl.col("choices") > 1)
            .then(pl.lit("ambiguous"))
            .when("newer")
            .then(pl.lit("newer"))
            .otherwise(pl.lit("not found"))
        )
        return entries.with_columns(
            asked.join(found, on="entry", how="left", maintain_order="left").select(
                film=pl.when(pl.col("choices") == 1).then("film"), status=status
            )
        )

    def find(self, text: str) -> int:
        """The catalogue row of a typed title, which may end in its year, or of "id:<movieId>"."""
        readings = _readings(text)
        entries = pl.DataFrame(readings, {"name": pl.String, "year": pl.Int32}, orient="row")
        if text.startswith("id:"):
            entries = pl.DataFrame({"movieId": [_typed(text).removeprefix("id:").strip()]})
        choices = self._choices(self._prepare(entries))
        films = choices.filter(pl.col("entry") == pl.min("entry"))["film"]
        for name, year in readings:
            if films.is_empty():
                films = self._misspelt(name, year)
        if len(films) == 1:
            return int(films.item())
        if len(films) > 1:
            raise MatineeError(f"{text!r} could be several films: {self._describe(films)}.")
        near = pl.Series(self.search(readings[-1][0], 5), dtype=pl.Int64)
        hint = f" Did you mean {self._describe(near)}?" if len(near) else ""
        raise NotFoundError(f"No film in this catalogue is called {text!r}.{hint}")

    def search(self, text: str, n: int) -> Ints:
        """Up to `n` catalogue rows, best first, for a title that may be unfinished or misspelt."""
        found = pl.concat(self._resembling(name, year) for name, year in _readings(text))
        fame = pl.col("count").log1p() / np.log1p(self._films["count"].to_numpy().max(initial=1))
        best = found.sort(-(pl.col("likeness") + 0.2 * fame), "film")
        return best["film"].unique(maintain_order=True).head(max(n, 0)).to_numpy()

    @cached_property
    def _names(self) -> pl.DataFrame:
        found = titles.names(self._films["listed"].fill_null(self._films["title"]))
        return found.hstack(self._films.select("film", "year", "count")[found["row"]])

    @cached_property
    def _words(self) -> list[str]:
        return self._names["words"].to_list()

    def _prepare(self, entries: pl.DataFrame) -> pl.DataFrame:
        asked = entries.select(
            (pl.col(name) if name in entries else pl.repeat(None, pl.len()))
            .cast(SCHEMA[name])
            .alias(name)
            for name in ("name", "original", "year", "movieId", "imdbId", "tmdbId", "is_film")
        ).with_row_index("entry")
        year = pl.col("year").fill_null(titles.parse_titles(asked["name"])["year"])
        ids = asked["movieId"]
        return asked.with_columns(
            whole_numbers(ids) if self._films["movieId"].dtype.is_integer() else ids,
            pl.col("is_film").fill_null(True),
            year=year,
            newer=(year > pl.lit(self._films["year"].max(), pl.Int32)).fill_null(False),
        )

    def _choices(self, asked: pl.DataFrame) -> pl.DataFrame:
        """For each `entry`, every `film` that fits it as well as any other does."""
        gap = (pl.col("year") - pl.col("year_film")).abs()
        only_id = asked.filter(pl.all_horizontal(pl.col("name", "imdbId", "tmdbId").is_null()))
        titled = pl.concat([asked, asked.with_columns(name="original")])
        evidence = [
            asked.join(self._films, on="imdbId").select("entry", "film", points=200),
            asked.join(self._films, on="tmdbId").select("entry", "film", points=100),
            only_id.join(self._films, on="movieId", suffix="_film")
            .remove(gap > 1)
            .select("entry", "film", points=100),
            self._by_title(titled.filter("is_film", pl.col("name").is_not_null())),
        ]

        def same(column: str) -> pl.Expr:
            return pl.col(column) == pl.col(f"{column}_film")

        own_id = same("movieId").fill_null(False)
        points, count = pl.col("points"), pl.col("count")
        best = points == points.max().over("entry")
        fame = count.filter(best).max().over("entry")
        return (
            pl.concat(evidence)
            .group_by("entry", "film")
            .agg(points.sum())
            .join(asked, on="entry")
            .join(self._films, on="film", suffix="_film")
            # Where both sides have an outside id, a film with another one is only a namesake.
            .filter(pl.coalesce(same("imdbId"), same("tmdbId"), True))
            .with_columns(points + own_id / 2)
            .filter(
                pl.when(pl.col("year").is_not_null())
                .then(best & _holds_its_own(fame))
                .when((own_id | (points >= 100)).any().over("entry"))
                .then(best)
                # Without a year, "Godfather" is no reason to pass over The Godfather.
                .otherwise(best | (count > fame))
            )
            .select("entry", "film")
        )

    def _by_title(self, asked: pl.DataFrame) -> pl.DataFrame:
        """The `points` of each `film` whose title and year may be an `entry`'s.

        In the same year, a film's title earns 4 and its other names 2, with 1 more for the very
        same spelling. A shortened name in the same year, or the same words in a year that is one
        off or unknown, earns 1: never both kinds of doubt at once.
        """
        if asked.is_empty():  # spares building the names
            return pl.DataFrame(schema={"entry": pl.UInt32, "film": pl.Int64, "points": pl.Int32})
        form, theirs, count = pl.col("form"), pl.col("form_film"), pl.col("count")
        first_part = asked["name"].str.extract(r"(?i)^(.+?)\W+(?:part|chapter) (?:one|1|i)$")
        own = pl.concat(
            [
                titles.names(asked["name"]),
                titles.names(first_part).filter(form == "title").with_columns(form=pl.lit("first")),
            ]
        )
        own = own.hstack(asked.select("entry", "year", "newer")[own["row"]])
        gap = (pl.col("year") - pl.col("year_film")).abs()
        whole = (form == "title") & theirs.is_in(["title", "other"])
        shortened = (form == "title") | (form.is_in(["other", "first"]) & (theirs == "title"))
        undated = (whole & pl.col("year_film").is_null()).any().over("entry")
        near = whole & (undated | (gap <= _QUIET_YEARS)).fill_null(True)
        rival = pl.col("rival")
        same_words = pl.col("words") == pl.col("words_film")
        spelt_alike = (pl.col("name") == pl.col("name_film")).cast(pl.Int32)
        points = (
            pl.when(pl.col("year").is_null())
            .then(pl.when(whole).then(2).when(form != "part", theirs != "part").then(1))
            .when(gap == 0, whole)
            .then(pl.when(theirs == "title").then(4).otherwise(2) + spelt_alike)
            .when(gap == 0, shortened)
            .then(1)
            .when((gap == 1).fill_null(True), rival, same_words, ~pl.col("newer"))
            .then(pl.when(pl.col("film").filter(rival).n_unique().over("entry") == 1).then(1))
        )
        return (
            own.join(self._names, on="key", suffix="_film")
            .with_columns(rival=near & _holds_its_own(count.filter(near).max().over("entry")))
            .select("entry", "film", points=points.cast(pl.Int32))
            .drop_nulls()
            .group_by("entry", "film")
            .max()
        )

    def _misspelt(self, name: str, year: int | None) -> pl.Series:
        """The films whose names are the fewest slips of the hand away, if those are few."""
        words, key = _spellings(name)
        theirs, likeness = pl.col("key"), pl.col("likeness")
        near = self._names.with_columns(likeness=_likeness(words, self._words)).filter(
            likeness >= _SURE, _about(year)
        )
        return (
            # Another number, or a longer title, is a sequel and not a slip.
            near.filter(theirs.str.replace_all(r"\D", "") == re.sub(r"\D", "", key))
            .remove(pl.lit(key).str.starts_with(theirs) & (theirs != key))
            .filter(likeness == likeness.max())
            .filter((pl.col("form") != "part") | (pl.col("form") == "part").all())["film"]
            .unique()
        )

    def _resembling(self, name: str, year: int | None) -> pl.DataFrame:
        """The names that are like this one, start like it or hold its words."""
        words, key = _spellings(name)
        theirs = pl.col("words")
        starts = self._names["words"].str.head(len(words)).to_list()
        has_words = [
            (" " + theirs).str.contains(f" {word}", literal=True) for word in words.split()
        ]
        likeness = pl.max_horizontal(
            pl.col("key") == key,
            _likeness(words, self._words),
            0.93 * _likeness(words, starts),
            0.88 * pl.all_horizontal(*has_words[:10], True),
        ) - 0.05 * (pl.col("form") == "part")
        return self._names.select("film", "count", "year", likeness=likeness).filter(
            pl.col("likeness") >= _PLAUSIBLE, _about(year), pl.lit(words != "")
        )

    def _describe(self, films: pl.Series) -> str:
        """The best known first, with ids where titles and years can't tell them apart."""
        label = pl.concat_str("title", pl.format("({})", "year"), separator=" ", ignore_nulls=True)
        twin = pl.when(label.is_duplicated()).then(pl.format(" id:{}", "movieId"))
        known = self._films[films].sort("count", "year", descending=True, nulls_last=True)
        labels = known.select(label + twin.fill_null("")).to_series()
        rest = len(labels) - _MOST_CHOICES
        return "; ".join(labels.head(_MOST_CHOICES)) + (f" and {rest} more" if rest > 0 else "")


def summary(matched: pl.DataFrame) -> str:
    """One line on what `Matcher.match` found, and why it missed the rest."""
    counts = dict(matched["status"].value_counts().rows())
    misses = [f"{counts[status]:,} {why}" for status, why in _MISSES.items() if status in counts]
    found = f"{counts.get('matched', 0):,} of {len(matched):,} matched"
    return f"{found}; {', '.join(misses)}" if misses else found


def _holds_its_own(fame: pl.Expr) -> pl.Expr:
    """Whether a film may still be the one meant, beside a namesake with `fame` ratings."""
    return (pl.col("count") + 1) * _ECLIPSE > fame


def _readings(text: str) -> list[tuple[str, int | None]]:
    """Both ways to take "Wonder Woman 1984": as a title, and as a title and a year."""
    text = " ".join(_typed(text).split())[:300]
    dated = _TYPED_YEAR.fullmatch(text)
    return [(text, None), (dated[1], int(dated[2]))] if dated else [(text, None)]


def _typed(text: str) -> str:
    """Without the stray bytes that a terminal in another encoding passes on."""
    return text.encode(errors="replace").decode()


def _spellings(name: str) -> tuple[str, str]:
    words = titles.plain_words(pl.lit(name))
    return pl.select(words=words, key=titles.key_of(words)).row(0)


def _about(year: int | None) -> pl.Expr:
    return pl.lit(True) if year is None else pl.col("year").is_between(year - 1, year + 1)


def _likeness(words: str, others: list[str]) -> pl.Series:
    """From 0 to 1: the share of letters that need not be added, dropped, changed or swapped."""
    from rapidfuzz import distance, process

    scores: Floats = process.cdist(
        [words], others, scorer=distance.OSA.normalized_similarity, score_cutoff=_PLAUSIBLE
    )
    return pl.Series(scores[0])
