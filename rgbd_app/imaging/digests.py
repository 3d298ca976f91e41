"""Recognising a frame by its content, whatever its file is called."""

import hashlib

from rgbd_app.imaging.frame import Frame


def frame_digests(frame: Frame) -> set[str]:
    """A short hash of each of the frame's images. Blank ones are all alike, so have none."""
    images = frame.color, frame.depth_mm, frame.infrared
    return {
        hashlib.sha256(image.data).hexdigest()[:16]
        for image in images
        if image is not None and image.min() < image.max()
    }
