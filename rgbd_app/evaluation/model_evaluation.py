"""A trained model on a data set, by the same path as `enroll` and `identify`."""

from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np

from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.errors import InputError
from rgbd_app.evaluation import notes
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.results import Evaluation, Identification, Trial
from rgbd_app.evaluation.splits import CROSS_MODAL, HIDDEN, Round, gallery_and_probes
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.recognizer import Recognizer

_ENROLLED_WITH_BOTH = tuple(Pairing(Use.RGBD, probe) for probe in (Use.RGBD, Use.RGB, Use.DEPTH))


def identify_with_model(
    model: Model, dataset: Dataset, probes: Dataset | None, options: Options
) -> Evaluation:
    """One result for each pairing that the data allows. With `probes`, `dataset` is the gallery."""
    samples, round_ = gallery_and_probes(dataset, probes)
    labels = [sample.labels for sample in samples]
    extracted = options.extract(samples, model.recipe)
    results = []
    in_gallery, in_probes = _uses(extracted, round_.gallery), _uses(extracted, round_.probes)
    for pairing in _ENROLLED_WITH_BOTH + HIDDEN + CROSS_MODAL:
        if pairing.gallery in in_gallery and pairing.probe in in_probes:
            if options.paper_landmarks:  # no command places a face so; this gives scores only
                enrolled = encode(model, [extracted[row] for row in round_.gallery], pairing[0])
                probed = encode(model, [extracted[row] for row in round_.probes], pairing[1])
                trial = round_.trial(labels, score(model, probed, enrolled))
            else:
                trial = _identified(model, samples, round_, pairing, options)
            results.append(Identification(model.name, pairing.label, [trial]))
    remarks = [*dataset.notes, *notes.unreadable(extracted), *notes.galleries(results)]
    remarks += notes.repeats(extracted, [round_])
    if not results:
        raise InputError(
            " ".join([f"No faces to compare were found in {dataset.name}; check it.", *remarks])
        )
    if dataset.name in model.info.get("training_sets", ()):
        remarks.insert(
            0, f"{model.name} was trained on {dataset.name}, so these figures flatter it."
        )
    if options.paper_landmarks:
        remarks.append(notes.PAPER_LANDMARKS)
    return Evaluation(
        dataset=dataset.name,
        protocol="model",
        results=results,
        options=described(model),
        notes=tuple(remarks),
    )


def _identified(
    model: Model, samples: Sequence[Sample], round_: Round, pairing: Pairing, options: Options
) -> Trial:
    labels = [sample.labels for sample in samples]
    people = sorted({labels[row].subject or "" for row in round_.gallery})
    scores = np.full((len(round_.probes), len(people)), -np.inf)
    with TemporaryDirectory() as scratch:
        gallery = Gallery(f"{scratch}/gallery.db")
        Enroller(model, gallery).enrol_samples([samples[r] for r in round_.gallery], use=pairing[0])
        recognizer = Recognizer(model, gallery, top=len(people))
        for place, row in enumerate(round_.probes):
            options.progress(pairing.label, place, len(scores))
            with suppress(InputError, IndexError):  # an unreadable file, or no face
                for each in recognizer.identify(samples[row].load(pairing.probe))[0].candidates:
                    scores[place, people.index(each.name)] = each.score
    return Trial(scores, [labels[row] for row in round_.probes], people)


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


def _uses(extracted: Sequence[Extracted], rows: Sequence[int]) -> set[Use]:
    """What these samples hold. Depth counts even if no face was found in it alone: that is 0%."""
    faces = (getattr(extracted[row], use.value) for row in rows for use in RGBD_USES)
    found = {features.use for features in faces if features}
    return set(RGBD_USES) if Use.RGBD in found else found
