"""Remarks for the user: what was merged, missing or assumed. They go to stderr by default."""

import logging

logger = logging.getLogger("matinee")


def note(text: str) -> None:
    logger.warning("%s", text)
