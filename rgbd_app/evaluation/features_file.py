"""Opens a features file as a data set. It has the fields that `rgbd-app features` writes."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from rgbd_app.array_files import read_arrays
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.protocol_options import FEATURES_FILE
from rgbd_app.face.features.recipes import Features
from rgbd_app.imaging.frame import Use
from rgbd_app.model.extraction import Extracted

_AS_GIVEN = (
    "The features are taken as they are. The figures are too good if the features were learnt or "
    "reduced on these people, or if the colour picture was used to align the depth."
)
_NO_CANONICAL = (
    "{} has no canonical field, so S²CDL's target is the colour and depth of each person's "
    "neutral or first row."
)


@dataclass(frozen=True, kw_only=True)
class FeatureRow(Sample):
    """A sample that has features and no pictures.

    `has_target` says whether its file has a `canonical` field.
    """

    features: Extracted = field(repr=False)
    has_target: bool

    def extracted(self) -> Extracted:
        return replace(self.features, labels=self.labels)


def open_features(path: Path) -> Dataset:
    """Read a .npz or .mat file. A row of NaN means that no face was found in that modality."""
    arrays = read_arrays(path)
    if missing := [name for name in ("subject", "color", "depth") if name not in arrays]:
        raise InputError(
            f"{path} has no {missing[0]} field; a features file needs subject, color and depth, "
            "with a row for each capture."
        )
    labels = _labels(path, arrays)
    has_target = "canonical" in arrays
    names = "color", "depth", "canonical" if has_target else "color"
    views = [_vectors(path, name, arrays[name], len(labels)) for name in names]

    def load(use: Use) -> NoReturn:
        raise InputError(f"{path} holds features, and no pictures.")

    rows = []
    for own, color, depth, target in zip(labels, *views, strict=True):
        features = Extracted(
            own,
            rgb=None if color is None else Features(color, None),
            depth=None if depth is None else Features(None, depth),
            canonical=None if color is None or depth is None else target,
        )
        rows.append(FeatureRow(own, load, features=features, has_target=has_target))
    notes = (_AS_GIVEN,) if has_target else (_AS_GIVEN, _NO_CANONICAL.format(path.name))
    return Dataset(path.stem, FEATURES_FILE, rows, notes=notes, has_depth=True)


def _labels(path: Path, arrays: dict[str, np.ndarray]) -> list[Labels]:
    """The labels of each row. Probes need distinct labels, so a repeated file name gets its row."""
    n_rows = np.size(arrays["subject"])
    subjects, conditions, sessions, recordings, files = (
        _texts(path, name, arrays.get(name, np.full(n_rows, "")), n_rows)
        for name in ("subject", "condition", "session", "recording", "file")
    )
    counts = Counter(files)
    files = [
        file if file and counts[file] == 1 else f"{file or path.name}, row {row}"
        for row, file in enumerate(files, 1)
    ]
    return [
        Labels(
            subject=subject, condition=condition, session=session, recording=recording, file=file
        )
        for subject, condition, session, recording, file in zip(
            subjects, conditions, sessions, recordings, files, strict=True
        )
    ]


def _texts(path: Path, name: str, values: np.ndarray, n_rows: int) -> list[str | None]:
    """A field's entries as text. Numbers may be names too: MATLAB's 7.0 becomes "7"."""
    if values.size != n_rows or np.squeeze(values).ndim > 1:
        raise InputError(
            f"{name} in {path} has the shape {values.shape}; it needs one entry for each capture, "
            "as many as subject has."
        )
    if values.dtype.kind == "f":
        return [None if np.isnan(each) else f"{each:.15g}" for each in values.flat]
    return [
        (each.decode(errors="replace") if isinstance(each, bytes) else str(each)) or None
        for each in values.flat
    ]


def _vectors(path: Path, name: str, values: np.ndarray, n_rows: int) -> list[np.ndarray | None]:
    if values.dtype.kind not in "fiub":
        raise InputError(f"{name} in {path} must hold numbers, in rows of one length.")
    if values.ndim != 2 or len(values) != n_rows or not values.size:
        raise InputError(
            f"{name} in {path} has the shape {values.shape}; it needs {n_rows} rows of features, "
            "one for each entry of subject."
        )
    is_finite, is_blank = np.isfinite(values).all(axis=1), np.isnan(values).all(axis=1)
    if (invalid := np.flatnonzero(~is_finite & ~is_blank)).size:
        raise InputError(
            f"Row {invalid[0] + 1} of {name} in {path} has NaN or infinity among its numbers; "
            "rows must be of one length, and all NaN where a face is missing."
        )
    return [
        row if found else None for row, found in zip(values.astype(float), is_finite, strict=True)
    ]
