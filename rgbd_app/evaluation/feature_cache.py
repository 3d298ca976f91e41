"""Keeps the features of data sets between evaluations.

An entry is named by a hash of the frame's content. It holds only numbers, and no name, path or
picture. The cache cannot tell whose face an entry describes, so deleting anyone from a gallery
empties the whole cache.
"""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import ai_edge_litert
import cv2
import numpy as np
import scipy

import rgbd_app
from rgbd_app import paths
from rgbd_app.atomic import replacing
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError, RgbdError
from rgbd_app.face.features.recipes import Features, Recipe
from rgbd_app.imaging.frame import Use
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.store import BUILT_IN
from rgbd_app.progress import Progress, no_progress

_CODE = ("face/**/*.py", "imaging/**/*.py", "learning/arrays.py", "model/extraction.py")
_RESOURCES = ("face_finder", "models")
_BATCH = 128  # samples, which is the most work that an interruption can lose
_STAGE = "Describing faces"


def cached_extract(
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    paper_landmarks: bool = False,
    for_training: bool = False,
    use_cache: bool = True,
    progress: Progress = no_progress,
) -> list[Extracted]:
    """Return what `extract` would, but extract only the frames that are not in the cache."""
    how = {"paper_landmarks": paper_landmarks, "for_training": for_training}
    if not use_cache:
        return extract(samples, recipe, **how, progress=progress)
    folder, settings = _current_folder(), (recipe, how, _embedding_version(recipe))
    done: list[Extracted] = []

    def within_batch(stage: str, count: int, total: int) -> None:
        progress(_STAGE, len(done) + count, len(samples))

    for start in range(0, len(samples), _BATCH):
        batch = samples[start : start + _BATCH]
        files = [folder / f"{_key(sample, settings)}.npz" for sample in batch]
        found = [_load(file, sample.labels) for file, sample in zip(files, batch, strict=True)]
        missing = [index for index, entry in enumerate(found) if entry is None]
        fresh = extract([batch[i] for i in missing], recipe, **how, progress=within_batch)
        for index, entry in zip(missing, fresh, strict=True):
            found[index] = entry
            if not entry.error:
                _store(files[index], entry)
        done += filter(None, found)
        progress(_STAGE, len(done), len(samples))
    return done


def _current_folder() -> Path:
    """The folder for this version of the code. Those of other versions are removed."""
    current = paths.feature_cache() / _code_version()
    for other in set(current.parent.glob("*")) - {current}:
        shutil.rmtree(other, ignore_errors=True)
    return current


@cache
def _code_version() -> str:
    """A hash of all the code and weights that features depend on."""
    libraries = ai_edge_litert, cv2, np, scipy
    digest = hashlib.sha256(repr([each.__version__ for each in (rgbd_app, *libraries)]).encode())
    for file in _sources():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _sources() -> list[Path]:
    """The files that features depend on. Readers are left out, as a key hashes the frame."""
    places = [(Path(rgbd_app.__file__).parent, pattern) for pattern in _CODE]
    places += [(paths.resource(name), "**/*.*") for name in _RESOURCES]
    if missing := [folder / pattern for folder, pattern in places if not any(folder.glob(pattern))]:
        raise RgbdError(f"The program's files {missing[0]} are missing; install it again.")
    files = (file for folder, pattern in places for file in folder.glob(pattern))
    return sorted(file for file in files if file.is_file() and file.stem not in BUILT_IN)


def _embedding_version(recipe: Recipe) -> str:
    """A hash of the recipe's network, which the user installs and so may replace."""
    if not (recipe.embedding and recipe.is_installed):
        return ""
    return hashlib.sha256(recipe.embedding.path.read_bytes()).hexdigest()


def _key(sample: Sample, settings: object) -> str:
    try:
        frame = sample.load(Use.RGBD)
    except InputError:
        return "unreadable"  # No entry has this key, so `extract` reports the error.
    digest = hashlib.sha256(repr((settings, frame.camera, frame.shape, frame.use)).encode())
    for array in frame.color, frame.depth_mm, frame.landmarks, frame.infrared:
        if array is not None:
            digest.update(array.tobytes())
    return digest.hexdigest()


def _store(file: Path, entry: Extracted) -> None:
    arrays: dict[str, Any] = {}
    for name in (field.name for field in fields(entry) if field.name != "labels"):
        value = getattr(entry, name)
        parts = vars(value) if isinstance(value, Features) else {"": value}
        arrays |= {f"{name}.{part}": array for part, array in parts.items() if array is not None}
    with suppress(OSError), replacing(file) as stream:  # The cache is optional.
        np.savez(stream, **arrays)


def _load(file: Path, labels: Labels) -> Extracted | None:
    values: dict[str, Any] = {}
    try:
        with file.open("rb") as stream, np.load(stream) as arrays:
            for key, array in arrays.items():
                name, part = key.split(".")
                if part:
                    values[name] = replace(values.get(name, Features(None, None)), **{part: array})
                else:
                    values[name] = array[()]
    except (OSError, ValueError, EOFError, BadZipFile):
        return None
    return Extracted(labels, **values)
