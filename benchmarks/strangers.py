"""How many strangers are named at the 1% setting, by set, gallery size, model and pairing.

python -m benchmarks.strangers DATA [--model NAME|FILE]... [--set SET]...

DATA holds rap3df-infrared/kinect-dev.csv, kinect-infrared, lfw and yale-b. Galleries are drawn at
random, with one capture of each person, and everyone else is a stranger. Each cell gives the
percentage of the strangers' probes that are named, and then of the enrolled people's that are named
rightly.
"""

import argparse
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rgbd_app import Enroller, Frame, Gallery, Recognizer, RgbdError, Use, open_model
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Unlike
from rgbd_app.face.quality import find_flaw
from rgbd_app.imaging.files import read_color
from rgbd_app.model.model import Model
from tests.support.covered import in_sunglasses, masked
from tests.support.open_set import Faces, Trial, look_alikes, trials_of

PHOTOS_EACH, YALE_DEGREES, LOOK_ALIKE_GROUPS = 3, 40, 16
Row = tuple[str, Model, dict[object, str]]


def cell(rates: tuple | None) -> str:
    return " / ".join(f"{100 * rate.value:.1f}" for rate in rates) if rates else "only ranks"


def photographs(models: list[Model], files: list[Path], is_neutral: list[bool]) -> list[Trial]:
    frames, people = (Frame(read_color(file)) for file in files), [f.parent.name for f in files]
    found = Faces.of(models, frames, people, is_neutral, Use.RGB)
    return [Trial(model, faces, faces) for model, faces in zip(models, found, strict=True)]


def lfw_people(data: Path) -> list[list[Path]]:
    return [sorted(person.glob("*.jpg")) for person in sorted((data / "lfw").glob("[A-K]*"))]


def kinect_dev(data: Path, models: list[Model]) -> Iterator[Row]:
    samples = open_dataset(data / "rap3df-infrared" / "kinect-dev.csv").samples
    for trials in trials_of(models, samples):
        for pairing, trial in trials.items():
            cells = {size: cell(trial.open_set(size, n_draws=400)) for size in (1, 5, 17, 34)}
            yield f"kinect-dev, {pairing.label}", trial.model, {"rank-1": trial.rank_1(), **cells}


def lfw(data: Path, models: list[Model]) -> Iterator[Row]:
    """Look-alikes are clustered by the last model's embedding. The worst group is given."""
    files = [file for person in lfw_people(data) for file in person[:PHOTOS_EACH]]
    trials = photographs(models, files, [False] * len(files))
    faces = trials[-1].probes
    groups = look_alikes(faces.embeddings, faces.people, LOOK_ALIKE_GROUPS)
    for trial in trials:
        draws = {1: 600, 5: 300, 20: 200, 200: 30, 1000: 8}
        yield (
            "LFW A–K",
            trial.model,
            {n: cell(trial.open_set(n, n_draws=d)) for n, d in draws.items()},
        )
        worst = {}
        for size, others in ((1, 0), (5, 0), (20, 0), (5, 60)):
            rates = [trial.open_set(size, among=g, n_others=others, n_draws=60) for g in groups]
            label = f"{size} among {others} others" if others else size
            worst[label] = cell(max(rates, key=lambda pair: pair[0].value))
        yield f"LFW A–K, the worst of {len(groups)} look-alike groups", trial.model, worst


def yale_b(data: Path, models: list[Model]) -> Iterator[Row]:
    def degrees(file: Path) -> float:
        angles = re.findall(r"[AE]([+-]\d+)", file.name) or ["90"]
        return math.degrees(math.acos(math.prod(math.cos(math.radians(int(a))) for a in angles)))

    files = [f for f in sorted((data / "yale-b").glob("*/*.png")) if degrees(f) <= YALE_DEGREES]
    for trial in photographs(models, files, [degrees(file) == 0 for file in files]):
        yield "Yale B", trial.model, {size: cell(trial.open_set(size)) for size in (1, 5, 19)}


def kinect_infrared(data: Path, models: list[Model]) -> Iterator[Row]:
    """Another lab's camera and people. Its pictures are infrared, and are read here as colour."""
    samples = open_dataset(data / "kinect-infrared").samples[2::4]
    for trials in trials_of(models, samples):
        for trial in (trial for pairing, trial in trials.items() if len(set(pairing)) == 1):
            cells = {size: cell(trial.open_set(size)) for size in (1, 2, 5, 10)}
            yield f"kinect-infrared, {trial.pairing.label}", trial.model, cells


def covered(data: Path, models: list[Model]) -> Iterator[Row]:
    """Through `Enroller` and `Recognizer`. The covered are forced in, which is the worst case."""
    finder, rng = models[0].finder(), np.random.default_rng(0)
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


def refusals(data: Path, models: list[Model]) -> Iterator[Row]:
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
    "covered": covered,
    "refusals": refusals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", help="default: dense and deep")
    parser.add_argument("--set", action="append", choices=SETS)
    args = parser.parse_args()
    models = [open_model(name) for name in args.model or ["dense", "deep"]]
    for name in args.set or SETS:
        for label, model, cells in SETS[name](args.data, models):
            print(
                f"{model.name}, {label}:",
                "; ".join(f"{k}: {v}" for k, v in cells.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
