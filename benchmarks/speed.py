"""Matinee's time beside a peer's for the same work, with the accuracy that each side reached."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import matinee
from benchmarks import dense_recipe, peers, serving
from benchmarks.accuracy import tuned_implicit
from benchmarks.bench import MATINEE, Bench, Row, duration, ndcg, process, rmse, split, timed
from matinee.data.sources import read_dataset
from matinee.evaluation.splits import Split
from matinee.models import DEFAULT

SWEEPS = (2, 4, 6, 8, 11, 15, 20, 25, 30, 40, 50, 60, 80, 100, 130, 170, 220, 300, 400)
EPOCHS = (1, 2, 3, 4, 5, 6, 8, 11, 15)
STEPS = 5_000


def row(
    work: str, peer: str, ours: float, theirs: float, *, faster: float = 0, within: float = 0,
    results: tuple[str, str] = ("", ""), reached: bool = True,
) -> Row:  # fmt: skip
    """The target is to be so many times `faster`, or to stay `within` so many times the time."""
    ratio = f"{ours / theirs:.2f}× the time" if within else f"{theirs / ours:.2f}× the speed"
    met = reached and (ours <= within * theirs if within else theirs >= faster * ours)
    target = f"≤ {within:g}×" if within else f"≥ {faster:g}×"
    return {
        "Work": work, "Against": peer, "Matinee": duration(ours), "Peer": duration(theirs),
        "Ratio": ratio, "Target": target + ("" if met else ", missed") if faster or within else "",
        "Matinee's result": results[0], "Peer's result": results[1],
    }  # fmt: skip


def first_to(
    goal: float, fitter: Callable[[int], peers.Fit], score: Callable, ladder: tuple[int, ...]
) -> tuple[float, float, int]:
    """The seconds, score and iterations of the first fit on the ladder to score `goal` or more."""
    fitter(1)()  # Loads the kernels.
    for iterations in ladder:
        fit = fitter(iterations)
        seconds, model = timed(fit, 0)
        if (scored := score(model)) >= goal:
            break
    return timed(fit)[0] if seconds < 1 else seconds, scored, iterations


def stars(bench: Bench, rivals: dict[str, Callable], faster: float) -> Iterator[Row]:
    fold = split(bench.dataset("real"), Split("random"))
    fits = {name: timed(rival(fold.train)) for name, rival in rivals.items()}
    for name, (theirs, model) in fits.items():
        goal = rmse(model, fold)
        ours, score, sweeps = first_to(
            -goal, lambda n: partial(matinee.train, fold.train, algorithm="bayes", iterations=n),
            lambda model: -rmse(model, fold), SWEEPS,
        )  # fmt: skip
        yield row(
            f"`bayes` to the peer's RMSE, {bench.label('real')}", name, ours, theirs, faster=faster,
            results=(f"{-score:.4f} in {sweeps} sweeps", f"{goal:.4f}"), reached=-score <= goal,
        )  # fmt: skip


def als(bench: Bench, size: str) -> Iterator[Row]:
    fold = split(bench.dataset(size), Split("random"))
    settings = tuned_implicit(split(fold.train, Split("random")))
    rivals = {
        peer.__name__: lambda n, peer=peer: peer(fold.train, iterations=n, **settings)
        for peer in (peers.implicit, peers.irspack)
    }
    fits = {name: timed(rival(15)) for name, rival in rivals.items()}
    score = partial(ndcg, fold=fold)
    goal, name = score(fits["implicit"][1]), min(fits, key=lambda name: fits[name][0])
    ours, scored, epochs = first_to(
        goal, lambda n: partial(matinee.train, fold.train, algorithm="als", iterations=n),
        score, EPOCHS,
    )  # fmt: skip
    work, result = f"`als` to tuned implicit's nDCG, {bench.label(size)}", "{:.4f} in {} epochs"
    for peer, target, (theirs, *reached) in (
        (name, 4, (fits[name][0], score(fits[name][1]), 15)),
        (f"{name}, stopped once it is there", 0, first_to(goal, rivals[name], score, EPOCHS)),
    ):
        results = result.format(scored, epochs), result.format(*reached)
        yield row(work, peer, ours, theirs, faster=target, results=results, reached=scored >= goal)
    ours, model = timed(partial(matinee.train, fold.train), 0)
    yield row(
        f"`{DEFAULT}` by default, {bench.label(size)}", "tuned implicit", ours, fits["implicit"][0],
        results=(f"{score(model):.4f}", f"{goal:.4f}"),
    )  # fmt: skip


def lists(bench: Bench, size: str) -> Iterator[Row]:
    data = bench.dataset(size)
    model, seen = matinee.train(data, algorithm="als"), peers.matrix(data)
    ask = partial(peers.implicit(data, factors=128)().model.native.recommend, N=20)
    users = np.arange(len(data.users))
    turns, theirs = cycle([(user, seen[user]) for user in users.tolist()]), []
    for threads in (1, None):  # implicit gets whichever suits it.
        with threadpool_limits(threads, "blas"):
            theirs.append([timed(lambda: ask(users, seen))[0], timed(lambda: ask(*next(turns)))[0]])
    batch, single = np.min(theirs, axis=0)
    work, against = f"`als` top 20 for {{}}, {bench.label(size)}", "implicit `recommend`"
    yield row(work.format("all"), against, timed(model.recommend_all)[0], batch, faster=2)
    yield row(work.format("one, with titles"), against, one_list(model), single, faster=1)


def one_list(model: matinee.Recommender) -> float:
    users = cycle(model.data.users.shuffle(0).to_list())
    return timed(lambda: model.recommend(next(users)))[0]


def hybrid_list(bench: Bench) -> Iterator[Row]:
    times = (one_list(matinee.load(bench.trained("real", name)[0])) for name in (DEFAULT, "als"))
    yield row(f"`{DEFAULT}` top 20 for one, {bench.label('real')}", "`als`", *times, within=8)


def recipe(bench: Bench) -> Iterator[Row]:
    data, steps, against = bench.dataset("real"), bench.dense_steps, "the dense recipe"
    dense_recipe.fit(data, 1)  # Loads TensorFlow.
    setting_up, _ = timed(partial(dense_recipe.fit, data, 1))
    dense, loss = timed(partial(dense_recipe.fit, data, steps), 0)
    if steps != STEPS:  # Every step is the same work.
        dense = setting_up + (dense - setting_up) * (STEPS - 1) / (steps - 1)
        against += f", scaled up from {steps} steps"
    losses = {}
    monitor = matinee.Monitor()
    monitor.figure = lambda stage, name, step, value: losses.update({(name, step): value})
    matinee.train(data, algorithm="classic", iterations=1)
    ours, _ = timed(lambda: matinee.train(data, algorithm="classic", monitor=monitor), 0)
    own = losses.get(("loss", steps), np.nan)
    results = tuple(f"loss {value:,.0f} at step {steps}" for value in (own, loss))
    yield row(f"`classic`, {STEPS:,} steps", against, ours, dense, faster=5, results=results)
    whole = bench.trained("real", DEFAULT)[1].seconds
    yield row(f"`matinee train`, {bench.label('real')}", against, whole, dense, faster=10)


def training(bench: Bench) -> Iterator[Row]:
    ours, peak = bench.trained("32m", DEFAULT)[1]
    theirs, _ = timed(peers.implicit(bench.dataset("32m")), 0)
    yield row(
        f"`matinee train`, {bench.label('32m')}", "implicit's default fit alone", ours, theirs,
        within=2, results=(f"{peak:.1f} GB of at most 6", ""), reached=peak <= 6,
    )  # fmt: skip


def reading(bench: Bench) -> Iterator[Row]:
    def usual() -> csr_matrix:
        types = {"userId": "i4", "movieId": "i4", "rating": "f4", "timestamp": "u4"}
        frame = pd.read_csv(folder / "ratings.csv", dtype=types)
        places = tuple(pd.factorize(frame[name])[0] for name in ("userId", "movieId"))
        return csr_matrix((frame["rating"], places))

    folder = Path(bench.source("32m"))
    times = (timed(read, 8)[0] for read in (partial(read_dataset, folder), usual))
    yield row(f"Reading {bench.label('32m')}", "pandas and SciPy", *times, faster=2)


def start_up(bench: Bench, size: str) -> Iterator[Row]:
    path = bench.trained(size, DEFAULT)[0]
    ours = (*MATINEE, "recommend", "--model", path, f"--user={matinee.load(path).data.users[0]}")
    bare = (sys.executable, "-c", "import numpy, polars")
    times = (process(*command, patience=3).seconds for command in (ours, bare))
    yield row(f"`matinee recommend`, {bench.label(size)}", f"`{bare[2]}`", *times, within=2.5)


def http(bench: Bench) -> Iterator[Row]:
    for algorithm, share in (("als", 0.5), (DEFAULT, 0.2)):
        rates = serving.rates(bench.trained("real", algorithm)[0])
        ours, theirs = rates["top20"], rates["health"]
        yield row(
            f"HTTP top 20, `{algorithm}`", "the health route", 1 / ours, 1 / theirs, faster=share,
            results=(f"{ours:,.0f} a second", f"{theirs:,.0f} a second"),
        )  # fmt: skip


def growth(bench: Bench) -> Iterator[Row]:
    for small, large in (("100k", "1m"), ("1m", "10m")):
        before, after = (bench.trained(size, DEFAULT)[1] for size in (small, large))
        yield row(
            f"`matinee train`, {bench.label(large)}", f"itself, {bench.label(small)}",
            after.seconds, before.seconds, within=12, reached=after[1] <= 10 * before[1],
            results=(f"{after.gigabytes:.2f} GB", f"{before.gigabytes:.2f} GB"),
        )  # fmt: skip


def ray(bench: Bench) -> Iterator[Row]:
    from benchmarks import cluster

    found = cluster.overhead(bench.source("10m"))
    against = f"threads; Ray starts in {duration(found.pop('ray_start'))} more"
    for algorithm, result in found.items():
        yield row(
            f"`{algorithm}` on Ray, {bench.label('10m')}", against,
            result["ray"]["total"], result["local"]["total"],
            results=(f"factors differ by {result['largest_difference']:.1g}", ""),
        )  # fmt: skip


ROWS = {
    "myfm": partial(stars, rivals={"myFM": peers.myfm}, faster=20),
    "svd": partial(stars, rivals={"Surprise": peers.surprise, "cmfrec": peers.cmfrec}, faster=5),
    "als-1m": partial(als, size="1m"),
    "als-10m": partial(als, size="10m"),
    "lists": partial(lists, size="real"),
    "lists-1m": partial(lists, size="1m"),
    "hybrid-list": hybrid_list,
    "recipe": recipe,
    "train-32m": training,
    "read-32m": reading,
    "start-up": partial(start_up, size="real"),
    "start-up-32m": partial(start_up, size="32m"),
    "http": http,
    "growth": growth,
    "ray": ray,
}
