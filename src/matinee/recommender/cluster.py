"""Everyone's lists, worked out on a Ray cluster."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
import ray

from matinee.data.tables import Source
from matinee.engines.ray import Ref, connected
from matinee.recommender import Recommender
from matinee.recommender.options import Options

ROWS_PER_TASK = 100_000
BATCH = 256  # Tasks hold whole batches of `Recommender.stream`, so that scores round alike.


def stream_all(
    recommender: Recommender,
    options: Options,
    among: Source | None = None,
    address: str | None = None,
) -> Iterator[pl.DataFrame]:
    """What `recommender.stream` gives for everyone, in the same order and in bounded memory."""
    if among is not None:  # Workers may not see the file.
        among = recommender.match(among).select("movieId").drop_nulls()
    size = BATCH * max(1, ROWS_PER_TASK // (BATCH * options.n))
    firsts = range(0, len(recommender.data.users), size)
    with connected(address):
        job: Ref = ray.put((replace(recommender), options, among))  # A copy, without caches.
        wave = 4 * int(ray.cluster_resources().get("CPU", 1))
        for start in range(0, len(firsts), wave):
            refs = [_lists.remote(job, first, first + size) for first in firsts[start:][:wave]]
            yield from map(ray.get, refs)


@ray.remote(runtime_env={"env_vars": {"MATINEE_THREADS": "1"}})
def _lists(job: tuple[Recommender, Options, Source | None], first: int, stop: int) -> pl.DataFrame:
    recommender, options, among = job
    return recommender.lists(recommender.everyone().between(first, stop), options, among)
