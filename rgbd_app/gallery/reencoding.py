"""Encoding a gallery's captures for a model, and measuring the model's thresholds on them."""

from dataclasses import replace

from rgbd_app.errors import ModelError
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture
from rgbd_app.gallery.gallery import CaptureInfo, Gallery
from rgbd_app.gallery.index import Index
from rgbd_app.gallery.statements import NotInGallery
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.frame import Use
from rgbd_app.model.calibrating import calibrate
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template
from rgbd_app.progress import Progress, no_progress
from rgbd_app.text import counted

_CAPTURES_PER_COMMIT = 20  # under a second's work is lost to a crash


def reencode(gallery: Gallery, model: Model, progress: Progress = no_progress) -> list[CaptureInfo]:
    """Give `model` a template of each capture that lacks one. It may be stopped and resumed.

    Returns every capture in which the model finds no face. Those stay in the gallery.
    """
    waiting = gallery.unencoded(model)
    if waiting:
        finder = model.finder()
        templates: dict[int, Template | None] = {}
        for done, capture_id in enumerate(waiting):
            progress("Encoding the gallery", done, len(waiting))
            templates[capture_id] = _encode(gallery, capture_id, model, finder)
            if len(templates) == _CAPTURES_PER_COMMIT or capture_id == waiting[-1]:
                gallery.add_templates(model, templates)
                templates.clear()
    return [capture for capture in gallery.captures(model=model) if capture.problem]


def recalibrate(gallery: Gallery, model: Model, progress: Progress = no_progress) -> str:
    """Measure score statistics on the gallery's own people, and keep them with the gallery.

    A model tells its own training people apart too easily, so they are left out. They are found
    by the hashes of their pictures. Returns a sentence that says who was measured.
    """
    reencode(gallery, model, progress)
    seen = _training_people(gallery, model, progress)
    progress("Calibrating", 0, 1)
    index = Index(gallery, model.fingerprint)
    index.refresh()
    entries = [
        e
        for _, matrix in index.matrices_for(Use.RGBD)
        for e in matrix.entries
        if e.name not in seen
    ]
    people = [entry.name for entry in entries]
    left_out = f"Left out {counted(len(seen), 'person', 'people')} whom the model was trained on."
    try:
        calibration = calibrate(
            model, [index.whole_template(e.capture_id) for e in entries], people
        )
    except ModelError as error:
        raise ModelError(f"{left_out} {error}" if seen else str(error)) from None
    gallery.set_calibration(model, calibration)
    measured = f"Recalibrated on {counted(len(set(people)), 'person', 'people')}."
    return f"{measured} {left_out}" if seen else measured


def with_infrared(
    template: Template, capture: Capture, model: Model, finder: FaceFinder
) -> Template:
    """Add the template of a capture's infrared to that of its colour, if the face shows there."""
    if capture.frame.infrared is None or not (template.use.has_color and model.knows_infrared):
        return template
    use = Use.IRD if template.use.has_depth else Use.IR
    face = capture.find_face(finder, use)
    if face is None or face.use is not use:
        return template
    return replace(template, in_infrared=model.encode(capture.frame, face))


def _training_people(gallery: Gallery, model: Model, progress: Progress) -> set[str]:
    """The people who have a capture from a picture that the model was trained on."""
    trained_on, names = set(model.info.get("capture_digests", ())), set()
    captures = gallery.captures() if trained_on else []
    for done, each in enumerate(captures):
        progress("Looking for training people", done, len(captures))
        capture = gallery.capture(each.id)
        if trained_on & {*capture.source_digests, *frame_digests(capture.frame)}:
            names.add(each.name)
    return names


def _encode(gallery: Gallery, capture_id: int, model: Model, finder: FaceFinder) -> Template | None:
    try:
        capture = gallery.capture(capture_id)
    except NotInGallery:  # deleted meanwhile
        return None
    face = capture.find_face(finder)
    return (
        with_infrared(model.encode(capture.frame, face), capture, model, finder) if face else None
    )
