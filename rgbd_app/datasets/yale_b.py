"""Extended Yale B: grey photographs, with the direction of the light in each file's name."""

import re
from pathlib import Path

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import NEUTRAL, Dataset, Labels, Sample

_FILE_NAME = re.compile(r"(yaleB\d+)_P00(A([-+]\d+)E([-+]\d+))\.(?:pgm|png)")
_FRONTAL_LIGHT = "A+000E+00"


def read_yale_b(root: Path, images: list[Path]) -> Dataset:
    """Read the frontal pose. A sample's condition is its light, and frontal light is neutral."""
    samples = []
    for path in images:
        if name := _FILE_NAME.fullmatch(path.name):
            condition = NEUTRAL if name[2] == _FRONTAL_LIGHT else name[2]
            file = path.relative_to(root).as_posix()
            labels = Labels(file=file, subject=name[1], condition=condition)
            samples.append(Sample(labels, FrameFiles(color=path)))
    return Dataset(root.absolute().name, "yale-b", samples)


def light_angles(labels: Labels) -> tuple[int, int]:
    """The azimuth and elevation of a sample's light in degrees, as its file's name gives them."""
    name = _FILE_NAME.search(labels.file or "")
    assert name, "the labels are not from this reader"
    return int(name[3]), int(name[4])
