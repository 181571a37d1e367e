"""Matinee turns a table of ratings into a short list of films worth watching.

>>> import matinee
>>> model = matinee.train("sample")
>>> model.recommend(user=1, n=20)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matinee.api import *  # noqa: F403
else:
    # Loaded on first use, so that the command is ready for Ctrl-C before NumPy and Polars are in.
    def __getattr__(name: str) -> object:
        return getattr(import_module("matinee.api"), name)

    def __dir__() -> list[str]:
        return import_module("matinee.api").__all__
