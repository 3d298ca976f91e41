"""Decodes a raw capture into a frame, with depth and infrared registered to the colour image."""

import io

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.raw import PLANE_FORMATS, RawCapture, RawImage, Rig

# For each format: its stored rows per image row, its bytes per pixel, and OpenCV's conversion.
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
    """Decode the images that `use` needs. Raises `InputError` if one is damaged, or none exists."""
    color = capture.color if use.has_color else None
    depth = capture.depth if use.has_depth else None
    infrared = capture.infrared if use.reads_infrared and capture.depth else None
    if not (color or depth or infrared):
        raise InputError(f"The sensor gave no {use.label} image at this moment.")
    depth_mm = infrared_levels = None
    if capture.depth and (depth or infrared):
        depth_mm, infrared_levels = _registered(capture.depth, infrared, rig)
    return Frame(
        color=_rgb(color) if color else None,
        depth_mm=depth_mm if depth else None,
        infrared=infrared_levels,
        depth_dropped=rig.has_depth and use.has_depth and not depth,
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
        size = JpegImageFile(io.BytesIO(image.data)).size  # this reads only the header
    except (SyntaxError, OSError):
        size = None
    if size == (image.width, image.height):
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        if (rgb := cv2.imdecode(np.frombuffer(image.data, np.uint8), flags)) is not None:
            return rgb
    raise InputError("The colour image of this frame is a damaged JPEG.")


def _registered(
    depth: RawImage, infrared: RawImage | None, rig: Rig
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return depth in millimetres, and infrared, both on the colour image's pixel grid."""
    raw_mm = _plane(depth)
    levels = _plane(infrared) if infrared else None
    if rig.depth_unit_mm != 1:
        raw_mm = raw_mm * np.float32(rig.depth_unit_mm)
    if not rig.registration:
        return raw_mm, levels
    depth_mm = rig.registration.register(raw_mm)
    return depth_mm, None if levels is None else rig.registration.register_infrared(
        levels, raw_mm, depth_mm
    )


def _plane(image: RawImage) -> np.ndarray:
    stored = _array(image, PLANE_FORMATS[image.format][1], (image.height, image.width))
    return np.asarray(stored, np.uint16)


def _array(image: RawImage, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return np.frombuffer(image.data, dtype).reshape(shape)
    except ValueError:
        raise InputError(f"The {image.kind} image of this frame is incomplete.") from None
