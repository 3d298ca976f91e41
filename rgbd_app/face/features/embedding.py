"""Face embeddings: pretrained networks that turn a picture of a face into a vector.

Each one is an `Embedding`, which is only data. To add one, make another here and give it a recipe
in recipes.py.
"""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import cv2
import numpy as np

from rgbd_app.errors import ModelError
from rgbd_app.face.features import alignment
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.paths import data_home

HUB = "https://huggingface.co/"


class Alignment(NamedTuple):
    """A square of `side` pixels, in which each group of mesh points is centred on its place."""

    side: int
    mesh_points: tuple[tuple[int, ...], ...]
    places: tuple[tuple[float, float], ...]

    def anchors(self, mesh: np.ndarray) -> np.ndarray:
        return np.array([mesh[list(group), :2].mean(axis=0) for group in self.mesh_points])

    def cut(self, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        return alignment.chip(picture, self.anchors(mesh), np.array(self.places), self.side)[0]


# The centres of the eyes, the tip of the nose and the corners of the mouth.
ARCFACE_CROP = Alignment(
    112,
    ((33, 133), (362, 263), (1,), (61,), (291,)),
    ((38.29, 51.70), (73.53, 51.50), (56.03, 71.74), (41.55, 92.37), (70.73, 92.20)),
)
# The corners of the eyes and the base of the nose.
DLIB_CROP = Alignment(
    150,
    ((263,), (362,), (33,), (133,), (2,)),
    ((112, 48), (89, 48), (35, 47), (59, 48), (75, 86)),
)


class Input(NamedTuple):
    """A network reads (pixel − `mean`) / `scale`, with its channels first and in this order."""

    channels: tuple[int, int, int]
    mean: float | tuple[float, float, float]
    scale: float


_RGB, _BGR = (0, 1, 2), (2, 1, 0)
INPUTS = {
    "arcface": Input(_RGB, 127.5, 127.5),
    "adaface": Input(_BGR, 127.5, 127.5),
    "raw": Input(_RGB, 0, 1),
    "dlib": Input(_RGB, (122.782, 117.001, 104.298), 256),
}


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """A network in the user's data folder. It may be used from several threads.

    title: its name in messages.
    file: the name of its ONNX file there, or the whole path of one that is elsewhere.
    sha256: the hash of the file that it is installed from.
    length: how many numbers it gives for a face.
    input: a key of `INPUTS`.
    population: None if the cosine of two outputs already says how alike the faces are. Otherwise
        the key, in models/population.npz, of the statistics that the outputs are centred on.
    source, licence: where its makers publish it, and on what terms. A user's own has neither.
    mirrors: its makers' other addresses for the same file, which are tried if `source` fails.
    size: the bytes in the file that it is installed from, or 0 if that is not known.
    converted_from: that file's name, if it is in dlib's format and not ONNX.
    install_as: what follows `rgbd-app models install` in the command that installs it.
    """

    title: str
    file: str
    sha256: str
    length: int
    input: str
    crop: Alignment = ARCFACE_CROP
    population: str | None = None
    source: str | None = None
    mirrors: tuple[str, ...] = ()
    licence: str | None = None
    size: int = 0
    converted_from: str | None = None
    install_as: str = "MODEL.npz --from NETWORK.onnx"

    @property
    def remedy(self) -> str:
        return f"run `rgbd-app models install {self.install_as}`"

    @property
    def download(self) -> str:
        """What a user agrees to fetch, for one that has a `source`."""
        hosts = " or ".join(urlsplit(each).netloc for each in (self.source or "", *self.mirrors))
        return f"{self.title} ({self.size / 1e6:.0f} MB from {hosts})"

    @property
    def path(self) -> Path:
        return data_home() / "embeddings" / self.file

    @property
    def is_installed(self) -> bool:
        return self.path.is_file()

    def of_face(self, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        """Float32 (length,), from an RGB uint8 picture and the face's mesh on it."""
        vector = self.infer(self.crop.cut(picture, mesh))
        return vector if self.population else unit_rows(vector)

    def infer(self, crop: np.ndarray) -> np.ndarray:
        """The network's own output for an aligned RGB uint8 face."""
        channels, mean, scale = INPUTS[self.input]
        blob = ((crop[..., channels] - np.array(mean)) / scale).transpose(2, 0, 1)
        try:
            network, lock = _load(self.path, self.path.stat().st_mtime_ns)
        except (OSError, cv2.error) as error:
            raise ModelError(
                f"{self.title} is missing from {self.path} or cannot be read; {self.remedy} again."
            ) from error
        with lock:
            network.setInput(np.ascontiguousarray(blob[None], np.float32))
            outputs = network.forward(network.getUnconnectedOutLayersNames())
            vector = next(output for output in outputs if output.size == self.length).flatten()
        if not np.isfinite(vector).all():
            raise ModelError(
                f"{self.title} gives NaN or infinity for a face; "
                "check the network and its input convention."
            )
        return vector


DLIB = Embedding(
    title="dlib’s face embedding",
    file="dlib-resnet-1.onnx",  # the number is the version of our conversion to ONNX
    sha256="55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    length=128,
    input="dlib",
    crop=DLIB_CROP,
    population="likeness",
    source="https://github.com/davisking/dlib-models/raw/master/"
    "dlib_face_recognition_resnet_model_v1.dat.bz2",
    mirrors=("http://dlib.net/files/dlib_face_recognition_resnet_model_v1.dat.bz2",),
    licence="public domain",
    size=22_466_066,
    converted_from="dlib_face_recognition_resnet_model_v1.dat",
    install_as="deep",
)
SFACE = Embedding(
    title="OpenCV’s SFace",
    file="face_recognition_sface_2021dec.onnx",
    sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    length=128,
    input="raw",
    source=f"{HUB}opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
    licence="Apache-2.0",
    size=38_696_353,
    install_as="sface",
)


def own_embedding(title: str, sha256: str, length: int, input: str) -> Embedding:
    """A user's network for the ArcFace crop. Its copy in the data folder is named by its hash."""
    if input not in INPUTS or len(bytes.fromhex(sha256)) != 32:
        raise ValueError(f"{title} has no known input convention, or no hash.")
    return Embedding(title=title, file=f"{sha256}.onnx", sha256=sha256, length=length, input=input)


@lru_cache(maxsize=3)
def _load(path: Path, modified_ns: int) -> tuple[cv2.dnn.Net, threading.Lock]:
    # From bytes, because OpenCV cannot open every Unicode path on Windows.
    return cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8)), threading.Lock()
