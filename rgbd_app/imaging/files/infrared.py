"""Reading and writing infrared images."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.opening import open_array, open_still
from rgbd_app.imaging.frame import SATURATED


def read_infrared(path: Path) -> np.ndarray:
    """Read infrared as uint16 (height, width), on the file's own scale. Colour is made grey."""
    if Path(path).suffix.lower() == ".npy":
        stored = np.nan_to_num(open_array(path, least_bytes=1))
        if stored.dtype.kind == "f" and 0 < stored.max() <= 1:
            raise InputError(
                f"{path} looks scaled to 0–1, and would be read as black; "
                f"multiply its values by {SATURATED}."
            )
        return _as_16_bits(stored)
    with open_still(path) as image:
        if image.mode == "F":
            raise InputError(f"{path} holds floating-point values; save it with 8 or 16 bits.")
        ImageOps.exif_transpose(image, in_place=True)
        grey = image if image.mode.startswith("I") else image.convert("L")
        return _as_16_bits(np.asarray(grey))


def write_infrared(path: Path, infrared: np.ndarray) -> None:
    Path(path).write_bytes(encode_infrared(infrared, Path(path).suffix))


def encode_infrared(infrared: np.ndarray, suffix: str) -> bytes:
    """The exact values as a 16-bit PNG or TIFF."""
    return cv2.imencode(suffix, infrared.astype(np.uint16, copy=False))[1].tobytes()


def _as_16_bits(values: np.ndarray) -> np.ndarray:
    """Clip to the range of uint16, so that a brighter value saturates and does not wrap around."""
    return values.clip(0, np.uint16(SATURATED)).astype(np.uint16)
