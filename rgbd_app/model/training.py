"""Training a model (the paper's Algorithm 1), and calibrating it by folds of people."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Sample
from rgbd_app.face.features.recipe import Mix
from rgbd_app.face.features.recipes import Features, recipe_type
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.kissme import kissme
from rgbd_app.learning.s2cdl import S2CDL, OnIteration
from rgbd_app.model.calibrating import Group, calibrate_groups
from rgbd_app.model.calibration import Calibration
from rgbd_app.model.encoder import Encoder, Projection, common_parts
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.model import Model
from rgbd_app.model.template import PAIRINGS, Pairing
from rgbd_app.model.training_set import TrainingSet, fit_block, fit_reduction
from rgbd_app.progress import Progress, no_progress

N_FOLDS = 4
MIN_PEOPLE_TO_CALIBRATE = 24  # six in a fold, which gives 60 pairs of strangers in all
N_CODE, N_DETAIL, N_COMMON = 48, 112, 64  # numbers kept of a block; a search reads them all
METRIC_REGULARIZATION = 0.2


def train_on(
    paths: Sequence[str | Path],
    *,
    features: str = "dense",
    name: str = "model",
    session: str | None = None,
    condition: str | None = None,
    n_atoms: int | None = None,
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
    on_note: Callable[[str], object] = lambda note: None,
) -> Model:
    """`train`, on the data sets at `paths`. `on_note` gets what their readers have to say.

    "01" of one data set is not "01" of another. But manifests in one folder share their people,
    and so do recordings, which show one person each.
    """
    names, samples = [], []
    folders: dict[Path, int] = {}
    for path in dict.fromkeys(map(Path, paths)):
        dataset = open_dataset(path, session=session, condition=condition)
        for note in dataset.notes:
            on_note(note)
        is_recording = len({sample.labels.subject for sample in dataset.samples}) == 1
        folder = Path() if is_recording else (path if path.is_dir() else path.parent).resolve()
        number = folders.setdefault(folder, len(folders))
        names.append(dataset.name)
        samples += [_of_data_set(sample, number) for sample in dataset.samples]
    return train(
        samples,
        features=features,
        name=name,
        training_sets=names,
        n_atoms=n_atoms,
        progress=progress,
        on_iteration=on_iteration,
    )


def _of_data_set(sample: Sample, number: int) -> Sample:
    subject = sample.labels.subject and f"{number}/{sample.labels.subject}"
    return replace(sample, labels=replace(sample.labels, subject=subject))


def train(
    samples: Sequence[Sample],
    *,
    features: str = "dense",
    name: str = "model",
    training_sets: Sequence[str] = (),
    n_atoms: int | None = None,
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
) -> Model:
    """A model from samples that name their person and have both colour and depth.

    With fewer than `MIN_PEOPLE_TO_CALIBRATE` people it has no thresholds, and gives candidates
    only. `on_iteration` gets the terms of the objective; either callback may raise to stop.
    """
    return fit_model(
        extract(samples, features, for_training=True, progress=progress),
        features=features,
        name=name,
        training_sets=training_sets,
        n_atoms=n_atoms,
        progress=progress,
        on_iteration=on_iteration,
    )


def fit_model(
    extracted: Sequence[Extracted],
    *,
    features: str = "dense",
    name: str = "model",
    training_sets: Sequence[str] = (),
    n_atoms: int | None = None,
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
) -> Model:
    """`train`, from features that are already extracted."""
    data = TrainingSet.of(extracted)
    n_people = len(set(data.people))
    learner = S2CDL(n_atoms=min(n_atoms or S2CDL.n_atoms, len(data.people)))

    def report(iteration: int, terms: dict[str, float]) -> None:
        progress("Learning dictionaries", iteration, learner.max_iter)
        if on_iteration:
            on_iteration(iteration, terms)

    model = fit_uncalibrated(data, features, learner, report)
    info = {
        "training_sets": list(training_sets),
        "people": n_people,
        "captures": len(data.people),
        "skipped": len(extracted) - len(data.people),
        "atoms": learner.n_atoms,
        "objective": learner.objective_,
        "capture_digests": sorted({digest for e in extracted for digest in e.digests.split()}),
    }
    folds = _unseen_folds(data, features, learner, progress)
    calibration = calibrate_groups(folds if n_people >= MIN_PEOPLE_TO_CALIBRATE else [])
    return replace(model, name=name, info=info, calibration=calibration)


def fit_uncalibrated(
    data: TrainingSet, features: str, learner: S2CDL, on_iteration: OnIteration | None = None
) -> Model:
    """Reduce the features, fit `learner` to them, and learn the metric on its canonical codes."""
    recipe, views = recipe_type(features), (data.color, data.depth)
    reductions = [fit_reduction(view, data.people) for view in views]
    color, depth = (reduce(view) for reduce, view in zip(reductions, views, strict=True))
    target = np.hstack([reductions[0](data.relit), reductions[1](data.shape)]) / np.sqrt(2)
    learner.fit(color, depth, target, on_iteration=on_iteration)

    coders = learner.color_, learner.depth_
    codes = [coders[0].canonical_codes(color), coders[1].canonical_codes(depth)]
    metric = kissme(np.vstack(codes), np.tile(data.people, 2), regularization=METRIC_REGULARIZATION)
    n_detail = min(N_DETAIL, color.shape[1], depth.shape[1], len(color) - 2)
    code = fit_block([each @ metric[:, :N_CODE] for each in codes], N_CODE)[0].matrix
    parts = [common_parts(view, recipe.n_outline, recipe.n_embedding) for view in views]
    outline, embedding = (fit_block(both, N_COMMON) for both in zip(*parts, strict=True))
    color_encoder, depth_encoder = (
        Encoder(
            reduce=reductions[side],
            coder=coders[side],
            metric=Projection(codes[side].mean(axis=0), metric[:, :N_CODE] @ code),
            detail=fit_block([reduced], n_detail)[0],
            outline=outline[side],
            embedding=embedding[side],
        )
        for side, reduced in enumerate((color, depth))
    )
    return Model(
        name=features,
        recipe=features,
        color_encoder=color_encoder,
        depth_encoder=depth_encoder,
        canonical=learner.canonical_,
        weights=_weights(recipe.mix),
        calibration=Calibration(),
        info={},
    )


def _weights(mix: Mix) -> dict[Pairing, np.ndarray]:
    table = np.array([[mix.color, mix.across], [mix.across, mix.depth]], float)
    rows = {Use.RGB: [0], Use.DEPTH: [1], Use.RGBD: [0, 1]}
    chosen = {each: table[np.ix_(rows[each.gallery], rows[each.probe])] for each in PAIRINGS}
    return {pairing: weights / weights.sum() for pairing, weights in chosen.items()}


def _unseen_folds(
    data: TrainingSet, features: str, learner: S2CDL, progress: Progress
) -> Iterator[Group]:
    """Each fold of people, encoded by a model that was fitted on the others."""
    folds = np.unique(data.people, return_inverse=True)[1] % N_FOLDS
    for fold in range(N_FOLDS):

        def report(iteration: int, _: object, fold: int = fold) -> None:
            done = fold * learner.max_iter + iteration
            progress("Calibrating", done, N_FOLDS * learner.max_iter)

        model = fit_uncalibrated(data.subset(folds != fold), features, replace(learner), report)
        unseen = data.subset(folds == fold)
        pairs = zip(unseen.color, unseen.depth, strict=True)
        yield model, [model.template(Features(*pair)) for pair in pairs], unseen.people.tolist()
