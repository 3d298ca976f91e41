"""Face embeddings: pretrained networks that turn a picture of a face into a vector.

To build one in, add an entry to `EMBEDDINGS`. The feature recipes, the built-in models, the
commands and the window are all made from that table.

The commands' help imports this module, so it must not import NumPy or OpenCV.
embedding_network.py runs the networks.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from rgbd_app.paths import data_home

HUB = "https://huggingface.co/"


class Alignment(NamedTuple):
    """How a face is cropped for a network.

    side: the width and height of the crop, in pixels.
    mesh_points: for each landmark, the points of the face mesh whose mean it is.
    places: for each landmark, its x and y in the crop.
    """

    side: int
    mesh_points: tuple[tuple[int, ...], ...]
    places: tuple[tuple[float, float], ...]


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


class Preprocessing(NamedTuple):
    """The pixels that a network expects: (pixel − `mean`) / `scale`, in the order `channels`."""

    channels: tuple[int, int, int]
    mean: float | tuple[float, float, float]
    scale: float


_RGB, _BGR = (0, 1, 2), (2, 1, 0)
PREPROCESSING = {
    "arcface": Preprocessing(_RGB, 127.5, 127.5),
    "adaface": Preprocessing(_BGR, 127.5, 127.5),
    "raw": Preprocessing(_RGB, 0, 1),
    "dlib": Preprocessing(_RGB, (122.782, 117.001, 104.298), 256),
}


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """The description of a face network, which is installed in the user's data folder.

    name: the name of its feature recipe and of its built-in model. A user's own network has none.
    title: what messages call it.
    file: the name of its ONNX file in the data folder, or the absolute path of a file elsewhere.
    sha256: the hash of the file that it is installed from.
    length: how many numbers it gives for a face.
    input: a key of `PREPROCESSING`.
    population: None if its vectors can be compared by their cosine as they are. Otherwise it is
        the key, in models/population.npz, of the statistics that they are centred on first.
    source: the address at which its makers publish it. Without one, it is installed from a file.
    mirrors: its makers' other addresses for the same file, which are tried if `source` fails.
    size: the bytes in the file that it is installed from, or 0 if that is not known.
    converted_from: that file's name, if it is in dlib's format and not ONNX.
    """

    name: str = ""
    title: str
    file: str
    sha256: str
    length: int
    input: str
    crop: Alignment = ARCFACE_CROP
    population: str | None = None
    source: str | None = None
    mirrors: tuple[str, ...] = ()
    size: int = 0
    converted_from: str | None = None

    @property
    def remedy(self) -> str:
        """The end of a message, which tells the user how to install the network."""
        from_file = "" if self.source else " --from NETWORK.onnx"
        return f"run `rgbd-app models install {self.name or 'MODEL.npz'}{from_file}`"

    @property
    def download(self) -> str:
        """The title, size and hosts, which the user sees before agreeing to a download."""
        hosts = " or ".join(urlsplit(each).netloc for each in (self.source or "", *self.mirrors))
        return f"{self.title} ({self.size / 1e6:.0f} MB from {hosts})"

    @property
    def path(self) -> Path:
        return data_home() / "embeddings" / self.file

    @property
    def is_installed(self) -> bool:
        return self.path.is_file()


# The built-in embeddings, in order of preference. The first one that is installed gives the default
# model. Stored models refer to an entry by its name, so a released entry keeps its name and output.
# resources/models/README.md says how a new entry gets its thresholds.
EMBEDDINGS = (
    Embedding(
        name="sface",
        title="OpenCV’s SFace",
        file="face_recognition_sface_2021dec.onnx",
        sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        length=128,
        input="raw",
        source=f"{HUB}opencv/face_recognition_sface/resolve/main/"
        "face_recognition_sface_2021dec.onnx",
        size=38_696_353,
    ),
    Embedding(
        name="deep",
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
        size=22_466_066,
        converted_from="dlib_face_recognition_resnet_model_v1.dat",
    ),
)

RECOMMENDED = EMBEDDINGS[0]  # the run scripts download it, and the app offers it
EMBEDDINGS_BY_NAME = {each.name: each for each in reversed(EMBEDDINGS)}


def own_embedding(title: str, sha256: str, length: int, input: str) -> Embedding:
    """Describe a user's own network. Its copy in the data folder is named by its hash."""
    if input not in PREPROCESSING or len(bytes.fromhex(sha256)) != 32:
        raise ValueError(f"{title} has no known input convention, or no hash.")
    return Embedding(title=title, file=f"{sha256}.onnx", sha256=sha256, length=length, input=input)
