"""Notes and progress, on stderr."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from matinee.models.training import Monitor
from matinee.notes import logger

# Control characters, and the marks that turn the direction of text around.
UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    """Users' text, with nothing left in it that a terminal would obey."""
    return re.sub(UNPRINTABLE, "\ufffd", text)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar stands in for stderr while it is shown.
        print(printable(record.getMessage()), file=sys.stderr)


def set_up() -> None:
    logger.handlers[:] = [_Notes()]
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


@contextmanager
def progress() -> Iterator[Monitor]:
    """A monitor that draws a bar with the time remaining, if someone is watching."""
    if not sys.stderr.isatty():
        yield Monitor()
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task("reading", total=None)

        class Bar(Monitor):
            def progress(self, stage: str, done: int, total: int) -> None:
                if done == 0:
                    bars.reset(task)
                bars.update(task, description=stage, completed=done, total=total)

        yield Bar()
