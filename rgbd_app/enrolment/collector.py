"""Guided enrolment: picks a few good, different views of one person out of a video."""

import math
from collections import Counter
from collections.abc import Sequence

from rgbd_app.enrolment.enroller import is_crowded
from rgbd_app.face.face import Angles
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.recognition.continuity import is_same_face
from rgbd_app.recognition.result import FaceResult, Status

_LEAST_TURN_DEGREES = 6  # between any two views
_FRONTAL_DEGREES = 20  # the first view is the person's portrait
_FRAME_S = 1 / 30  # assumed where frames carry no time
_LONGEST_STEP_S = 0.5  # a stall or a seek does not count against the timeout

_NO_FACE = "No face is in view; face the camera."
_LOOK_AHEAD = "Look straight at the camera."
_SOMEONE_ELSE = "This does not look like the person of the first view; look at the camera again."
_INCOMPLETE = "This frame lacks the colour or the depth that the first view has; add light."
_DONE = "That is enough views."
# Yaw and pitch from the first view, in degrees, and how to ask for them.
_TURNS = (
    ((12, 0), "Turn your head slowly a little to your left."),
    ((-12, 0), "Turn your head slowly a little to your right."),
    ((0, 10), "Raise your chin a little."),
    ((0, -10), "Lower your chin a little."),
)


class Collector:
    """Collects the views of one person. `offer` it each frame and its results until it is `done`.

    It measures time by the frames' timestamps, so the same video always gives the same views.
    `force` accepts views that fail the quality and liveness checks, but never a second person.
    """

    def __init__(
        self, model: Model, *, wanted: int = 5, timeout_s: float = 20, force: bool = False
    ) -> None:
        self._model = model
        self.wanted, self.timeout_s, self.force = wanted, timeout_s, force
        self.views: list[View] = []
        self.guidance = _LOOK_AHEAD
        self._elapsed_s = 0.0
        self._timestamp: float | None = None
        self._obstacles: Counter[str] = Counter()
        self._track: int | None = None

    @property
    def timed_out(self) -> bool:
        return len(self.views) < self.wanted and self._elapsed_s >= self.timeout_s

    @property
    def done(self) -> bool:
        return len(self.views) >= self.wanted or self.timed_out

    @property
    def problem(self) -> str | None:
        """What has most often stood in the way of the next view, or None if there are enough."""
        if len(self.views) >= self.wanted:
            return None
        commonest = [obstacle for obstacle, _ in self._obstacles.most_common()]
        commonest.sort(key=lambda obstacle: obstacle == _NO_FACE)  # any other is more useful
        return commonest[0] if commonest else self.guidance

    def offer(self, frame: Frame, results: Sequence[FaceResult]) -> bool:
        """Consider the next frame, and return whether it was kept as a view."""
        if self.done:
            return False
        self._advance_clock(frame.timestamp)
        if not self.force:  # a poster on the wall is not a second person
            results = [each for each in results if each.status is not Status.SPOOF] or results
        if results and results[0].is_repeated:
            return False
        if obstacle := self._obstacle(frame, results):
            self.guidance = obstacle
            self._obstacles[obstacle] += 1
            return False
        result = results[0]
        if self._has_more_modalities(result.face.use):
            self.views.clear()
        self.views.append(View(Capture.of(frame, result.face), result.template, result.face.angles))
        self._track = result.track
        self._obstacles.clear()
        self.guidance = _DONE if self.done else self._next_turn()
        return True

    def discard(self, index: int) -> None:
        """Drop a view, and allow the full time to take another."""
        del self.views[index]
        self._elapsed_s = 0.0
        self.guidance = self._next_turn() if self.views else _LOOK_AHEAD

    def _advance_clock(self, timestamp: float | None) -> None:
        step = _FRAME_S
        if timestamp is not None and self._timestamp is not None:
            step = min(abs(timestamp - self._timestamp), _LONGEST_STEP_S)
        self._elapsed_s += step
        self._timestamp = timestamp

    def _obstacle(self, frame: Frame, results: Sequence[FaceResult]) -> str | None:
        if not results:
            return _NO_FACE
        result, angles = results[0], results[0].face.angles
        if not self.force:
            if result.status is Status.SPOOF or (result.flaw and result.flaw.is_in_the_coding):
                return result.reason
            if is_crowded([each.face for each in results]):
                return Flaw.SEVERAL_FACES.advice
            if flaw := find_flaw(frame, result.face, enrolling=True) or result.flaw:
                return flaw.advice
        use = result.face.use
        if not self.views or self._has_more_modalities(use):
            if self.views and not self._is_the_same_person(result):
                return _SOMEONE_ELSE
            is_frontal = math.hypot(angles.yaw, angles.pitch) <= _FRONTAL_DEGREES
            return None if is_frontal or self.force else _LOOK_AHEAD
        if not self._is_the_same_person(result):
            return _SOMEONE_ELSE
        if len(use.parts) < len(self.views[0].capture.use.parts):
            return _INCOMPLETE
        if self._distance_to_views(angles.yaw, angles.pitch) < _LEAST_TURN_DEGREES:
            return self._next_turn()
        return None

    def _has_more_modalities(self, use: Use) -> bool:
        """Whether `use` has more modalities than the views, as a sensor's first may lack one."""
        return bool(self.views) and len(use.parts) > len(self.views[0].capture.use.parts)

    def _is_the_same_person(self, result: FaceResult) -> bool:
        """Whether the face was tracked since the last view, or is very like one of the views."""
        if result.track is not None and result.track == self._track:
            return True
        probe = result.template
        is_alike = probe is not None and any(
            view.template is not None and is_same_face(self._model, view.template, probe)
            for view in self.views
        )
        if is_alike:
            self._track = result.track
        return is_alike

    def _angles(self) -> list[Angles]:
        return [view.angles for view in self.views if view.angles]

    def _distance_to_views(self, yaw: float, pitch: float) -> float:
        return min(math.hypot(yaw - seen.yaw, pitch - seen.pitch) for seen in self._angles())

    def _next_turn(self) -> str:
        """Ask for the direction that the views cover least."""
        first = self._angles()[0]
        gaps = {
            request: round(self._distance_to_views(first.yaw + yaw, first.pitch + pitch))
            for (yaw, pitch), request in _TURNS
        }
        return max(gaps, key=gaps.__getitem__)
