"""One person's enrolment, from the first view to the save. The window and `enroll` drive it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.enrolment.collector import Collector
from rgbd_app.enrolment.enroller import Enroller, Refused, Summary, Unlike
from rgbd_app.errors import InputError
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.names import clean_name
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult
from rgbd_app.sources.base import Reading
from rgbd_app.text import counted, lost_zeros

WANTED_VIEWS = 5
PATIENCE_S = 20.0
_ENOUGH_VIEWS = 3  # with fewer views from a video, the user is warned


class EnrolledPerson(NamedTuple):
    """Someone in the gallery, with a picture to set beside the new face."""

    name: str
    thumbnail: np.ndarray | None


@dataclass(frozen=True)
class Review:
    """What the user should know before the views are saved under a name.

    unlike: the person of that name, if the views are of someone else. Saving then needs `force`.
    lookalike: another enrolled person, whom the views very likely show.
    """

    warnings: list[str] = field(default_factory=list)
    unlike: EnrolledPerson | None = None
    lookalike: EnrolledPerson | None = None


class EnrolmentSession:
    """Gathers one person's views from video or stills. Nothing is stored before `save`.

    `take`, `review` and `save` may wait for the gallery, so the window runs them in the background.
    They call `enroller` to get an `Enroller` that their thread may use.
    """

    def __init__(
        self, model: Model, enroller: Callable[[], Enroller], *, force: bool = False
    ) -> None:
        self._model, self._enroller, self._force = model, enroller, force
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

    def offer(self, frame: Frame, results: Sequence[FaceResult], labels: Labels) -> bool:
        """Consider the next frame of a video, and say whether it was kept as a view."""
        self._is_video = True
        if kept := self._collector.offer(frame, results):
            view = self.views[-1]
            capture = replace(view.capture, session=labels.session, condition=labels.condition)
            self.views[-1] = replace(view, capture=capture)
        return kept

    def take(self, frame: Frame, labels: Labels) -> None:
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
        enroller = self._enroller()
        warnings, picture = enroller.warnings(name, views), enroller.gallery.thumbnail
        if self._is_video and len(views) < _ENOUGH_VIEWS:
            warnings.append(f"Only {counted(len(views), 'good view')} came: {collector.problem}")
        others = (
            EnrolledPerson(c.name, picture(c.capture_id)) for c in enroller.lookalikes(name, views)
        )
        lookalike = next(others, None)
        try:
            enroller.check(name, views)
        except Unlike as refusal:
            unlike = EnrolledPerson(name, picture(refusal.capture_id))
            return Review([str(refusal), *warnings], unlike, lookalike)
        return Review(warnings, lookalike=lookalike)

    def save(self, name: str, *, force: bool = False) -> Summary:
        """Store the views. With `force`, they are stored even if they are unlike the person."""
        enroller, views = self._enroller(), list(self.views)
        if force:
            enroller = Enroller(self._model, enroller.gallery, force=True)
        added = enroller.save(name, views)
        return Summary(added, len(views) - added, {name})


def enrol_video(
    enroller: Enroller,
    recognizer: Recognizer,
    readings: Iterable[Reading],
    name: str,
    watch: Callable[[EnrolmentSession, bool], object] | None = None,
) -> Summary:
    """Enrol from a video without asking. `watch` is told whether each frame was kept."""
    session = EnrolmentSession(enroller.model, lambda: enroller, force=enroller.force)
    unreadable, has_frames = None, False
    recognizer.reset()
    recognizer.thorough = True
    for each in readings:
        if each.frame is None:
            unreadable = each.error
            continue
        has_frames = True
        kept = session.offer(each.frame, recognizer.identify(each.frame), each.labels)
        if watch:
            watch(session, kept)
        if session.done:
            break
    if not has_frames:
        raise InputError(unreadable or "The source gave no frame; run `rgbd-app doctor`.")
    warnings, summary = session.review(name).warnings, session.save(name)
    summary.warnings = warnings if summary.added else []
    return summary


def enrol_all(
    enroller: Enroller,
    readings: Iterable[Reading],
    name: str | None = None,
    summary: Summary | None = None,
) -> Summary:
    """As `Enroller.enrol_readings`, but a recording among the stills is enrolled as video."""
    summary, before = summary or Summary(), [each.name for each in enroller.gallery.people()]
    recognizer = Recognizer(enroller.model, enroller.gallery, tracking=True, reencodes=False)
    for recording, run in groupby(readings, lambda reading: reading.labels.recording):
        if recording is None:
            enroller.enrol_readings(run, name=name, summary=summary)
            continue
        first = next(frames := iter(run))
        try:
            if not (who := name or first.labels.subject):
                raise Refused("It has no subject; give a name.")
            part = enrol_video(enroller, recognizer, chain([first], frames), clean_name(who))
        except InputError as error:
            summary.refused.append((recording, str(error)))
            summary.can_force |= isinstance(error, Refused) and error.can_force
            continue
        summary.added += part.added
        summary.already_there += part.already_there
        summary.people |= part.people
        summary.warnings += [f"{recording}: {warning}" for warning in part.warnings]
    summary.warnings += lost_zeros(before, summary.people)
    return summary
