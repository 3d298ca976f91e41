"""Explaining a probe's result, by comparing its face with its true person's and its rival's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.mistakes import Ranges, usual_ranges
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import THUMBNAIL_PIXELS, Capture
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.live.scene import square_picture
from rgbd_app.live.wording import modalities
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template
from rgbd_app.recognition.outcome import enrolled_as, hindrance

_BLOCKS = {
    "code": "S²CDL's shared code",
    "detail": "fine detail",
    "outline": "coarse shape",
    "portrait": "face network, shared axes",
    "texture": "local texture",
    "embedding": "face network",
}


class ExplainedFace(NamedTuple):
    """One face of an explanation, with facts about it in words and the parts of its score."""

    role: str
    name: str
    picture: np.ndarray | None
    facts: dict[str, str]
    parts: Mapping[str, float]


class Explanation(NamedTuple):
    """Why a probe got its result.

    same: the usual range of each part of the score when a probe is compared with its true person.
    strangers: the same when a probe is compared with the most alike other person.
    """

    headline: str
    faces: list[ExplainedFace]
    same: Ranges
    strangers: Ranges


def explain(
    model: Model,
    probe: Sample,
    use: Use,
    answer: Answer,
    enrolled: tuple[Sample | None, Sample | None],
    among: Sequence[Answer],
) -> Explanation:
    """Explain `answer`, which `probe` was given.

    enrolled: the captures of the true person and of the rival, who is the best other candidate.
    among: the answers for the whole data set, from which the usual ranges are taken.
    """
    finder, subject = model.finder(), probe.labels.subject or "Not labelled"
    picture, facts, template = _examine(probe, use, model, finder)
    faces = [ExplainedFace("Probe", subject, picture, facts, {})]
    roles = "True person", "Runner-up" if answer.rank == 1 else "Best match"
    ranks = answer.rank, 2 if answer.rank == 1 else 1
    matches = answer.own, answer.rival
    for role, rank, match, sample in zip(roles, ranks, matches, enrolled, strict=True):
        if sample is None:
            continue
        picture, facts, stored = _examine(sample, Use.RGBD, model, finder)
        parts = match.parts if match else {}
        if match and not parts and stored and template:  # version 0.2 stored no parts
            parts = model.parts(stored, template)
        facts |= _decision_facts(match, rank) if match else {}
        faces.append(ExplainedFace(role, match.person if match else subject, picture, facts, parts))
    file = probe.labels.file and f"The probe is {probe.labels.file}."
    headline = " ".join(filter(None, (f"{answer.outcome.label}.", answer.reason, file)))
    same = usual_ranges(each.own for each in among)
    strangers = usual_ranges(each.rival for each in among)
    return Explanation(headline, faces, same, strangers)


def _decision_facts(match: Match, rank: int | None) -> dict[str, str]:
    facts = {"File": match.file, "Rank": str(rank), "Score": f"{match.score:.3f}"}
    facts["Threshold"] = "–" if match.threshold is None else f"{match.threshold:.3f}"
    if (decision := match.decision) and decision.threshold is not None:
        facts["= a stranger's score"] = f"{decision.expected:.3f}"
        facts["+ a margin"] = f"{decision.margin:.3f}"
    return facts


def part_name(part: str) -> str:
    """Name a part of a score for the user, such as "Depth: coarse shape" for "depth outline"."""
    modality, _, block = part.rpartition(" ")
    return f"{modality.capitalize()}: {_BLOCKS[block]}"


def captures_of(
    answer: Answer, labels: Labels, gallery: Gallery
) -> tuple[Sample | None, Sample | None]:
    """Return a capture of the true person, even if no face was matched, and one of the rival."""
    own, rival = (each.capture_id if each else None for each in (answer.own, answer.rival))
    if own is None and (subject := enrolled_as(labels)):
        own = next((each.id for each in gallery.captures(subject)), None)
    return _stored(gallery, own) if own else None, _stored(gallery, rival) if rival else None


def _stored(gallery: Gallery, capture_id: int) -> Sample:
    capture = gallery.capture(capture_id)
    return Sample(Labels(session=capture.session, condition=capture.condition), capture.frame.only)


def _examine(
    sample: Sample, use: Use, model: Model, finder: FaceFinder
) -> tuple[np.ndarray | None, dict[str, str], Template | None]:
    taken = " · ".join(filter(None, (sample.labels.session, sample.labels.condition)))
    facts = {"File": sample.labels.file or "", "Taken": taken}
    try:
        frame = sample.load(Use.RGBD).only(use)
    except InputError:
        return None, facts | {"Quality": "cannot be read"}, None
    faces = finder.find(frame)
    if not faces:
        return square_picture(frame, THUMBNAIL_PIXELS), facts | {"Quality": "no face found"}, None
    face = faces[0]
    facts["Seen in"] = modalities(face.use)
    facts["Yaw, pitch, roll"] = ", ".join(f"{round(angle)}°" for angle in face.angles)
    facts["Quality"] = hindrance(frame, face) or "good"
    return Capture.of(frame, face).thumbnail(), facts, model.encode(frame, face)
