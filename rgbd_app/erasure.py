"""Erasing the kept evaluations and cached features of people who are deleted or renamed."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from rgbd_app import paths
from rgbd_app.errors import GalleryError
from rgbd_app.text import counted


@dataclass(frozen=True)
class AffectedRuns:
    """The kept evaluations that erasing a person affects.

    removed: those that name the person and were made from the person's data.
    namesakes: those that have the same name for other or missing pictures. They stay.
    unreadable: those that cannot be read to see whom they name. They stay.
    """

    removed: tuple[Path, ...] = ()
    namesakes: tuple[Path, ...] = ()
    unreadable: tuple[Path, ...] = ()

    def sentences(self) -> list[str]:
        """Sentences that tell the user what was removed and what stays. They name nobody."""
        news = {
            "Removed {} made from their pictures.": self.removed,
            "Left {} with the same name for other or missing pictures; see Models.": self.namesakes,
            "Left {} that cannot be read; see Models.": self.unreadable,
        }
        return [
            text.format(counted(len(runs), "kept evaluation"))
            for text, runs in news.items()
            if runs
        ]

    def erase(self, *, features: bool) -> None:
        """Delete the `removed` runs and, with `features`, the whole feature cache.

        The cache does not record whose faces it holds, so it cannot be cleared in part.
        """
        try:
            if features and paths.feature_cache().exists():
                shutil.rmtree(paths.feature_cache())
            for run in self.removed:
                run.unlink(missing_ok=True)
        except OSError as error:
            raise GalleryError(
                f"Nothing was deleted, as the cache {error.filename} cannot be cleared "
                f"({error.strerror}); remove it and try again."
            ) from error


def affected_runs(names: Iterable[str], is_theirs: Callable[[Path], bool]) -> AffectedRuns:
    """Find the kept runs that have these names.

    is_theirs: says whether a data set shows these very people, and not their namesakes.
    """
    folded = {name.casefold() for name in names}
    removed, namesakes, unreadable = list[Path](), list[Path](), list[Path]()
    try:
        runs = sorted(paths.kept_runs().glob("*"))
    except OSError:
        return AffectedRuns(unreadable=(paths.kept_runs(),))
    for run in runs:
        try:
            with run.open("rb") as stream, np.load(stream) as arrays:
                people = {name.casefold() for name in arrays["people"].tolist()}
                sources = set(map(Path, json.loads(arrays["about"].item())["sources"]))
        except (BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError):
            unreadable.append(run)
            continue
        if people & folded:
            (removed if any(map(is_theirs, sources)) else namesakes).append(run)
    return AffectedRuns(tuple(removed), tuple(namesakes), tuple(unreadable))


def erase(names: Iterable[str], is_theirs: Callable[[Path], bool] = lambda _: True) -> AffectedRuns:
    """Remove the kept runs of these people, and the feature cache."""
    found = affected_runs(names, is_theirs)
    found.erase(features=True)
    return found
