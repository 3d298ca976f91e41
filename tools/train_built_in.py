"""Train the built-in models. Every built-in embedding must be installed.

python -m tools.train_built_in RAP3DF_V2 DEPTH_SET LFW

Only the depth of DEPTH_SET is read. It is Cao's set, which shows what expressions do to a face.
LFW's people L–Z only help to fit the weights and the score statistics of colour. A model with a
plain embedding has the arrays of `dense`, so no array is learnt from that embedding's output.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.face.features.embedding import EMBEDDINGS
from rgbd_app.face.features.recipes import RECIPES, Recipe
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.model import training
from rgbd_app.model.augmented_set import augment
from rgbd_app.model.blocks import equal_weights
from rgbd_app.model.calibrating import HeldOutSet, fit_scoring
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.file import save_model
from rgbd_app.model.model import Model
from rgbd_app.model.plain_embedding import dense_with_embedding
from rgbd_app.model.training_set import TrainingSet
from rgbd_app.paths import resource
from rgbd_app.progress import no_progress

PHOTOS_EACH, PHOTOS_IN_A_GROUP = 3, 500
# These subjects are one man in two shirts, or else twins (model-labelled). As an impostor pair they
# would raise the thresholds, so they are merged.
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


def photographs(lfw: Path) -> list[Sample]:
    files = [
        f for who in sorted(lfw.glob("[L-Z]*")) for f in sorted(who.glob("*.jpg"))[:PHOTOS_EACH]
    ]
    return [
        Sample(Labels(subject=file.parent.name), lambda use, file=file: Frame(read_color(file)))
        for file in files
    ]


def scored(model: Model, folds: Sequence[HeldOutSet], photos: Sequence[Extracted]) -> Model:
    found = [each for each in photos if each.rgb]
    groups = [
        HeldOutSet(model, [model.template(e.rgb) for e in part], [e.labels.subject for e in part])
        for start in range(0, len(found), PHOTOS_IN_A_GROUP)
        if (part := found[start : start + PHOTOS_IN_A_GROUP])
    ]
    equal = equal_weights(model.encoders, model.recipe)
    return fit_scoring(replace(model, weights=equal), [folds, groups])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "paired", "depth_set", "lfw":
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    samples, photos = samples_of(args.paired, args.depth_set), photographs(args.lfw)

    def save(model: Model, folds: list[HeldOutSet]) -> None:
        path = resource(f"models/{model.name}.npz")
        save_model(scored(model, folds, extract(photos, model.recipe)), path)
        path.chmod(0o644)
        print(f"{path.name}: {model.info['captures']} captures of {model.info['people']} people")

    def train_and_save(recipe: Recipe) -> tuple[Model, list[HeldOutSet]]:
        extracted = extract(samples, recipe, for_training=True, keep_aligned=True)
        model = training.fit_model(extracted, recipe, name=recipe.name, training_sets=TRAINING_SETS)
        data, augmented = TrainingSet.of(extracted), augment(extracted, no_progress)
        learner = S2CDL(gammas=training.SHARED_GAMMAS)
        folds = list(training.unseen_folds(data, recipe, learner, no_progress, augmented))
        save(model, folds)
        return model, folds

    dense, dense_folds = train_and_save(RECIPES["dense"])
    for embedding in EMBEDDINGS:
        recipe = RECIPES[embedding.name]
        if embedding.population:
            train_and_save(recipe)
            continue
        data = TrainingSet.of(extract(samples, recipe, for_training=True))
        folds = [
            training.encoded_fold(
                dense_with_embedding(fold.model, recipe),
                data.subset(np.isin(data.people, fold.people)),
            )
            for fold in dense_folds
        ]
        save(dense_with_embedding(dense, recipe), folds)


if __name__ == "__main__":
    main()
