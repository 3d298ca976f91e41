"""Biwi Kinect Head Pose: sequences whose run-length depth is not registered to their colour."""

import re
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import Dataset, Labels, Sample, is_video
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.files.checks import reading
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration

_FILE_NAME = re.compile(r"frame_(\d+)_rgb\.png")
FPS = 30
_SAME_PERSON = {"15": "03", "18": "05", "21": "02", "22": "07"}
_MAX_FILE_MB = 4
_MAX_SIDE_PX = 2048  # the set is 640×480
_RUN = struct.Struct("<ii")


def read_biwi(root: Path, images: list[Path]) -> Dataset:
    """Read each sequence as a session. It gives no samples without the calibration files."""
    frames = [(path, name) for path in images if (name := _FILE_NAME.fullmatch(path.name))]
    samples = []
    if any(any(folder.glob("*.cal")) for folder in {path.parent for path, _ in frames}):
        for path, name in frames:
            sequence, timestamp = path.absolute().parent.name, int(name[1]) / FPS
            labels = Labels(
                file=path.relative_to(root).as_posix(),
                subject=_SAME_PERSON.get(sequence, sequence),
                session=sequence,
            )
            samples.append(Sample(labels, _BiwiCapture(path.absolute(), timestamp), timestamp))
    return Dataset(root.absolute().name, "biwi", samples, is_video(samples), has_depth=True)


@dataclass(frozen=True)
class _BiwiCapture:
    color: Path
    timestamp: float

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        registration = _registration(self.color.parent)
        return FrameFiles(
            color=self.color,
            depth=self.color.with_name(self.color.name.replace("rgb.png", "depth.bin")),
            camera=registration.color_lens.pinhole,
            timestamp=self.timestamp,
            depth_reader=lambda path: registration.register(
                _read_depth(path, registration.depth_lens)
            ),
        )(use)


def _read_depth(path: Path, lens: Lens) -> np.ndarray:
    """Decode a depth file: width and height, then runs of [zeros, n, n × int16 millimetres]."""
    with reading(path, _MAX_FILE_MB):
        data = path.read_bytes()
        if _RUN.unpack_from(data) != (lens.width, lens.height):
            raise InputError(f"{path} is not of the size that depth.cal gives; copy both again.")
        depth = np.zeros(lens.width * lens.height, np.int16)
        filled, offset = 0, _RUN.size
        while filled < depth.size:
            zeros, count = _RUN.unpack_from(data, offset)
            filled += zeros + count
            if min(zeros, count) < 0 or filled > depth.size:
                raise ValueError("a run leaves the image")
            depth[filled - count : filled] = np.frombuffer(data, "<i2", count, offset + _RUN.size)
            offset += _RUN.size + 2 * count
    return depth.clip(0).reshape(lens.height, lens.width)


@lru_cache(maxsize=2)
def _registration(sequence: Path) -> Registration:
    depth_lens, _, _ = _read_calibration(sequence / "depth.cal")
    return Registration(depth_lens, *_read_calibration(sequence / "rgb.cal"))


def _read_calibration(path: Path) -> tuple[Lens, np.ndarray, np.ndarray]:
    """Read a .cal file: K (9), distortion (4), R (9), T in millimetres (3), width and height."""
    with reading(path, _MAX_FILE_MB):
        numbers = np.array(path.read_text(encoding="utf-8-sig").split(), float)
    if len(numbers) != 27 or not np.isfinite(numbers).all() or numbers[[0, 4]].min() <= 0:
        raise InputError(f"{path} is not a camera's 27 numbers; copy it again.")
    width, height = int(numbers[25]), int(numbers[26])
    if not 0 < min(width, height) <= max(width, height) <= _MAX_SIDE_PX:
        raise InputError(f"{path} gives a size of {width}×{height}, not a Kinect's; copy it again.")
    camera = Pinhole(*numbers[[0, 4, 2, 5]].tolist())
    lens = Lens(camera, width, height, tuple(numbers[9:13].tolist()))
    return lens, numbers[13:22].reshape(3, 3), numbers[22:25]
