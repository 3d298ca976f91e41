"""Train the built-in models on RAP3DF V2. `deep` needs the installed embedding.

python -m tools.train_built_in DATASET
"""

import argparse
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Sample
from rgbd_app.model.file import save_model
from rgbd_app.model.store import BUILT_IN
from rgbd_app.model.training import train
from rgbd_app.paths import resource

# Model-labelled: one man in two shirts, or else twins. As strangers they would set the thresholds.
DOUBLES = {"t15": "t03"}


def merged(sample: Sample) -> Sample:
    subject = sample.labels.subject
    if subject not in DOUBLES:
        return sample
    return replace(sample, labels=replace(sample.labels, subject=DOUBLES[subject], session=subject))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    samples = list(map(merged, open_dataset(parser.parse_args().dataset).samples))
    for name in BUILT_IN:
        model = train(samples, features=name, name=name, training_sets=["RAP3DF V2"])
        path = resource(f"models/{name}.npz")
        save_model(model, path)
        path.chmod(0o644)
        print(f"{path.name}: {model.info['captures']} captures of {model.info['people']} people")


if __name__ == "__main__":
    main()
