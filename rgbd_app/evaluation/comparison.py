"""S²CDL beside its baselines: trained on some people, and tested on others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import model_evaluation, notes, published
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.features_file import FeatureRow
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.method_scorer import MethodScorer, Target, tune, tuning_benches
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.paper_protocols import PAPER_PROTOCOLS
from rgbd_app.evaluation.results import Variant
from rgbd_app.evaluation.splits import (
    CROSS_MODAL,
    FEWEST_TO_TRAIN,
    WITHIN_MODALITY,
    Split,
    gallery_and_probes,
    labels_of,
    random_split,
    rows_by_person,
)
from rgbd_app.evaluation.sweep import option_name
from rgbd_app.face.features.recipes import Features, recipe_named
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.catalogue import MATCHING_METHODS
from rgbd_app.learning.estimators import as_method
from rgbd_app.learning.matching import Method, Setting
from rgbd_app.model import augmented_set
from rgbd_app.model.blocks import blocks_of, check_blocks
from rgbd_app.model.extraction import Extracted, extract
from rgbd_app.model.template import Pairing
from rgbd_app.model.training import fit_model
from rgbd_app.model.training_settings import TrainingSettings, parse_blocks
from rgbd_app.text import counted

# Not a bare method, but all that `train` builds around S²CDL.
FULL_MODEL = "full-model"
METHODS: dict[str, tuple[str, Method | None]] = {
    **{name: (method.label, method) for name, method in MATCHING_METHODS.items()},
    FULL_MODEL: ("Full model", None),
}
_RANDOM_SPLITS = 5
# Infrared takes the place of depth and then of colour, in these pairings.
_INFRARED_FOR = {Use.DEPTH: (WITHIN_MODALITY[1], *CROSS_MODAL), Use.RGB: CROSS_MODAL}


class _MethodEntry(NamedTuple):
    """A row of the results. The full model has no `method`."""

    method: Method | None
    variant: Variant


class _Outcome(NamedTuple):
    """`scores` has an array for each round of the split."""

    name: str
    pairing: Pairing
    setting: Setting
    scores: list[np.ndarray]
    atoms_in_use: float | None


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
    samples, partition = gallery_and_probes(dataset, probes)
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
    runs = [[Split(range(n_test, len(samples)), [partition])]]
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
    labels, rows = (
        [each.labels for each in samples],
        [s for s in samples if isinstance(s, FeatureRow)],
    )
    entries = _entries(options, has_pictures=not rows)
    every_split = [split for run in runs for split in run]
    # The paper's features get the paper's target.
    target: Target = "relit" if features in ("sift", "lbp") else "relit and shape"
    if rows:
        _check_alike(rows, len(samples))
        training = test = [row.extracted() for row in rows]
        features, target = "from the file", "given" if rows[0].has_target else "relit and shape"
    else:
        for blocks in options.sweep.values.get("blocks", ()):
            recipe = recipe_named(features)
            check_blocks(parse_blocks(blocks), blocks_of(recipe), recipe)
        for_full_model = any(entry.method is None for entry in entries.values())
        training, test = _extract(samples, every_split, features, options, for_full_model)
    finished: dict[tuple[str, Pairing], list[tuple[int, Split, _Outcome]]] = defaultdict(list)
    stopped = False
    try:
        # The matrices are small, so further threads would only spin.
        with threadpool_limits(1):
            for run, splits in enumerate(runs):
                runner = _Runner(
                    entries, features, target, options, f"Split {run + 1} of {len(runs)}"
                )
                for split in splits:
                    for outcome in runner.run(
                        _usable([training[r] for r in split.training]), _tested(test, split), split
                    ):
                        finished[outcome.name, outcome.pairing].append((run, split, outcome))
    except KeyboardInterrupt:
        if not finished:
            raise
        stopped = True
    if not stopped:
        options.check_pairings([pairing for _, pairing in finished])
    results = [
        _result(entry.variant, finished[name, pairing], labels)
        for name, entry in entries.items()
        for pairing in dict.fromkeys(pairing for _, pairing in sorted(finished, key=_table_order))
        if (name, pairing) in finished
    ]
    remarks = [*dataset.notes, *notes.unreadable([*training, *test]), *notes.galleries(results)]
    if not stopped and (idle := [name for name in entries if all(name != n for n, _ in finished)]):
        remarks.append(f"Left out, as they cannot compare the chosen pairings: {'; '.join(idle)}.")
    remarks += notes.repeats(
        test, [partition for split in every_split for partition in split.partitions]
    )
    if options.paper_landmarks:
        remarks.append(notes.PAPER_LANDMARKS)
    return Evaluation(
        dataset=dataset.name,
        protocol=protocol,
        results=results,
        options={"features": features, "splits": len(runs), "seed": options.seed},
        notes=tuple(remarks),
        stopped=stopped,
    )


def _tested(test: Sequence[Extracted], split: Split) -> list[Extracted]:
    """Only the split's own rows keep their features, so other splits cannot change its rounding."""
    rows = {row for each in split.partitions for row in (*each.gallery, *each.probes)}
    return [each if row in rows else Extracted(each.labels) for row, each in enumerate(test)]


def _entries(options: Options, *, has_pictures: bool) -> dict[str, _MethodEntry]:
    """By their results' names. With settings and no methods, S²CDL or the full model runs."""
    if options.sweep.values and not options.methods:
        default = FULL_MODEL if "blocks" in options.sweep.values else "s2cdl"
        options = replace(options, methods=[(None, default)])
    available = {name: each for name, each in METHODS.items() if has_pictures or name != FULL_MODEL}
    entries = {
        name: _MethodEntry(method, variant)
        for label, method in options.chosen(available, as_method).items()
        for name, variant in options.sweep.variants(
            label, method.settable if method else options.sweep.values
        ).items()
    }
    for setting in options.sweep.values:
        if not any(setting in entry.variant.given for entry in entries.values()):
            takers = [n for n, (_, m) in available.items() if not m or setting in m.settable]
            raise InputError(
                f"None of these methods uses --{option_name(setting)}; "
                f"leave it out, or choose from {', '.join(takers)}."
            )
    return entries


def _check_alike(rows: Sequence[FeatureRow], n_samples: int) -> None:
    if len(rows) < n_samples:
        raise InputError("Give features files for all of the data sets, or for none of them.")
    described = [row.features for row in rows]
    widths = {
        "color": {each.rgb.of(Use.RGB).size for each in described if each.rgb},
        "depth": {each.depth.of(Use.DEPTH).size for each in described if each.depth},
        "canonical": {
            row.has_target and len(target)
            for row in rows
            if (target := row.features.canonical) is not None
        },
    }
    if unlike := [name for name, own in widths.items() if len(own) > 1]:
        raise InputError(
            f"The files' {unlike[0]} fields differ in length, or one is missing; "
            "make all of the files in the same way."
        )


def _result(
    variant: Variant, finished: Sequence[tuple[int, Split, _Outcome]], labels: Sequence[Labels]
) -> Identification:
    outcomes = [outcome for _, _, outcome in finished]
    in_use = [each.atoms_in_use for each in outcomes if each.atoms_in_use is not None]
    return Identification(
        outcomes[0].name,
        outcomes[0].pairing.label,
        [
            partition.trial(labels, scores, run)
            for run, split, outcome in finished
            for partition, scores in zip(split.partitions, outcome.scores, strict=True)
        ],
        settings=[each.setting for each in outcomes],
        variant=variant,
        atoms_in_use=float(np.mean(in_use)) if in_use else None,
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
        if for_training and for_full_model and n_people >= augmented_set.MIN_PEOPLE:
            # Its synthetic identities are made from pictures, which the cache never holds.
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
    partitions = [partition for split in splits for partition in split.partitions]
    tested = {row for partition in partitions for row in (*partition.gallery, *partition.probes)}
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


@dataclass(frozen=True)
class _Runner:
    """Trains and scores every entry on one split. `stage` begins its reports of progress."""

    entries: Mapping[str, _MethodEntry]
    features: str
    target: Target
    options: Options
    stage: str

    def run(
        self, training: Sequence[Extracted], test: Sequence[Extracted], split: Split
    ) -> Iterator[_Outcome]:
        wanted = [each for each in split.pairings if self.options.wants(each)]
        yield from self._bare(training, test, split, {each: each for each in wanted})
        lit = [each for each in training if each.infrared is not None]
        if _n_repeated(lit) >= FEWEST_TO_TRAIN and any(each.infrared is not None for each in test):
            for part, pairings in _INFRARED_FOR.items():
                shown = {p: Pairing(*(Use.IR if u is part else u for u in p)) for p in pairings}
                shown = {
                    p: s for p, s in shown.items() if p in split.pairings and self.options.wants(s)
                }
                taught, tested = (
                    [_with_infrared_for(part, e) for e in side] for side in (lit, test)
                )
                yield from self._bare(taught, tested, split, shown)
        for name, (method, variant) in self.entries.items():
            if method is None and wanted:
                yield from self._full_model(
                    name, variant, training, test, replace(split, pairings=wanted)
                )

    def _bare(
        self,
        training: Sequence[Extracted],
        test: Sequence[Extracted],
        split: Split,
        shown: Mapping[Pairing, Pairing],
    ) -> Iterator[_Outcome]:
        """`shown` has the pairings to run, and what each stands for."""
        folds = cache(partial(tuning_benches, training, self.options.seed, self.target))
        bench = cache(partial(MethodScorer, training, test, self.options.seed, self.target))
        for name, (method, variant) in self.entries.items():
            pairings = [
                each for each in shown if method and (method.cross_modal or each in WITHIN_MODALITY)
            ]
            if not (method and pairings):
                continue
            settings = method.settings(**variant.given)
            progress = partial(self.options.progress, f"{self.stage}: {name}")
            progress(0, len(settings))
            for pairing, setting in tune(method, settings, pairings, folds, progress).items():
                scores = [
                    bench().scores(method, setting, pairing, each) for each in split.partitions
                ]
                in_use = bench().atoms_in_use(method, setting) if variant.given else None
                yield _Outcome(name, shown[pairing], setting, scores, in_use)

    def _full_model(
        self,
        name: str,
        variant: Variant,
        training: Sequence[Extracted],
        test: Sequence[Extracted],
        split: Split,
    ) -> Iterator[_Outcome]:
        def progress(stage: str, done: int, total: int) -> None:
            self.options.progress(f"{self.stage}: {name}: {stage}", done, total)

        settings = TrainingSettings(**variant.given)
        model = fit_model(training, recipe_named(self.features), settings, progress=progress)
        # A model has no more atoms than captures, and its result says so.
        used = {**variant.given} | ({"n_atoms": model.info["atoms"]} if settings.n_atoms else {})
        in_use = model.info["atoms_in_use"] if variant.given else None
        templates = {use: model_evaluation.encode(model, test, use) for use in (Use.RGB, Use.DEPTH)}
        for pairing in filter(model.weights.get, split.pairings):
            probes, gallery = templates[pairing.probe], templates[pairing.gallery]
            scores = [
                model_evaluation.score(
                    model, [probes[i] for i in each.probes], [gallery[i] for i in each.gallery]
                )
                for each in split.partitions
            ]
            yield _Outcome(name, pairing, used, scores, in_use)
