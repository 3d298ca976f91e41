"""Reading and writing colour images."""

import re
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageFile, ImageOps, TiffImagePlugin

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import check_size
from rgbd_app.imaging.files.opening import open_still

# A 16-bit image that uses only its lowest 12 bits stays below this value when cut to 8 bits.
_DARK_16_BIT = 16
_GLINTS = 0.01  # the share of pixels that may be bright in a picture that is all but black


def read_color(path: Path) -> np.ndarray:
    """Read an image as upright RGB uint8 (height, width, 3).

    Grey, palette, alpha and 16-bit images are converted.
    """
    with open_still(path) as image:
        return color_of(path, image)


def color_of(path: Path, image: ImageFile.ImageFile) -> np.ndarray:
    """Convert the current frame of `image`, which was opened from `path`, as `read_color` does."""
    check_size(path, *image.size)
    if image.mode == "F":
        raise InputError(
            f"{path} holds floating-point values, which have no set brightness; "
            "save it with 8 or 16 bits, or list it as depth."
        )
    tags = getattr(image, "tag_v2", {})
    in_planes = tags.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2 and len(image.getbands()) > 1
    is_raw = image.info.get("compression") == "raw"  # Pillow scrambles only uncompressed planes
    if in_planes and is_raw and 16 in tags.get(TiffImagePlugin.BITSPERSAMPLE, ()):
        raise InputError(f"{path} holds its 16-bit colours in separate planes; save it as a PNG.")
    # Pillow gives 16-bit RGB the mode of 8-bit RGB. Only its decoder settings, `tile`, differ.
    is_16_bit = image.mode.startswith("I") or re.search(r";16[BLN]", str(image.tile))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # Pillow would clip these to 255
        grey = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
        rgb = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    else:
        rgb = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    if is_16_bit and np.mean(rgb >= _DARK_16_BIT) <= _GLINTS:
        raise InputError(
            f"{path} has 16 bits but only values that show as black; scale them up to 65535, "
            "or list the file as depth or infrared, or end its name with _depth or _ir."
        )
    return rgb


def write_color(path: Path, rgb: np.ndarray) -> None:
    """Save in the format that the suffix names. Raises `OSError` when the disk refuses."""
    Path(path).write_bytes(encode_color(rgb, Path(path).suffix))  # imwrite hides why it failed


def encode_color(rgb: np.ndarray, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()
