"""Frames saved as a source that can be opened."""

from dataclasses import replace

from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.recorder import Recorder


def record(folder, frames, *, subject=None, is_video=True):
    """Save frames as a manifest folder, and return it."""
    with Recorder(folder, subject=subject) as recorder:
        for index, frame in enumerate(frames):
            stamped = replace(frame, timestamp=index / 30 if is_video else None)
            recorder.add(Reading(index, stamped), wait=True)
    return folder
