"""The command line. Commands parse, call and print; the logic is in the layers below."""

import atexit
import gc
import os
import sys

INTERRUPTED, BROKEN_PIPE = 130, 1  # As Typer exits when they happen inside a command.


def main() -> None:
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run() -> None:
    from matinee.cli import console
    from matinee.cli.app import app
    from matinee.errors import MatineeError

    console.set_up()
    atexit.register(gc.freeze)  # Spares a last walk over every object that the libraries made.
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        # Python would otherwise complain as it flushes stdout once more on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except MemoryError:
        sys.exit("Error: there is not enough memory for this.")
    except (MatineeError, OSError, UnicodeEncodeError) as error:
        sys.exit(f"Error: {console.printable(str(error))}")
