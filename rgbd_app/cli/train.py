"""Learn a model from data sets of colour and depth with named subjects."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.cli.settings import add_settings, given_settings
from rgbd_app.model.training_settings import EMBEDDING_INPUTS, FEATURES
from rgbd_app.outputs import MODEL
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.model.model import Model


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("datasets", metavar="DATASET", nargs="+", type=options.path, help="a manifest or folder")
    add("--out", required=True, type=options.path, metavar="MODEL", help="the .npz file to write")
    add(
        "--features",
        choices=FEATURES,
        default="dense",
        help="how faces are described (default: dense)",
    )
    add(
        "--embedding",
        type=options.path,
        metavar="FILE.onnx",
        help="your own network for 112×112 faces, whose output is added to the dense features",
    )
    add(
        "--embedding-input",
        choices=EMBEDDING_INPUTS,
        help="the pixels that your network takes (default: arcface): "
        + "; ".join(f"{name} is {pixels}" for name, pixels in EMBEDDING_INPUTS.items()),
    )
    add_settings(parser)
    options.add_selection(parser)


def run(args: Namespace) -> int:
    from rgbd_app.model.file import save_model
    from rgbd_app.model.training import train_on

    MODEL.check(args.out)
    with console.progress_bars() as progress:
        model = train_on(
            args.datasets,
            name=args.out.stem,
            session=args.session,
            condition=args.condition,
            corrections=options.corrections(args),
            progress=progress,
            on_note=console.say,
            features=args.features,
            embedding=args.embedding,
            embedding_input=args.embedding_input,
            **given_settings(args),
        )
    save_model(model, args.out)
    _report(model, args.out)
    return 0


def _report(model: "Model", path: Path) -> None:
    from rgbd_app.model.calibrating import MIN_PEOPLE
    from rgbd_app.model.training import MIN_PEOPLE_TO_CALIBRATE, summary

    captures = counted(model.info["captures"], "capture")
    people = counted(model.info["people"], "person", "people")
    console.show(f"Trained on {captures} of {people} and saved {path}.")
    console.say(summary(model))
    if skipped := model.info["skipped"]:
        console.say(
            f"Skipped {counted(skipped, 'capture')} with no subject, an unreadable file, "
            "or no face in both colour and depth."
        )
    if not model.calibration:
        console.say(
            f"Thresholds need {MIN_PEOPLE_TO_CALIBRATE} people or more, so this model ranks "
            f"candidates and names nobody; train on more, or enrol {MIN_PEOPLE} others and run "
            "`rgbd-app models recalibrate`."
        )
