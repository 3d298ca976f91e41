"""How many strangers are named at the 1% setting, by set, gallery size, model and pairing.

python -m benchmarks.strangers DATA [--model NAME|FILE]... [--set SET]... [--peer DIR [--only-peer]]

DATA holds rap3df-infrared/kinect-dev.csv, kinect-infrared, lfw and yale-b. Galleries are drawn at
random, with one capture of each person, and everyone else is a stranger. Each cell gives the
percentage of the strangers' probes that are named, and then of the enrolled people's that are named
rightly. With --peer, the folder of OpenCV's YuNet and SFace, its pipeline is tried on colour too.
"""

import argparse
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.peer import Peer
from rgbd_app import Enroller, Frame, Gallery, Recognizer, RgbdError, Use, open_model
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.enrolment.enroller import Unlike
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import find_flaw
from rgbd_app.imaging.files.color import read_color
from rgbd_app.model.model import Model
from rgbd_app.model.store import BUILT_IN
from rgbd_app.model.template import Template
from tests.support.covered import in_sunglasses, masked
from tests.support.open_set import Faces, Trial, enrolment, look_alikes, trials_of

PHOTOS_EACH, YALE_DEGREES, LOOK_ALIKE_GROUPS = 3, 40, 16
Row = tuple[str, Model | Peer, dict[object, str]]


class PeerTrial(Trial):
    """The same galleries and probes, named by the peer's fixed threshold."""

    @cached_property
    def scores(self) -> np.ndarray:
        return self.probes.embeddings @ self.gallery.embeddings[self.gallery.enrolled].T

    def named(self, rows: np.ndarray, enrolled: np.ndarray) -> np.ndarray:
        best = self.model.name_of(self.scores[np.ix_(rows, enrolled)])
        return np.where(best >= 0, enrolled[best], -1)


def cell(rates: tuple | None) -> str:
    return " / ".join(f"{100 * rate.value:.1f}" for rate in rates) if rates else "only ranks"


def seen_by_peer(
    peer: Peer, frames: Iterable[Frame], subjects: Sequence[str], is_neutral: Sequence[bool]
) -> Faces:
    embeddings = np.zeros((len(subjects), 128), np.float32)
    for row, frame in enumerate(frames):
        bgr = cv2.cvtColor(frame.color, cv2.COLOR_RGB2BGR)
        if faces := peer.find(bgr):
            embeddings[row] = peer.describe(bgr, faces[0])
    is_found = embeddings.any(axis=1)
    people, enrolled = enrolment(subjects, is_neutral, is_found)
    return Faces(Template(Use.RGB, embeddings), people, enrolled, is_found, embeddings)


def in_color(models: list[Model], peer: Peer | None, samples: Sequence[Sample]) -> list[Trial]:
    labels = [s.labels.subject for s in samples], [s.labels.is_neutral for s in samples]

    def frames() -> Iterator[Frame]:
        return (sample.load(Use.RGB) for sample in samples)

    found = Faces.of(models, frames(), *labels, Use.RGB) if models else []
    trials = [Trial(model, faces, faces) for model, faces in zip(models, found, strict=True)]
    if peer:
        faces = seen_by_peer(peer, frames(), *labels)
        trials.append(PeerTrial(peer, faces, faces))
    return trials


def in_every_pairing(
    models: list[Model], peer: Peer | None, samples: Sequence[Sample]
) -> list[Trial]:
    """The peer has only colour."""
    own = trials_of(models, samples) if models else []
    return [trial for trials in own for trial in trials.values()] + in_color([], peer, samples)


def by_size(trial: Trial, draws: dict[int, int]) -> dict[object, str]:
    """`draws` gives the number of galleries of each size. A face that is not found is not named."""
    found = trial.probes.templates.vector.any(axis=1).mean()
    cells = {size: cell(trial.open_set(size, n_draws=count)) for size, count in draws.items()}
    return {"faces found": f"{100 * found:.1f}", "rank-1": str(trial.rank_1()), **cells}


def photograph(file: Path, is_neutral: bool = False) -> Sample:
    labels = Labels(subject=file.parent.name, condition="neutral" if is_neutral else None)
    return Sample(labels, lambda use: Frame(read_color(file)))


def lfw_people(data: Path) -> list[list[Path]]:
    return [sorted(person.glob("*.jpg")) for person in sorted((data / "lfw").glob("[A-K]*"))]


def kinect_dev(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    samples = open_dataset(data / "rap3df-infrared" / "kinect-dev.csv").samples
    for trial in in_every_pairing(models, peer, samples):
        cells = by_size(trial, dict.fromkeys((1, 5, 17, 34), 400))
        yield f"kinect-dev, {trial.pairing.label}", trial.model, cells


def lfw(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    """Look-alikes are clustered by each embedding, and the worst of all those groups is given."""
    photos = [photograph(file) for person in lfw_people(data) for file in person[:PHOTOS_EACH]]
    trials = in_color(models, peer, photos)
    groups = [
        group
        for faces in (trial.probes for trial in trials)
        if faces.embeddings is not None
        for group in look_alikes(faces.embeddings, faces.people, LOOK_ALIKE_GROUPS)
    ]
    for trial in trials:
        yield "LFW A–K", trial.model, by_size(trial, {1: 600, 5: 300, 20: 200, 200: 30, 1000: 8})
        worst = {}
        for size, others in ((1, 0), (5, 0), (20, 0), (5, 60)):
            rates = [trial.open_set(size, among=g, n_others=others, n_draws=60) for g in groups]
            label = f"{size} among {others} others" if others else size
            worst[label] = cell(max(filter(None, rates), key=lambda r: r[0].value, default=None))
        if groups:
            yield f"LFW A–K, the worst of {len(groups)} look-alike groups", trial.model, worst


def yale_b(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    def degrees(file: Path) -> float:
        angles = re.findall(r"[AE]([+-]\d+)", file.name) or ["90"]
        return math.degrees(math.acos(math.prod(math.cos(math.radians(int(a))) for a in angles)))

    files = [f for f in sorted((data / "yale-b").glob("*/*.png")) if degrees(f) <= YALE_DEGREES]
    for trial in in_color(models, peer, [photograph(f, degrees(f) == 0) for f in files]):
        yield "Yale B", trial.model, by_size(trial, dict.fromkeys((1, 5, 19), 200))


def kinect_infrared(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    """Another lab's camera and people. Its pictures are infrared, and are read here as colour."""
    samples = open_dataset(data / "kinect-infrared").samples[2::4]
    for trial in in_every_pairing(models, peer, samples):
        if trial.pairing.gallery is trial.pairing.probe:
            cells = by_size(trial, dict.fromkeys((1, 2, 5, 10), 200))
            yield f"kinect-infrared, {trial.pairing.label}", trial.model, cells


def covered_probes(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    """People are enrolled bare. They and the strangers come behind a drawn mask or sunglasses."""
    finder = FaceFinder()

    def behind(cover: Callable, sample: Sample, seed: int, use: Use) -> Frame:
        frame = sample.load(use)
        faces = finder.find(frame)
        return cover(frame, faces[0].mesh, np.random.default_rng(seed)) if faces else frame

    repeated = [person for person in lfw_people(data) if person[1:]][:150]
    sets = {
        "kinect-dev": open_dataset(data / "kinect-dev").samples,
        "LFW A–K": [photograph(file) for person in repeated for file in person[:2]],
    }
    for name, samples in sets.items():
        bare = in_color(models, peer, samples)
        for cover in masked, in_sunglasses:
            drawn = [Sample(s.labels, partial(behind, cover, s, n)) for n, s in enumerate(samples)]
            for known, hidden in zip(bare, in_color(models, peer, drawn), strict=True):
                cells = by_size(replace(known, probes=hidden.probes), {1: 400, 17: 400})
                yield f"{name}, bare → {cover.__name__.replace('_', ' ')}", known.model, cells


def covered(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    """Through `Enroller` and `Recognizer`. The covered are forced in, which is the worst case."""
    finder, rng = FaceFinder(), np.random.default_rng(0)
    frames = [Frame(read_color(person[0])) for person in lfw_people(data)[:170]]
    for cover in masked, in_sunglasses:
        drawn = [cover(f, face.mesh, rng) for f in frames for face in finder.find(f)[:1]]
        seen = [(f, face) for f in drawn for face in finder.find(f)[:1]]
        flaws = [find_flaw(frame, face, enrolling=True) for frame, face in seen]
        for model in models:
            cells = {"refused at enrolment": f"{100 * np.mean([bool(f) for f in flaws]):.1f}"}
            for label, known in ("covered", [frame for frame, _ in seen]), ("bare", frames):
                with tempfile.TemporaryDirectory() as folder:
                    gallery = Gallery(Path(folder, "gallery.db"))
                    enroller, recognizer = (
                        Enroller(model, gallery, force=True),
                        Recognizer(model, gallery),
                    )
                    for number, frame in enumerate(known[:20]):
                        enroller.enrol(str(number), frame)
                    named = [recognizer.identify(frame)[0].name for frame, _ in seen[20:]]
                cells[f"strangers named, 20 {label}"] = (
                    f"{100 * np.mean([bool(n) for n in named]):.1f}"
                )
            yield f"LFW A–K, {cover.__name__.replace('_', ' ')}", model, cells


def refusals(data: Path, models: list[Model], peer: Peer | None) -> Iterator[Row]:
    """A second capture is offered under its own name, and under the name of the person before."""
    samples = open_dataset(data / "kinect-dev").samples
    sets = {
        "LFW A–K": [
            (f.parent.name, Frame(read_color(f)))
            for p in [p for p in lfw_people(data) if p[1:]][:150]
            for f in p[:2]
        ],
        "kinect-dev": [(sample.labels.subject, sample.load(Use.RGBD)) for sample in samples],
    }
    for model, (name, frames) in ((model, each) for model in models for each in sets.items()):
        with tempfile.TemporaryDirectory() as folder:
            enroller = Enroller(model, Gallery(Path(folder, "gallery.db")))
            names, outcomes = (
                [],
                {"as covered": [], "as unlike themselves": [], "under another's name": []},
            )
            for person, frame in frames:
                try:
                    view = enroller.view(frame)
                except RgbdError as error:
                    outcomes["as covered"].append("covered" in str(error))
                    continue
                outcomes["as covered"].append(False)
                if person not in names:
                    enroller.save(person, [view])
                    names.append(person)
                    continue
                for key, given in zip(list(outcomes)[1:], names[::-1], strict=False):
                    try:
                        enroller.check(given, [view])
                    except Unlike:
                        outcomes[key].append(True)
                    else:
                        outcomes[key].append(False)
        yield f"{name}, refused", model, {k: f"{sum(v)} of {len(v)}" for k, v in outcomes.items()}


SETS = {
    "kinect-dev": kinect_dev,
    "kinect-infrared": kinect_infrared,
    "lfw": lfw,
    "yale-b": yale_b,
    "covered-probes": covered_probes,
    "covered": covered,
    "refusals": refusals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", help="default: all built-in models")
    parser.add_argument("--set", action="append", choices=SETS)
    parser.add_argument("--peer", type=Path, metavar="DIR")
    parser.add_argument("--only-peer", action="store_true")
    args = parser.parse_args()
    if args.only_peer and (args.model or not args.peer):
        parser.error("--only-peer needs --peer, and takes no --model")
    models = [] if args.only_peer else [open_model(name) for name in args.model or BUILT_IN]
    peer = args.peer and Peer(args.peer)
    for name in args.set or SETS:
        for label, model, cells in SETS[name](args.data, models, peer):
            print(
                f"{model.name}, {label}:",
                "; ".join(f"{k}: {v}" for k, v in cells.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
