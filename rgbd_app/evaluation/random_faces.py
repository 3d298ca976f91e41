"""DDL-PC's Extended Yale B protocol: random projections of aligned pictures, the same people on
both sides."""

from collections.abc import Sequence

import cv2
import numpy as np

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import published
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Evaluation, Identification, Trial
from rgbd_app.evaluation.splits import default_round, labels_of, rows_by_person
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.catalogue import CLASSIFIERS
from rgbd_app.progress import Progress

N_PROJECTIONS = 504
TRAINING_EACH = 32
ATOMS_EACH = 15  # 570 for Yale B's 38 people
TASK = "random faces"
_SPLITS = 3
_MOST_PIXELS = 256 * 256  # the projection takes 2 kB a pixel


def classify_random_faces(dataset: Dataset, options: Options) -> Evaluation:
    """32 pictures of each person train, or about half if they have few; the rest are probes."""
    names, labels = options.chosen(CLASSIFIERS), labels_of(dataset)
    default_round(labels)  # refuses data with nothing to test
    people, subjects = rows_by_person(labels), np.array([each.subject for each in labels])
    pixels = _pixels(dataset.samples, options.progress)
    n_splits = options.n_splits or _SPLITS
    trials: dict[str, list[Trial]] = {name: [] for name in names}
    for run in range(n_splits):
        rng = options.rng(run)
        projection = rng.standard_normal((pixels.shape[1], N_PROJECTIONS), np.float32)
        features = unit_rows((pixels @ projection).astype(float))
        drawn = [rng.permutation(own)[: training_count(len(own))] for own in people.values()]
        training, n_atoms = np.concatenate(drawn), sum(min(len(d), ATOMS_EACH) for d in drawn)
        test = np.setdiff1d(np.arange(len(labels)), training)
        for index, name in enumerate(names):
            options.progress("Training", run * len(names) + index, n_splits * len(names))
            classifier = CLASSIFIERS[name].make(n_atoms, options.seed)
            classifier.fit(features[training], subjects[training])
            scores = classifier.class_scores(features[test])
            trials[name].append(Trial(scores, [labels[row] for row in test], list(people), run))
    return Evaluation(
        dataset=dataset.name,
        protocol="yale-b",
        results=[Identification(CLASSIFIERS[name].label, TASK, trials[name]) for name in names],
        options={"splits": n_splits, "seed": options.seed},
        notes=(
            f"{N_PROJECTIONS} random projections, {len(training):,} training pictures and "
            f"{n_atoms} atoms; SRC takes every training picture as an atom.",
            "Everyone probed was also trained on, so false accepts here understate a stranger's.",
        ),
        published=published.for_yale_b(TASK),
    )


def training_count(n_pictures: int) -> int:
    """Yale B's people have 59 to 64 pictures, and all get the full count."""
    return min(TRAINING_EACH, max(1, n_pictures * 3 // 5))


def _pixels(samples: Sequence[Sample], progress: Progress) -> np.ndarray:
    pictures: list[np.ndarray] = []
    for sample in samples:
        progress("Reading", len(pictures), len(samples))
        color = sample.load(Use.RGB).color
        assert color is not None
        pictures.append(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY))
        if pictures[-1].shape != pictures[0].shape or pictures[-1].size > _MOST_PIXELS:
            raise InputError(
                f"{sample.labels.file} is {color.shape[1]}×{color.shape[0]}; the yale-b protocol "
                f"needs aligned crops of one size, with at most {_MOST_PIXELS:,} pixels."
            )
    return np.reshape(pictures, (len(pictures), -1))
