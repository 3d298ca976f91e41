"""The base class of feature recipes. A recipe is a named, fixed way to compute features."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.features.embedding import Embedding
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.paths import resource

_PORTRAIT_FILE = {"models/portrait.onnx": "146031c610d468e2682295aff0bbc797"}


@dataclass(frozen=True, eq=False)
class Features:
    """A face's float32 feature vectors, with None for a modality that it lacks.

    A face has either `color` or `infrared`, and never both.
    """

    color: np.ndarray | None
    depth: np.ndarray | None
    infrared: np.ndarray | None = None

    @property
    def use(self) -> Use:
        return Use.of(
            color=self.color is not None,
            depth=self.depth is not None,
            infrared=self.infrared is not None,
        )

    def of(self, part: Use) -> np.ndarray:
        vector = {Use.RGB: self.color, Use.DEPTH: self.depth, Use.IR: self.infrared}[part]
        assert vector is not None
        return vector


@dataclass(frozen=True)
class Recipe(ABC):
    """Computes one feature vector for each modality of a face.

    A model stores only its recipe's name, so what a released recipe computes must never change. New
    numbers may be added at the front of a vector, because a model reads only as many from the end
    as it was trained on.

    The colour and depth vectors both end with `n_outline` and then `n_embedding` numbers that can
    be compared across modalities. `files` lists the resources that the recipe reads, each with the
    start of its SHA-256 as released.
    """

    name: str
    description: str
    embedding: Embedding | None = None

    files: ClassVar[Mapping[str, str]] = {
        "face_finder/face_detection_full_range_sparse.tflite": "2c3728e6da56f21e21a320433396fb06",
        "face_finder/face_detection_short_range.tflite": "bbff11cebd1eb27a1e004cae0b0e63ec",
        "face_finder/face_landmark.tflite": "1055cb9d4a9ca8b8c688902a3a519431",
        "models/depth_coarse.onnx": "496c719b56b6ab61cb1f0270dd78c753",
        "models/depth_fine.onnx": "7f7d19b945af239c7d9250c7bc2900f5",
        "models/depth_verifier.onnx": "b553bc4b51aff5bfc22ea632d8ecdfbe",
        "models/mean_face.npz": "84970e3f99b8ea9778650325496637cb",
    }
    n_outline: ClassVar[int] = 0
    has_texture: ClassVar[bool] = False  # whether models/population.npz describes its pictures

    @property
    def n_embedding(self) -> int:
        return self.embedding.length if self.embedding else 0

    @property
    def is_installed(self) -> bool:
        """False while the network of its embedding is missing."""
        return self.embedding is None or self.embedding.is_installed

    def altered_files(self) -> dict[str, str]:
        """Return the hashes of the files that differ from the released ones."""
        files = {**self.files, **(_PORTRAIT_FILE if self.embedding else {})}
        found = {f: hashlib.sha256(resource(f).read_bytes()).hexdigest() for f in files}
        return {f: digest for f, digest in found.items() if not digest.startswith(files[f])}

    def describe(self, frame: Frame, face: Face) -> Features:
        return Features(
            color=self.color(frame, face) if face.use.has_color else None,
            depth=self.depth(frame, face) if face.use.has_depth else None,
            infrared=self.color(face.as_seen(frame), face) if face.in_infrared else None,
        )

    @abstractmethod
    def color(self, frame: Frame, face: Face) -> np.ndarray: ...

    @abstractmethod
    def depth(self, frame: Frame, face: Face) -> np.ndarray: ...
