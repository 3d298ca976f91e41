"""How long S²CDL and KISSME take to train, and how that grows: python benchmarks/training.py

The features are generated: people in a hidden space with a falling spectrum, seen through three
linear views with noise. Time depends on the sizes alone, as every iteration does the same work.
"""

import argparse
import time
import tracemalloc

import numpy as np

from rgbd_app.learning.arrays import unit_rows
from rgbd_app.learning.kissme import kissme
from rgbd_app.learning.s2cdl import S2CDL

PAPER = {"n_samples": 400, "n_features": 1152, "n_atoms": 50}
KINECT_TRAIN_SAMPLES = 476
CAPTURES_EACH = 7


def features(n_samples: int, n_features: int) -> tuple[list[np.ndarray], np.ndarray]:
    rng = np.random.default_rng(0)
    people = np.arange(n_samples) // CAPTURES_EACH
    spectrum = np.arange(1, n_features + 1) ** -0.5
    identity = rng.normal(size=(people[-1] + 1, n_features))[people]
    views = []
    for noise in 0.7, 0.7, 0.0:
        hidden = (identity + noise * rng.normal(size=identity.shape)) * spectrum
        views.append(unit_rows(hidden @ rng.normal(size=(n_features, n_features))))
    return views, people


def measure(n_samples: int, n_features: int, n_atoms: int, iterations: int) -> None:
    views, people = features(n_samples, n_features)

    def train(max_iter: int) -> S2CDL:
        learner = S2CDL(n_atoms=n_atoms, max_iter=max_iter, tol=0).fit(*views)
        codes = [learner.color_.canonical_codes(views[0]), learner.depth_.canonical_codes(views[1])]
        kissme(np.vstack(codes), np.tile(people, 2))
        return learner

    tracemalloc.start()  # slows the code, so it gets a short run of its own
    train(1)
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()

    start = time.perf_counter()
    coder = train(iterations).color_
    seconds = time.perf_counter() - start
    start = time.perf_counter()
    for sample in views[0][:100]:
        coder.canonical_codes(sample)
    code_ms = (time.perf_counter() - start) * 1000 / 100
    print(
        f"{n_samples:7} {n_features:8} {n_atoms:5} {seconds:8.2f} "
        f"{1000 * seconds / n_samples:9.2f} {peak_mb:7.0f} {code_ms:11.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=30)
    iterations = parser.parse_args().iterations
    print("samples features atoms  seconds ms/sample peak MB one code ms")
    measure(**PAPER, iterations=iterations)
    for times in 1, 2, 5, 10:
        measure(times * KINECT_TRAIN_SAMPLES, 300, 200, iterations)


if __name__ == "__main__":
    main()
