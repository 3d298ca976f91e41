"""Reading and writing depth images."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageOps

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import check_size, reading
from rgbd_app.imaging.files.exr import exr_depth, exr_size
from rgbd_app.imaging.files.opening import open_array, open_still
from rgbd_app.imaging.frame import SATURATED

# A median below this is in metres: no sensor reads nearer than 20 mm, or a face beyond 20 m.
_METRES_BELOW = 20
# Swapped bytes make depth 256 times as rough. This threshold is halfway there, as a ratio.
_ROUGHER = 16
# With fewer differences between neighbouring pixels, the byte order cannot be told.
_FEWEST_CHANGES = 50
_DEPTH_REMEDY = "save the sensor's distances as a 16-bit PNG or TIFF, or as .npy"


def read_depth(path: Path, scale: float = 1.0) -> np.ndarray:
    """Read depth as float32 millimetres (height, width). NaN, ∞ and negative values become 0.

    `scale` is millimetres per stored unit. At a scale of 1, floating-point metres are recognised.
    """
    return as_millimetres(path, _stored_depth(Path(path)), scale)


def as_millimetres(path: Path, stored: np.ndarray, scale: float) -> np.ndarray:
    """Convert the values that were `stored` in `path`, as `read_depth` does."""
    if stored.dtype.kind in "ui" and stored.itemsize == 2:
        stored = _in_byte_order(stored)
    with np.errstate(over="ignore", invalid="ignore"):
        depth = np.array(stored, np.float32)
        depth *= np.float32(scale)
    depth[~((depth > 0) & (depth < np.inf))] = 0
    if stored.dtype.kind == "u" and stored.itemsize == 2:
        depth[stored == SATURATED] = 0
    elif stored.dtype.kind == "f" and scale == 1 and (valid := depth[depth > 0]).size:
        if valid.max() == 1 and valid.min() < 0.1:
            raise InputError(f"{path} looks scaled to 0–1, not like distances; {_DEPTH_REMEDY}.")
        if np.median(valid) < _METRES_BELOW:
            return as_millimetres(path, stored, 1000)
    return depth


def write_depth(path: Path, depth_mm: np.ndarray) -> None:
    Path(path).write_bytes(encode_depth(depth_mm, Path(path).suffix))


def encode_depth(depth_mm: np.ndarray, suffix: str) -> bytes:
    """Whole millimetres as a 16-bit PNG or TIFF, or the exact values as .npy."""
    if suffix == ".npy":
        encoded = io.BytesIO()
        np.save(encoded, depth_mm.astype(np.float32))
        return encoded.getvalue()
    whole = np.rint(depth_mm)
    stored = np.where((whole > 0) & (whole < SATURATED), whole, 0).astype("u2")
    return cv2.imencode(suffix, stored)[1].tobytes()


def _stored_depth(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return open_array(path, least_bytes=2)
    if path.suffix.lower() == ".exr":
        with reading(path):
            check_size(path, *exr_size(path))
            return exr_depth(path)
    with open_still(path) as image:
        if len(image.getbands()) > 2 or image.mode == "P":
            raise InputError(f"{path} is a colour picture, not distances; {_DEPTH_REMEDY}.")
        if image.mode[0] not in "IF":
            raise InputError(f"{path} has 8 bits a pixel, too few for distances; {_DEPTH_REMEDY}.")
        # Pillow would rescale a PGM's values, and swap a compressed big-endian TIFF's bytes twice.
        is_big_endian = getattr(getattr(image, "tag_v2", None), "prefix", None) == b"MM"
        is_miscoded = is_big_endian and image.info["compression"] != "raw" and len(image.mode) == 1
        if is_miscoded or (image.format == "PPM" and image.mode != "F"):
            content, page = np.fromfile(path, np.uint8), (image.tell(), image.tell() + 1)
            (stored,) = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=page)[1]
            return stored
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)


def _in_byte_order(stored: np.ndarray) -> np.ndarray:
    """16-bit depth, with its bytes swapped back if its writer put them the wrong way round.

    Many capture programs write PGM or PNG in the processor's byte order. Neighbouring readings
    then differ about 256 times as much as they should, which no real surface does.
    """
    rows = np.asarray(stored[::8])
    as_stored, swapped = (abs(np.diff(each.astype(np.int32))) for each in (rows, rows.byteswap()))
    changes = as_stored > 0
    # If every low byte is 0, the depth is only coarse: swapped, it would all be under 256 mm.
    if changes.sum() <= _FEWEST_CHANGES or not (rows & 255).any():
        return stored
    is_swapped = np.mean(as_stored[changes] > _ROUGHER * swapped[changes]) > 0.5
    return stored.byteswap() if is_swapped else stored
