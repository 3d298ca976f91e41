"""Measure how faces differ across many people and cameras, for model/population.py.

python -m tools.fit_population LFW DATASET

Of LFW it reads the people L–Z only, and keeps means, covariances and the centres of groups of 20
people or more. The data set adds only how one person varies, with pose and in infrared, so that
its people stay fit to calibrate on. It needs dlib's embedding.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd
from tqdm import tqdm

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Box, Frame
from rgbd_app.learning.arrays import class_means
from rgbd_app.model.encoder import feature_parts
from rgbd_app.model.extraction import extract
from rgbd_app.model.population import Population
from rgbd_app.model.training_set import TrainingSet
from rgbd_app.paths import resource
from tools.coverings import through_a_camera

DEEP = RECIPES["deep"]
PHOTOS_EACH, RESHOT_PEOPLE, FRONTAL_DEGREES = 3, 900, 14
N_CONDITIONS = 12
N_GROUPS, GROUP_AXES, LEAST_GROUP, SOFTNESS = 24, 16, 20, 2.0


def photographs(lfw: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each photograph's person and features. Some are repeated with a simulated camera."""
    recipe, finder, rng, reshot = DEEP, FaceFinder(), np.random.default_rng(0), 0
    for person in tqdm(sorted(lfw.glob("[L-Z]*"))):
        pictures = [read_color(file) for file in sorted(person.glob("*.jpg"))[:PHOTOS_EACH]]
        for face in finder.find(Frame(pictures[0]))[:1]:
            if reshot < RESHOT_PEOPLE and np.hypot(*face.angles[:2]) < FRONTAL_DEGREES:
                size = face.box[2:] * rng.uniform((0.85, 0.8), (1.25, 1.2))
                tight = pictures[0][
                    Box(*(face.box.centre - size / 2), *size).slices(pictures[0].shape)
                ]
                pictures += [
                    through_a_camera(p, rng) for p in (tight, pictures[0])[: 1 + reshot % 2]
                ]
                reshot += 1
        for frame in map(Frame, pictures):
            yield from ((person.name, recipe.color(frame, f)) for f in finder.find(frame)[:1])


def variation(features: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Subtract each person's mean from their rows, without bias. Skip people with one row."""
    means, rows, counts = class_means(features, people)
    several = counts[rows] > 1
    return (features - means[rows])[several] / np.sqrt(1 - 1 / counts[rows][several, None])


def fit(
    features: np.ndarray,
    people: np.ndarray,
    more_variation: np.ndarray,
    *,
    n_axes: int,
    n_kept: int,
    floor: float,
    flatness: float,
    n_conditions: int = 0,
) -> Population:
    """Whiten the variation within a person, and then partly whiten that between people.

    floor: the multiple of the mean within-person variance that is added to each such variance.
    flatness: a lower value whitens the variation between people more.
    """
    mean = features.mean(axis=0)
    centred, within = features - mean, np.vstack([variation(features, people), more_variation])
    everything = np.vstack([centred, more_variation])
    axes = randomized_svd(everything, n_axes, n_iter=3, random_state=0)[2].T
    variances, directions = np.linalg.eigh(np.cov(within @ axes, rowvar=False))
    axes = axes @ directions / np.sqrt(variances.clip(0) + floor * variances.mean())
    variances, directions = np.linalg.eigh(np.cov(centred @ axes, rowvar=False))
    variances, axes = variances[::-1][:n_kept], axes @ directions[:, ::-1][:, :n_kept]
    scales = 1 / np.sqrt(1 + variances / (flatness * np.median(variances)))

    leading = (centred @ axes)[:, :GROUP_AXES]
    groups = KMeans(N_GROUPS, n_init=3, random_state=0).fit(leading)
    members = [groups.labels_ == group for group in range(N_GROUPS)]
    members = [rows for rows in members if len(set(people[rows])) >= LEAST_GROUP]
    projected = centred @ axes * scales
    centres = np.array([projected[rows].mean(axis=0) for rows in members])
    sharpness = (
        (np.arange(n_kept) < GROUP_AXES)
        / scales**2
        / (2 * SOFTNESS * groups.inertia_ / leading.size)
    )
    *_, within_axes = randomized_svd(variation(features, people), 2 * N_CONDITIONS, random_state=0)
    conditions = within_axes[:n_conditions].T
    conditions = conditions / (centred @ conditions).std(axis=0)
    rough = Population(mean, axes * scales, centres, sharpness, conditions)
    length = np.median(np.linalg.norm(rough(features), axis=1))
    return Population(
        mean, rough.matrix / length, centres / length, sharpness * length**2, conditions
    )


def fit_all(features: np.ndarray, people: np.ndarray, lab: TrainingSet) -> dict[str, np.ndarray]:
    rows = lab.infrared_rows
    infrared = lab.infrared[rows] - (lab.infrared[rows] - lab.color[rows]).mean(axis=0)
    in_the_lab = variation(
        np.vstack([lab.color, infrared]), np.concatenate([lab.people, lab.people[rows]])
    )
    (descriptors, _, embedding), (lab_descriptors, _, lab_embedding) = (
        feature_parts(each.astype(np.float32), DEEP.n_outline, DEEP.n_embedding)
        for each in (features, in_the_lab)
    )
    texture = fit(
        descriptors,
        people,
        lab_descriptors,
        n_axes=600,
        n_kept=176,
        floor=0.3,
        flatness=1,
        n_conditions=N_CONDITIONS,
    )
    likeness = fit(embedding, people, lab_embedding, n_axes=128, n_kept=72, floor=0.3, flatness=3)
    arrays = texture.arrays("texture") | likeness.arrays("likeness")
    return {key: a.astype("<f2" if key.endswith("matrix") else "<f4") for key, a in arrays.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("dataset", type=Path, help="with colour, depth and infrared")
    args = parser.parse_args()
    people, features = map(np.array, zip(*photographs(args.lfw), strict=True))
    lab = TrainingSet.of(extract(open_dataset(args.dataset).samples, DEEP, for_training=True))
    np.savez_compressed(resource("models/population.npz"), **fit_all(features, people, lab))


if __name__ == "__main__":
    main()
