"""Follows faces from frame to frame, and notices when one may have become another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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


@dataclass(frozen=True, eq=False)
class Track:
    """One face, as it was last seen. Times are the video's seconds.

    patch: its appearance when the mesh was last fitted, by which it is followed between fits.
    breaks: how many times it has changed abruptly. After each time it may be someone else.
    is_exact: the face was found in this frame, with its exact pose, rather than followed to it.
    velocity: x and y in pixels a second.
    key: the same object for as long as the face is followed.
    """

    face: Face
    patch: AppearancePatch
    seen_at: float
    fitted_at: float
    breaks: int = 0
    is_exact: bool = True
    velocity: tuple[float, ...] = (0, 0)
    key: object = field(default_factory=object)


class TrackedFrame(NamedTuple):
    """A frame with its faces. It never changes, so other threads may read it.

    time: in the video's seconds.
    tracks: the faces in view, largest first.
    lost: the faces that vanished a moment ago, and may come back.
    """

    frame: Frame
    time: float
    tracks: tuple[Track, ...] = ()
    lost: tuple[Track, ...] = ()


class Tracker:
    """Follows faces through a video."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder, self._search = finder, DetectionScheduler(finder)
        self.reset()

    def reset(self) -> None:
        """Forget the faces being followed, as after a seek."""
        self._last: TrackedFrame | None = None
        self._has_depth = False

    def update(self, frame: Frame, *, skipped: int = 0) -> TrackedFrame:
        """Move the tracks to `frame`, and look for new faces.

        Once a video has had depth, a frame without it is marked as flawed.

        skipped: frames since the last one that were dropped. Their share of the search is not made
        up, so that a slow machine does not fall further behind.
        """
        self._has_depth |= frame.use.has_depth
        if self._has_depth and not frame.use.has_depth:
            frame = replace(frame, depth_dropped=True)
        last = self._last
        if last and (step_s := _step_s(last.frame, frame, skipped)):
            now = last.time + step_s
            tracks = self._follow(last, frame, now)
            is_urgent = bool(_without(last.tracks, tracks)) or last.frame.use is not frame.use
            found = self._search.new_faces(
                frame, [each.face for each in tracks], step_s / (1 + skipped), is_urgent=is_urgent
            )
            earlier = [*last.tracks, *(t for t in last.lost if now - t.seen_at <= _LOST_S)]
        else:
            self._search = DetectionScheduler(self._finder)
            now, tracks, earlier, found = 0, [], [], self._finder.find(frame)
        for face in found:
            tracks = _with_face(tracks, _without(earlier, tracks), frame, face, now)
        tracks.sort(key=lambda track: -track.face.box.area)
        self._last = TrackedFrame(frame, now, tuple(tracks), tuple(_without(earlier, tracks)))
        return self._last

    def _follow(self, last: TrackedFrame, frame: Frame, now: float) -> list[Track]:
        """Return the earlier faces that are in `frame` too."""
        sought = [*last.tracks, *(t for t in last.lost if now - t.seen_at <= _SOUGHT_S)]
        moves = [(old, new) for old in sought if (new := self._move(old, last, frame, now))]
        tracks: list[Track] = []
        # Where one face slides behind another, both meshes end on the steady one in front.
        for _, track in sorted(moves, key=lambda move: move[1].breaks - move[0].breaks):
            if not any(_together(track.face, other.face) for other in tracks):
                tracks.append(track)
        return tracks

    def _move(self, track: Track, last: TrackedFrame, frame: Frame, now: float) -> Track | None:
        expected = track.face.shifted(*np.multiply(track.velocity, now - track.seen_at))
        was_seen = track in last.tracks
        if was_seen and last.frame.use is frame.use and now - track.fitted_at < _MESH_S:
            shift = track.patch.shift_in(frame, expected)
            if shift is not None:
                return _moved(track, expected.shifted(*shift), now)
        if (face := self._finder.follow(frame, expected, exact=False)) is None:
            return None
        patch = AppearancePatch.of(frame, face)
        moved = replace(_moved(track, face, now), patch=patch, fitted_at=now)
        if was_seen and patch.follows(track.patch):
            return moved
        return replace(moved, breaks=track.breaks + 1, velocity=(0, 0))


def _moved(track: Track, face: Face, now: float) -> Track:
    velocity = np.subtract(face.box.centre, track.face.box.centre) / (now - track.seen_at)
    return replace(track, face=face, seen_at=now, is_exact=False, velocity=tuple(velocity))


def _with_face(
    tracks: list[Track], lost: list[Track], frame: Frame, face: Face, now: float
) -> list[Track]:
    """Start a track, or continue the one in that place if it was lost or had no colour."""
    new = Track(face, AppearancePatch.of(frame, face), now, now)
    old = next((each for each in tracks + lost if _together(face, each.face)), None)
    if old is None:
        return [*tracks, new]
    if old in lost or (old.face.mesh is None and face.mesh is not None):
        return [*_without(tracks, [old]), replace(new, key=old.key, breaks=old.breaks + 1)]
    return tracks


def _without(tracks: Sequence[Track], others: Sequence[Track]) -> list[Track]:
    keys = {each.key for each in others}
    return [each for each in tracks if each.key not in keys]


def _step_s(previous: Frame, frame: Frame, skipped: int) -> float | None:
    """The time from one frame to the next, or None if the second does not continue the first."""
    if previous.shape != frame.shape:
        return None
    if previous.timestamp is None or frame.timestamp is None:
        return _FRAME_S * (1 + skipped)
    step_s = frame.timestamp - previous.timestamp
    return (step_s or _FRAME_S) if 0 <= step_s <= LONGEST_GAP_S else None


def _together(first: Face, second: Face) -> bool:
    return first.box.overlap(second.box) > _SAME_PLACE
