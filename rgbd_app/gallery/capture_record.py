"""A capture as the bytes that a gallery stores, and back."""

import json
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.gallery.capture import Capture, Digests
from rgbd_app.imaging.camera import Orthographic, Pinhole
from rgbd_app.imaging.frame import Box, Frame

_CAMERAS = {"pinhole": Pinhole, "orthographic": Orthographic}


class Record(NamedTuple):
    """A capture's stored columns.

    `details` is JSON, and the images are PNGs. The depth's four channels are a float32's bytes.
    """

    details: str
    thumbnail: bytes
    color: bytes | None
    depth: bytes | None
    infrared: bytes | None


def pack(capture: Capture) -> Record:
    frame = capture.frame
    details: dict[str, object] = {
        "box": capture.box,
        "corner": capture.corner,
        "shape": frame.shape,
        "condition": capture.condition,
        "session": capture.session,
        "source_digests": capture.source_digests,
    }
    if capture.original:
        details |= {"original": capture.original.hex(), "blanked": Digests.of(frame).hex()}
    for kind, camera_type in _CAMERAS.items():
        if isinstance(frame.camera, camera_type):
            details[kind] = vars(frame.camera)
    color, depth = frame.color, frame.depth_mm
    return Record(
        json.dumps(details, default=float),
        _png(capture.thumbnail()),
        None if color is None else _png(color),
        None if depth is None else _png(depth.astype("<f4")[..., None].view(np.uint8)),
        None if frame.infrared is None else _png(frame.infrared),
    )


def unpack(record: Record) -> Capture:
    """The capture that was packed. A damaged record raises KeyError, TypeError or ValueError."""
    details = json.loads(record.details)
    color = None if record.color is None else unpack_image(record.color)
    depth = None if record.depth is None else unpack_image(record.depth).view("<f4")[..., 0]
    infrared = None if record.infrared is None else unpack_image(record.infrared)
    camera = next((make(**details[k]) for k, make in _CAMERAS.items() if k in details), None)
    return Capture(
        Frame(color, depth, camera, infrared=infrared),
        Box(*details["box"]),
        tuple(details["corner"]),
        details["condition"],
        details["session"],
        original=Digests.from_hex(details["original"]) if "original" in details else None,
        source_digests=tuple(details.get("source_digests", ())),
    )


def unpack_image(png: bytes) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED) if png else None
    if image is None:
        raise ValueError("a picture cannot be decoded")
    return image


def is_cut_from(frame: Frame, details: str, digests: Digests) -> bool:
    """Whether `frame` is the stored capture, or the very frame that it was cut from."""
    place = json.loads(details)
    (x, y), (height, width) = place["corner"], place["shape"]
    if frame.shape == (height, width):
        x = y = 0
    known = [digests, Digests.from_hex(place["blanked"])] if "blanked" in place else [digests]
    return any(each.match(frame, np.s_[y : y + height, x : x + width]) for each in known)


def _png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()
