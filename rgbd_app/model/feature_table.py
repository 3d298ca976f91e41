"""A source's faces as arrays, for use in other programs. docs/formats.md lists them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rgbd_app.array_files import write_arrays
from rgbd_app.errors import InputError
from rgbd_app.face.canonical.relit import relight
from rgbd_app.face.face import FIDUCIALS
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.model import Model
from rgbd_app.model.reductions import canonical_features
from rgbd_app.model.store import open_model
from rgbd_app.model.training_set import target_rows
from rgbd_app.outputs import FEATURES
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.base import Reading, Replay, Source
from rgbd_app.sources.opening import open_source

Arrays = dict[str, np.ndarray]
_TEXT_LABELS = ("file", "subject", "condition", "session", "recording")


def extract_features(
    source: str | Path | Source,
    model: Model | str | Path | None = None,
    *,
    use: Use | str = Use.RGBD,
    frames: int | None = None,
    progress: Progress = no_progress,
    on_note: Callable[[str], object] = lambda note: None,
) -> Arrays:
    """Return arrays with a row for each frame's largest face, and NaN for what is missing.

    `frames` limits how many frames are read, and is required for a sensor. `on_note` is called
    with the reason when a row is incomplete.
    """
    if use not in list(Use):
        raise InputError(f"There is no use called {use!r}; choose from {', '.join(Use)}.")
    if not (frames is None or (isinstance(frames, int | np.integer) and frames > 0)):
        raise InputError(f"frames must be a whole number of 1 or more, not {frames!r}.")
    model = model if isinstance(model, Model) else open_model(model)
    with nullcontext(source) if isinstance(source, Source) else open_source(source) as opened:
        total = min(frames or len(opened), len(opened)) if isinstance(opened, Replay) else frames
        if total is None:
            raise InputError(f"{opened.name} never ends; say how many frames to read.")
        for note in opened.notes:
            on_note(note)

        def readings() -> Iterator[Reading]:
            for done, reading in enumerate(islice(opened.readings(Use(use)), total), 1):
                yield reading
                progress("Describing faces", done, total)

        return feature_table(readings(), model, on_note)


def save_features(features: Mapping[str, ArrayLike], path: str | Path) -> None:
    """Write a .npz or .mat file. An existing file is replaced only if it holds features."""
    write_arrays(FEATURES, Path(path), features)


def feature_table(
    readings: Iterable[Reading], model: Model, on_note: Callable[[str], object]
) -> Arrays:
    """Do what `extract_features` does, for frames that the caller reads."""
    finder, rows, labels, indices = model.finder(), [], [], []
    for each in readings:
        row, problem = _row(each.frame, finder, model) if each.frame else ({}, each.error)
        if problem:
            on_note(f"{each.labels.file or f'frame {each.index}'}: {problem}")
        rows.append({name: np.asarray(values, np.float32) for name, values in row.items()})
        labels.append(each.labels)
        indices.append(each.index)
    if not any(rows):
        raise InputError("No frame shows a face; try another source, or `demo`.")

    table = {key: np.array([getattr(each, key) or "" for each in labels]) for key in _TEXT_LABELS}
    table["frame"] = np.array(indices)
    for name, shape in _shapes(model).items():
        missing = np.full(shape, np.nan, np.float32)
        table[name] = np.array([row.get(name, missing) for row in rows])
    named = np.flatnonzero((table["subject"] != "") & np.isfinite(table["canonical"][:, 0]))
    turns = [math.hypot(yaw, pitch) for yaw, pitch, _ in table["pose"][named]]
    targets = named[target_rows([labels[row] for row in named], turns)]
    table["canonical"][named] = table["canonical"][targets]
    return table


def _shapes(model: Model) -> dict[str, tuple[int, ...]]:
    code = model.encoder(Use.RGB).metric.matrix.shape[1:]
    shapes = {
        "box": (4,),
        "pose": (3,),
        "landmarks": (len(FIDUCIALS), 2),
        "color": model.color.dictionary.shape[1:],
        "depth": model.depth.dictionary.shape[1:],
        "canonical": model.canonical.dictionary.shape[1:],
        "color_code": code,
        "depth_code": code,
    }
    return shapes | ({"embedding": (model.recipe.n_embedding,)} if model.recipe.embedding else {})


def _row(frame: Frame, finder: FaceFinder, model: Model) -> tuple[dict[str, ArrayLike], str | None]:
    """Return a frame's row, and the reason if it is incomplete.

    The depth features come from the face as it is found in depth alone.
    """
    recipe, face = model.recipe, next(iter(finder.find(frame)), None)
    row: dict[str, ArrayLike] = {}

    def add(name: str, part: Use, features: np.ndarray) -> None:
        row[name] = model.encoder(part).reduced(features)
        row[f"{name}_code"] = model.encoder(part).blocks(features)["code"]

    in_depth = None
    if frame.depth_mm is not None:
        depth = frame.only(Use.DEPTH)
        in_depth = face if frame.use is Use.DEPTH and frame.infrared is None else None
        in_depth = in_depth or next(iter(finder.find(depth)), None)
        if in_depth:
            add("depth", Use.DEPTH, recipe.depth(depth, in_depth))
    face = face or in_depth
    if not face:
        return row, "no face"
    row |= {"box": face.box, "pose": face.angles, "landmarks": face.fiducials}
    if picture := face.use.picture:
        features = recipe.color(face.as_seen(frame), face)
        add("color", picture, features)
        if recipe.embedding:
            row["embedding"] = unit_rows(features[-recipe.n_embedding :])
    if in_depth and not in_depth.box.overlap(face.box):
        return row, "the largest face in the depth is not the largest in the picture"
    if in_depth and face.use is Use.RGBD:
        relit = recipe.color(relight(frame, face).relit_frame(frame), face)
        row["canonical"] = canonical_features(
            model.encoder(Use.RGB).reduced(relit), np.asarray(row["depth"]), model.canonical
        )
    if frame.depth_mm is not None and not in_depth:
        return row, "no face in the depth alone"
    if frame.color is not None and not picture:
        return row, "no face in the colour"
    return row, None
