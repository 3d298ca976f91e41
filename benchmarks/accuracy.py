"""Who ranks first on a labelled set, in each pairing and from each part of the templates.

python -m benchmarks.accuracy DATASET [--model NAME|FILE]...

Each person's neutral capture is enrolled, and the others are the probes. A face that is not found
counts as wrong, and a modality that a pairing leaves out is never loaded.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.evaluation.tables import Table
from rgbd_app.model.store import BUILT_IN, open_model
from rgbd_app.model.training_settings import BLOCKS
from tests.support.open_set import Trial, trials_of

ABLATIONS = {"all": BLOCKS, "the code alone": BLOCKS[:1], "no code": BLOCKS[1:]}


def rank_1(trial: Trial, blocks: tuple[str, ...]) -> str:
    """A dash where the pairing's score has none of these blocks."""
    weights = trial.model.weights[trial.pairing]
    kept = {term: weight for term, weight in weights.items() if weight and term.block in blocks}
    if not kept:
        return "–"
    return str(replace(trial, model=replace(trial.model, weights={trial.pairing: kept})).rank_1())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", action="append", help="default: all built-in models")
    args = parser.parse_args()
    models = [open_model(name) for name in args.model or BUILT_IN]
    for model, trials in zip(
        models, trials_of(models, open_dataset(args.dataset).samples), strict=True
    ):
        rows = [
            [p.label, *(rank_1(trial, b) for b in ABLATIONS.values())]
            for p, trial in trials.items()
        ]
        print(Table(f"{model.name}: rank-1 %", ["gallery → probe", *ABLATIONS], rows), end="\n\n")


if __name__ == "__main__":
    main()
