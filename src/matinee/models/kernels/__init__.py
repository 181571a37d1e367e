"""Compiled inner loops. Only training imports them: Numba is too slow to load for answering."""

from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile once, keep on disk, vectorise sums, and leave threads to the engine."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Nowhere to write: compile again next time.
        compiled.enable_caching()
    return cast(Callable[Arguments, Result], compiled)
