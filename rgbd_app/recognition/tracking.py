"""Follows faces from frame to frame, and notices when one may have become another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.finding.appearance import AppearancePatch
from rgbd_app.face.finding.detection_scheduler import DetectionScheduler
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame

LONGEST_GAP_S = 1.0  # after a longer gap in the video, every face is treated as new
_FRAME_S = 1 / 30  # assumed where frames carry no time
_MESH_S = 0.25  # the longest that a mesh is only moved along with its face, and not fitted again
_SOUGHT_S, _LOST_S = 0.1, 0.5  # how long a vanished face is sought, and how long it is remembered
_SAME_PLACE = 0.3  # overlap of boxes


@dataclass(eq=False)
class Track:
    """One face through time. Times are the video's seconds.

    patch: its appearance when the mesh was last fitted, by which it is followed between fits.
    breaks: how many times it has changed abruptly. After each time it may be someone else.
    is_exact: the face was found in this frame, with its exact pose, rather than followed to it.
    velocity: x and y in pixels a second.
    """

    face: Face
    patch: AppearancePatch
    seen_at: float
    fitted_at: float
    breaks: int = 0
    is_exact: bool = True
    velocity: tuple[float, ...] = (0, 0)


class _Move(NamedTuple):
    """Where a track would go. `patch` is None if its mesh was only shifted."""

    track: Track
    face: Face
    patch: AppearancePatch | None
    is_steady: bool


class Tracker:
    """Follows faces through a video. `tracks` are those in view, largest first."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self.now = 0.0
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
        self.lost: list[Track] = []
        self._search = DetectionScheduler(self._finder)
        self._previous: Frame | None = None

    def update(self, frame: Frame, *, skipped: int = 0) -> None:
        """Move the tracks to `frame`, and look for new faces.

        skipped: frames since the last one that were dropped. Their share of the search is not made
        up, so that a slow machine does not fall further behind.
        """
        step_s = _step_s(self._previous, frame, skipped)
        if step_s is None:
            self.reset()
            found = self._finder.find(frame)
        else:
            self.now += step_s
            is_urgent = self._follow(frame) or not self._has_same_use(frame)
            known = [track.face for track in self.tracks]
            found = self._search.new_faces(
                frame, known, step_s / (1 + skipped), is_urgent=is_urgent
            )
        for face in found:
            self._add(frame, face)
        self.tracks.sort(key=lambda track: -track.face.box.area)
        self._previous = frame

    def _follow(self, frame: Frame) -> bool:
        """Move each track to `frame`, and return whether a face of the last frame has gone."""
        before = self.tracks
        self.lost = before + [each for each in self.lost if self.now - each.seen_at <= _LOST_S]
        sought = (t for t in self.lost if t in before or self.now - t.seen_at <= _SOUGHT_S)
        moves = [move for track in sought if (move := self._move(track, frame, track in before))]
        self.tracks = []
        # Where one face slides behind another, both meshes end on the steady one in front.
        for move in sorted(moves, key=lambda move: not move.is_steady):
            if not any(_together(move.face, other.face) for other in self.tracks):
                self._apply(move, is_exact=False)
        return any(track in before for track in self.lost)

    def _move(self, track: Track, frame: Frame, was_seen: bool) -> _Move | None:
        expected = track.face.shifted(*np.multiply(track.velocity, self.now - track.seen_at))
        if was_seen and self._has_same_use(frame) and self.now - track.fitted_at < _MESH_S:
            shift = track.patch.shift_in(frame, expected)
            if shift is not None:
                return _Move(track, expected.shifted(*shift), None, is_steady=True)
        if (face := self._finder.follow(frame, expected, exact=False)) is None:
            return None
        patch = AppearancePatch.of(frame, face)
        return _Move(track, face, patch, is_steady=was_seen and patch.is_like(track.patch))

    def _has_same_use(self, frame: Frame) -> bool:
        return self._previous is not None and self._previous.use is frame.use

    def _add(self, frame: Frame, face: Face) -> None:
        """Start a track, or continue the one in that place if it was lost or had no colour."""
        track = next((t for t in self.tracks + self.lost if _together(face, t.face)), None)
        patch = AppearancePatch.of(frame, face)
        if track is None:
            self.tracks.append(Track(face, patch, self.now, self.now))
        elif track in self.lost or (track.face.mesh is None and face.mesh is not None):
            self._apply(_Move(track, face, patch, is_steady=False), is_exact=True)

    def _apply(self, move: _Move, *, is_exact: bool) -> None:
        track, face, patch, is_steady = move
        moved = np.subtract(face.box.centre, track.face.box.centre)
        track.velocity = tuple(moved / (self.now - track.seen_at)) if is_steady else (0, 0)
        track.face, track.seen_at, track.is_exact = face, self.now, is_exact
        track.breaks += not is_steady
        if patch:
            track.patch, track.fitted_at = patch, self.now
        if track in self.lost:
            self.lost.remove(track)
            self.tracks.append(track)


def _step_s(previous: Frame | None, frame: Frame, skipped: int) -> float | None:
    """The time from one frame to the next, or None if the second does not continue the first."""
    if previous is None or previous.shape != frame.shape:
        return None
    if previous.timestamp is None or frame.timestamp is None:
        return _FRAME_S * (1 + skipped)
    step_s = frame.timestamp - previous.timestamp
    return (step_s or _FRAME_S) if 0 <= step_s <= LONGEST_GAP_S else None


def _together(first: Face, second: Face) -> bool:
    return first.box.overlap(second.box) > _SAME_PLACE
