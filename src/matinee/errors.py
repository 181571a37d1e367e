"""The errors that a user can mend. Anything else that is raised is a fault in Matinee."""

import importlib.util


class MatineeError(ValueError):
    """Bad input. The message names the value and what was expected."""


class NotFoundError(MatineeError):
    """A user, film or profile that does not exist."""


def require(module: str, extra: str) -> None:
    """Say which extra to install if `module` is missing."""
    if importlib.util.find_spec(module) is None:
        raise MatineeError(
            f"This needs the {extra} extra. In Matinee's folder, run: pip install '.[{extra}]'"
        )
