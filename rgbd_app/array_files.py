"""Named arrays in NumPy's .npz or MATLAB's .mat files. Text stays text, and nothing is pickled."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import write_array
from numpy.typing import ArrayLike
from scipy.io import loadmat, savemat
from scipy.io.matlab import MatReadError

from rgbd_app.errors import InputError
from rgbd_app.outputs import ArrayKind

SUFFIXES = (".npz", ".mat")
_DAMAGE = (BadZipFile, MatReadError, zlib.error, EOFError, LookupError, TypeError, ValueError)


def check_array_path(kind: ArrayKind, path: Path) -> None:
    """Raise `InputError` if `write_arrays` would refuse the path."""
    _suffix(path)
    kind.check(path)


def write_arrays(kind: ArrayKind, path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write arrays in the format that the suffix names, after a `header` that marks their kind."""
    write = _write_mat if _suffix(path) == ".mat" else _write_npz
    named = {"header": json.dumps({"format": kind.format})} | {
        name: values for name, values in arrays.items() if name != "header"
    }
    with kind.writing(path) as stream:
        write(stream, {name: _plain(name, values) for name, values in named.items()})


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read any program's arrays, except `header`. MATLAB's rows and columns become vectors."""
    read = _read_mat if _suffix(path) == ".mat" else _read_npz
    try:
        with path.open("rb") as stream:
            arrays = read(stream)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror or 'it is cut short'}); check the file."
        ) from error
    except NotImplementedError as error:
        raise InputError(f"{path} is in MATLAB's format 7.3; save it with -v7.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or holds objects other than arrays of numbers or of strings; "
            "save it again with only those."
        ) from error
    return {name: array for name, array in arrays.items() if name != "header"}


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The name of {path} must end in {' or '.join(SUFFIXES)}.")
    return path.suffix.lower()


def _plain(name: str, values: ArrayLike) -> np.ndarray:
    if not (name.isascii() and name.isidentifier() and name[0].isalpha()):
        raise InputError(f"{name!r} cannot name an array; use a letter, then letters, digits or _.")
    array = np.asarray(values)
    if array.dtype.kind == "U":  # a file's name may hold bytes that are not text
        return np.char.decode(np.char.encode(array, "utf-8", "backslashreplace"), "utf-8")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers or of strings.")
    return array


def _write_npz(stream: IO[bytes], arrays: dict[str, np.ndarray]) -> None:
    """Write a .npz file by hand, because `np.savez` cannot store an array named `file`."""
    with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                write_array(member, array, allow_pickle=False)


def _write_mat(stream: IO[bytes], arrays: dict[str, np.ndarray]) -> None:
    """Write a .mat file. Lists of strings become cell arrays, which need no padding."""
    cells = {k: a.astype(object) for k, a in arrays.items() if a.dtype.kind == "U" and a.ndim}
    savemat(stream, arrays | cells, oned_as="column")


def _read_npz(stream: IO[bytes]) -> dict[str, np.ndarray]:
    with np.lib.npyio.NpzFile(stream) as archive:
        arrays = {name: np.asarray(archive[name]) for name in archive}
    return {k: np.char.decode(a, "utf-8") if a.dtype.kind == "S" else a for k, a in arrays.items()}


def _read_mat(stream: IO[bytes]) -> dict[str, np.ndarray]:
    found = loadmat(stream)
    return {name: _from_matlab(found[name]) for name in found if not name.startswith("__")}


def _from_matlab(array: np.ndarray) -> np.ndarray:
    if not isinstance(array, np.ndarray) or array.dtype.names:
        raise TypeError("a sparse matrix, a structure or an object")
    if array.dtype.kind == "U":
        return np.char.rstrip(array, " ")
    if array.dtype.kind == "O":
        cells = [cell.item() if cell.size else "" for cell in array.flat]
        array = np.reshape(cells, array.shape)
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array
