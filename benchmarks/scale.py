"""Every command and call of the default model, on synthetic ratings of each size and shape."""

import time
from collections.abc import Iterator
from functools import partial

import polars as pl

import matinee
from benchmarks import serving, synthetic
from benchmarks.bench import MATINEE, Bench, Row, Usage, duration, process, timed
from benchmarks.speed import one_list
from matinee.models import DEFAULT


def scale(bench: Bench, size: str) -> Iterator[Row]:
    def row(work: str, seconds: float, peak: float | None = None) -> Row:
        taken = duration(seconds) + ("" if peak is None else f", {peak:.2f} GB")
        return {"Data": bench.label(size), "Work": work, "Time and peak memory": taken}

    def command(*words: object) -> Usage:
        return process(*MATINEE, *map(str, words), "--model", path, patience=1)

    path, usage = bench.trained(size, DEFAULT)
    yield row("`matinee train`", *usage)

    model = matinee.load(path)
    films = model.data.catalogue.frame.with_columns(count=model.counts).top_k(500, by="count")
    export, pairs = bench.cache / "export.csv", bench.cache / "pairs.csv"
    films.select("title", "year", rating=pl.int_range(pl.len()) % 5 + 1).write_csv(export)
    pl.scan_csv(f"{bench.source(size)}/ratings.csv").head(100_000).sink_csv(pairs)
    title, text = films[0, "listed"], films[0, "title"].replace("i", "e", 1)

    yield row("`matinee recommend --user`", *command("recommend", "--user", 1))
    yield row("`matinee recommend --ratings`, 500 rows", *command("recommend", "--ratings", export))
    everyone = command("recommend", "--all", "--out", bench.cache / "lists.parquet")
    yield row("`matinee recommend --all`", *everyone)
    yield row("`matinee predict`, 100,000 pairs", *command("predict", pairs, "--format", "csv"))
    yield row("`matinee similar`", *command("similar", title))
    yield row("`matinee search`", *command("search", text))
    yield row("`matinee match`, 500 rows", *command("match", export))
    how = ["--algorithm=als", f"--held-out={0.4 if size == 'sparse' else 0.2}"]  # One of three.
    evaluation = process(*MATINEE, "evaluate", bench.source(size), *how, patience=0)
    yield row("`matinee evaluate --algorithm als`", *evaluation)
    start = time.perf_counter()
    with serving.served(path, bench.cache / "home"):
        ready = time.perf_counter() - start
    yield row("`matinee serve`, to start", ready)
    yield row("HTTP top 20, under load", 1 / serving.rates(path, rounds=1)["top20"])

    yield row("`recommend(user)`", one_list(model))
    for work, call in {
        "`recommend(ratings=...)`, 500 rows": partial(model.recommend, ratings=export),
        "`predict`, 100,000 pairs": partial(model.predict, pl.read_csv(pairs)),
        "`similar`": partial(model.similar, title),
        "`search`": partial(model.search, text),
        "`match`, 500 rows": partial(model.match, export),
        "`load`": partial(matinee.load, path),
    }.items():
        yield row(work, timed(call, 0.5)[0])


ROWS = {f"scale-{size}": partial(scale, size=size) for size in synthetic.SHAPES}
