"""What an image file says about itself before its pixels are decoded."""

from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags

from rgbd_app.imaging.files.checks import reading
from rgbd_app.imaging.files.exr import exr_size
from rgbd_app.imaging.files.opening import open_array, open_still


class Header(NamedTuple):
    """The size and kind of an image.

    size: the width and height, once the image is turned upright.
    is_wide: whether the image has one channel of 16 bits or more, as depth does.
    """

    size: tuple[int, int]
    is_wide: bool


def read_header(path: Path) -> Header:
    if path.suffix.lower() == ".exr":
        with reading(path):
            return Header(exr_size(path), is_wide=True)
    if path.suffix.lower() == ".npy":
        return Header(open_array(path, least_bytes=2).shape[::-1], is_wide=True)
    with open_still(path) as image:
        width, height = image.size
        # Asking a PNG for EXIF that is not in its header would decode the whole file.
        # Pillow already gives a TIFF's size upright.
        has_exif = "exif" in image.info and image.format != "TIFF"
        is_sideways = has_exif and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return Header((height, width) if is_sideways else (width, height), image.mode[0] in "IF")
