"""DDL-PC's protocols for Extended Yale B and AR.

The features are random projections of aligned pictures, and the same people are in the training and
the test set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.datasets.ar import usual_hundred
from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import published
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.splits import default_partition, labels_of, rows_by_person
from rgbd_app.evaluation.trial import Trial
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.catalogue import CLASSIFIERS
from rgbd_app.learning.estimators import as_classifier
from rgbd_app.progress import Progress

TASK = "random faces"
_SPLITS = 3
_MOST_PIXELS = 256 * 256  # the projection takes 2 kB a pixel


class RandomFacesProtocol(NamedTuple):
    """The sizes of one protocol.

    Each person gives `training_each` pictures to training, or `most_percent` of theirs if that is
    fewer, and `atoms_each` atoms to the dictionary.
    """

    data_set: str
    n_projections: int
    training_each: int
    most_percent: int
    atoms_each: int

    def training_count(self, n_pictures: int) -> int:
        return min(self.training_each, max(1, n_pictures * self.most_percent // 100))


PROTOCOLS = {
    "yale-b": RandomFacesProtocol(
        "Extended Yale B", 504, training_each=32, most_percent=60, atoms_each=15
    ),
    "ar": RandomFacesProtocol("AR", 540, training_each=20, most_percent=80, atoms_each=5),
}


def classify_random_faces(
    dataset: Dataset, options: Options, protocol: str = "yale-b"
) -> Evaluation:
    """Train on a random draw of each person's pictures, and classify the rest."""
    sizes = PROTOCOLS[protocol]
    if protocol == dataset.layout == "ar":
        dataset = usual_hundred(dataset)
    available = {name: (method.label, method) for name, method in CLASSIFIERS.items()}
    methods, labels = options.chosen_methods(available, as_classifier), labels_of(dataset)
    default_partition(labels)  # This raises if the data has nothing to test.
    people, subjects = rows_by_person(labels), np.array([each.subject for each in labels])
    pixels = _pixels(dataset.samples, options.progress)
    n_splits = options.n_splits or _SPLITS
    trials: dict[str, list[Trial]] = {name: [] for name in methods}
    for run in range(n_splits):
        rng = options.rng(run)
        projection = rng.standard_normal((pixels.shape[1], sizes.n_projections), np.float32)
        features = unit_rows((pixels @ projection).astype(float))
        drawn = [rng.permutation(own)[: sizes.training_count(len(own))] for own in people.values()]
        training = np.concatenate(drawn)
        n_atoms = sum(min(len(own), sizes.atoms_each) for own in drawn)
        test = np.setdiff1d(np.arange(len(labels)), training)
        for index, name in enumerate(methods):
            options.progress("Training", run * len(methods) + index, n_splits * len(methods))
            classifier = methods[name].make(n_atoms, options.seed)
            classifier.fit(features[training], subjects[training])
            scores = classifier.class_scores(features[test])
            trials[name].append(Trial(scores, [labels[row] for row in test], list(people), run))
    return Evaluation(
        dataset=dataset.name,
        protocol=protocol,
        results=[Identification(name, TASK, trials[name]) for name in methods],
        options={"splits": n_splits, "seed": options.seed},
        notes=(
            f"{sizes.n_projections} random projections, {len(training):,} training pictures and "
            f"{n_atoms} atoms; SRC takes every training picture as an atom.",
            "Everyone probed was also trained on, so false accepts here understate a stranger's.",
            *dataset.notes,
        ),
        published=published.for_random_faces(sizes.data_set, TASK),
    )


def _pixels(samples: Sequence[Sample], progress: Progress) -> np.ndarray:
    pictures: list[np.ndarray] = []
    for sample in samples:
        progress("Reading", len(pictures), len(samples))
        color = sample.load(Use.RGB).color
        assert color is not None
        pictures.append(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY))
        if pictures[-1].shape != pictures[0].shape or pictures[-1].size > _MOST_PIXELS:
            raise InputError(
                f"{sample.labels.file} is {color.shape[1]}×{color.shape[0]}; this protocol "
                f"needs aligned crops of one size, with at most {_MOST_PIXELS:,} pixels."
            )
    return np.reshape(pictures, (len(pictures), -1))
