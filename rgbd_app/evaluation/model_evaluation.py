"""Trained models on a data set, through the `Enroller` and `Recognizer` of the commands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.errors import InputError
from rgbd_app.evaluation import notes
from rgbd_app.evaluation.enrolling import acceptable_first
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.model_trials import answer_probes
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.overlap import SampleDigests, find_overlap, read_digests
from rgbd_app.evaluation.splits import CROSS_MODAL, WITHIN_MODALITY, Partition, gallery_and_probes
from rgbd_app.evaluation.takes import as_takes
from rgbd_app.evaluation.trial import Trial
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.blocks import with_blocks
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS, Pairing, Template
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE

# The first that the data allows is the one that a user of its sensor would meet.
EVALUATED = (
    *(Pairing(Use.RGBD, probe) for probe in (Use.RGBD, Use.RGB, Use.DEPTH, Use.IRD, Use.IR)),
    *(Pairing(use, use) for use in (Use.IRD, Use.IR)),
    *WITHIN_MODALITY,
    *CROSS_MODAL,
    *(Pairing(Use.RGB, probe) for probe in (Use.IRD, Use.IR)),
    Pairing(Use.IR, Use.RGB),
)


def open_models(choices: Iterable[Model | str | Path]) -> list[Model]:
    """Each once, under a name of its own. No choice is the current model."""
    models: dict[str, Model] = {}
    for choice in dict.fromkeys(choices) or [None]:
        model = choice if isinstance(choice, Model) else open_model(choice)
        name = f"{model.name} ({len(models) + 1})" if model.name in models else model.name
        models[name] = replace(model, name=name)
    return list(models.values())


def evaluate_each(
    models: Sequence[Model], measure: Callable[[Model], Evaluation], options: Options
) -> Evaluation:
    """Each model with each choice of blocks. Ctrl-C keeps those that are finished."""
    variants = [
        (replace(with_blocks(model, variant.given.get("blocks")), name=name), variant)
        for model in models
        for name, variant in options.sweep.variants(model.name, ["blocks"]).items()
    ]
    for model, _ in variants if options.pairings else ():  # now, and not after the others' work
        if not any(model.weights.get(each) for each in options.pairings):
            options.check_pairings([])
    finished: list[Evaluation] = []
    try:
        for model, variant in variants:
            evaluation, settings = measure(model), [variant.given] if variant.given else []
            results = [replace(r, variant=variant, settings=settings) for r in evaluation.results]
            finished.append(replace(evaluation, results=results))
    except KeyboardInterrupt:
        if not finished:
            raise
    both = _side_by_side(finished)
    names = {k: " + ".join(described(model)[k] for model in models) for k in described(models[0])}
    return replace(both, options={**both.options, **names}, stopped=len(finished) < len(variants))


def _side_by_side(evaluations: Sequence[Evaluation]) -> Evaluation:
    """One evaluation from those of several models on the same data."""
    remarks = (
        note
        if all(note in other.notes for other in evaluations)
        else f"{each.options['model']}: {note}"
        for each in evaluations
        for note in each.notes
    )
    return replace(
        evaluations[0],
        results=[result for each in evaluations for result in each.results],
        notes=tuple(dict.fromkeys(remarks)),
        overlaps=tuple(overlap for each in evaluations for overlap in each.overlaps),
    )


def identify_with_models(
    models: Sequence[Model], dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """All of them enrol the same captures."""
    if not (probes or options.force or options.paper_landmarks):
        dataset = acceptable_first(dataset, models[0], options.progress)
    return evaluate_each(
        models, lambda m: identify_with_model(m, dataset, probes, options), options
    )


def identify_with_model(
    model: Model, dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """One result for each pairing that the data allows. With `probes`, `dataset` is the gallery."""
    samples, partition = gallery_and_probes(dataset, probes)
    contents = read_digests(samples, model, options.progress)
    sets, refused = [dataset, probes or dataset], dict[str, str]()
    held, remarks = _pairings(model, contents, partition, options)
    pairings = [each for each in held if options.wants(each) and model.compares(*each)]
    options.check_pairings(held if pairings else [])
    if unscored := [each.label for each in held if options.wants(each) and each not in pairings]:
        remarks.append(f"These blocks cannot compare {', '.join(unscored)}.")
    if options.paper_landmarks:
        trials = list(_placed_by_landmarks(model, samples, partition, pairings, options))
    else:
        enrolled, probed = (
            [samples[r] for r in rows] for rows in (partition.gallery, partition.probes)
        )
        takes = as_takes(probed, probes or dataset)
        trials, refused = answer_probes(model, enrolled, takes, pairings, options)
    results = [
        Identification(model.name, pairing.label, [trial])
        for pairing, trial in zip(pairings, trials, strict=True)
    ]
    remarks += [*dict.fromkeys(note for each in sets for note in each.notes)]
    remarks += [*notes.unreadable(contents), *notes.galleries(results), *notes.refusals(refused)]
    remarks += notes.leaks([sample.labels for sample in samples], contents, partition)
    if not any(np.isfinite(trial.scores).any() for trial in trials):
        raise InputError(
            " ".join([f"No faces to compare were found in {dataset.name}; check it.", *remarks])
        )
    chosen: dict[str, object] = {**described(model), **({"force": True} if options.force else {})}
    if options.false_accept_rate != DEFAULT_FALSE_ACCEPT_RATE:
        chosen["false accept rate"] = options.false_accept_rate
    overlap = find_overlap(model, samples, contents, [each.name for each in sets])
    return Evaluation(
        dataset=dataset.name,
        protocol="model",
        results=results,
        options=chosen,
        notes=(*remarks, *([notes.PAPER_LANDMARKS] if options.paper_landmarks else [])),
        overlaps=(overlap,) if overlap else (),
    )


def described(model: Model) -> dict[str, str]:
    return {"model": model.name, "fingerprint": model.fingerprint[:12]}


def encode(model: Model, extracted: Sequence[Extracted], use: Use) -> list[Template | None]:
    """Each sample's template when only `use` is read, or None without a face."""
    found = (getattr(each, use.value) for each in extracted)
    return [features and model.template(features) for features in found]


def score(
    model: Model, probes: Sequence[Template | None], gallery: Sequence[Template | None]
) -> np.ndarray:
    """(probes, gallery), and −∞ where a template is missing."""
    scores = np.full((len(probes), len(gallery)), -np.inf)
    for use in RGBD_USES:
        enrolled = {i: each.vector for i, each in enumerate(gallery) if each and each.use is use}
        columns, vectors = list(enrolled), np.array(list(enrolled.values()))
        for row, probe in enumerate(probes):
            if probe and columns:
                scores[row, columns] = vectors @ model.query(probe, use)
    return scores


def _placed_by_landmarks(
    model: Model,
    samples: Sequence[Sample],
    partition: Partition,
    pairings: Sequence[Pairing],
    options: Options,
) -> Iterator[Trial]:
    """No command places a face so. As in the paper's protocols, there are scores and no names."""
    extracted = options.extract(samples, model.recipe)
    templates = {use: encode(model, extracted, use) for use in RGBD_USES}
    for pairing in pairings:
        enrolled = [templates[pairing.gallery][row] for row in partition.gallery]
        probed = [templates[pairing.probe][row] for row in partition.probes]
        yield partition.trial([each.labels for each in samples], score(model, probed, enrolled))


def _pairings(
    model: Model, contents: Sequence[SampleDigests], partition: Partition, options: Options
) -> tuple[list[Pairing], list[str]]:
    """Those that the data holds, and notes. Depth counts even if no face is found in it: 0%."""
    in_gallery, in_probes = (
        {use for row in rows for use in contents[row].uses}
        for rows in (partition.gallery, partition.probes)
    )
    held = [each for each in EVALUATED if each.gallery in in_gallery and each.probe in in_probes]
    plain = [each for each in held if each in PAIRINGS]
    if plain == held or options.paper_landmarks:
        return plain, []
    if plain and not model.knows_infrared:
        return plain, [notes.NO_INFRARED]
    return held, [notes.INFRARED] if {Use.RGBD, Use.IR} <= in_gallery else []
