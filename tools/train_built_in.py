"""Train the built-in models. They need the installed embedding.

python -m tools.train_built_in RAP3DF_V2 DEPTH_SET

Only the depth of DEPTH_SET is read. Cao's set shows there what expressions do to a face.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Sample
from rgbd_app.imaging.frame import Use
from rgbd_app.model.file import save_model
from rgbd_app.model.store import BUILT_IN
from rgbd_app.model.training import train
from rgbd_app.paths import resource

# Model-labelled: one man in two shirts, or else twins. As strangers they would set the thresholds.
DOUBLES = {"t15": "t03"}
TRAINING_SETS = ["RAP3DF V2", "Cao's set (depth)"]


def merged(sample: Sample) -> Sample:
    subject = sample.labels.subject
    if subject not in DOUBLES:
        return sample
    return replace(sample, labels=replace(sample.labels, subject=DOUBLES[subject], session=subject))


def depth_of(sample: Sample) -> Sample:
    return replace(sample, load=lambda use: sample.load(Use.DEPTH))


def samples_of(paired: Path, depth_set: Path) -> list[Sample]:
    """Every other capture of the depth set is enough, as it has 54 of each person."""
    depths = open_dataset(depth_set).samples[::2]
    return [*map(merged, open_dataset(paired).samples), *map(depth_of, depths)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paired", type=Path)
    parser.add_argument("depth_set", type=Path)
    samples = samples_of(**vars(parser.parse_args()))
    for name in BUILT_IN:
        model = train(samples, features=name, name=name, training_sets=TRAINING_SETS)
        path = resource(f"models/{name}.npz")
        save_model(model, path)
        path.chmod(0o644)
        print(f"{path.name}: {model.info['captures']} captures of {model.info['people']} people")


if __name__ == "__main__":
    main()
