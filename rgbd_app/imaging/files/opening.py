"""Opening image files and NumPy arrays, without decoding their pixels yet."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageFile

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import check_size, reading

COLOR_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif", ".avif", ".webp"),
    *(".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".apng"),
)
ARRAY_SUFFIXES = (".npy", ".exr", ".pfm")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow warns of odd metadata and of large images; neither is for the user to read. Filters belong
# to the whole process, so they cannot be set and put back around each read while threads read too.
warnings.filterwarnings("ignore", module=r"PIL\.")
_IMAGE_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF", "HEIF")
# JPEG is not among these, because a JPEG's extra pictures are only previews.
_ANIMATED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF")
_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101  # a TIFF's tag, and its bits for what is not a page


@contextmanager
def open_image(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Open an image and check its size. None of its pixels are decoded yet."""
    with (
        reading(Path(path)),
        Path(path).open("rb") as stream,  # given a name, Pillow scrambles a rotated 16-bit TIFF
        Image.open(stream, formats=_IMAGE_FORMATS) as image,
    ):
        check_size(path, *image.size)
        yield image


@contextmanager
def open_still(path: Path) -> Iterator[ImageFile.ImageFile]:
    """Open an image as `open_image` does, but refuse an animation or a TIFF of several pages."""
    with open_image(path) as image:
        if (count := len(frames := list_frames(image))) > 1:
            raise InputError(
                f"{path} holds {count:,} pictures, not one; save each as a file of its own or, "
                "if they are colour, open this file by itself to play them."
            )
        image.seek(frames[0])
        check_size(path, *image.size)
        yield image


def open_array(path: Path, least_bytes: int) -> np.ndarray:
    """Open a .npy file as (height, width) numbers that each take `least_bytes` or more."""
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


def list_frames(image: ImageFile.ImageFile) -> Sequence[int]:
    """Pillow's numbers for an animation's frames, or for a TIFF's pages. A still has one."""
    if image.format == "TIFF":
        return _pages_of(image)
    if image.format not in _ANIMATED_FORMATS or (count := getattr(image, "n_frames", 1)) == 1:
        return [image.tell()]
    # A PNG may begin with a picture that is only for programs that cannot animate.
    return range(int(image.info.get("default_image", False)), count)


def _pages_of(image: ImageFile.ImageFile) -> list[int]:
    pages: list[int] = []
    with suppress(EOFError):
        for at in itertools.count():
            with suppress(SyntaxError):  # Pillow cannot decode a mask, but it does read its tags
                image.seek(at)
            if not image.getexif().get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
                pages.append(at)
    image.seek(0)
    return pages or [0]
