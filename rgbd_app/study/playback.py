"""Reading a take as small pictures that the window can play."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.datasets.manifest import MANIFEST_NAME
from rgbd_app.datasets.manifest_reader import read_manifest
from rgbd_app.imaging import pictures
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

_SIDE = 320  # pixels; at this size even the longest take fits in memory


class PlaybackFrame(NamedTuple):
    """The colour and depth pictures of one frame, or the reason that it could not be read."""

    color: np.ndarray | None = None
    depth: np.ndarray | None = None
    error: str | None = None


class Playback(NamedTuple):
    frames: list[PlaybackFrame]
    fps: float


def read_playback(folder: Path, progress: Progress = no_progress) -> Playback:
    """Read a whole take into memory, so that no file is open when the take is moved or erased."""
    replay = DatasetReplay(read_manifest(folder / MANIFEST_NAME))
    frames = []
    for index in range(len(replay)):
        progress("Reading the take", index, len(replay))
        reading = replay.read(index)
        if (frame := reading.frame) is None:
            frames.append(PlaybackFrame(error=reading.error))
            continue
        if (depth := frame.depth_mm) is not None:
            depth = pictures.depth_picture(depth, *pictures.depth_range(depth))
        frames.append(PlaybackFrame(_shrunk(frame.color), _shrunk(depth)))
    return Playback(frames, replay.fps)


def _shrunk(pixels: np.ndarray | None) -> np.ndarray | None:
    if pixels is None:
        return None
    scale = min(_SIDE / max(pixels.shape[:2]), 1.0)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
