"""Whether a take shows the participant that it is filed under."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rgbd_app.enrolment.enroller import Enroller, Unlike
from rgbd_app.enrolment.session import EnrolledPerson
from rgbd_app.errors import InputError
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.imaging.frame import Use
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress
from rgbd_app.recognition.comparing import compare_templates
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import Take

_OFFERING_RATE = 0.01  # of other people's takes that are offered at a withdrawal for nothing


@dataclass(frozen=True)
class Doubt:
    """Why a take may be of someone else. `face` is from the take, to be shown beside `other`.

    likely: the other participant whom it matches. If it is None, `other` is its own participant.
    """

    reason: str
    face: np.ndarray
    other: EnrolledPerson
    likely: str | None = None


class Misfiled(NamedTuple):
    """Someone else's take, its face, and the face of the person whom it matches."""

    take: Take
    face: np.ndarray
    theirs: np.ndarray


def check_take(
    study: Study, take: Take, model: Model, progress: Progress = no_progress
) -> Doubt | None:
    """Put a take that is not yet in `study` through enrolment's checks against those that are."""
    gallery = _faces(study, model, progress)
    if (view := _view(take, Enroller(model, gallery, force=True))) is None:
        return None
    names = {label_key(each): each for each in study.names}
    name, key = take.slot.participant, take.slot.key.participant
    enroller, face = Enroller(model, gallery), view.capture.thumbnail()
    # A question costs little here, so being recognised as another is enough to raise one.
    results = Recognizer(model, gallery).identify(view.capture.frame)[:1]
    named = [each.candidates[0] for each in results if each.name not in (None, key)]
    if best := next(iter(named or enroller.lookalikes(key, [view])), None):
        other = EnrolledPerson(names[label_key(best.name)], gallery.thumbnail(best.capture_id))
        return Doubt(f"The take for {name} looks like {other.name}.", face, other, other.name)
    try:
        enroller.check(key, [view])
    except Unlike as refusal:
        own = EnrolledPerson(name, gallery.thumbnail(refusal.capture_id))
        return Doubt(f"The take does not look like the other takes of {name}.", face, own)
    return None


def find_misfiled(
    study: Study, name: str, model: Model, progress: Progress = no_progress
) -> Iterator[Misfiled]:
    """The takes of other participants that match one of this person's own."""
    enroller, own = Enroller(model, Gallery(study.faces_path), force=True), study.takes_of(name)
    theirs = [view for take in own if (view := _view(take, enroller))]
    others = [take for take in study.takes if theirs and take not in own]
    for done, take in enumerate(others):
        progress("Comparing the other takes", done, len(others))
        view = _view(take, enroller)
        if view and (match := _match(model, theirs, view)):
            yield Misfiled(take, view.capture.thumbnail(), match.capture.thumbnail())


def _match(model: Model, views: Sequence[View], probe: View) -> View | None:
    rate = _OFFERING_RATE / len(views)
    for view in views:
        assert view.template is not None and probe.template is not None
        if compare_templates(model, view.template, probe.template, false_accept_rate=rate).same:
            return view
    return None


def _faces(study: Study, model: Model, progress: Progress) -> Gallery:
    """The study's gallery of one face from each take, brought up to date."""
    known, gallery = study.prune_faces(), Gallery(study.faces_path)
    reencode(gallery, model, progress)
    enroller = Enroller(model, gallery, force=True)
    missing = [take for take in study.takes if study.face_labels(take) not in known]
    for done, take in enumerate(missing):
        progress("Reading the earlier takes", done, len(missing))
        if view := _view(take, enroller):
            name, folder = study.face_labels(take)
            gallery.add(name, [replace(view, capture=replace(view.capture, session=folder))], model)
    return gallery


def _view(take: Take, enroller: Enroller) -> View | None:
    """The face in the middle frame, or else in the last or the first."""
    for index in dict.fromkeys([take.n_frames // 2, take.n_frames - 1, 0]):
        with suppress(InputError):  # the list of takes says that it has no face, or is unreadable
            return enroller.view(take.samples()[index].load(Use.RGBD))
    return None
