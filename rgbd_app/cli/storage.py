"""Opening the gallery that a command's options name, and bringing it up to date."""

from argparse import Namespace
from pathlib import Path

from rgbd_app.cli import console
from rgbd_app.cli.options import DEMO, path
from rgbd_app.enrolment.demo_gallery import demo_gallery, demo_gallery_path
from rgbd_app.errors import InputError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.model.model import Model


def gallery_path(choice: str | None, *, must_exist: bool = False) -> Path | None:
    """The file that --gallery names, or None for the user's own gallery."""
    if choice == DEMO:
        return demo_gallery_path()
    if choice and must_exist and not path(choice).exists():
        raise InputError(f"There is no gallery {choice}; check the path.")
    return path(choice) if choice else None


def encoded_gallery(args: Namespace, model: Model) -> Gallery:
    """The chosen gallery, with templates for `model`. The demo source defaults to the demo's."""
    choice = args.gallery or (DEMO if getattr(args, "source", None) == DEMO else None)
    with console.progress_bars() as progress:
        gallery = demo_gallery(model, progress) if choice == DEMO else Gallery(choice)
        failures = reencode(gallery, model, progress)
    for capture in failures:
        console.say(f"{capture.name}: {capture.problem}")
    return gallery
