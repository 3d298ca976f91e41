"""How long training takes, and how its time and memory grow: python benchmarks/training.py

First S²CDL and its metric at the paper's size. Then all that `rgbd-app train` does once the faces
are described (reduction, dictionaries, metric, calibration), at multiples of the built-in models'
training set. The features are generated: people in a hidden space, seen through three noisy views.
"""

import argparse
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.face.features.recipes import RECIPES, Features
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.kissme import kissme
from rgbd_app.learning.s2cdl import S2CDL
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.training import fit_model

KINECT_TRAIN_SAMPLES = 476
CAPTURES_EACH = 7
N_HIDDEN = 400
N_DENSE_FEATURES = 4400  # about as many as `dense` gives a modality

Job = Callable[[], object]


def features(n_samples: int, n_features: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Colour, depth and canonical features, and each row's person."""
    rng = np.random.default_rng(0)
    people = np.arange(n_samples) // CAPTURES_EACH
    spectrum = np.arange(1, N_HIDDEN + 1) ** -0.5
    identity = rng.normal(size=(people[-1] + 1, N_HIDDEN))[people]
    views = []
    for noise in 0.7, 0.7, 0.0:
        hidden = (identity + noise * rng.normal(size=identity.shape)) * spectrum
        seen = hidden @ rng.normal(size=(N_HIDDEN, n_features))
        views.append(unit_rows(seen).astype(np.float32))
    return views, people


def learner_job(n_samples: int) -> Job:
    (color, depth, canonical), people = features(n_samples, 1152)

    def train() -> object:
        learner = S2CDL(n_atoms=50, max_iter=30, tol=0).fit(color, depth, canonical)
        codes = [learner.color_.canonical_codes(color), learner.depth_.canonical_codes(depth)]
        return kissme(np.vstack(codes), np.tile(people, 2))

    return train


def model_job(n_samples: int) -> Job:
    views, people = features(n_samples, N_DENSE_FEATURES)
    captures = [
        Extracted(
            Labels(subject=str(person)),
            rgb=Features(color, None),
            depth=Features(None, depth),
            rgbd=Features(color, depth),
            canonical=canonical,
        )
        for color, depth, canonical, person in zip(*views, people, strict=True)
    ]
    return lambda: fit_model(captures, RECIPES["dense"])


def measure(name: str, prepare: Callable[[int], Job], n_samples: int) -> str:
    job = prepare(n_samples)
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB
    each_ms = 1000 * wall / n_samples
    return f"{name:<14}{n_samples:8}{wall:9.1f}{cpu:7.1f}{each_ms:11.1f}{peak_mb:9.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="*", default=[1, 2, 5, 10], metavar="N")
    rows = [("paper's size", learner_job, 400)]
    rows += [
        ("whole model", model_job, n * KINECT_TRAIN_SAMPLES) for n in parser.parse_args().times
    ]
    print("               samples  seconds  CPU s  ms/sample  peak MB")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so each row has its own peak
        for row in rows:
            print(pool.submit(measure, *row).result(), flush=True)


if __name__ == "__main__":
    main()
