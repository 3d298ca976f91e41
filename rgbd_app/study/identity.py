"""Checking that a take shows the participant whose name it is filed under."""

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

# The share of other people's takes that a withdrawal may wrongly offer to erase.
_FALSE_MATCH_RATE = 0.01


@dataclass(frozen=True)
class IdentityMismatch:
    """The evidence that a take may show someone other than its participant.

    face: a thumbnail of the face in the take.
    other: the person to show beside it. This is the participant whom the take matches or, if it
        matches nobody, the participant whom it should have matched.
    matched_name: the name of the other participant whom the take matches, if there is one.
    """

    reason: str
    face: np.ndarray
    other: EnrolledPerson
    matched_name: str | None = None


class MislabelledTake(NamedTuple):
    """A take that matches one participant but is filed under another.

    `face` is the thumbnail from the take, and `matched_face` is from a take of that participant.
    """

    take: Take
    face: np.ndarray
    matched_face: np.ndarray


def check_take(
    study: Study, take: Take, model: Model, progress: Progress = no_progress
) -> IdentityMismatch | None:
    """Compare a new take with those in `study`, and return None if nothing is amiss.

    The take must not be in `study` yet. It goes through the same checks as an enrolment.
    """
    gallery = _updated_faces(study, model, progress)
    if (view := _view(take, Enroller(model, gallery, force=True))) is None:
        return None
    names = {label_key(each): each for each in study.names}
    name, key = take.slot.participant, take.slot.key.participant
    enroller, face = Enroller(model, gallery), view.capture.thumbnail()
    # Asking the operator costs little, so it is enough that the take is recognised as someone else.
    results = Recognizer(model, gallery).identify(view.capture.frame)[:1]
    named = [each.candidates[0] for each in results if each.name not in (None, key)]
    if candidates := named or enroller.lookalikes(key, [view]):
        best = candidates[0]
        other = EnrolledPerson(names[label_key(best.name)], gallery.thumbnail(best.capture_id))
        return IdentityMismatch(
            f"The take for {name} looks like {other.name}.", face, other, other.name
        )
    try:
        enroller.check(key, [view])
    except Unlike as refusal:
        own = EnrolledPerson(name, gallery.thumbnail(refusal.capture_id))
        return IdentityMismatch(
            f"The take does not look like the other takes of {name}.", face, own
        )
    return None


def find_mislabelled(
    study: Study, name: str, model: Model, progress: Progress = no_progress
) -> Iterator[MislabelledTake]:
    """Find the takes of other participants that match one of the takes of `name`."""
    enroller = Enroller(model, Gallery(study.faces_path), force=True)
    own_takes = study.takes_of(name)
    own_views = [view for take in own_takes if (view := _view(take, enroller))]
    if not own_views:
        return
    others = [take for take in study.takes if take not in own_takes]
    for done, take in enumerate(others):
        progress("Comparing the other takes", done, len(others))
        view = _view(take, enroller)
        if view and (match := _match(model, own_views, view)):
            yield MislabelledTake(take, view.capture.thumbnail(), match.capture.thumbnail())


def _match(model: Model, views: Sequence[View], probe: View) -> View | None:
    rate = _FALSE_MATCH_RATE / len(views)
    for view in views:
        assert view.template is not None and probe.template is not None
        if compare_templates(model, view.template, probe.template, false_accept_rate=rate).same:
            return view
    return None


def _updated_faces(study: Study, model: Model, progress: Progress) -> Gallery:
    """Return the study's gallery of one face from each take, after adding any that it lacks."""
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
    """Return the face in the middle frame, or else in the last or the first."""
    for index in dict.fromkeys([take.n_frames // 2, take.n_frames - 1, 0]):
        with suppress(InputError):  # the list of takes already reports such a frame
            return enroller.view(take.samples()[index].load(Use.RGBD))
    return None
