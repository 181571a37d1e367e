"""What can be asked of a list. The command line, Python and HTTP all use these names."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import numpy as np
import polars as pl

from matinee.arrays import Mask
from matinee.data.catalogue import Catalogue
from matinee.errors import MatineeError

LONGEST = 100_000


@dataclass(frozen=True)
class Options:
    n: int = 20
    sort: Literal["match", "rating"] = "match"
    genre: str | Sequence[str] = ()  # Films must have one of these,
    not_genre: str | Sequence[str] = ()  # and none of these.
    since: int | None = None
    until: int | None = None
    adventure: float = 0.0
    watchlist: Literal["only", "hide"] | None = None

    def __post_init__(self) -> None:
        for name in ("genre", "not_genre"):
            if not isinstance(genres := getattr(self, name), str | tuple):  # None, or any column.
                object.__setattr__(self, name, () if genres is None else tuple(genres))
        if not (isinstance(self.n, int | Integral) and 1 <= self.n <= LONGEST):
            raise MatineeError(f"n is {self.n!r}. Expected a whole number from 1 to {LONGEST:,}.")
        if self.sort not in ("match", "rating"):
            raise MatineeError(f"sort is {self.sort!r}. Expected match or rating.")
        if not (isinstance(self.adventure, float | Real) and 0 <= self.adventure <= 1):
            raise MatineeError(f"adventure is {self.adventure!r}. Expected a number from 0 to 1.")
        if self.watchlist not in (None, "only", "hide"):
            raise MatineeError(f"watchlist is {self.watchlist!r}. Expected only or hide.")
        for name, year in (("since", self.since), ("until", self.until)):
            if year is not None and not (isinstance(year, Integral) and 0 <= year <= 9999):
                raise MatineeError(f"{name} is {year!r}. Expected a year.")
        if self.since is not None and self.until is not None and self.since > self.until:
            raise MatineeError(f"since ({self.since}) is later than until ({self.until}).")


class Filters:
    """Which of a catalogue's films the options allow."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._years = catalogue.frame["year"].cast(pl.Float32).to_numpy()
        pairs = catalogue.frame.select("genres").with_row_index("film").explode("genres")
        groups = pairs.drop_nulls().group_by("genres").agg("film").sort("genres")
        self.genres: list[str] = groups["genres"].to_list()
        self._films = dict(zip(self.genres, groups["film"], strict=True))

    def allowed(self, options: Options) -> Mask:
        allowed = ~self._marked(options.not_genre)
        if options.genre:
            allowed &= self._marked(options.genre)
        if options.since is not None:
            allowed &= self._years >= options.since
        if options.until is not None:
            allowed &= self._years <= options.until
        return allowed

    def _marked(self, genres: str | Sequence[str]) -> Mask:
        marked = np.zeros(len(self._years), np.bool_)
        for wanted in [genres] if isinstance(genres, str) else genres:
            found = [genre for genre in self.genres if _plain(genre) == _plain(str(wanted))]
            if not found:
                known = ", ".join(self.genres[:60]) or "none"
                raise MatineeError(f"No film has the genre {wanted!r}. The genres are: {known}.")
            for genre in found:
                marked[self._films[genre].to_numpy()] = True
        return marked


def _plain(genre: str) -> str:
    return "".join(filter(str.isalnum, genre.casefold()))
