"""Train the built-in models. They need both installed embeddings.

python -m tools.train_built_in RAP3DF_V2 DEPTH_SET LFW

Only the depth of DEPTH_SET is read. Cao's set shows there what expressions do to a face.
LFW's people L–Z only help to fit the weights and the score statistics of colour.
`sface` has `dense`'s arrays, so no array is learnt from SFace's output.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.imaging.files import read_color
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.model import training
from rgbd_app.model.blocks import equal_weights
from rgbd_app.model.calibrating import HeldOutSet, fit_scoring
from rgbd_app.model.encoder import Encoder, Projection
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.file import save_model
from rgbd_app.model.model import Model
from rgbd_app.model.training_set import TrainingSet
from rgbd_app.model.variants import make_variants
from rgbd_app.paths import resource
from rgbd_app.progress import no_progress

PHOTOS_EACH, PHOTOS_IN_A_GROUP = 3, 500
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


def photographs(lfw: Path) -> list[Sample]:
    files = [
        f for who in sorted(lfw.glob("[L-Z]*")) for f in sorted(who.glob("*.jpg"))[:PHOTOS_EACH]
    ]
    return [
        Sample(Labels(subject=file.parent.name), lambda use, file=file: Frame(read_color(file)))
        for file in files
    ]


def with_sface(dense: Model) -> Model:
    """`dense` as it reads features that end with SFace's, which its S²CDL does not use."""
    recipe = RECIPES["sface"]

    def extended(encoder: Encoder) -> Encoder:
        mean, matrix = encoder.reduce.mean, encoder.reduce.matrix
        more = (0, recipe.n_embedding)
        reduce = Projection(np.pad(mean, more), np.pad(matrix, [more, (0, 0)]))
        return training.with_plain_embedding(replace(encoder, reduce=reduce), recipe.n_embedding)

    encoders = {use: extended(encoder) for use, encoder in dense.encoders.items()}
    weights = equal_weights(encoders, recipe)
    return replace(dense, name=recipe.name, recipe=recipe, encoders=encoders, weights=weights)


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

    for name in "deep", "dense":
        recipe = RECIPES[name]
        extracted = extract(samples, recipe, for_training=True, keep_aligned=True)
        model = training.fit_model(extracted, recipe, name=name, training_sets=TRAINING_SETS)
        variants, learner = (
            make_variants(extracted, no_progress),
            S2CDL(gammas=training.SHARED_GAMMAS),
        )
        folds = list(
            training.unseen_folds(TrainingSet.of(extracted), recipe, learner, no_progress, variants)
        )
        save(model, folds)
    data = TrainingSet.of(extract(samples, RECIPES["sface"], for_training=True))
    save(
        with_sface(model),
        [
            training.encoded_fold(
                with_sface(fold.model), data.subset(np.isin(data.people, fold.people))
            )
            for fold in folds
        ],
    )


if __name__ == "__main__":
    main()
