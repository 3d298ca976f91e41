"""The demo's own gallery, so that generated people never mix with real ones."""

from pathlib import Path

from rgbd_app import paths
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress

_SEEDED = "demo people enrolled"  # once set, a person whom the user deletes stays deleted


def demo_gallery_path() -> Path:
    return paths.data_home() / "demo-gallery.db"


def demo_gallery(model: Model, progress: Progress = no_progress) -> Gallery:
    """The gallery, with the demo's people enrolled on first use, and encoded for `model`."""
    gallery = Gallery(demo_gallery_path())
    if not gallery.setting(_SEEDED):
        from rgbd_app.sources.demo import enrolment_captures

        enroller = Enroller(model, gallery, force=True)
        for done, (name, frame) in enumerate(enrolment_captures()):
            progress("Enrolling the demo's people", done, 0)
            gallery.add(name, [enroller.view(frame)], model)
        gallery.set_setting(_SEEDED, "yes")
    reencode(gallery, model, progress)
    return gallery
