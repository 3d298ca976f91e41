"""A take as small pictures, to be played."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.datasets.manifest import MANIFEST_NAME, read_manifest
from rgbd_app.imaging import pictures
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

_SIDE = 320  # pixels, at which the longest take still fits in memory


class Still(NamedTuple):
    """One frame's pictures, or why it has none."""

    color: np.ndarray | None = None
    depth: np.ndarray | None = None
    error: str | None = None


class Film(NamedTuple):
    stills: list[Still]
    fps: float


def read_film(folder: Path, progress: Progress = no_progress) -> Film:
    """All of it at once, so that no file is open when the take is moved or erased."""
    replay, stills = DatasetReplay(read_manifest(folder / MANIFEST_NAME)), []
    for index in range(len(replay)):
        progress("Reading the take", index, len(replay))
        reading = replay.read(index)
        if (frame := reading.frame) is None:
            stills.append(Still(error=reading.error))
            continue
        if (depth := frame.depth_mm) is not None:
            depth = pictures.depth_picture(depth, *pictures.depth_range(depth))
        stills.append(Still(_shrunk(frame.color), _shrunk(depth)))
    return Film(stills, replay.fps)


def _shrunk(pixels: np.ndarray | None) -> np.ndarray | None:
    if pixels is None:
        return None
    scale = min(_SIDE / max(pixels.shape[:2]), 1.0)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
