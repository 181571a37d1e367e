"""What Ray costs: the same training on threads, and on a Ray that is started on the same cores.

python -m benchmarks.cluster FOLDER
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl

import matinee
from matinee.engines.ray import connected


class Clock(matinee.Monitor):
    """Notes when the first loop of training starts."""

    def __init__(self) -> None:
        self.started, self.fitting = perf_counter(), 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        self.fitting = self.fitting or perf_counter()


def overhead(ratings_folder: str | Path, algorithms: tuple[str, ...] = ("als", "bayes")) -> dict:
    """Seconds to start Ray, and for each algorithm and engine to prepare and then to fit.

    Preparing is all that comes before the first iteration, and fitting is the rest.
    """

    def timed(algorithm: str, engine: str) -> tuple[dict, np.ndarray]:
        clock = Clock()
        model = matinee.train(ratings_folder, algorithm=algorithm, engine=engine, monitor=clock)
        parts = {"prepare": clock.fitting - clock.started, "fit": perf_counter() - clock.fitting}
        return {**parts, "total": sum(parts.values())}, model.model.film_factors()

    def warm_up(engine: str) -> None:
        """Compile and import, so that neither is timed."""
        random = np.random.default_rng(0)
        tiny = pl.DataFrame(random.integers(1, 50, (500, 3)), ["userId", "movieId", "rating"])
        for algorithm in algorithms:
            matinee.train(tiny, algorithm=algorithm, engine=engine)

    warm_up("local")
    local = {algorithm: timed(algorithm, "local") for algorithm in algorithms}
    started = perf_counter()
    with connected(None):
        results: dict = {"ray_start": perf_counter() - started}
        warm_up("ray")
        for algorithm, (here, expected) in local.items():
            there, factors = timed(algorithm, "ray")
            results[algorithm] = {
                "local": here,
                "ray": there,
                "ratio": there["total"] / here["total"],
                "largest_difference": float(np.abs(factors - expected).max()),
            }
    return results


if __name__ == "__main__":
    print(json.dumps(overhead(sys.argv[1]), indent=2))
