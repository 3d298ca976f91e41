"""The features on which a comparison trains and tests, extracted or read from a features file."""

from collections.abc import Sequence
from typing import NamedTuple

from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation.features_file import FeatureRow
from rgbd_app.evaluation.method_scorer import Target
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.splits import (
    FEWEST_TO_TRAIN,
    Split,
    rows_by_person,
)
from rgbd_app.face.features.recipes import recipe_named
from rgbd_app.imaging.frame import Use
from rgbd_app.model import augmented_set
from rgbd_app.model.blocks import blocks_of, check_blocks
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.training_settings import parse_blocks
from rgbd_app.text import counted


class SplitFeatures(NamedTuple):
    """The features of every sample, once as training data and once as test data.

    `name` is the recipe's name. An entry is empty where no split uses the sample in that role.
    """

    name: str
    target: Target
    training: Sequence[Extracted]
    test: Sequence[Extracted]

    def training_of(self, split: Split) -> list[Extracted]:
        """The split's training captures that have a face in both colour and depth."""
        captures = (self.training[row] for row in split.training)
        usable = [each for each in captures if each.canonical is not None]
        n_people = count_repeated_people(usable)
        if n_people < FEWEST_TO_TRAIN:
            raise InputError(
                f"Training needs {FEWEST_TO_TRAIN} people who each have two or more faces with "
                f"colour and depth, and this split has {counted(n_people, 'person', 'people')}; "
                "add such captures, or evaluate a model with --model."
            )
        return usable

    def test_of(self, split: Split) -> list[Extracted]:
        """The test data, with the rows of other splits emptied.

        Rounding depends on the size of a matrix, so those rows would change this split's scores.
        """
        rows = split.test_rows
        return [
            each if row in rows else Extracted(each.labels) for row, each in enumerate(self.test)
        ]


def extract_for_splits(
    samples: Sequence[Sample],
    splits: Sequence[Split],
    recipe_name: str,
    options: Options,
    *,
    for_full_model: bool,
) -> SplitFeatures:
    """Extract the features of the samples that the splits use."""
    recipe = recipe_named(recipe_name)
    for blocks in options.sweep.values.get("blocks", ()):
        check_blocks(parse_blocks(blocks), blocks_of(recipe), recipe)

    def in_place(rows: Sequence[int], extracted: Sequence[Extracted]) -> list[Extracted]:
        by_row = dict(zip(rows, extracted, strict=True))
        return [by_row.get(row, Extracted(each.labels)) for row, each in enumerate(samples)]

    training_rows = sorted({row for split in splits for row in split.training})
    training_samples = [samples[row] for row in training_rows]
    n_people = len({sample.labels.subject for sample in training_samples})
    if for_full_model and n_people >= augmented_set.MIN_PEOPLE:
        # Augmentation needs the aligned pictures, which the cache does not hold.
        training = extract(
            training_samples,
            recipe,
            paper_landmarks=options.paper_landmarks,
            for_training=True,
            keep_aligned=True,
            progress=options.progress,
        )
    else:
        training = options.extract(training_samples, recipe, for_training=True)
    test_rows = sorted({row for split in splits for row in split.test_rows})
    test = options.extract([samples[row] for row in test_rows], recipe)
    # With the paper's features, S²CDL also gets the paper's canonical target.
    target: Target = "relit" if recipe_name in ("sift", "lbp") else "relit and shape"
    return SplitFeatures(
        recipe_name, target, in_place(training_rows, training), in_place(test_rows, test)
    )


def from_features_files(samples: Sequence[Sample]) -> SplitFeatures:
    """The features that the samples bring with them, which must all be of one kind."""
    rows = [each for each in samples if isinstance(each, FeatureRow)]
    if len(rows) < len(samples):
        raise InputError("Give features files for all of the data sets, or for none of them.")
    extracted = [row.extracted() for row in rows]
    widths = {
        "color": {each.rgb.of(Use.RGB).size for each in extracted if each.rgb},
        "depth": {each.depth.of(Use.DEPTH).size for each in extracted if each.depth},
        "canonical": {
            len(row.features.canonical) if row.has_target else 0
            for row in rows
            if row.features.canonical is not None
        },
    }
    for field, own in widths.items():
        if len(own) > 1:
            raise InputError(
                f"The files' {field} fields differ in length, or one is missing; "
                "make all of the files in the same way."
            )
    target: Target = "given" if rows[0].has_target else "relit and shape"
    return SplitFeatures("from the file", target, extracted, extracted)


def count_repeated_people(captures: Sequence[Extracted]) -> int:
    """The number of people who have two captures or more."""
    people = rows_by_person([each.labels for each in captures])
    return sum(len(rows) > 1 for rows in people.values())
