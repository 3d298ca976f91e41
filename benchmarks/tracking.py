"""What tracking does to false accepts and to names, on video composited from real stills.

    python -m benchmarks.tracking FOLDER [--model NAME] [--use rgbd] [--rates 0.01 0.1]

FOLDER holds gallery.csv and probes.csv. Each probe is one visit: it sways, with fresh noise and
changing exposure, and is then cut to the next visitor in the very same spot. Two galleries hold
half of the people each, so every visit is seen once as a stranger's and once as an enrolled
person's. The frames of a visit differ less than those of real video.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Frame, Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import FaceResult, Status

SIDE = 160
FPS = 30
Names = list[str | None]


def visit(
    still: Frame, finder: FaceFinder, frames: int, clock: Iterator[int], seed: int
) -> list[Frame]:
    """The still with its face near the middle of each frame. Empty if it shows no face."""
    rng, video = np.random.default_rng(seed), []
    for face in finder.find(still)[:1]:
        for step in range(frames):
            phase = seed + step / 3
            sway = 3 * np.array([np.sin(phase), np.cos(0.7 * phase)])
            shift = SIDE / 2 - np.array(face.box.centre) + sway
            move, size = np.column_stack([np.eye(2), shift]), (SIDE, SIDE)
            color = cv2.warpAffine(still.color, move, size) * (1 + 0.1 * np.sin(phase))
            color = (color + rng.normal(0, 3, color.shape)).clip(0, 255).astype(np.uint8)
            depth = cv2.warpAffine(still.depth_mm, move, size, flags=cv2.INTER_NEAREST)
            depth = np.where(depth > 0, depth + rng.normal(0, 1.5, depth.shape), 0)
            video.append(Frame(color, depth, still.camera.cropped(*-shift), next(clock) / FPS))
    return video


def name_as_a_still(recognizer: Recognizer, result: FaceResult) -> str | None:
    """The name that this frame's template gets with no evidence from other frames."""
    rate = recognizer.false_accept_rate
    (best,) = recognizer.matcher.search(result.template, top=1, false_accept_rate=rate)
    is_fit = result.flaw is None and result.status is not Status.SPOOF
    return best.name if best.passes and is_fit else None


def watch(recognizer: Recognizer, video: Sequence[Frame]) -> dict[str, Names]:
    names: dict[str, Names] = {"one by one": [], "tracked": []}
    for frame in video:
        result = next(iter(recognizer.identify(frame)), None)
        names["one by one"].append(result and name_as_a_still(recognizer, result))
        names["tracked"].append(result and result.name)
    return names


def tally(names: Names, subject: str, before: str | None, is_enrolled: bool) -> Counter[str]:
    counts = Counter(
        {
            "changes of name within a visit": sum(a != b for a, b in pairwise(names)),
            "visits given the last visitor's name": before != subject
            and before in {*names} - {None},
        }
    )
    if is_enrolled:
        counts["enrolled: frames named rightly"] = names.count(subject)
        counts["enrolled: frames named wrongly"] = sum(n not in (None, subject) for n in names)
    else:
        counts["strangers: frames named"] = sum(name is not None for name in names)
        counts["strangers: visits ever named"] = any(names)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--use", type=Use, choices=list(RGBD_USES), default=Use.RGBD)
    parser.add_argument("--rates", type=float, nargs="+", default=[0.01])
    parser.add_argument("--frames", type=int, default=10, help="frames in a visit")
    args = parser.parse_args()
    model = open_model(args.model)
    enrolled, probes = (
        open_dataset(args.folder / name).samples for name in ("gallery.csv", "probes.csv")
    )
    totals: dict[tuple[float, str], Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        galleries = [Gallery(Path(folder) / f"{half}.db") for half in range(2)]
        for half, gallery in enumerate(galleries):
            Enroller(model, gallery, force=True).enrol_samples(enrolled[half::2], use=args.use)
        recognizers = [
            Recognizer(model, gallery, false_accept_rate=rate, tracking=True)
            for rate in args.rates
            for gallery in galleries
        ]
        finder, clock, before, visits = FaceFinder(), count(), None, 0
        for number in np.random.default_rng(0).permutation(len(probes)):
            subject = probes[number].labels.subject
            video = visit(probes[number].load(Use.RGBD), finder, args.frames, clock, number)
            video = [frame.only(args.use) for frame in video]
            for each in recognizers:
                for how, names in watch(each, video).items():
                    counts = tally(names, subject, before, subject in each.gallery)
                    totals[each.false_accept_rate, how].update(counts)
            before, visits = subject, visits + bool(video)
    print(f"{model.name}, {args.use.label}: {visits} visits, {visits * args.frames:,} frames")
    print(" " * 38 + "".join(f"{f'{rate:.0%}, {how}':>18}" for rate, how in totals))
    for what in sorted(next(iter(totals.values()))):
        print(f"{what:<38}" + "".join(f"{counts[what]:18}" for counts in totals.values()))


if __name__ == "__main__":
    main()
