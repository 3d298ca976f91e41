"""Reading files of pixels with no header, as RealSense's tools save them."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import check_size, reading
from rgbd_app.imaging.files.depth import as_millimetres
from rgbd_app.imaging.regridding import Size

RAW_SUFFIXES = (".raw", ".bin")
# These are the sizes of RealSense, Kinect and iPhone streams. No two have the same pixel count.
_SENSOR_SIZES = (
    *((640, 480), (848, 480), (1280, 720), (1280, 800), (1920, 1080), (640, 360), (1024, 768)),
    *((640, 576), (512, 424), (1024, 1024), (512, 512), (320, 288), (320, 240), (480, 270)),
    *((424, 240), (256, 192)),
)
# These are the bytes that one pixel may take, with the usual number first.
DEPTH_BYTES, COLOR_BYTES, INFRARED_BYTES = (2, 4), (3, 4), (1, 2)


def raw_size(path: Path, pixel_bytes: Iterable[int], likely: Iterable[Size | None]) -> Size | None:
    """Return the first `likely` size, or else sensor's size, that fits the file's length."""
    length = path.stat().st_size if path.is_file() else 0
    for sizes in (list(filter(None, likely)), _SENSOR_SIZES):
        for each, (width, height) in product(pixel_bytes, sizes):
            if width * height * each == length:
                return width, height
    return None


def read_raw_depth(path: Path, size: Size | None, scale: float = 1.0) -> np.ndarray:
    pixels = _pixels(path, size, DEPTH_BYTES)
    dtype = "<u2" if pixels.shape[2] == 2 else "<f4"
    return as_millimetres(path, pixels.view(dtype)[..., 0], scale)


def read_raw_color(path: Path, size: Size | None, *, is_bgr: bool = False) -> np.ndarray:
    pixels = _pixels(path, size, COLOR_BYTES)
    return pixels[..., 2::-1] if is_bgr else pixels[..., :3]


def read_raw_infrared(path: Path, size: Size | None) -> np.ndarray:
    pixels = _pixels(path, size, INFRARED_BYTES)
    return pixels.view(f"<u{pixels.shape[2]}")[..., 0]


def _pixels(path: Path, size: Size | None, pixel_bytes: tuple[int, ...]) -> np.ndarray:
    """Return the file's bytes as (height, width, bytes per pixel)."""
    with reading(path):
        content = np.fromfile(path, np.uint8)
    if not size or content.size not in (size[0] * size[1] * each for each in pixel_bytes):
        raise InputError(
            f"{path} has {content.size:,} bytes, which fit no known size and format; keep its "
            "metadata file beside it, or save it as a PNG."
        )
    check_size(path, *size)
    return content.reshape(size[1], size[0], -1)
