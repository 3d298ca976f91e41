"""S²CDL beside its baselines: trained on some people, and tested on others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import model_evaluation, notes, published
from rgbd_app.evaluation.bench import Bench, tune, tuning_benches
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.paper_protocols import PAPER_PROTOCOLS
from rgbd_app.evaluation.results import Evaluation, Identification, Trial
from rgbd_app.evaluation.splits import (
    CROSS_MODAL,
    FEWEST_TO_TRAIN,
    HIDDEN,
    Split,
    gallery_and_probes,
    labels_of,
    random_split,
    rows_by_person,
)
from rgbd_app.face.features.recipes import Features, recipe_named
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.catalogue import MATCHING_METHODS
from rgbd_app.learning.matching import Setting
from rgbd_app.model import variants
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.template import Pairing
from rgbd_app.model.training import fit_model
from rgbd_app.text import counted

# Not a bare method, but all that `train` builds around S²CDL.
FULL_MODEL = "full-model"
METHODS = {name: method.label for name, method in MATCHING_METHODS.items()} | {
    FULL_MODEL: "Full model"
}
_RANDOM_SPLITS = 5
# Infrared takes the place of depth and then of colour, in these pairings.
_INFRARED_FOR = {Use.DEPTH: (HIDDEN[1], *CROSS_MODAL), Use.RGB: CROSS_MODAL}


class _Outcome(NamedTuple):
    """`scores` has an array for each round of the split."""

    method: str
    pairing: Pairing
    setting: Setting
    scores: list[np.ndarray]


def compare_on_splits(dataset: Dataset, options: Options) -> Evaluation:
    """Repeated random halves of the people."""
    labels = labels_of(dataset)
    runs = [random_split(labels, options.rng(n)) for n in range(options.n_splits or _RANDOM_SPLITS)]
    return _compare(dataset, "splits", dataset.samples, runs, options.features or "dense", options)


def compare_as_in_paper(dataset: Dataset, protocol: str, options: Options) -> Evaluation:
    """One of `PAPER_PROTOCOLS`, with the paper's figures."""
    labels, features = labels_of(dataset), options.features or "sift"
    make_splits, assumed = PAPER_PROTOCOLS[protocol]
    runs = [make_splits(labels, options.rng(n)) for n in range(options.n_splits or 1)]
    options = replace(options, paper_landmarks=True)
    evaluation = _compare(dataset, protocol, dataset.samples, runs, features, options)
    return replace(
        evaluation,
        notes=(*evaluation.notes, assumed),
        published=published.for_paper_protocol(protocol, features),
    )


def compare_across_sets(
    training_sets: Sequence[Dataset], dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """Train on `training_sets`, less anyone who has a name in the test data."""
    samples, round_ = gallery_and_probes(dataset, probes)
    n_test, tested, left_out = len(samples), {each.labels.subject for each in samples}, set()
    for number, training_set in enumerate(training_sets):
        for sample, labels in zip(training_set.samples, labels_of(training_set), strict=True):
            if labels.subject in tested:
                left_out.add(labels.subject)
            else:  # "01" of one training set is not "01" of another
                renamed = replace(labels, subject=f"{number}/{labels.subject}")
                samples.append(replace(sample, labels=renamed))
    n_left_out = counted(len(left_out), "person", "people")
    overlap = f"Left out of training, as the test data has the same names: {n_left_out}."
    if left_out and len(samples) == n_test:
        raise InputError(
            f"Everyone in the training data has a name that is in {dataset.name} too; "
            "train on other people, or use --protocol splits."
        )
    runs = [[Split(range(n_test, len(samples)), [round_])]]
    evaluation = _compare(dataset, "transfer", samples, runs, options.features or "dense", options)
    trained_on = {"trained on": " + ".join(each.name for each in training_sets)}
    return replace(
        evaluation,
        options=trained_on | dict(evaluation.options),
        notes=evaluation.notes + ((overlap,) if left_out else ()),
    )


def _compare(
    dataset: Dataset,
    protocol: str,
    samples: Sequence[Sample],
    runs: Sequence[Sequence[Split]],
    features: str,
    options: Options,
) -> Evaluation:
    names, labels = options.chosen(METHODS), [sample.labels for sample in samples]
    every_split = [split for run in runs for split in run]
    training, test = _extract(samples, every_split, features, options, FULL_MODEL in names)
    trials: dict[tuple[str, Pairing], list[Trial]] = defaultdict(list)
    settings: dict[tuple[str, Pairing], list[Setting]] = defaultdict(list)
    for run, splits in enumerate(runs):
        for split in splits:
            usable = _usable([training[row] for row in split.training])
            for name, pairing, setting, scores in _run(
                names, usable, test, split, features, options
            ):
                settings[name, pairing].append(setting)
                for round_, each in zip(split.rounds, scores, strict=True):
                    trials[name, pairing].append(round_.trial(labels, each, run))
    results = [
        Identification(METHODS[name], pairing.label, trials[key], settings=settings[key])
        for name in names
        for pairing in dict.fromkeys(pairing for _, pairing in sorted(trials, key=_table_order))
        if (key := (name, pairing)) in trials
    ]
    remarks = [*dataset.notes, *notes.unreadable([*training, *test]), *notes.galleries(results)]
    remarks += notes.repeats(test, [round_ for split in every_split for round_ in split.rounds])
    if options.paper_landmarks:
        remarks.append(notes.PAPER_LANDMARKS)
    return Evaluation(
        dataset=dataset.name,
        protocol=protocol,
        results=results,
        options={"features": features, "splits": len(runs), "seed": options.seed},
        notes=tuple(remarks),
    )


def _table_order(key: tuple[str, Pairing]) -> tuple[bool, bool, int]:
    _, pairing = key
    return Use.IR in pairing, pairing.gallery is not pairing.probe, list(Use).index(pairing.gallery)


def _extract(
    samples: Sequence[Sample],
    splits: Sequence[Split],
    features: str,
    options: Options,
    for_full_model: bool,
) -> tuple[list[Extracted], list[Extracted]]:
    """Every sample as training and as test data; blank where no split uses it so."""

    def described(rows: set[int], *, for_training: bool) -> list[Extracted]:
        chosen = [samples[row] for row in sorted(rows)]
        n_people = len({sample.labels.subject for sample in chosen})
        if for_training and for_full_model and n_people >= variants.MIN_PEOPLE:
            # Its relatives are made from pictures, which the cache never holds.
            found = iter(
                extract(
                    chosen,
                    recipe_named(features),
                    paper_landmarks=options.paper_landmarks,
                    for_training=True,
                    keep_aligned=True,
                    progress=options.progress,
                )
            )
        else:
            found = iter(options.extract(chosen, recipe_named(features), for_training=for_training))
        return [next(found) if i in rows else Extracted(s.labels) for i, s in enumerate(samples)]

    trained = {row for split in splits for row in split.training}
    rounds = [round_ for split in splits for round_ in split.rounds]
    tested = {row for round_ in rounds for row in (*round_.gallery, *round_.probes)}
    return described(trained, for_training=True), described(tested, for_training=False)


def _usable(training: Sequence[Extracted]) -> list[Extracted]:
    usable = [each for each in training if each.canonical is not None]
    if (repeated := _n_repeated(usable)) < FEWEST_TO_TRAIN:
        raise InputError(
            f"Training needs {FEWEST_TO_TRAIN} people who each have two or more faces with colour "
            f"and depth, and this split has {counted(repeated, 'person', 'people')}; add such "
            "captures, or evaluate a model with --model."
        )
    return usable


def _n_repeated(captures: Sequence[Extracted]) -> int:
    return sum(len(own) > 1 for own in rows_by_person([e.labels for e in captures]).values())


def _with_infrared_for(part: Use, each: Extracted) -> Extracted:
    if part is Use.RGB:
        return replace(each, rgb=None if each.infrared is None else Features(each.infrared, None))
    return replace(each, depth=None if each.infrared is None else Features(None, each.infrared))


def _run(
    names: Sequence[str],
    training: Sequence[Extracted],
    test: Sequence[Extracted],
    split: Split,
    features: str,
    options: Options,
) -> Iterator[_Outcome]:
    methods = [name for name in names if name != FULL_MODEL]
    yield from _run_bare(methods, training, test, split, features, options)
    lit = [each for each in training if each.infrared is not None]
    if _n_repeated(lit) >= FEWEST_TO_TRAIN and any(each.infrared is not None for each in test):
        for part, pairings in _INFRARED_FOR.items():
            own = replace(split, pairings=[each for each in split.pairings if each in pairings])
            taught, tested = ([_with_infrared_for(part, e) for e in side] for side in (lit, test))
            for outcome in _run_bare(methods, taught, tested, own, features, options):
                uses = (Use.IR if use is part else use for use in outcome.pairing)
                yield outcome._replace(pairing=Pairing(*uses))
    if FULL_MODEL in names:
        model = fit_model(training, recipe_named(features), progress=options.progress)
        templates = {use: model_evaluation.encode(model, test, use) for use in (Use.RGB, Use.DEPTH)}
        for pairing in split.pairings:
            probes, gallery = templates[pairing.probe], templates[pairing.gallery]
            scores = [
                model_evaluation.score(
                    model, [probes[i] for i in each.probes], [gallery[i] for i in each.gallery]
                )
                for each in split.rounds
            ]
            yield _Outcome(FULL_MODEL, pairing, {}, scores)


def _run_bare(
    names: Sequence[str],
    training: Sequence[Extracted],
    test: Sequence[Extracted],
    split: Split,
    features: str,
    options: Options,
) -> Iterator[_Outcome]:
    runnable = {
        name: [p for p in split.pairings if MATCHING_METHODS[name].cross_modal or p in HIDDEN]
        for name in names
    }
    if not any(runnable.values()):
        return
    relit_only = features in ("sift", "lbp")  # the paper's features get the paper's target
    folds = tuning_benches(training, options.seed, relit_only=relit_only)
    bench = Bench(training, test, options.seed, relit_only=relit_only)
    for name, pairings in runnable.items():
        method = MATCHING_METHODS[name]
        for pairing, setting in tune(method, pairings, folds, options.progress).items():
            scores = [bench.scores(method, setting, pairing, each) for each in split.rounds]
            yield _Outcome(name, pairing, setting, scores)
