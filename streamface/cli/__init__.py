"""The command line, which only parses and prints. Nothing heavy loads until a command runs."""

import atexit
import gc
import os
import re
import sys
from typing import NoReturn

from streamface.errors import StreamfaceError

# Our own threads fill the cores, and the libraries' pools would only spin against them.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_QUIET = {"SVT_LOG": "0", "OPENCV_LOG_LEVEL": "OFF"}
_INTERRUPTED = 130
_UNCOLLECTED = 20_000  # new objects; Python's own limit is about a thousand


def main() -> NoReturn:
    for name, value in (dict.fromkeys(_ONE_THREAD, "1") | _QUIET).items():
        os.environ.setdefault(name, value)
    # Start-up makes a hundred thousand objects that last, and looking them over would only slow it.
    gc.set_threshold(_UNCOLLECTED)
    atexit.register(gc.freeze)
    import typer

    from streamface.cli.app import app

    try:
        sys.exit(app(prog_name="streamface", standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except StreamfaceError as error:
        _fail(str(error), 1)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(_INTERRUPTED)


def say(line: str) -> None:
    """Print one line on standard error. A file's name cannot break it, or steer the terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)


def forget_reader() -> None:
    """After a BrokenPipeError, keep Python from complaining of standard output as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    say(f"streamface: {_without_secrets(message)}")
    sys.exit(status)


def _without_secrets(message: str) -> str:
    """A URL typed in the wrong place comes back in the complaint, with its password or key."""
    for word in sys.argv[1:]:
        rest = word.partition("://")[2].strip().rstrip("/")
        if re.search("[@/?]", rest):
            for form in rest, repr(rest)[1:-1], os.path.normpath(rest):
                message = message.replace(form, "...")
    return message
