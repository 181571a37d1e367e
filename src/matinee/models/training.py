"""What a model is given to train with: ratings, a seed, and a loop that reports and resumes."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from matinee.data.catalogue import Catalogue
from matinee.data.ratings import Scale
from matinee.engines.shards import Shards

State = dict[str, NDArray[Any]]


class Monitor:
    """Hears how work is going. This one ignores it all."""

    def progress(self, stage: str, done: int, total: int) -> None:
        """`done` of a stage's `total` steps are finished."""

    def figure(self, stage: str, name: str, step: int, value: float) -> None:
        """A point on a learning curve."""


class Checkpoints(Protocol):
    def restore(self, stage: str, state: State) -> int:
        """Put a stage's saved arrays into `state`, and return how many steps they have had."""

    def offer(self, stage: str, state: State, done: int, total: int) -> None:
        """Save the arrays if enough work would otherwise be at risk."""


@dataclass(frozen=True)
class Training:
    shards: Shards
    catalogue: Catalogue
    scale: Scale
    seed: int = 0
    monitor: Monitor = field(default_factory=Monitor)
    checkpoints: Checkpoints | None = None

    @property
    def size(self) -> int:
        """The number of ratings."""
        return int(self.shards.counts["users"].sum())

    def random(self, purpose: str, step: int = 0) -> np.random.Generator:
        """Numbers that depend on the seed, the purpose and the step, and on nothing before."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), step])

    def steps(self, stage: str, total: int, state: State) -> Iterator[int]:
        """Count a loop's steps. `state` must hold all that one step hands to the next."""
        done = self.checkpoints.restore(stage, state) if self.checkpoints else 0
        self.monitor.progress(stage, done, total)
        for step in range(done, total):
            yield step
            self.monitor.progress(stage, step + 1, total)
            if self.checkpoints:
                self.checkpoints.offer(stage, state, step + 1, total)
