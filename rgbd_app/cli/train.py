"""Learn a model from data sets of colour and depth with named subjects."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import is_zipfile

from rgbd_app.cli import console, options
from rgbd_app.errors import ModelError
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.datasets.sample import Sample
    from rgbd_app.model.model import Model


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("datasets", metavar="DATASET", nargs="+", type=options.path, help="a manifest or folder")
    add("--out", required=True, type=options.path, metavar="MODEL", help="the .npz file to write")
    add(
        "--features",
        choices=("sift", "lbp", "dense", "deep"),
        default="dense",
        help="how faces are described (default: dense)",
    )
    options.add_selection(parser)


def run(args: Namespace) -> int:
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.model.file import save_model
    from rgbd_app.model.training import train

    _check_destination(args.out)
    names, samples = [], []
    folders: dict[Path, int] = {}
    for path in dict.fromkeys(args.datasets):
        dataset = open_dataset(path, session=args.session, condition=args.condition)
        for note in dataset.notes:
            console.say(note)
        # "01" of one data set is not "01" of another, but manifests in one folder share people.
        folder = (path if path.is_dir() else path.parent).resolve()
        number = folders.setdefault(folder, len(folders))
        names.append(dataset.name)
        samples += [_of_data_set(sample, number) for sample in dataset.samples]
    with console.progress_bars() as progress:
        model = train(
            samples,
            features=args.features,
            name=args.out.stem,
            training_sets=names,
            progress=progress,
        )
    save_model(model, args.out)
    _report(model, args.out)
    return 0


def _check_destination(path: Path) -> None:
    options.check_destination(path)
    if path.exists() and path.stat().st_size and path.suffix != ".npz" and not is_zipfile(path):
        raise ModelError(f"{path} exists and is not a model; choose another name for the model.")


def _of_data_set(sample: "Sample", number: int) -> "Sample":
    subject = sample.labels.subject and f"{number}/{sample.labels.subject}"
    return replace(sample, labels=replace(sample.labels, subject=subject))


def _report(model: "Model", path: Path) -> None:
    from rgbd_app.model.calibration import MIN_PEOPLE
    from rgbd_app.model.training import MIN_PEOPLE_TO_CALIBRATE

    captures = counted(model.info["captures"], "capture")
    people = counted(model.info["people"], "person", "people")
    console.show(f"Trained on {captures} of {people} and saved {path}.")
    if skipped := model.info["skipped"]:
        console.say(
            f"Skipped {counted(skipped, 'capture')} with no subject, an unreadable file, "
            "or no face in both colour and depth."
        )
    if not model.calibration.tails:
        console.say(
            f"Thresholds need {MIN_PEOPLE_TO_CALIBRATE} people or more, so this model ranks "
            f"candidates and names nobody; train on more, or enrol {MIN_PEOPLE} others and run "
            "`rgbd-app models recalibrate`."
        )
