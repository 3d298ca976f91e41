"""One person's enrolment, from the first view to the save. The window and `enroll` drive it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.enrolment.collector import Collector
from rgbd_app.enrolment.enroller import Enroller, Refused, Summary, Unlike
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.recognition.result import FaceResult
from rgbd_app.text import counted

WANTED_VIEWS = 5
PATIENCE_S = 20.0
_ENOUGH_VIEWS = 3  # a video that gave this many leaves nothing to complain of


class Enrolled(NamedTuple):
    """Someone in the gallery, with a picture to set beside the new face."""

    name: str
    thumbnail: np.ndarray | None


@dataclass(frozen=True)
class Review:
    """unlike: the name's owner, if the views are of someone else; saving then needs `force`.
    lookalike: another person, whom the views very likely show.
    """

    warnings: list[str] = field(default_factory=list)
    unlike: Enrolled | None = None
    lookalike: Enrolled | None = None


class EnrolmentSession:
    """Nothing is stored before `save`. It, `take` and `review` may wait for the gallery."""

    def __init__(self, model: Model, gallery: Gallery, *, force: bool = False) -> None:
        self._model, self._gallery, self._force = model, gallery, force
        self.views: list[View] = []
        self._is_video = False
        self.resume()

    @property
    def guidance(self) -> str:
        return self._collector.guidance

    @property
    def done(self) -> bool:
        return self._collector.done

    def resume(self, timeout_s: float | None = None) -> None:
        """Keep the views that there are, and allow this much video for more."""
        self._collector = Collector(
            self._model, wanted=WANTED_VIEWS, timeout_s=timeout_s or PATIENCE_S, force=self._force
        )
        self._collector.views = self.views

    def offer(self, frame: Frame, results: Sequence[FaceResult]) -> bool:
        """Consider the next frame of a video, and say whether it was kept as a view."""
        self._is_video = True
        return self._collector.offer(frame, results)

    def take(self, frame: Frame, labels: Labels | None = None) -> None:
        """Add a still as a view, unless it is one already. Raises `Refused`."""
        view = self._enroller().view(frame, labels)
        if all(view.capture.digests != each.capture.digests for each in self.views):
            self.views.append(view)

    def discard(self, index: int) -> None:
        self._collector.discard(index)

    def review(self, name: str) -> Review:
        """What the user should know before saving. Raises `Refused` if there is no view."""
        collector, views = self._collector, list(self.views)
        if not views:
            within = f"in {collector.timeout_s:g} s" if collector.timed_out else "before the end"
            raise Refused(f"No usable view came {within}: {collector.problem}")
        enroller, picture = self._enroller(), self._gallery.thumbnail
        warnings = enroller.warnings(name, views)
        if self._is_video and len(views) < _ENOUGH_VIEWS:
            warnings.append(f"Only {counted(len(views), 'good view')} came: {collector.problem}")
        others = (Enrolled(c.name, picture(c.capture_id)) for c in enroller.lookalikes(name, views))
        lookalike = next(others, None)
        try:
            enroller.check(name, views)
        except Unlike as refusal:
            unlike = Enrolled(name, picture(refusal.capture_id))
            return Review([str(refusal), *warnings], unlike, lookalike)
        return Review(warnings, lookalike=lookalike)

    def save(self, name: str, *, force: bool = False) -> Summary:
        views = list(self.views)
        added = self._enroller(force).save(name, views)
        return Summary(added, len(views) - added, {name})

    def _enroller(self, force: bool = False) -> Enroller:
        """A new one each time, since the window calls from a new thread each time."""
        return Enroller(self._model, self._gallery, force=self._force or force)
