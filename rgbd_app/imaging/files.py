"""Colour, depth and infrared images on disk. Sizes are checked before any decoding."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from rgbd_app.errors import InputError
from rgbd_app.imaging.exr import exr_depth, exr_size

MAX_PIXELS = 64_000_000  # five times the Azure Kinect's largest picture
MAX_ASPECT = 16  # the search for faces grows with it, and OpenCV warps no side past 32,767
MAX_FILE_MB = 256
COLOR_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif", ".avif", ".webp"),
    *(".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm", ".pnm"),
)
ARRAY_SUFFIXES = (".npy", ".exr", ".pfm")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns of odd metadata and of large images; neither is for the user to read. Filters belong
# to the whole process, so they cannot be set and put back around each read while threads read too.
warnings.filterwarnings("ignore", module=r"PIL\.")
_COLOR_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF", "HEIF")
_PLAYED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF", "TIFF")  # a JPEG's extra pictures are previews
_SATURATED = 65535  # how several sensors mark a pixel with no reading
_DARK_16_BIT = 16  # of 255: what values of 12 bits or fewer come to
_GLINTS = 0.01  # the share of pixels that may be bright in a picture that is all but black
_METRES_BELOW = 20  # no sensor reads nearer than 20 mm, or a face farther than 20 m
_ROUGHER = 16  # halfway, as a ratio, between equally smooth and 256 times as rough
_FEWEST_CHANGES = 50  # between neighbours; fewer say nothing about the byte order
# Each decoder has its own way to say so.
_DAMAGE = (
    *(OSError, ValueError, TypeError, EOFError, SyntaxError, RuntimeError, IndexError),
    *(TokenError, struct.error),
)
_DEPTH_REMEDY = "save the sensor's distances as a 16-bit PNG or TIFF, or as .npy"


class Header(NamedTuple):
    """`size` is the upright width and height. `is_wide`: one channel of 16 bits or more."""

    size: tuple[int, int]
    is_wide: bool


def check_file(path: Path, limit_mb: int = MAX_FILE_MB) -> None:
    """Raise `InputError` unless `path` is an ordinary file of at most `limit_mb` megabytes."""
    if not path.is_file():
        if (spelt := _in_another_case(path)) and spelt.is_file():
            raise InputError(f"There is no file {path}, but there is {spelt}; match its capitals.")
        raise InputError(f"There is no file {path}; check its name and folder.")
    if (size := path.stat().st_size) > limit_mb * 1e6:
        raise InputError(
            f"{path} is {size / 1e6:.0f} MB, over the limit of {limit_mb} MB; use a smaller file."
        )


def check_size(path: Path, width: int, height: int) -> None:
    """Raise `InputError` for an image with no pixels, too many, or too thin a shape."""
    if width < 1 or height < 1:
        raise InputError(f"{path} holds no pixels; save it again.")
    if width * height > MAX_PIXELS:
        raise _too_large(path)
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise InputError(
            f"{path} is {width}×{height}, over the limit of {MAX_ASPECT} to 1 in shape; crop it."
        )


@contextmanager
def reading(path: Path, limit_mb: int = MAX_FILE_MB) -> Iterator[None]:
    """Checks `path`, and turns the block's failure to open or parse it into an `InputError`."""
    try:
        check_file(path, limit_mb)
        yield
    except UnidentifiedImageError:
        raise InputError(f"{path} is not an image that can be read; save it as a PNG.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except _DAMAGE as e:
        if isinstance(e, OSError) and e.strerror:
            raise InputError(f"{path} cannot be read ({e.strerror}); check the file.") from e
        raise InputError(f"{path} is damaged or cut short; copy or save it again.") from e


def read_header(path: Path) -> Header:
    if path.suffix.lower() == ".exr":
        with reading(path):
            return Header(exr_size(path), is_wide=True)
    if path.suffix.lower() == ".npy":
        return Header(_stored_depth(path).shape[::-1], is_wide=True)
    with open_image(path) as image:
        width, height = image.size
        # A PNG would be decoded to look for EXIF after its pixels, and a TIFF's size is upright.
        has_exif = "exif" in image.info and image.format != "TIFF"
        is_sideways = has_exif and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return Header((height, width) if is_sideways else (width, height), image.mode[0] in "IF")


def count_frames(path: Path) -> int:
    """How many frames an animation has, or how many pages a TIFF has. A still has 1."""
    with open_image(path) as image:
        return _frames_in(image)


def read_color(path: Path) -> np.ndarray:
    """RGB uint8 (height, width, 3), upright, from a grey, palette, alpha or 16-bit image too."""
    with _open_still(path) as image:
        return color_of(path, image)


def color_of(path: Path, image: ImageFile.ImageFile) -> np.ndarray:
    """What `read_color` gives, for the current frame of the image that was opened from `path`."""
    check_size(path, *image.size)
    if image.mode == "F":
        raise InputError(
            f"{path} holds floating-point values, which have no set brightness; "
            "save it with 8 or 16 bits, or list it as depth."
        )
    # Pillow tells of 16-bit RGB only in how it will unpack the file.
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


def read_depth(path: Path, scale: float = 1.0) -> np.ndarray:
    """float32 millimetres (height, width), with 0 for NaN, infinite and negative values.

    `scale` is millimetres per stored unit. At a scale of 1, floating-point metres are recognised.
    """
    return as_millimetres(path, _stored_depth(Path(path)), scale)


def as_millimetres(path: Path, stored: np.ndarray, scale: float) -> np.ndarray:
    """What `read_depth` gives for the values that `path` stores."""
    if stored.dtype.kind in "ui" and stored.itemsize == 2:
        stored = _in_byte_order(stored)
    with np.errstate(over="ignore", invalid="ignore"):
        depth = np.array(stored, np.float32)
        depth *= np.float32(scale)
    depth[~((depth > 0) & (depth < np.inf))] = 0
    if stored.dtype.kind == "u" and stored.itemsize == 2:
        depth[stored == _SATURATED] = 0
    elif stored.dtype.kind == "f" and scale == 1 and (valid := depth[depth > 0]).size:
        if valid.max() == 1 and valid.min() < 0.1:
            raise InputError(f"{path} looks scaled to 0–1, not like distances; {_DEPTH_REMEDY}.")
        if np.median(valid) < _METRES_BELOW:
            return as_millimetres(path, stored, 1000)
    return depth


def read_infrared(path: Path) -> np.ndarray:
    """uint16 (height, width), with the values that the file holds. Colour is made grey."""
    if Path(path).suffix.lower() == ".npy":
        return np.nan_to_num(_array(path, least_bytes=1)).clip(0, None).astype(np.uint16)
    with _open_still(path) as image:
        if image.mode == "F":
            raise InputError(f"{path} holds floating-point values; save it with 8 or 16 bits.")
        ImageOps.exif_transpose(image, in_place=True)
        grey = image if image.mode.startswith("I") else image.convert("L")
        return np.asarray(grey).clip(0, None).astype(np.uint16)


def write_color(path: Path, rgb: np.ndarray) -> None:
    """Save in the format that the suffix names. Raises `OSError` when the disk refuses."""
    Path(path).write_bytes(encode_color(rgb, Path(path).suffix))  # imwrite hides why it failed


def write_depth(path: Path, depth_mm: np.ndarray) -> None:
    Path(path).write_bytes(encode_depth(depth_mm, Path(path).suffix))


def write_infrared(path: Path, infrared: np.ndarray) -> None:
    Path(path).write_bytes(encode_infrared(infrared, Path(path).suffix))


def encode_color(rgb: np.ndarray, suffix: str) -> bytes:
    return cv2.imencode(suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_depth(depth_mm: np.ndarray, suffix: str) -> bytes:
    """Whole millimetres as a 16-bit PNG or TIFF, or the exact values as .npy."""
    if suffix == ".npy":
        encoded = io.BytesIO()
        np.save(encoded, depth_mm.astype(np.float32))
        return encoded.getvalue()
    whole = np.rint(depth_mm)
    stored = np.where((whole > 0) & (whole < _SATURATED), whole, 0).astype("u2")
    return cv2.imencode(suffix, stored)[1].tobytes()


def encode_infrared(infrared: np.ndarray, suffix: str) -> bytes:
    """The exact values as a 16-bit PNG or TIFF."""
    return cv2.imencode(suffix, infrared.astype(np.uint16, copy=False))[1].tobytes()


@contextmanager
def open_image(path: Path) -> Iterator[ImageFile.ImageFile]:
    """The image, with its size checked and none of its pixels decoded yet."""
    with (
        reading(Path(path)),
        Path(path).open("rb") as stream,  # given a name, Pillow scrambles a rotated 16-bit TIFF
        Image.open(stream, formats=_COLOR_FORMATS) as image,
    ):
        check_size(path, *image.size)
        yield image


@contextmanager
def _open_still(path: Path) -> Iterator[ImageFile.ImageFile]:
    with open_image(path) as image:
        if (count := _frames_in(image)) > 1:
            raise InputError(
                f"{path} holds {count:,} pictures, not one; save each as a file of its own or, "
                "if they are colour, open this file by itself to play them."
            )
        yield image


def _frames_in(image: ImageFile.ImageFile) -> int:
    return getattr(image, "n_frames", 1) if image.format in _PLAYED_FORMATS else 1


def _stored_depth(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return _array(path, least_bytes=2)
    if path.suffix.lower() == ".exr":
        with reading(path):
            check_size(path, *exr_size(path))
            return exr_depth(path)
    return _depth_image(path)


def _in_byte_order(stored: np.ndarray) -> np.ndarray:
    """16-bit depth, with its bytes swapped back if its writer put them the wrong way round.

    Many capture programs write PGM or PNG in the processor's byte order. Neighbouring readings
    then differ about 256 times as much as they should, which no real surface does.
    """
    rows = np.asarray(stored[::8])
    as_stored, swapped = (abs(np.diff(each.astype(np.int32))) for each in (rows, rows.byteswap()))
    changes = as_stored > 0
    is_swapped = changes.sum() > _FEWEST_CHANGES and (
        np.mean(as_stored[changes] > _ROUGHER * swapped[changes]) > 0.5
    )
    return stored.byteswap() if is_swapped else stored


def _depth_image(path: Path) -> np.ndarray:
    with _open_still(path) as image:
        if len(image.getbands()) > 2 or image.mode == "P":
            raise InputError(f"{path} is a colour picture, not distances; {_DEPTH_REMEDY}.")
        if image.mode[0] not in "IF":
            raise InputError(f"{path} has 8 bits a pixel, too few for distances; {_DEPTH_REMEDY}.")
        if image.format == "PPM" and image.mode != "F":  # Pillow would rescale a PGM's values
            stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
            if stored is None:
                raise ValueError("not a whole PGM")
            return stored
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)


def _array(path: Path, least_bytes: int) -> np.ndarray:
    with reading(Path(path)):
        stored = np.asarray(np.lib.format.open_memmap(path, mode="r"))  # lazy; never unpickles
    if stored.ndim == 3 and 1 in stored.shape[::2]:
        stored = stored.squeeze(2 if stored.shape[2] == 1 else 0)
    if stored.ndim != 2 or stored.dtype.kind not in "uif" or stored.itemsize < least_bytes:
        raise InputError(
            f"{path} holds {stored.dtype} values of shape {stored.shape}, not distances; "
            "save one number of 16 bits or more for each pixel."
        )
    check_size(path, *stored.shape[::-1])
    return stored


def _in_another_case(path: Path) -> Path | None:
    """The path that exists and differs from `path` only in its capitals, as Windows allows."""
    if path.exists():
        return path
    folder = _in_another_case(path.parent) if path.parent != path else None
    if folder is None or not folder.is_dir():
        return None
    return next((each for each in folder.iterdir() if each.name.lower() == path.name.lower()), None)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels; shrink it.")
