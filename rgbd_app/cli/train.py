"""Learn a model from data sets of colour and depth with named subjects."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from rgbd_app.cli import console, options
from rgbd_app.errors import ModelError
from rgbd_app.text import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", metavar="DATASET", nargs="+", type=Path)
    parser.add_argument(
        "--out", required=True, type=Path, metavar="MODEL", help="the model file (.npz) to write"
    )
    parser.add_argument(
        "--features",
        choices=("sift", "lbp", "dense", "deep"),
        default="dense",
        help="how faces are described (default: dense)",
    )
    options.add_selection(parser)


def run(args: Namespace) -> int:
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.recognition.model_file import save_model
    from rgbd_app.recognition.training import train

    _check_destination(args.out)
    datasets = [
        open_dataset(path, session=args.session, condition=args.condition) for path in args.datasets
    ]
    samples = []
    for number, dataset in enumerate(datasets):
        for note in dataset.notes:
            console.say(note)
        # "01" of one data set is not "01" of another.
        for sample in dataset.samples:
            subject = sample.labels.subject and f"{number}/{sample.labels.subject}"
            samples.append(replace(sample, labels=replace(sample.labels, subject=subject)))
    with console.progress_bars() as progress:
        model = train(
            samples,
            features=args.features,
            name=args.out.stem,
            training_sets=tuple(dataset.name for dataset in datasets),
            progress=progress,
        )
    save_model(model, args.out)
    console.show(f"Trained on {counted(len(samples), 'capture')} and saved {args.out}.")
    return 0


def _check_destination(path: Path) -> None:
    """Fail now, not after minutes of training."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ModelError(f"Cannot write the model to {path}; name a file in a writable folder.")
