"""How long a search takes in a large gallery, and what else grows with the gallery.

    python -m benchmarks.search [--sizes 10000 100000] [--use rgbd] [--model NAME]

Templates are random vectors of the model's real width, five to a person, beside tiny captures.
Each search includes the look at the file that notices other processes' changes.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Box, Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.model.template import Template
from rgbd_app.recognition.matcher import Matcher

CAPTURES_EACH = 5
SEARCHES = 200


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def random_view(rng: np.random.Generator, model: Model, use: Use) -> View:
    width = sum(model.encoders[part].size for part in use.parts)
    vector = (rng.normal(size=width) / np.sqrt(width)).astype(np.float32)
    frame = Frame(rng.integers(0, 256, (2, 2, 3), np.uint8))
    return View(Capture(frame, Box(0, 0, 1, 1)), Template(use, vector))


def measure(gallery: Gallery, model: Model, use: Use, size: int) -> dict[str, float]:
    rng = np.random.default_rng(size)
    for person in range(size // CAPTURES_EACH):
        views = [random_view(rng, model, use) for _ in range(CAPTURES_EACH)]
        gallery.add(f"Person {person}", views, model)
    matcher, newcomer = Matcher(model, gallery), random_view(rng, model, use)
    probe = newcomer.template
    times = {"load all templates": milliseconds(matcher.refresh)}
    searches = [milliseconds(lambda: matcher.search(probe)) for _ in range(SEARCHES)]
    times["search, median"], times["search, 95th percentile"] = np.percentile(searches, (50, 95))
    times["enrol one more"] = milliseconds(lambda: gallery.add("Newcomer", [newcomer], model))
    times["search after enrolling"] = milliseconds(lambda: matcher.search(probe))
    assert matcher.search(probe)[0].name == "Newcomer"
    times["list the people"] = milliseconds(gallery.people)
    times["delete a person"] = milliseconds(lambda: gallery.delete("Newcomer"))
    times["search after deleting"] = milliseconds(lambda: matcher.search(probe))
    print(f"{size:,} {use} templates of {len(probe.vector):,} numbers, one thread")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--use", type=Use, choices=list(RGBD_USES), default=Use.RGBD)
    parser.add_argument("--model")
    args = parser.parse_args()
    model = open_model(args.model)
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            os.environ["RGBD_APP_HOME"] = folder  # deleting a person clears that folder's cache
            times = measure(Gallery(Path(folder) / "gallery.db"), model, args.use, size)
        for what, duration in times.items():
            print(f"  {what:<26}{duration:9.1f} ms")


if __name__ == "__main__":
    main()
