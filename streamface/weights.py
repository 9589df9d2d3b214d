"""Model files: named arrays in a versioned .npz, which loads without pickle."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import streamface_models
from streamface.arrays import Array
from streamface.errors import StreamfaceError

FORMAT = 1


class Weights(dict[str, Array]):
    """A model file's arrays. Asking for one that it lacks names the file."""

    def __init__(self, path: Path, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        self.path = path

    def __missing__(self, name: str) -> Array:
        raise StreamfaceError(f"the model {self.path} is damaged: it lacks {name!r}")


def load(folder: Path | None, name: str) -> Weights:
    """Read a model from a folder, or from the shipped ones. Half floats come back as float32."""
    path = (folder or streamface_models.FOLDER) / f"{name}.npz"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            weights = Weights(path, {key: _widened(archive[key]) for key in archive.files})
    except OSError as error:
        raise StreamfaceError(f"cannot read the model {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise StreamfaceError(f"the model {path} is damaged: train or install it again") from None
    if weights["format"] != FORMAT:
        raise StreamfaceError(f"the model {path} has format {weights['format']}: upgrade streamface")
    if not all(array.dtype.kind in "biuf" and np.isfinite(array).all() for array in weights.values()):
        raise StreamfaceError(f"the model {path} is damaged: it holds values that are not finite numbers")
    del weights["format"]
    return weights


def save(folder: Path, name: str, arrays: Mapping[str, Array]) -> None:
    """Write a model of numeric arrays. It appears under its name only when it is whole."""
    partial = folder / f"{name}.partial.npz"
    np.savez_compressed(partial, allow_pickle=False, format=FORMAT, **arrays)
    partial.replace(folder / f"{name}.npz")


def _widened(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == np.float16 else array
