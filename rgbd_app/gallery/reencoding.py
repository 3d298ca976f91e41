"""Keeping a gallery fit for a model: re-encoding its captures, and measuring its thresholds."""

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.gallery import CaptureInfo, Gallery, Missing
from rgbd_app.gallery.index import Index
from rgbd_app.model.calibrating import calibrate
from rgbd_app.model.calibration import Calibration
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template
from rgbd_app.progress import Progress, no_progress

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


def recalibrate(gallery: Gallery, model: Model, progress: Progress = no_progress) -> Calibration:
    """Measure thresholds on the gallery's own people, and keep them with the gallery."""
    reencode(gallery, model, progress)
    progress("Calibrating", 0, 1)
    calibration = calibrate(model, *labelled_templates(gallery, model))
    gallery.set_calibration(model, calibration)
    return calibration


def labelled_templates(gallery: Gallery, model: Model) -> tuple[list[Template], list[str]]:
    """All that `model` has encoded, and whose each is."""
    index = Index(gallery, model.fingerprint)
    index.refresh()
    shelves = index.shelves.items()
    templates = [Template(use, vector) for use, shelf in shelves for vector in shelf.vectors()]
    people = [entry.name for _, shelf in shelves for entry in shelf.entries]
    return templates, people


def _encode(gallery: Gallery, capture_id: int, model: Model, finder: FaceFinder) -> Template | None:
    try:
        capture = gallery.capture(capture_id)
    except Missing:  # deleted meanwhile
        return None
    face = capture.find_face(finder)
    return model.encode(capture.frame, face) if face else None
