"""File names as users type them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamface.errors import StreamfaceError

Name = str | os.PathLike[str]


def text_of(name: Name) -> str:
    if not isinstance(name, str | os.PathLike):
        raise StreamfaceError(f"a file's name must be a string or a path, not {type(name).__name__}")
    return os.fspath(name)


def path_of(name: Name, advice: str) -> Path:
    """Refuse what `Path` would take for something else. `advice` is for a URL."""
    text = text_of(name)
    if not text:  # an unset shell variable, which would stand for the whole current folder
        raise StreamfaceError("a file's name is empty")
    if scheme := re.match(r"\W*(\w[\w+]+://)", text):  # the rest may hold a password
        raise StreamfaceError(f"{scheme[1]} addresses are not files: {advice}")
    return Path(text)


def real(path: Path) -> Path:
    """Like `Path.resolve`, which before Python 3.13 raises at a link that leads to itself."""
    return Path(os.path.realpath(path))


def is_folder(path: Path) -> bool:
    """Like `Path.is_dir`, which before Python 3.14 raises at a name that the system refuses."""
    return os.path.isdir(path)  # noqa: PTH112


@contextmanager
def names_explained() -> Iterator[None]:
    """Put the system's refusal of a name, such as one too long or in a forbidden folder, into one line."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        raise StreamfaceError(f"cannot use {error.filename}: {error.strerror}") from error
