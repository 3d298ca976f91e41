"""From a raw capture to a frame: colour decoded, depth in millimetres on the colour's grid."""

import io

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.raw import DEPTH_FORMATS, RawCapture, RawImage, Rig

# Rows per row of the picture, bytes per pixel in them, and OpenCV's conversion.
_LAYOUTS = {
    "NV12": (1.5, 1, cv2.COLOR_YUV2RGB_NV12),
    "YUY2": (1, 2, cv2.COLOR_YUV2RGB_YUY2),
    "UYVY": (1, 2, cv2.COLOR_YUV2RGB_UYVY),
    "RGB8": (1, 3, None),
    "BGR8": (1, 3, cv2.COLOR_BGR2RGB),
    "RGBA8": (1, 4, cv2.COLOR_RGBA2RGB),
    "BGRA8": (1, 4, cv2.COLOR_BGRA2RGB),
}


def decode(capture: RawCapture, rig: Rig, use: Use) -> Frame:
    """Raises `InputError` when an image is damaged, or `use` leaves none."""
    color = capture.color if use.has_color else None
    depth = capture.depth if use.has_depth else None
    if color is None and depth is None:
        raise InputError(f"The sensor gave no {use.label} image at this moment.")
    return Frame(
        color=_rgb(color) if color else None,
        depth_mm=_depth_mm(depth, rig) if depth else None,
        camera=rig.camera,
        timestamp=capture.timestamp,
        color_jpeg=bytes(color.data) if color and color.format == "MJPG" else None,
    )


def _rgb(image: RawImage) -> np.ndarray:
    if image.format == "MJPG":
        return _jpeg(image)
    if image.format not in _LAYOUTS:
        raise InputError(f"Colour in the format {image.format} cannot be read; record it as RGB8.")
    rows, channels, conversion = _LAYOUTS[image.format]
    pixels = _array(image, "u1", (int(rows * image.height), image.width, channels))
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _jpeg(image: RawImage) -> np.ndarray:
    try:
        size = JpegImageFile(io.BytesIO(image.data)).size  # before any memory is spent on it
    except (SyntaxError, OSError):
        size = None
    if size == (image.width, image.height):
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        if (rgb := cv2.imdecode(np.frombuffer(image.data, np.uint8), flags)) is not None:
            return rgb
    raise InputError("The colour image of this frame is a damaged JPEG.")


def _depth_mm(image: RawImage, rig: Rig) -> np.ndarray:
    depth = _array(image, DEPTH_FORMATS[image.format], (image.height, image.width))
    if rig.depth_unit_mm != 1:
        depth = depth * np.float32(rig.depth_unit_mm)
    return rig.registration.register(depth) if rig.registration else depth


def _array(image: RawImage, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return np.frombuffer(image.data, dtype).reshape(shape)
    except ValueError:
        kind = "depth" if image.is_depth else "colour"
        raise InputError(f"The {kind} image of this frame is incomplete.") from None
