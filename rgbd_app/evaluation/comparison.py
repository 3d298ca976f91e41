"""The protocols that compare S²CDL with its baselines, by training and testing on other people."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import notes, published
from rgbd_app.evaluation.compared_methods import ComparedMethod, compared_methods
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.features_file import FeatureRow
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.paper_protocols import PAPER_PROTOCOLS
from rgbd_app.evaluation.split_features import (
    SplitFeatures,
    extract_for_splits,
    from_features_files,
)
from rgbd_app.evaluation.split_runner import SplitRunner, SplitScores
from rgbd_app.evaluation.splits import (
    Split,
    gallery_and_probes,
    labels_of,
    random_split,
)
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Pairing
from rgbd_app.text import counted

_RANDOM_SPLITS = 5


def compare_on_splits(dataset: Dataset, options: Options) -> Evaluation:
    """Compare the methods on repeated random halves of the people."""
    labels = labels_of(dataset)
    runs = [random_split(labels, options.rng(n)) for n in range(options.n_splits or _RANDOM_SPLITS)]
    return _compare(dataset, "splits", dataset.samples, runs, options.features or "dense", options)


def compare_as_in_paper(dataset: Dataset, protocol: str, options: Options) -> Evaluation:
    """Compare the methods by one of `PAPER_PROTOCOLS`, and quote the paper's figures."""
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
    """Train on `training_sets`, without the people whose names occur in the test data."""
    samples, partition = gallery_and_probes(dataset, probes)
    n_test, tested = len(samples), {each.labels.subject for each in samples}
    left_out = set()
    for number, training_set in enumerate(training_sets):
        for sample, labels in zip(training_set.samples, labels_of(training_set), strict=True):
            if labels.subject in tested:
                left_out.add(labels.subject)
            else:  # The same name in two training sets means two people.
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
    others = [*training_sets, probes] if probes else training_sets
    read = [f"{each.name}: {n}" for each in others for n in each.notes if n not in evaluation.notes]
    remarks = (*evaluation.notes, *read, *([overlap] if left_out else []))
    return replace(evaluation, options=trained_on | dict(evaluation.options), notes=remarks)


def _compare(
    dataset: Dataset,
    protocol: str,
    samples: Sequence[Sample],
    runs: Sequence[Sequence[Split]],
    recipe_name: str,
    options: Options,
) -> Evaluation:
    """Extract the features, run the methods on each run's splits, and pool their scores."""
    has_pictures = not any(isinstance(sample, FeatureRow) for sample in samples)
    methods = compared_methods(options, has_pictures=has_pictures)
    splits = [split for run in runs for split in run]
    if has_pictures:
        full = any(each.method is None for each in methods.values())
        features = extract_for_splits(samples, splits, recipe_name, options, for_full_model=full)
    else:
        features = from_features_files(samples)

    finished, stopped = _run(methods, features, runs, options)
    if not stopped:
        options.check_pairings([each.pairing for each in finished])
    results = _pool(methods, finished)

    remarks = [
        *dataset.notes,
        *notes.unreadable([*features.training, *features.test]),
        *notes.galleries(results),
    ]
    idle = [name for name in methods if not any(each.name == name for each in finished)]
    if idle and not stopped:
        remarks.append(f"Left out, as they cannot compare the chosen pairings: {'; '.join(idle)}.")
    remarks += notes.repeats(features.test, [each for split in splits for each in split.partitions])
    if options.paper_landmarks:
        remarks.append(notes.PAPER_LANDMARKS)
    return Evaluation(
        dataset=dataset.name,
        protocol=protocol,
        results=results,
        options={"features": features.name, "splits": len(runs), "seed": options.seed},
        notes=tuple(remarks),
        stopped=stopped,
    )


def _run(
    methods: Mapping[str, ComparedMethod],
    features: SplitFeatures,
    runs: Sequence[Sequence[Split]],
    options: Options,
) -> tuple[list[SplitScores], bool]:
    """Return the scores that were finished, and whether Ctrl-C stopped the rest."""
    finished: list[SplitScores] = []
    try:
        # The matrices are small, so further threads would only spin.
        with threadpool_limits(1):
            for run, splits in enumerate(runs):
                for split in splits:
                    runner = SplitRunner(methods, features, split, options, run, len(runs))
                    finished.extend(runner.scores())  # This keeps what came before a Ctrl-C.
    except KeyboardInterrupt:
        if not finished:
            raise
        return finished, True
    return finished, False


def _pool(
    methods: Mapping[str, ComparedMethod], finished: Sequence[SplitScores]
) -> list[Identification]:
    """One result for each method and pairing, with the trials of all splits."""
    pairings = sorted(dict.fromkeys(each.pairing for each in finished), key=_table_order)
    results = []
    for name, pairing in product(methods, pairings):
        own = [each for each in finished if (each.name, each.pairing) == (name, pairing)]
        if not own:
            continue
        in_use = [each.atoms_in_use for each in own if each.atoms_in_use is not None]
        results.append(
            Identification(
                name,
                pairing.label,
                [trial for each in own for trial in each.trials],
                settings=[each.setting for each in own],
                variant=methods[name].variant,
                atoms_in_use=float(np.mean(in_use)) if in_use else None,
            )
        )
    return results


def _table_order(pairing: Pairing) -> tuple[bool, bool, int]:
    """Pairings with infrared come last, and those within a modality before those across."""
    return Use.IR in pairing, pairing.gallery is not pairing.probe, list(Use).index(pairing.gallery)
