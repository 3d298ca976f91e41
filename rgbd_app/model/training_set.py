"""The matrices that S²CDL learns from, and their reduction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import ModelError
from rgbd_app.learning.arrays import class_means, unit_rows
from rgbd_app.model.encoder import Projection
from rgbd_app.model.extraction import Extracted

N_COMPONENTS = 300
# Whitening adds a multiple of the mean variance to each variance, so as not to overfit the sample.
WHITENING_FLOOR = 0.3  # for the variation within a person
BLOCK_FLOOR = 1.5  # for a template's block
_EXACT_UP_TO = 600  # a matrix with more rows and columns gets a randomised SVD, which is faster


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The features of the training captures, with a row for each capture.

    relit, shape: the colour and depth features of the capture's target; see `target_rows`.
    infrared: NaN in the rows of captures that have none.
    depth_changes: variation that the depth reduction should ignore, with a row for each capture
        that has only depth. A row is the capture's difference from its person's mean, plus the mean
        difference of all such captures from the paired ones.
    """

    color: np.ndarray
    depth: np.ndarray
    relit: np.ndarray
    shape: np.ndarray
    people: np.ndarray
    infrared: np.ndarray
    turn_degrees: np.ndarray
    depth_changes: np.ndarray

    @staticmethod
    def of(extracted: Sequence[Extracted]) -> "TrainingSet":
        """Collect the results of `extract(..., for_training=True)` that are named and complete."""
        usable = [each for each in extracted if each.labels.subject and each.canonical is not None]
        people = np.array([each.labels.subject for each in usable])
        if len(set(people)) < 2 or len(set(people)) == len(usable):
            raise ModelError(
                "Training needs named faces with both colour and depth, of two people or more and "
                f"with several captures each; found {len(usable)} of {len(set(people))} people."
            )
        turns = [each.turn_degrees for each in usable]
        targets = [usable[row] for row in target_rows([each.labels for each in usable], turns)]
        color = np.array([each.rgb.color for each in usable if each.rgb])
        depth = np.array([each.depth.depth for each in usable if each.depth])
        none = np.full_like(color[0], np.nan)
        return TrainingSet(
            color=color,
            depth=depth,
            relit=np.array([each.canonical for each in targets]),
            shape=np.array([each.depth.depth for each in targets if each.depth]),
            people=people,
            turn_degrees=np.array(turns),
            infrared=np.array([none if e.infrared is None else e.infrared for e in usable]),
            depth_changes=_depth_changes(extracted, set(people), depth.mean(axis=0)),
        )

    @property
    def infrared_rows(self) -> np.ndarray:
        return np.flatnonzero(np.isfinite(self.infrared[:, 0]))

    def subset(self, rows: np.ndarray) -> "TrainingSet":
        by_capture = (name for name in vars(self) if name != "depth_changes")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_capture})


def target_rows(labels: Sequence[Labels], turns: Sequence[float]) -> list[int]:
    """Return, for each capture, the index of the capture that is its training target.

    The target is the person's first neutral capture in the same session. Failing that, it is their
    first neutral capture in any session, or else their most frontal one.
    """
    by_person: dict[str | None, int] = {}
    by_session: dict[tuple[str | None, str | None], int] = {}
    for row in sorted(range(len(labels)), key=lambda i: -1 if labels[i].is_neutral else turns[i]):
        by_person.setdefault(labels[row].subject, row)
        if labels[row].is_neutral:
            by_session.setdefault((labels[row].subject, labels[row].session), row)
    return [by_session.get((e.subject, e.session), by_person[e.subject]) for e in labels]


def _depth_changes(
    extracted: Sequence[Extracted], paired: set[str], mean: np.ndarray
) -> np.ndarray:
    """The `paired` people are left out, so that calibration's folds have not seen them."""
    by_person = defaultdict(list)
    for each in extracted:
        subject = each.labels.subject
        if subject and subject not in paired and each.depth and not each.rgb:
            by_person[subject].append(each.depth.depth)
    repeated = [np.array(own) for own in by_person.values() if len(own) > 1]
    if not repeated:
        return np.empty((0, len(mean)), mean.dtype)
    by_their_sensor = np.vstack(repeated).mean(axis=0) - mean
    return np.vstack([own - own.mean(axis=0) for own in repeated]) + by_their_sensor


def fit_reduction(
    features: np.ndarray, people: np.ndarray, floor: float = WHITENING_FLOOR
) -> Projection:
    """Fit a PCA that also whitens the variation within a person.

    The directions that best separate people come first.
    """
    mean = features.mean(axis=0)
    centred = (features - mean).astype(float)
    axes = principal_axes(centred)[:, :N_COMPONENTS]
    reduced = centred @ axes
    means, classes, _ = class_means(reduced, people)
    within = reduced - means[classes]
    variances, directions = np.linalg.eigh(within.T @ within / len(within))
    whitening = directions / np.sqrt(variances.clip(0) + floor * variances.mean() + 1e-12)
    return stored_projection(mean, axes @ whitening @ principal_axes(reduced @ whitening))


def stored_projection(mean: np.ndarray, matrix: np.ndarray) -> Projection:
    rounded = (matrix / np.abs(matrix).max()).astype(np.float16)  # which halves the model's file
    return Projection(mean.astype(np.float32), rounded.astype(np.float32))


def fit_block(views: Sequence[np.ndarray], n_kept: int) -> list[Projection]:
    """Fit partly whitened principal axes that all `views` share, with a centre for each view.

    The strongest directions are those that whole groups share, such as sex or a beard. Left as
    they are, they make strangers within a group look alike, and so raise everyone's threshold.
    """
    means = [view.mean(axis=0) for view in views]
    pooled = np.vstack([unit_rows(view - mean) for view, mean in zip(views, means, strict=True)])
    axes = principal_axes(pooled.astype(float))[:, :n_kept]
    variances = (pooled @ axes).var(axis=0)
    floor = BLOCK_FLOOR * variances.sum() / max(len(variances), 1) + 1e-12
    matrix = (axes / np.sqrt(variances + floor)).astype(np.float32)
    return [Projection(mean, matrix) for mean in means]


def principal_axes(centred: np.ndarray, n_least: int = N_COMPONENTS) -> np.ndarray:
    """Return the principal axes as columns, by falling variance.

    A large matrix gets only `n_least` axes. A small one gets all, from its smaller Gram matrix.
    """
    if min(centred.shape) > _EXACT_UP_TO:
        from sklearn.utils.extmath import randomized_svd

        return randomized_svd(centred, n_least, n_iter=2, random_state=0)[2].T
    if len(centred) >= centred.shape[1]:
        return np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    variances, scores = np.linalg.eigh(centred @ centred.T)
    kept = np.flatnonzero(variances > 1e-9 * variances.max())[::-1]
    return centred.T @ scores[:, kept] / np.sqrt(variances[kept])
