"""Erasing what evaluation has left of people in the data folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from rgbd_app import paths
from rgbd_app.errors import GalleryError


def erase(names: Iterable[str]) -> int:
    """Remove the kept runs that name these people, and return how many those were.

    The whole feature cache goes too, as it does not know whose faces it describes.
    """
    folded = {name.casefold() for name in names}
    try:
        if paths.feature_cache().exists():
            shutil.rmtree(paths.feature_cache())
        runs = [run for run in paths.kept_runs().glob("*") if folded and _may_name(run, folded)]
        for run in runs:
            run.unlink(missing_ok=True)
    except OSError as error:
        raise GalleryError(
            f"Nothing was deleted, as the cache {error.filename} cannot be cleared "
            f"({error.strerror}); remove it and try again."
        ) from error
    return len(runs)


def _may_name(run: Path, folded: set[str]) -> bool:
    """A file that was cut short may hold anyone."""
    try:
        with run.open("rb") as stream, np.load(stream) as arrays:
            return any(name.casefold() in folded for name in arrays["people"].tolist())
    except (BadZipFile, EOFError, KeyError, ValueError):
        return True
