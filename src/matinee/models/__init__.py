"""The models. Adding one is a file beside these and a line in `ALGORITHMS`."""

from dataclasses import fields
from numbers import Real
from typing import Any

from matinee.errors import MatineeError
from matinee.models.als import Als
from matinee.models.base import Model
from matinee.models.bayes import Bayes
from matinee.models.classic import Classic
from matinee.models.hybrid import Hybrid
from matinee.models.popular import Popular

ALGORITHMS: dict[str, type[Model[Any]]] = {
    "hybrid": Hybrid,
    "bayes": Bayes,
    "als": Als,
    "classic": Classic,
    "popular": Popular,
}
DEFAULT = "hybrid"


def settings_for(algorithm: str, given: dict[str, Any]) -> Any:
    """An algorithm's Settings, checked. A setting given as None keeps its default."""
    if algorithm not in ALGORITHMS:
        raise MatineeError(f"Unknown algorithm {algorithm!r}. Expected {', '.join(ALGORITHMS)}.")
    declared = {field.name: field for field in fields(ALGORITHMS[algorithm].Settings)}
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        if name not in declared:
            raise MatineeError(
                f"{algorithm} has no setting {name!r}. It has: {', '.join(declared) or 'none'}."
            )
        low, high = declared[name].metadata["limits"]
        whole = declared[name].type in (int, int | None)
        if not (isinstance(value, Real) and low <= value <= high) or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            raise MatineeError(f"{name} is {value!r}. Expected {kind} from {low:g} to {high:g}.")
        chosen[name] = int(float(value)) if whole else float(value)
    return ALGORITHMS[algorithm].Settings(**chosen)
