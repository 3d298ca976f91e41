"""The Texas 3D Face Recognition Database: registered portraits and orthographic range images."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.imaging.camera import Orthographic
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Frame, Use

_FILE_NAME = re.compile(r"Clean_(\d+_(\d+))_\d+_(Portrait|Range)\.png")
MM_PER_STEP = 0.32  # the size of a pixel, and the depth of one grey level
BLACK_MM = 900.0  # the scans give no distance, so they are placed at one that suits a sensor
_IMAGE_AND_SUBJECT = re.compile(r"\d+_\d+")


def read_texas(root: Path, images: list[Path]) -> Dataset:
    scans = [(path, name) for path in images if (name := _FILE_NAME.fullmatch(path.name))]
    fiducials = {
        key[0]: path
        for folder in {path.absolute().parents[1] for path, _ in scans}
        for path in folder.glob("ManualFiducialPoints/*Fiducial*")
        if (key := _IMAGE_AND_SUBJECT.search(path.name)) and path.suffix not in (".png", ".jpg")
    }
    samples = []
    for path, name in scans:
        if name[3] == "Portrait":
            files = FrameFiles(
                color=path,
                depth=path.with_name(path.name.replace("Portrait", "Range")),
                landmarks=fiducials.get(name[1]),
                depth_reader=_read_range,
            )
            labels = Labels(file=path.relative_to(root).as_posix(), subject=name[2])
            samples.append(Sample(labels, _Scan(files)))
    return Dataset(root.absolute().name, "texas", samples, has_depth=True)


@dataclass(frozen=True)
class _Scan:
    files: FrameFiles

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        frame = self.files(use)
        height, width = frame.shape
        return replace(
            frame,
            camera=Orthographic(MM_PER_STEP, (width - 1) / 2, (height - 1) / 2),
            landmarks=None if frame.landmarks is None else _x_first(frame.landmarks),
        )


def _read_range(path: Path) -> np.ndarray:
    """A range image in millimetres. Brighter is nearer, and black is the background."""
    grey = read_color(path)[..., 0].astype(np.float32)
    return np.where(grey > 0, BLACK_MM - MM_PER_STEP * grey, 0)


def _x_first(points: np.ndarray) -> np.ndarray:
    """The landmarks as (x, y). The set documents no order, so the more symmetric one is taken."""

    def asymmetry(ordered: np.ndarray) -> float:
        centred = ordered - ordered.mean(axis=0)
        gaps = np.linalg.norm(centred[:, None] - centred * (-1, 1), axis=-1)
        return float(gaps.min(axis=1).mean())

    return min(points, points[:, ::-1], key=asymmetry)
