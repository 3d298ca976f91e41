"""Reading and writing infrared images."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.opening import open_array, open_still


def read_infrared(path: Path) -> np.ndarray:
    """Read infrared as uint16 (height, width), on the file's own scale. Colour is made grey."""
    if Path(path).suffix.lower() == ".npy":
        return np.nan_to_num(open_array(path, least_bytes=1)).clip(0, None).astype(np.uint16)
    with open_still(path) as image:
        if image.mode == "F":
            raise InputError(f"{path} holds floating-point values; save it with 8 or 16 bits.")
        ImageOps.exif_transpose(image, in_place=True)
        grey = image if image.mode.startswith("I") else image.convert("L")
        return np.asarray(grey).clip(0, None).astype(np.uint16)


def write_infrared(path: Path, infrared: np.ndarray) -> None:
    Path(path).write_bytes(encode_infrared(infrared, Path(path).suffix))


def encode_infrared(infrared: np.ndarray, suffix: str) -> bytes:
    """The exact values as a 16-bit PNG or TIFF."""
    return cv2.imencode(suffix, infrared.astype(np.uint16, copy=False))[1].tobytes()
