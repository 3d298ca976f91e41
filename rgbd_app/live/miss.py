"""Why a probe got its answer: its face beside the people concerned, with what bears on each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import THUMBNAIL_PIXELS, Capture
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.live.probes import Probe, enrolled_as, hindrance
from rgbd_app.live.scene import square_picture
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template


class Rival(NamedTuple):
    """An enrolled picture. A `score` or `parts` that is not given is worked out from it."""

    name: str
    sample: Sample
    score: float | None = None
    threshold: float | None = None
    parts: dict[str, float] | None = None


class Portrayal(NamedTuple):
    """One face of the view. `facts` are in words, and `parts` sum to the score among them."""

    role: str
    name: str
    picture: np.ndarray | None
    facts: dict[str, str]
    parts: dict[str, float]


def rivals_of(probe: Probe, gallery: Gallery) -> list[Rival]:
    """The probe's own person, if enrolled, and whoever else was ranked first."""
    subject, rivals = enrolled_as(probe.labels), []
    if probe.own is None and subject and (captures := gallery.captures(subject)):
        rivals.append(Rival(subject, _stored(gallery, captures[0].id)))
    for each in filter(None, dict.fromkeys((probe.own, probe.best))):
        sample, parts = _stored(gallery, each.capture_id), probe.parts[each.name]
        rivals.append(Rival(each.name, sample, each.score, each.threshold, parts))
    return rivals


def portray(model: Model, use: Use, probe: Sample, rivals: Sequence[Rival]) -> list[Portrayal]:
    """The probe, read with `use`, and then its rivals."""
    finder, subject = model.finder(), enrolled_as(probe.labels)
    picture, facts, template = _look_at(probe, use, model, finder)
    shown = [Portrayal("Probe", subject or "Not labelled", picture, facts, {})]
    for name, sample, score, threshold, parts in rivals:
        picture, facts, enrolled = _look_at(sample, Use.RGBD, model, finder)
        if parts is None:
            parts = model.parts(enrolled, template) if enrolled and template else {}
        if score is not None or parts:
            facts["Threshold"] = "–" if threshold is None else f"{threshold:.3f}"
            facts["Score"] = f"{sum(parts.values()) if score is None else score:.3f}"
        role = "True person" if name == subject else "Someone else"
        shown.append(Portrayal(role, name, picture, facts, parts))
    return shown


def _stored(gallery: Gallery, capture_id: int) -> Sample:
    capture = gallery.capture(capture_id)
    return Sample(Labels(session=capture.session, condition=capture.condition), capture.frame.only)


def _look_at(
    sample: Sample, use: Use, model: Model, finder: FaceFinder
) -> tuple[np.ndarray | None, dict[str, str], Template | None]:
    taken = " · ".join(filter(None, (sample.labels.session, sample.labels.condition)))
    facts = {"Taken": taken} if taken else {}
    try:
        frame = sample.load(use).only(use)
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


def modalities(use: Use) -> str:
    return "colour and depth" if use is Use.RGBD else use.label
