"""The engine for a cluster: blocks live in Ray's object store, and steps run as Ray tasks.

Steps are pure, so Ray's own retries and lineage make up for a lost worker or node.
"""

import logging
import os
import re
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import Any, Self
from unittest.mock import patch

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from matinee.arrays import Ints
from matinee.data.ratings import Rows
from matinee.engines.local import transpose
from matinee.engines.shards import Arrays, Block, Shards, Side, cuts
from matinee.errors import MatineeError
from matinee.threads import serial_blas

Ref = Any  # A ray.ObjectRef.

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Whatever its name, this keeps Ray on 127.0.0.1 on Linux too, with no search for a route out.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_IGNORE_UNHANDLED_ERRORS": "1",  # One bad file is enough to report.
}
NODE: dict[str, Any] = {
    "include_dashboard": False,
    "num_gpus": 0,
    "resources": {"TPU": 0},  # On finding a TPU, Ray would ask Google's metadata server about it.
}


@contextmanager
def private() -> Iterator[None]:
    """Ray nodes that start in here, with `NODE`, listen on loopback and contact nothing else."""
    with (
        patch.dict(os.environ, ENVIRONMENT),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, Ray would upload the working folder and install packages for each worker.
        patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Even with the dashboard and usage statistics off, the dashboard's process starts and asks
        # three clouds' metadata servers where it is running. No setting prevents that.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Join the cluster at `address`, or start one here. A caller's own `ray.init` is kept."""
    with ExitStack() as stack:
        stack.enter_context(private())
        try:
            if not ray.is_initialized():
                if address:
                    _knock(address)
                stack.callback(ray.shutdown)
                node = {} if address else NODE
                ray.init(
                    address or "local", logging_level=logging.ERROR, log_to_driver=False, **node
                )
            elif address not in (None, "auto", joined := ray.get_runtime_context().gcs_address):
                raise MatineeError(f"This process has joined the Ray at {joined}, not {address}.")
            yield
        except RayTaskError as error:
            if isinstance(error.cause, MatineeError | MemoryError):
                raise error.cause from None
            raise
        except BrokenPipeError:
            raise
        except (RayError, ConnectionError) as error:
            raise MatineeError(f"Ray could not do the work: {error}") from error


def _knock(address: str) -> None:
    """Ray itself waits for minutes at an address where nothing listens."""
    if address == "auto":
        return
    parts = re.fullmatch(r"\[?([\w.:-]+)\]?:(\d{1,5})", address)
    if not parts or int(parts[2]) > 65_535:
        raise MatineeError(f"The address is {address!r}. Expected HOST:PORT or auto.")
    try:
        socket.create_connection((parts[1], int(parts[2])), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise MatineeError(f"No Ray answers at {address}: {error}.") from error


def homes() -> Iterator[NodeAffinitySchedulingStrategy]:
    """A node for each block in turn, so that its steps come to it. Ray replaces a dead one."""
    nodes = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
    cores = [(i, n["NodeID"]) for n in nodes for i in range(int(n["Resources"].get("CPU", 0)))]
    if not cores:
        raise MatineeError("The Ray cluster has no node with a CPU. Start a worker node first.")
    return cycle(NodeAffinitySchedulingStrategy(node, soft=True) for _, node in sorted(cores))


@dataclass
class RayShards(Shards):
    counts: dict[Side, Ints]
    blocks: dict[Side, list[Ref]]

    def __post_init__(self) -> None:
        self._tasks = {
            side: [_step.options(scheduling_strategy=home) for _, home in zip(refs, homes())]  # noqa: B905
            for side, refs in self.blocks.items()
        }

    @classmethod
    def of(cls, ratings: Rows, films: int) -> Self:
        """Hand out ratings that this process holds."""
        sides: dict[Side, Rows] = {"users": ratings, "films": transpose(ratings, films)}
        blocks = {
            side: [
                ray.put(Block(a, rows.between(a, b)))
                for a, b in pairwise(cuts(rows.counts).tolist())
            ]
            for side, rows in sides.items()
        }
        return cls({side: rows.counts for side, rows in sides.items()}, blocks)

    def _run(
        self, side: Side, step: Callable[..., Arrays], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Sequence[Arrays]:
        call = ray.put((step, args, kwargs))  # A node fetches it once, and its workers share it.
        pairs = zip(self._tasks[side], self.blocks[side], strict=True)
        return ray.get([task.remote(block, call) for task, block in pairs])


@ray.remote
def _step(block: Block, call: tuple[Callable[..., Arrays], Any, Any]) -> Arrays:
    step, args, kwargs = call
    with serial_blas():
        return step(block, *args, **kwargs)
