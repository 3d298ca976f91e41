"""Opening image files and NumPy arrays, without decoding their pixels yet."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageFile, ImageSequence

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
_MULTI_FRAME_FORMATS = ("GIF", "WEBP", "PNG", "AVIF", "TIFF")
_SUBFILE_TYPE, _PREVIEW = 254, 1  # a TIFF page's tag, and its bit for a copy of reduced resolution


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
        frames = _frames_in(image)
        if (count := len(frames)) > 1:
            raise InputError(
                f"{path} holds {count:,} pictures, not one; save each as a file of its own or, "
                "if they are colour, open this file by itself to play them."
            )
        if frames[0] != image.tell():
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


def list_frames(path: Path) -> Sequence[int]:
    """Pillow's numbers for an animation's frames, or for a TIFF's pages. A still has one."""
    with open_image(path) as image:
        return _frames_in(image)


def _frames_in(image: ImageFile.ImageFile) -> Sequence[int]:
    count = getattr(image, "n_frames", 1) if image.format in _MULTI_FRAME_FORMATS else 1
    if count == 1:
        return [image.tell()]
    if image.format == "TIFF":
        pages = enumerate(ImageSequence.Iterator(image))
        return [
            at for at, page in pages if not page.getexif().get(_SUBFILE_TYPE, 0) & _PREVIEW
        ] or [0]
    # A PNG may begin with a picture that is only for programs that cannot animate.
    return range(int(image.info.get("default_image", False)), count)
