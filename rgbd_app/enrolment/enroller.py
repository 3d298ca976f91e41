"""Putting people into a gallery: from a still, from collected views, or from a whole data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.face.checks import check_faces
from rgbd_app.face.face import Face
from rgbd_app.face.quality import Flaw
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.names import clean_name
from rgbd_app.gallery.reencoding import with_infrared
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.recognition.result import Candidate
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.text import counted

_BYSTANDER_AREA = 0.25  # a face under half as wide as the largest is in the background
_MERGING_RATE = 1e-4  # the share of newcomers who may wrongly be advised to merge


class Refused(InputError):
    """A capture is not fit to be enrolled. `can_force` says that only a check stands in the way."""

    def __init__(self, reason: str, *, can_force: bool = False) -> None:
        super().__init__(reason)
        self.can_force = can_force


class Unlike(Refused):
    """A face is clearly unlike the person's other captures. `capture_id` is one of those."""

    def __init__(self, name: str, capture_id: int) -> None:
        super().__init__(
            f"This face is unlike the captures of {name}; if it is someone else, use another name.",
            can_force=True,
        )
        self.capture_id = capture_id


@dataclass
class Summary:
    """What became of a batch. `refused` holds each frame's file or number, and the reason."""

    added: int = 0
    already_there: int = 0
    people: set[str] = field(default_factory=set)
    refused: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    can_force: bool = False

    def so_far(self) -> str:
        """A sentence that says what was enrolled before the batch was stopped."""
        if not self.added:
            return "Nothing was enrolled."
        return (
            f"Before it stopped, {counted(self.added, 'capture')} of "
            f"{counted(len(self.people), 'person', 'people')} went into the gallery; enrol again "
            f"to add the rest. Enrolled: {', '.join(sorted(self.people))}."
        )


def is_crowded(faces: Sequence[Face]) -> bool:
    """Whether it is unclear who is meant. `faces` come largest first."""
    return len(faces) > 1 and faces[1].box.area > _BYSTANDER_AREA * faces[0].box.area


class Enroller:
    """Adds captures to a gallery. Use one per thread.

    `force` skips the checks of quality, of liveness, and of likeness to the person's captures.
    """

    def __init__(self, model: Model, gallery: Gallery, *, force: bool = False) -> None:
        self.model, self.gallery, self.force = model, gallery, force
        self._finder = model.finder()
        self._matcher = Matcher(model, gallery)

    def enrol(self, name: str, frame: Frame) -> int:
        """Enrol a still's largest face. Returns 1, or 0 if it is stored. Raises `Refused`."""
        return self.save(name, [self.view(frame)])

    def view(self, frame: Frame, labels: Labels | None = None) -> View:
        """The largest face of a still, ready to be saved. Raises `Refused`."""
        faces = self._finder.find(frame)
        if not faces:
            raise Refused("No face was found; use a picture that shows one clearly.")
        face = faces[0]
        if not self.force:
            checks = check_faces(frame, faces, enrolling=True)
            real = [f for f, checked in zip(faces, checks, strict=True) if not checked.spoof]
            face = real[0] if real else face  # a poster on the wall is passed over
            checked = checks[faces.index(face)]
            if is_crowded(real):
                raise Refused(Flaw.SEVERAL_FACES.advice, can_force=True)
            if reason := checked.spoof or checked.advice:
                is_misread = checked.flaw is not None and checked.flaw.is_in_the_coding
                raise Refused(reason, can_force=not is_misread)
        template = self.model.encode(frame, face)
        capture = self._stored_capture(frame, template) or Capture.of(frame, face, labels)
        return View(capture, template, face.angles)

    def warnings(self, name: str, views: Sequence[View]) -> list[str]:
        """What the user should know before these views are saved under `name`."""
        name = clean_name(name)
        known = f"{name} is already enrolled, so these captures join the ones that are there."
        return ([known] if name in self.gallery else []) + self._merge_advice(name, views)

    def check(self, name: str, views: Sequence[View]) -> None:
        """Raises `Unlike` if the views would give a known name to someone else's face."""
        if self.force:
            return
        probes = [view.template for view in views if view.template is not None]
        if (capture_id := self._matcher.contradiction(clean_name(name), probes)) is not None:
            raise Unlike(clean_name(name), capture_id)

    def lookalikes(self, name: str, views: Sequence[View]) -> list[Candidate]:
        """Other people who are so like these views that they may be the same person."""
        others = {
            candidate.name: candidate
            for view in views
            if view.template is not None
            for candidate in self._matcher.search(
                view.template, top=1, false_accept_rate=_MERGING_RATE, without=clean_name(name)
            )
            if candidate.passes
        }
        return [others[other] for other in sorted(others)]

    def save(self, name: str, views: Sequence[View]) -> int:
        """Store the views in one transaction. Returns how many were not there before."""
        for view in views:
            if (owner := self.gallery.owner(view.capture)) not in (None, clean_name(name)):
                raise Refused(
                    f"This capture is already enrolled as {owner}; rename or delete that person."
                )
        self.check(name, views)
        return self.gallery.add(
            clean_name(name), [self._completed(view) for view in views], self.model
        )

    def enrol_samples(
        self,
        samples: Sequence[Sample],
        *,
        name: str | None = None,
        use: Use = Use.RGBD,
        progress: Progress = no_progress,
    ) -> Summary:
        """`enrol_readings` for the samples of a data set."""
        replay = DatasetReplay(Dataset("", "", samples))

        def readings() -> Iterable[Reading]:
            for index in range(len(replay)):
                progress("Enrolling", index, len(replay))
                yield replay.read(index, use)

        return self.enrol_readings(readings(), name=name)

    def enrol_readings(
        self,
        readings: Iterable[Reading],
        *,
        name: str | None = None,
        summary: Summary | None = None,
    ) -> Summary:
        """Enrol each still under `name`, or else its subject. A bad one does not stop the rest.

        summary: is added to as the work goes on, so it is right even if the work is stopped.
        """
        summary = summary or Summary()
        for reading in readings:
            try:
                self._enrol_reading(reading, name or reading.labels.subject, summary)
            except InputError as error:
                place = reading.labels.file or f"frame {reading.index}"
                summary.refused.append((place, str(error)))
                summary.can_force |= isinstance(error, Refused) and error.can_force
        summary.warnings = list(dict.fromkeys(summary.warnings))
        return summary

    def _enrol_reading(self, reading: Reading, name: str | None, summary: Summary) -> None:
        if reading.frame is None:
            raise InputError(reading.error)
        if name is None:
            raise Refused("It has no subject; give a name.")
        name = clean_name(name)
        views = [self.view(reading.frame, reading.labels)]
        is_known = name in summary.people
        warnings = self._merge_advice(name, views) if is_known else self.warnings(name, views)
        if self.save(name, views):
            summary.added += 1
            summary.people.add(name)
            summary.warnings += warnings
        else:
            summary.already_there += 1

    def _completed(self, view: View) -> View:
        template, capture = view.template, view.capture
        if capture.whole:
            capture = replace(capture, source_digests=tuple(sorted(frame_digests(capture.whole))))
        if template is not None and not template.in_infrared:
            template = with_infrared(template, view.capture, self.model, self._finder)
        return View(capture.without_bystanders(self._finder), template, view.angles)

    def _stored_capture(self, frame: Frame, template: Template) -> Capture | None:
        """The capture that was cut from this frame before, perhaps a pixel to one side."""
        for best in self._matcher.search(template, top=1):
            if best.use is template.use and self.gallery.is_cut_from(best.capture_id, frame):
                return self.gallery.capture(best.capture_id)
        return None

    def _merge_advice(self, name: str, views: Sequence[View]) -> list[str]:
        return [
            f"The face given for {name} matches {other.name}, who is already enrolled; "
            "if they are one person, merge them."
            for other in self.lookalikes(name, views)
        ]
