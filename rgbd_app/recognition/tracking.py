"""Follows faces from frame to frame, and notices when one may have become another."""

from dataclasses import dataclass

from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.finding.patches import Patch
from rgbd_app.face.finding.search import Search
from rgbd_app.imaging.frame import Frame

LONGEST_GAP_S = 1.0  # after this, nothing says that the same people are in view
_FRAME_S = 1 / 30  # assumed where frames carry no time
_MESH_S = 0.25  # the longest that a mesh is only moved along with its face, and not fitted again
_LOST_S = 0.5  # for so long a face that has gone is sought in its last place
_SAME_PLACE = 0.3  # overlap of boxes


@dataclass(eq=False)
class Track:
    """One face through time. Times are the video's seconds.

    patch: how it looked when its mesh was last fitted. It has looked just the same since.
    breaks: how often it has changed abruptly. After each time, it may be someone else.
    is_exact: the face was found in this frame, with its exact pose, rather than followed to it.
    """

    face: Face
    patch: Patch
    seen_at: float
    fitted_at: float
    breaks: int = 0
    is_exact: bool = True


class Tracker:
    """The same frames give the same tracks. `tracks` are those in view, largest first."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self.now = 0.0
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
        self.lost: list[Track] = []
        self._search = Search(self._finder)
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
            has_lost = self._follow(frame)
            known = [track.face for track in self.tracks]
            found = self._search.new_faces(frame, known, step_s / (1 + skipped), has_lost=has_lost)
        for face in found:
            self._add(frame, face)
        self.tracks.sort(key=lambda track: -track.face.box.area)
        self._previous = frame

    def _follow(self, frame: Frame) -> bool:
        """Returns whether a face that was in the last frame has gone."""
        before, lost, self.tracks, self.lost = self.tracks, self.lost, [], []
        is_alike = self._previous is not None and self._previous.use is frame.use
        for track in before + [each for each in lost if self.now - each.seen_at <= _LOST_S]:
            is_recent = is_alike and track in before and self.now - track.fitted_at < _MESH_S
            shift = track.patch.shift_in(frame, track.face) if is_recent else None
            if shift is not None:
                face: Face | None = track.face.shifted(*shift)
            elif track in before or self._is_free(track.face):
                face = self._finder.follow(frame, track.face, exact=False)
            else:
                face = None
            if face and self._is_free(face):
                self._place(track, frame, face, is_fitted=shift is None, was_lost=track in lost)
                track.is_exact = False
            else:
                self.lost.append(track)
        return any(track in before for track in self.lost)

    def _is_free(self, place: Face) -> bool:
        return not any(_together(place, track.face) for track in self.tracks)

    def _add(self, frame: Frame, face: Face) -> None:
        """A face that is found in a lost track's place continues it, as does a better view."""
        track = next((t for t in self.tracks + self.lost if _together(face, t.face)), None)
        if track is None:
            patch = Patch.of(frame, face)
            self.tracks.append(Track(face, patch, self.now, self.now))
        elif track in self.lost or (track.face.mesh is None and face.mesh is not None):
            (self.lost if track in self.lost else self.tracks).remove(track)
            self._place(track, frame, face, is_fitted=True, was_lost=True)
            track.is_exact = True

    def _place(
        self, track: Track, frame: Frame, face: Face, *, is_fitted: bool, was_lost: bool
    ) -> None:
        track.face, track.seen_at = face, self.now
        if is_fitted:
            patch = Patch.of(frame, face)
            track.breaks += was_lost or not patch.is_like(track.patch)
            track.patch, track.fitted_at = patch, self.now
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
