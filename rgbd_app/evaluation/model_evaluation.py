"""Evaluates trained models, with the same `Enroller` and `Recognizer` that the commands use."""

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
from rgbd_app.evaluation.template_scores import encode, score
from rgbd_app.evaluation.trial import Trial
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.blocks import with_blocks
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS, Pairing
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE

# The pairings, in the order of the results. The first one that a data set allows is the one that
# its sensor gives in ordinary use.
EVALUATED = (
    *(Pairing(Use.RGBD, probe) for probe in (Use.RGBD, Use.RGB, Use.DEPTH, Use.IRD, Use.IR)),
    *(Pairing(use, use) for use in (Use.IRD, Use.IR)),
    *WITHIN_MODALITY,
    *CROSS_MODAL,
    *(Pairing(Use.RGB, probe) for probe in (Use.IRD, Use.IR)),
    Pairing(Use.IR, Use.RGB),
)


def open_models(choices: Iterable[Model | str | Path]) -> list[Model]:
    """Open each chosen model once, and give it a unique name. The default is the current model."""
    models: dict[str, Model] = {}
    for choice in dict.fromkeys(choices) or [None]:
        model = choice if isinstance(choice, Model) else open_model(choice)
        name = f"{model.name} ({len(models) + 1})" if model.name in models else model.name
        models[name] = replace(model, name=name)
    return list(models.values())


def evaluate_each(
    models: Sequence[Model], measure: Callable[[Model], Evaluation], options: Options
) -> Evaluation:
    """Call `measure` for each model and choice of blocks, and merge the evaluations.

    If Ctrl-C comes after the first has finished, the finished ones are returned.
    """
    variants = [
        (replace(with_blocks(model, variant.given.get("blocks")), name=name), variant)
        for model in models
        for name, variant in options.sweep.variants(model.name, ["blocks"]).items()
    ]
    # A model that can compare none of the requested pairings is refused before any work is done.
    for model, _ in variants:
        if options.pairings and not any(map(model.weights.get, options.pairings)):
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
    merged = _merge(finished)
    descriptions = [describe_model(model) for model in models]
    names = {key: " + ".join(each[key] for each in descriptions) for key in descriptions[0]}
    stopped = len(finished) < len(variants)
    return replace(merged, options={**merged.options, **names}, stopped=stopped)


def _merge(evaluations: Sequence[Evaluation]) -> Evaluation:
    """Merge evaluations on the same data. A note that not all of them share names its model."""
    remarks = []
    for evaluation in evaluations:
        for note in evaluation.notes:
            is_shared = all(note in other.notes for other in evaluations)
            remarks.append(note if is_shared else f"{evaluation.options['model']}: {note}")
    return replace(
        evaluations[0],
        results=[result for each in evaluations for result in each.results],
        notes=tuple(dict.fromkeys(remarks)),
        overlaps=tuple(overlap for each in evaluations for overlap in each.overlaps),
    )


def identify_with_models(
    models: Sequence[Model], dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """Evaluate identification with each model. All of them enrol the same captures."""
    if not (probes or options.force or options.paper_landmarks):
        dataset = acceptable_first(dataset, models[0], options.progress)
    return evaluate_each(
        models, lambda m: identify_with_model(m, dataset, probes, options), options
    )


def identify_with_model(
    model: Model, dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """Evaluate identification with one model, in each pairing that the data allows.

    If `probes` is given, all of `dataset` is enrolled.
    """
    samples, partition = gallery_and_probes(dataset, probes)
    digests = read_digests(samples, model, options.progress)
    sets, refused = [dataset, probes or dataset], dict[str, str]()
    available, remarks = _pairings(model, digests, partition, options)
    pairings = [each for each in available if options.wants(each) and model.compares(*each)]
    options.check_pairings(available if pairings else [])
    if unscored := [
        each.label for each in available if options.wants(each) and each not in pairings
    ]:
        remarks.append(f"These blocks cannot compare {', '.join(unscored)}.")
    if options.paper_landmarks:
        trials = list(_trials_with_paper_landmarks(model, samples, partition, pairings, options))
    else:
        enrolled = [samples[row] for row in partition.gallery]
        probed = [samples[row] for row in partition.probes]
        takes = as_takes(probed, probes or dataset)
        trials, refused = answer_probes(model, enrolled, takes, pairings, options)
    results = [
        Identification(model.name, pairing.label, [trial])
        for pairing, trial in zip(pairings, trials, strict=True)
    ]
    remarks += [*dict.fromkeys(note for each in sets for note in each.notes)]
    remarks += [*notes.unreadable(digests), *notes.galleries(results), *notes.refusals(refused)]
    remarks += notes.leaks([sample.labels for sample in samples], digests, partition)
    if not any(np.isfinite(trial.scores).any() for trial in trials):
        raise InputError(
            " ".join([f"No faces to compare were found in {dataset.name}; check it.", *remarks])
        )
    if options.paper_landmarks:
        remarks.append(notes.PAPER_LANDMARKS)
    chosen: dict[str, object] = dict(describe_model(model))
    if options.force:
        chosen["force"] = True
    if options.false_accept_rate != DEFAULT_FALSE_ACCEPT_RATE:
        chosen["false accept rate"] = options.false_accept_rate
    overlap = find_overlap(model, samples, digests, [each.name for each in sets])
    return Evaluation(
        dataset=dataset.name,
        protocol="model",
        results=results,
        options=chosen,
        notes=tuple(remarks),
        overlaps=(overlap,) if overlap else (),
    )


def describe_model(model: Model) -> dict[str, str]:
    return {"model": model.name, "fingerprint": model.fingerprint[:12]}


def _trials_with_paper_landmarks(
    model: Model,
    samples: Sequence[Sample],
    partition: Partition,
    pairings: Sequence[Pairing],
    options: Options,
) -> Iterator[Trial]:
    """Score faces that are aligned by the paper's landmarks.

    The recogniser never aligns a face in this way, so these trials have scores but no answers.
    """
    extracted = options.extract(samples, model.recipe)
    templates = {use: encode(model, extracted, use) for use in RGBD_USES}
    for pairing in pairings:
        enrolled = [templates[pairing.gallery][row] for row in partition.gallery]
        probed = [templates[pairing.probe][row] for row in partition.probes]
        yield partition.trial([each.labels for each in samples], score(model, probed, enrolled))


def _pairings(
    model: Model, digests: Sequence[SampleDigests], partition: Partition, options: Options
) -> tuple[list[Pairing], list[str]]:
    """The pairings for which the data has images, and notes about its infrared.

    A pairing is evaluated even if no face is found in its images, and then scores 0%.
    """
    in_gallery, in_probes = (
        {use for row in rows for use in digests[row].uses}
        for rows in (partition.gallery, partition.probes)
    )
    available = [
        each for each in EVALUATED if each.gallery in in_gallery and each.probe in in_probes
    ]
    without_infrared = [each for each in available if each in PAIRINGS]
    if without_infrared == available or options.paper_landmarks:
        return without_infrared, []
    if without_infrared and not model.knows_infrared:
        return without_infrared, [notes.NO_INFRARED]
    return available, [notes.INFRARED] if {Use.RGBD, Use.IR} <= in_gallery else []
