"""How often respelt titles are matched rightly and wrongly, and how fast.

Usage: python benchmarks/matching.py ml-32m/movies.csv

Films that share both title and year with another are counted apart, as nothing in an export can
tell them from each other. No film has ratings here, so fame settles nothing.
"""

import random
import re
import sys
import time
import unicodedata

import numpy as np
import polars as pl

from matinee.data.catalogue import Catalogue, read_catalogue
from matinee.data.matching import Matcher

ROWS, ROUNDS = 3_000, 10
DIGITS = {"Two": "2", "Three": "3", "Seven": "7", "Twelve": "12", "II": "2", "III": "3"}


def other_name(listed: str) -> str | None:
    found = re.search(r" \((?:a\.k\.a\. )?([^()]+)\) \(\d{4}\)$", listed)
    return found and re.sub(r"^(.*), (The|A|An|Le|La|Les|El|Il|Der|Das)$", r"\2 \1", found[1])


def without_accents(title: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", title) if not unicodedata.combining(c))


def respellings(film: dict, rng: random.Random) -> dict[str, tuple[str, int]]:
    """The ways in which an export might write this film, by kind."""
    title, year = film["title"], film["year"]
    names = {
        "other name": other_name(film["listed"]),
        "case": title.upper(),
        "accents": without_accents(title),
        "typography": title.replace("'", "’").replace(" - ", " – ").replace("...", "…"),
        "full stop": f"{title}.",
        "ampersand": title.replace(" and ", " & "),
        "spacing": title.replace(" ", "") if title.count(" ") == 1 else None,
        "digits": " ".join(DIGITS.get(word, word) for word in title.split(" ")),
        "subtitle dropped": title.rpartition(": ")[0],
    }
    changed = {kind: (name, year) for kind, name in names.items() if name and name != title}
    return changed | {"as it is": (title, year), "year": (title, year + rng.choice((-1, 1)))}


def match(films: pl.DataFrame, entries: pl.DataFrame) -> tuple[pl.Series, float]:
    """The movieId found for each entry, and the seconds taken."""
    start = time.perf_counter()
    found = Matcher(Catalogue(films), np.zeros(len(films), np.int64)).match(entries)["film"]
    return films["movieId"].gather(found), time.perf_counter() - start


def main(path: str) -> None:
    films, rng = read_catalogue(path).frame, random.Random(0)
    twin = pl.struct(pl.col("title").str.to_lowercase(), "year").is_duplicated()
    dated = films.with_columns(twin=twin).drop_nulls(["title", "year"])
    rounds, seconds = [], []
    for seed in range(ROUNDS):
        sample = dated.sample(min(ROWS, len(dated) // 3), seed=seed)
        kinds = [rng.choice(list(respellings(f, rng).items())) for f in sample.to_dicts()]
        entries = pl.DataFrame([entry for _, entry in kinds], ["name", "year"], orient="row")
        found, taken = match(films, entries)
        absent, _ = match(films.join(sample, on="movieId", how="anti"), entries)
        seconds.append(taken)
        rounds.append(
            sample.select(
                "twin",
                kind=pl.Series([kind for kind, _ in kinds]),
                right=pl.col("movieId").eq_missing(found),
                wrong=(pl.col("movieId") != found).fill_null(False),
                wrong_if_removed=absent.is_not_null(),
            )
        )
    results = pl.concat(rounds)
    distinct = results.filter(~pl.col("twin"))
    groups = [
        (kind, rows)
        for (kind,), rows in distinct.sort("kind").group_by("kind", maintain_order=True)
    ]
    print(f"{'':22}{'rows':>7}{'right':>9}{'wrong':>9}{'wrong, film removed':>22}")
    for kind, rows in [*groups, ("all", distinct), ("all, with twins", results)]:
        right, wrong, removed = rows.select("right", "wrong", "wrong_if_removed").mean().row(0)
        print(f"{kind:22}{len(rows):7}{right:9.2%}{wrong:9.2%}{removed:22.2%}")
    print(f"{len(entries):,} rows against {len(films):,} titles: {np.median(seconds):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
