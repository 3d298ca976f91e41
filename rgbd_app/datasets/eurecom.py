"""EURECOM KinectFaceDB: 256×256 crops, with depth as text and six landmarks."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files.checks import reading
from rgbd_app.imaging.frame import Frame, Use

_FILE_NAME = re.compile(r"rgb_(\d{4})_(s\d)_([A-Za-z]+)\.bmp")
_SENSOR = Pinhole(525.0, 525.0, 319.5, 239.5)  # nominal, for the 640×480 frame that was cropped
_MAX_DEPTH_MB = 8


def read_eurecom(root: Path, images: list[Path]) -> Dataset:
    samples = []
    for path in images:
        if name := _FILE_NAME.fullmatch(path.name):
            subject, session, state = name.groups()
            file = path.relative_to(root).as_posix()
            labels = Labels(file=file, subject=subject, session=session, condition=state)
            samples.append(Sample(labels, _EurecomCapture(path)))
    return Dataset(root.absolute().name, "eurecom", samples, has_depth=True)


@dataclass(frozen=True)
class _EurecomCapture:
    color: Path

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        session, stem = self.color.absolute().parents[1], self.color.stem
        text = session / "Depth" / "DepthKinect" / f"{stem.replace('rgb', 'depth', 1)}.txt"
        marks = session / "Mark" / "MarkRGB" / f"{stem}_Points.txt"
        depth, camera = _read_depth(text) if use.has_depth else (np.empty(0), None)
        return FrameFiles(
            color=self.color,
            depth=text,
            landmarks=marks if marks.exists() else None,  # the profiles have none
            camera=camera,
            depth_reader=lambda _: depth,
        )(use)


def _read_depth(path: Path) -> tuple[np.ndarray, Pinhole]:
    """Read depth from text with a line for each pixel: x and y in the whole frame, then mm."""
    with reading(path, _MAX_DEPTH_MB):
        x, y, depth = np.array(path.read_text("utf-8-sig").split(), np.float32).reshape(-1, 3).T
    width = int((y == y[:1]).sum())
    rows, columns = np.divmod(np.arange(len(depth)), max(width, 1))
    if not width or (x != x[0] + columns).any() or (y != y[0] + rows).any() or len(depth) % width:
        raise InputError(f"{path} does not list a whole rectangle of pixels; copy it again.")
    depth = np.where(np.isfinite(depth) & (depth > 0), depth, 0).reshape(-1, width)
    return depth, _SENSOR.cropped(float(x[0]), float(y[0]))
