"""Accuracy of the built-in models on a gallery.csv and a probes.csv, by way of a real gallery.

python -m benchmarks.accuracy FOLDER [--model NAME|FILE]... [--failures]

Faces go through the `Enroller` and the `Recognizer` of `enroll --force` and `identify`. A face that
is not found counts as wrong, and a modality that a pairing leaves out is never loaded.
"""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.evaluation.tables import ABSENT, Table
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.learning.error_rates import Rate, ranks, share
from rgbd_app.model.encoder import BLOCKS
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS, Pairing
from rgbd_app.recognition.matcher import DEFAULT_FALSE_ACCEPT_RATE, Matcher
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult, Status

N_DRAWS = 1000
ABLATIONS = {"shipped": BLOCKS, "S²CDL code alone": BLOCKS[:1], "no S²CDL code": BLOCKS[1:]}


@dataclass(frozen=True)
class Trial:
    """Everyone enrolled in each modality, and each probe's largest face in each."""

    model: Model
    people: list[str]
    truth: np.ndarray
    galleries: dict[Use, Gallery]
    faces: dict[Use, list[FaceResult | None]]

    @staticmethod
    def run(
        model: Model, enrolled: Sequence[Sample], probes: Sequence[Sample], folder: Path
    ) -> "Trial":
        galleries = {use: Gallery(folder / f"{use}.db") for use in RGBD_USES}
        faces = {}
        for use, gallery in galleries.items():
            Enroller(model, gallery, force=True).enrol_samples(enrolled, use=use)
            recognizer = Recognizer(model, gallery)
            faces[use] = [next(iter(recognizer.identify(s.load(use))), None) for s in probes]
        people = sorted({str(sample.labels.subject) for sample in enrolled})
        truth = np.array([people.index(str(sample.labels.subject)) for sample in probes])
        return Trial(model, people, truth, galleries, faces)

    def scores(self, pairing: Pairing, blocks: Sequence[str] = BLOCKS) -> np.ndarray:
        """(probes, people), from the named blocks of the templates alone."""
        weights = {p: w * np.isin(BLOCKS, blocks) for p, w in self.model.weights.items()}
        matcher = Matcher(replace(self.model, weights=weights), self.galleries[pairing.gallery])
        scores = np.full((len(self.truth), len(self.people)), -np.inf)
        for row, face in zip(scores, self.faces[pairing.probe], strict=True):
            for found in matcher.search(face.template, top=len(row)) if face else []:
                row[self.people.index(found.name)] = found.score
        return scores

    def within(self, rank: int, scores: np.ndarray) -> Rate:
        return share(ranks(scores, self.truth) <= rank, self.truth, len(self.truth))

    def open_set(
        self, uses: Sequence[Use], probe: Use, n_enrolled: int
    ) -> tuple[Rate, Rate] | None:
        """Strangers named and enrolled named rightly, over random galleries of `n_enrolled`.

        Each person is enrolled in one of `uses`, at random. None if no pairing names anyone.
        """
        calibration, pairings = self.model.calibration, [Pairing(use, probe) for use in uses]
        bars = [calibration.threshold(p, DEFAULT_FALSE_ACCEPT_RATE, n_enrolled) for p in pairings]
        if all(bar is None for bar in bars):
            return None
        scores = np.array([self.scores(pairing) for pairing in pairings])
        passes = scores >= np.array([np.inf if bar is None else bar for bar in bars])[:, None, None]
        rarity = np.array([calibration.rarity(p, s) for p, s in zip(pairings, scores, strict=True)])
        judged = (Status.RECOGNIZED, Status.UNKNOWN)
        is_fit = np.array([bool(face and face.status in judged) for face in self.faces[probe]])
        rng, probes, draws = np.random.default_rng(0), np.arange(len(self.truth)), []
        for _ in range(N_DRAWS):
            people = rng.choice(len(self.people), n_enrolled, replace=False)
            ways = rng.integers(len(uses), size=n_enrolled)
            best = rarity[ways, :, people].argmax(axis=0)
            named = passes[ways[best], probes, people[best]] & is_fit
            draws.append([named, named & (people[best] == self.truth), np.isin(self.truth, people)])
        named, right, is_enrolled = np.hstack(draws)
        truth = np.tile(self.truth, N_DRAWS)
        return (
            share(named[~is_enrolled], truth[~is_enrolled], len(probes)),
            share(right[is_enrolled], truth[is_enrolled], len(probes)),
        )


def ranking(trials: list[Trial]) -> Table:
    header = [f"{trial.model.name}, rank {rank}" for rank in (1, 5) for trial in trials]
    rows = [
        [
            p.label,
            *(str(trial.within(rank, trial.scores(p))) for rank in (1, 5) for trial in trials),
        ]
        for p in PAIRINGS
    ]
    return Table("Right person ranked, % (95% interval)", ["gallery → probe", *header], rows)


def ablation(trial: Trial) -> Table:
    rows = [
        [p.label, *(str(trial.within(1, trial.scores(p, kept))) for kept in ABLATIONS.values())]
        for p in PAIRINGS
    ]
    return Table(f"{trial.model.name}: rank-1 % by block", ["gallery → probe", *ABLATIONS], rows)


def strangers(trial: Trial) -> Table:
    half, most = len(trial.people) // 2, len(trial.people) - 1
    cases = {pairing.label: ([pairing.gallery], pairing.probe) for pairing in PAIRINGS}
    cases |= {f"mixed → {use.label}": (list(RGBD_USES), use) for use in RGBD_USES}
    rows = []
    for label, (uses, probe) in cases.items():
        rates = {size: trial.open_set(uses, probe, size) for size in (1, 5, most, half)}
        false = [f"{100 * r[0].value:.1f}" if r else ABSENT for r in list(rates.values())[:-1]]
        rows.append([label, *false, *map(str, rates[half] or (ABSENT, ABSENT))])
    header = ["gallery → probe", "1 enrolled", "5", str(most), str(half), f"enrolled named, {half}"]
    return Table(f"{trial.model.name}: strangers named at the default threshold, %", header, rows)


def failures(trial: Trial, probes: Sequence[Sample]) -> Table:
    rows = []
    for use in RGBD_USES:
        places = ranks(trial.scores(Pairing(use, use)), trial.truth)
        for sample, face, place in zip(probes, trial.faces[use], places, strict=True):
            if place > 1 or face.status in (Status.SPOOF, Status.LOW_QUALITY):
                status = (
                    (face.flaw.name.lower() if face.flaw else face.status) if face else "no face"
                )
                rows.append([str(sample.labels.file), use.label, f"{place:g}", status])
    return Table(f"{trial.model.name}: failures", ["probe", "with", "rank", "status"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="append", help="default: dense and deep")
    parser.add_argument("--failures", action="store_true", help="list the probes that failed")
    args = parser.parse_args()
    enrolled, probes = (
        open_dataset(args.folder / f"{n}.csv").samples for n in ("gallery", "probes")
    )
    with tempfile.TemporaryDirectory() as scratch:
        trials = [
            Trial.run(open_model(name), enrolled, probes, Path(tempfile.mkdtemp(dir=scratch)))
            for name in args.model or ["dense", "deep"]
        ]
        tables = [ranking(trials), *map(strangers, trials), *map(ablation, trials)]
        if args.failures:
            tables += [failures(trial, probes) for trial in trials]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
