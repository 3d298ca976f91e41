"""Training a model (the paper's Algorithm 1), and calibrating it by folds of people."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Sample
from rgbd_app.errors import ModelError
from rgbd_app.face.features.recipes import Features, Recipe, recipe_named, recipe_with
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.s2cdl import S2CDL, OnIteration
from rgbd_app.model.augmented_set import AugmentedSet, augment
from rgbd_app.model.blocks import blocks_of, check_blocks, equal_weights
from rgbd_app.model.calibrating import HeldOutSet, fit_scoring
from rgbd_app.model.encoder import Encoder, feature_parts
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.model import Model
from rgbd_app.model.own_embedding import check_separation, keep_embedding, open_embedding
from rgbd_app.model.plain_embedding import with_plain_embedding
from rgbd_app.model.population import built_in_population
from rgbd_app.model.reductions import coded_as_in_paper, coded_in_shared_space
from rgbd_app.model.template import PAIRINGS
from rgbd_app.model.training_set import TrainingSet, fit_block, fit_reduction
from rgbd_app.model.training_settings import DEFAULT_SETTINGS, TrainingSettings
from rgbd_app.paths import expanded
from rgbd_app.progress import Progress, no_progress
from rgbd_app.text import counted

N_FOLDS = 4
MIN_PEOPLE_TO_WEIGH = 2 * N_FOLDS  # with fewer, a fold has no impostor pair to fit weights on
MIN_PEOPLE_TO_CALIBRATE = 24  # six in a fold, which gives 60 pairs of different people in all
N_COMMON = 64  # the length of the outline and portrait blocks; longer ones make a search slower
# Impostors who are both turned away score high. Enrolment refuses such captures, so calibration
# uses them only as probes.
ENROLLED_WITHIN_DEGREES = 25
MIN_INFRARED_SHARE = 0.25  # infrared is learnt only if this share of the captures has it
SHARED_GAMMAS = 0.3, 0.3  # the coupling is strong in a shared space, where the codes can agree


def train_on(
    paths: str | Path | Sequence[str | Path],
    settings: TrainingSettings = DEFAULT_SETTINGS,
    *,
    name: str = "model",
    session: str | None = None,
    condition: str | None = None,
    corrections: Corrections | None = None,
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
    on_note: Callable[[str], object] = lambda note: None,
    **changes: Any,
) -> Model:
    """Train a model on the data sets at `paths`. `on_note` is called with the readers' notes.

    Any of the `TrainingSettings` may be given as a keyword, such as `features="sift"`.

    Subjects with the same label in different data sets count as different people. There are two
    exceptions: manifests in one folder share their labels, and so do data sets of one person each,
    such as recordings.
    """
    settings = replace(settings, **changes)
    names, samples = [], []
    folders: dict[Path, int] = {}
    for path in dict.fromkeys(map(expanded, [paths] if isinstance(paths, str | Path) else paths)):
        dataset = open_dataset(path, session=session, condition=condition, corrections=corrections)
        for note in dataset.notes:
            on_note(note)
        is_recording = len({sample.labels.subject for sample in dataset.samples}) == 1
        folder = Path() if is_recording else (path if path.is_dir() else path.parent).resolve()
        number = folders.setdefault(folder, len(folders))
        names.append(dataset.name)
        samples += [_of_data_set(sample, number) for sample in dataset.samples]
    return train(
        samples,
        settings,
        name=name,
        training_sets=names,
        progress=progress,
        on_iteration=on_iteration,
    )


def _of_data_set(sample: Sample, number: int) -> Sample:
    subject = sample.labels.subject and f"{number}/{sample.labels.subject}"
    return replace(sample, labels=replace(sample.labels, subject=subject))


def train(
    samples: Sequence[Sample],
    settings: TrainingSettings = DEFAULT_SETTINGS,
    *,
    name: str = "model",
    training_sets: Sequence[str] = (),
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
) -> Model:
    """Train a model on the samples that have a subject, colour and depth.

    With fewer than `MIN_PEOPLE_TO_CALIBRATE` people the model has no thresholds, so it only ranks
    candidates. `on_iteration` is called with the terms of the objective. Either callback may raise
    an exception to stop the training.
    """
    recipe, own = recipe_named(settings.features), None
    if settings.embedding is not None:
        own = open_embedding(expanded(settings.embedding), settings.embedding_input)
        check_separation(own, samples, progress)
        recipe = recipe_with(own)
    elif recipe.embedding and not recipe.is_installed:
        raise ModelError(
            f"These features need {recipe.embedding.title}; {recipe.embedding.remedy}."
        )
    check_blocks(settings.blocks, blocks_of(recipe), recipe)
    model = fit_model(
        extract(samples, recipe, for_training=True, keep_aligned=True, progress=progress),
        recipe,
        settings,
        name=name,
        training_sets=training_sets,
        progress=progress,
        on_iteration=on_iteration,
    )
    return replace(model, recipe=recipe_with(keep_embedding(own))) if own else model


def fit_model(
    extracted: Sequence[Extracted],
    recipe: Recipe,
    settings: TrainingSettings = DEFAULT_SETTINGS,
    *,
    name: str = "model",
    training_sets: Sequence[str] = (),
    progress: Progress = no_progress,
    on_iteration: OnIteration | None = None,
) -> Model:
    """Train a model on features that are already extracted with `recipe`.

    The features and embedding in `settings` are not read.
    """
    data = TrainingSet.of(extracted)
    n_people = len(set(data.people))
    augmented = augment(extracted, progress)
    learner = learner_for(settings, len(data.people), in_shared_space=bool(augmented))

    def report(iteration: int, terms: dict[str, float]) -> None:
        if not all(terms[f"{name} sparsity"] for name in ("color", "depth", "canonical")):
            raise ModelError(
                f"With a sparsity of {max(learner.alphas):g} the codes use no atom; "
                "choose a lower one."
            )
        progress("Learning dictionaries", iteration, learner.max_iter)
        if on_iteration:
            on_iteration(iteration, terms)

    model = fit_uncalibrated(data, recipe, learner, report, augmented)
    model = replace(model, weights=equal_weights(model.encoders, recipe, settings.blocks))
    n_depth_only = len(data.depth_changes) if augmented else 0
    info = {
        "training_sets": list(training_sets),
        "people": n_people,
        "captures": len(data.people),
        "depth_only_captures": n_depth_only,
        "relatives": augmented.relit[..., 0].size if augmented else 0,  # synthetic identities
        "skipped": len(extracted) - len(data.people) - n_depth_only,
        "infrared_captures": len(data.infrared_rows) if model.knows_infrared else 0,
        "atoms": learner.n_atoms,
        "atoms_in_use": _atoms_in_use(model, data),
        "sparsity": list(learner.alphas),
        "coupling": list(learner.gammas),
        "blocks": model.blocks,
        "objective": learner.objective_,
        "capture_digests": sorted({digest for e in extracted for digest in e.digests.split()}),
    }
    folds = unseen_folds(data, recipe, learner, progress, augmented)
    model = fit_scoring(model, [list(folds)] if n_people >= MIN_PEOPLE_TO_WEIGH else [])
    calibration = model.calibration if n_people >= MIN_PEOPLE_TO_CALIBRATE else {}
    return replace(model, name=name, info=info, calibration=calibration)


def summary(model: Model) -> str:
    """Tell the user how sparse a new model's codes are, and which blocks it scores by."""
    text = (
        f"A code uses {model.info['atoms_in_use']:.1f} of {counted(model.info['atoms'], 'atom')} "
        f"on average. The model scores by {', '.join(model.blocks)}."
    )
    if lacking := [pairing.label for pairing in PAIRINGS if not model.compares(*pairing)]:
        text += f" That leaves nothing to compare in {', '.join(lacking)}."
    return text


def learner_for(settings: TrainingSettings, n_captures: int, *, in_shared_space: bool) -> S2CDL:
    """Return an S²CDL learner with these settings, and with no more atoms than captures."""
    learner = S2CDL(
        n_atoms=min(int(settings.n_atoms or S2CDL.n_atoms), n_captures),
        gammas=SHARED_GAMMAS if in_shared_space else S2CDL.gammas,
    )
    if settings.sparsity:
        alpha = float(settings.sparsity)
        learner.alphas = alpha, alpha, alpha
    if settings.coupling:
        learner.gammas = float(settings.coupling), float(settings.coupling)
    return learner


def _atoms_in_use(model: Model, data: TrainingSet) -> float:
    """Return the mean number of atoms in the training captures' colour and depth codes."""
    counts = []
    for use, features in (Use.RGB, data.color), (Use.DEPTH, data.depth):
        encoder = model.encoder(use)
        codes = encoder.coder.codes(encoder.reduced(features))
        counts.append(np.count_nonzero(codes) / len(codes))
    return float(np.mean(counts))


def fit_uncalibrated(
    data: TrainingSet,
    recipe: Recipe,
    learner: S2CDL,
    on_iteration: OnIteration | None = None,
    augmented: AugmentedSet | None = None,
) -> Model:
    """Reduce the features, fit `learner` to them, and make the other blocks of a template."""
    rows = data.infrared_rows
    has_infrared = len(rows) >= MIN_INFRARED_SHARE * len(data.people)
    pictures, people = data.color, data.people
    if has_infrared:  # infrared is moved to the colour's mean, so that one reduction serves both
        shift = (data.infrared[rows] - data.color[rows]).mean(axis=0)
        pictures = np.vstack([pictures, data.infrared[rows] - shift])
        people = np.concatenate([people, people[rows]])
    own = fit_reduction(pictures, people)
    if augmented:
        coded = coded_in_shared_space(data, own, augmented, learner, on_iteration)
    else:
        coded = coded_as_in_paper(data, own, learner, on_iteration)
    parts = [
        feature_parts(v, recipe.n_outline, recipe.n_embedding)[1:] for v in (data.color, data.depth)
    ]
    outline, portrait = (fit_block(both, N_COMMON) for both in zip(*parts, strict=True))
    encoders = {
        use: Encoder(*coded[side], outline=outline[side], portrait=portrait[side])
        for side, use in enumerate([Use.RGB, Use.DEPTH])
    }
    population = recipe.embedding and recipe.embedding.population
    if recipe.has_texture:
        encoders[Use.RGB] = replace(
            encoders[Use.RGB],
            texture=built_in_population("texture"),
            embedding=built_in_population(population) if population else None,
        )
    if has_infrared:
        encoders[Use.IR] = _for_infrared(encoders[Use.RGB], shift, data, learner)
    if recipe.embedding and not population:
        encoders = {use: with_plain_embedding(e, recipe.n_embedding) for use, e in encoders.items()}
    return Model(
        name=recipe.name,
        recipe=recipe,
        encoders=encoders,
        canonical=learner.canonical_,
        weights=equal_weights(encoders, recipe),
        calibration={},
        info={},
    )


def _for_infrared(color: Encoder, shift: np.ndarray, data: TrainingSet, learner: S2CDL) -> Encoder:
    """Make infrared's encoder from the colour's.

    It has the same axes, with their centre moved by `shift`. Its own dictionary is coupled to the
    same canonical codes.
    """
    descriptors, outline, embedding = color.split(shift)
    reduce, rows = replace(color.reduce, mean=color.reduce.mean + shift), data.infrared_rows
    reduced = reduce(data.infrared[rows])
    coder = learner.couple(reduced, rows)
    return Encoder(
        reduce=reduce,
        coder=coder,
        metric=replace(color.metric, mean=coder.canonical_codes(reduced).mean(axis=0)),
        detail=color.detail,
        outline=replace(color.outline, mean=color.outline.mean + outline),
        portrait=replace(color.portrait, mean=color.portrait.mean + embedding),
        texture=color.texture and replace(color.texture, mean=color.texture.mean + descriptors),
        embedding=color.embedding
        and replace(color.embedding, mean=color.embedding.mean + embedding),
    )


def unseen_folds(
    data: TrainingSet,
    recipe: Recipe,
    learner: S2CDL,
    progress: Progress,
    augmented: AugmentedSet | None,
) -> Iterator[HeldOutSet]:
    """Yield each fold of people, encoded by a model that was fitted on the other folds."""
    folds = np.unique(data.people, return_inverse=True)[1] % N_FOLDS
    for fold in range(N_FOLDS):

        def report(iteration: int, _: object, fold: int = fold) -> None:
            done = fold * learner.max_iter + iteration
            progress("Calibrating", done, N_FOLDS * learner.max_iter)

        seen = data.subset(folds != fold)
        seen_augmented = augmented and augmented.of_people(seen.people)
        model = fit_uncalibrated(seen, recipe, replace(learner), report, seen_augmented)
        yield encoded_fold(model, data.subset(folds == fold))


def encoded_fold(model: Model, unseen: TrainingSet) -> HeldOutSet:
    pairs = zip(unseen.color, unseen.depth, strict=True)
    templates = [model.template(Features(*pair)) for pair in pairs]
    for row in unseen.infrared_rows if model.knows_infrared else ():
        dark = model.template(Features(None, unseen.depth[row], unseen.infrared[row]))
        templates[row] = replace(templates[row], in_infrared=dark)
    turned = set(np.flatnonzero(unseen.turn_degrees > ENROLLED_WITHIN_DEGREES).tolist())
    return HeldOutSet(model, templates, unseen.people.tolist(), turned)
