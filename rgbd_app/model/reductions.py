"""Learning the reductions of colour and depth features, and the code and detail blocks."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rgbd_app.face.features.cross_modal import OUTLINE_SIZE
from rgbd_app.face.features.descriptors import ORIENTATIONS
from rgbd_app.face.features.recipes import GRID_CELLS
from rgbd_app.face.features.shape import SHAPE_SIZE
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.learning.arrays import class_means, unit_rows
from rgbd_app.learning.kissme import kissme
from rgbd_app.learning.local_cca import Patch, local_cca
from rgbd_app.learning.s2cdl import S2CDL, Coder, OnIteration
from rgbd_app.model.augmented_set import MOST_TURN_DEGREES, AugmentedSet, frontal_weight
from rgbd_app.model.encoder import Projection
from rgbd_app.model.training_set import (
    TrainingSet,
    fit_block,
    fit_reduction,
    principal_axes,
    stored_projection,
)

N_CODE, N_DETAIL = 48, 112  # the lengths of the blocks; longer ones make a search slower
METRIC_REGULARIZATION = 0.2
# A reduction into the shared space also keeps directions of the modality's own. Depth has some
# from the real captures alone, and some from `_robust_depth`.
_N_COLOR = 160
_N_PLAIN, _N_ROBUST = 80, 112
N_LOCAL, N_OUTLINE, N_EMBEDDING = 112, 64, 32  # shared directions from each part of the features
_LOCAL_FLOOR, _COMMON_FLOOR = 5.0, 1.5  # see `_whitened_axes`
_PATCH_STEP_CELLS = 12
_PATCH_REACH = 0.8  # in steps, so that patches overlap
_REAL_WEIGHT = 4.0  # a capture of a synthetic identity has a weight of 1
_DEPTH_FLOOR = 1.0  # times the mean within-person variance

Coded = tuple[Projection, Coder, Projection, Projection]  # the first fields of an `Encoder`


class _Shared(NamedTuple):
    """The maps of colour and depth features into one space, and S²CDL's training data there.

    The rows are the real captures and then the synthetic ones. `color` and `depth` are centred, but
    not yet scaled to unit length.
    """

    matrices: list[np.ndarray]
    color: np.ndarray
    depth: np.ndarray
    canonical: np.ndarray


def coded_as_in_paper(
    data: TrainingSet, own: Projection, learner: S2CDL, on_iteration: OnIteration | None
) -> list[Coded]:
    """Run the paper's Algorithm 1 on each modality's own reduction, with the metric of eq. 17."""
    reductions = own, fit_reduction(data.depth, data.people)
    color, depth = reductions[0](data.color), reductions[1](data.depth)
    target = np.hstack([reductions[0](data.relit), reductions[1](data.shape)]) / np.sqrt(2)
    learner.fit(color, depth, target, on_iteration=on_iteration)

    coders = learner.color_, learner.depth_
    codes = [coders[0].canonical_codes(color), coders[1].canonical_codes(depth)]
    metric = kissme(np.vstack(codes), np.tile(data.people, 2), regularization=METRIC_REGULARIZATION)
    metric = metric[:, :N_CODE]
    metric = metric @ fit_block([each @ metric for each in codes], N_CODE)[0].matrix
    n_detail = min(N_DETAIL, color.shape[1], depth.shape[1], len(color) - 2)
    return [
        (reduce, coder, Projection(code.mean(axis=0), metric), fit_block([reduced], n_detail)[0])
        for reduce, coder, code, reduced in zip(
            reductions, coders, codes, (color, depth), strict=True
        )
    ]


def coded_in_shared_space(
    data: TrainingSet,
    own: Projection,
    augmented: AugmentedSet,
    learner: S2CDL,
    on_iteration: OnIteration | None,
) -> list[Coded]:
    """Run S²CDL in a space that colour and depth share, with the augmented data.

    Each reduction has the modality's own directions, which give the detail block, and then the
    shared ones, which give the code. Codes are compared by the canonical features that they
    reconstruct.
    """
    shared = _fit_shared(data, augmented)
    inputs = unit_rows(shared.color), unit_rows(shared.depth)
    learner.fit(*inputs, shared.canonical, on_iteration=on_iteration)
    atoms = learner.canonical_.dictionary
    metric = atoms @ principal_axes(learner.canonical_codes_ @ atoms)[:, :N_CODE]

    n_features = augmented.depth.shape[-1]
    plain = fit_reduction(data.depth[:, :n_features], data.people).matrix[:, :_N_PLAIN]
    both = [plain, _robust_depth(data, augmented)]
    in_depth = np.hstack([m / _rms_length(_centred(data.depth[:, :n_features]) @ m) for m in both])
    in_depth = np.pad(in_depth, [(0, data.depth.shape[1] - n_features), (0, 0)])
    in_color = own.matrix[:, :_N_COLOR]
    synthetic = _rows(augmented.depth[:, :, 0])
    synthetic = (synthetic - data.depth.mean(axis=0)[:n_features]) @ in_depth[:n_features]
    colors, depths = _centred(data.color) @ in_color, _centred(data.depth) @ in_depth
    n_detail = min(N_DETAIL, len(colors) - 2)
    details = (
        fit_block([unit_rows(colors)], n_detail)[0],
        fit_block([unit_rows(np.vstack([depths, depths, synthetic]))], n_detail)[0],
    )

    coded = []
    for side, (features, matrix) in enumerate([(data.color, in_color), (data.depth, in_depth)]):
        halves = [m / _rms_length(_centred(features) @ m) for m in (matrix, shared.matrices[side])]
        reduce = stored_projection(features.mean(axis=0), np.hstack(halves))
        n_own, n_shared = (half.shape[1] for half in halves)
        coder = (learner.color_, learner.depth_)[side]
        coder = replace(coder, dictionary=np.pad(coder.dictionary, [(0, 0), (n_own, 0)]))
        centre = coder.canonical_codes(reduce(features)).mean(axis=0)
        axes = np.pad(details[side].matrix, [(0, n_shared), (0, 0)])
        detail = Projection(reduce(features).mean(axis=0), axes)
        coded.append((reduce, coder, Projection(centre, metric), detail))
    return coded


def canonical_features(relit: np.ndarray, shape: np.ndarray, canonical: Coder) -> np.ndarray:
    """Make the input of the dictionary `canonical` from reduced colour and depth features.

    It is both side by side, or the sum of their shared parts if the model has a shared space.
    """
    width = canonical.dictionary.shape[1]
    if width > relit.shape[-1]:
        return unit_rows(np.hstack([relit, shape]))
    return unit_rows(unit_rows(relit[..., -width:]) + unit_rows(shape[..., -width:]))


def _fit_shared(data: TrainingSet, augmented: AugmentedSet) -> _Shared:
    """Fit the shared space to the histograms, the outlines and any embedding.

    Embedding the synthetic identities would be slow, so each has its real person's embeddings.
    """
    n_each = 2 * augmented.depth.shape[1]
    n_embedding = data.depth.shape[1] - augmented.depth.shape[-1]
    by_person = [np.resize(np.flatnonzero(data.people == p), n_each) for p in augmented.people]
    inherited = np.concatenate(by_person)

    def stacked(real: np.ndarray, synthetic: np.ndarray) -> np.ndarray:
        synthetic = _rows(synthetic).repeat(len(inherited) // len(_rows(synthetic)), axis=0)
        real = real[:, -synthetic.shape[1] - n_embedding :]
        completed = np.hstack([synthetic, real[inherited, synthetic.shape[1] :]])
        return np.vstack([real, completed], dtype=np.float32) - real.mean(axis=0)

    views = stacked(data.color, augmented.color), stacked(data.depth, augmented.depth)
    maps = [[part] for part in _correlated_histograms(data, augmented, *views)]
    for size, after, n_kept in (
        (OUTLINE_SIZE, n_embedding, N_OUTLINE),
        (n_embedding, 0, N_EMBEDDING),
    ):
        if size:
            parts = [view[:, -size - after : view.shape[1] - after] for view in views]
            pooled = np.vstack([part / _rms_length(part) for part in parts])
            axes = _whitened_axes(pooled, n_kept, _COMMON_FLOOR)
            for own, view, part in zip(maps, views, parts, strict=True):
                margins = view.shape[1] - size - after, after
                own.append(np.pad(axes / _rms_length(part), [margins, (0, 0)]))
    to_color, to_depth = map(np.hstack, maps)

    relit = stacked(data.relit, augmented.relit) @ to_color
    shape = stacked(data.shape, augmented.shape) @ to_depth
    whole = [np.pad(to_color, [(data.color.shape[1] - len(to_color), 0), (0, 0)]), to_depth]
    canonical = unit_rows(unit_rows(relit) + unit_rows(shape))
    return _Shared(whole, views[0] @ to_color, views[1] @ to_depth, canonical)


def _correlated_histograms(
    data: TrainingSet, augmented: AugmentedSet, color: np.ndarray, depth: np.ndarray
) -> list[np.ndarray]:
    """Return the maps under which the colour's and the depth's histograms correlate most."""
    people = np.unique(data.people, return_inverse=True)[1]
    n_synthetic = len(color) - len(data.people)
    labels = np.concatenate([people, len(people) + np.arange(n_synthetic) // 2])
    weights = np.concatenate(
        [_REAL_WEIGHT * frontal_weight(data.turn_degrees), np.ones(n_synthetic)]
    )
    noise = _rows(augmented.perturbations)
    noise = np.pad(noise, [(0, 0), (0, depth.shape[1] - noise.shape[1])])
    maps = local_cca(color, depth, labels, _patches(), weights=weights, noise=noise)
    kept = _whitened_axes(np.vstack([color @ maps[0], depth @ maps[1]]), N_LOCAL, _LOCAL_FLOOR)
    return [each @ kept for each in maps]


def _robust_depth(data: TrainingSet, augmented: AugmentedSet) -> np.ndarray:
    """Return the depth directions that best separate people despite noise and occlusion.

    Any embedding is left out, because the augmented data has none.
    """
    n_features, near = augmented.depth.shape[-1], data.turn_degrees < MOST_TURN_DEGREES
    real = data.depth[near, :n_features]
    means, classes, _ = class_means(real, data.people[near])
    between = [real - real.mean(axis=0), _rows(augmented.depth[:, :, 0]) - real.mean(axis=0)]
    within = [
        real - means[classes],
        _rows(augmented.depth[:, :, 0] - augmented.depth[:, :, 1]) / 2**0.5,
        _rows(augmented.perturbations),
        data.depth_changes[:, :n_features],
    ]
    spread, noise = (
        np.vstack([rows / len(rows) ** 0.5 for rows in kinds if len(rows)], dtype=np.float32)
        for kinds in (between, within)
    )
    axes = principal_axes(np.vstack([spread, noise[::2]]), 400)
    variances, directions = np.linalg.eigh(_gram(noise @ axes))
    whitening = directions / np.sqrt(variances.clip(0) + _DEPTH_FLOOR * variances.mean())
    return axes @ (whitening @ principal_axes(spread @ axes @ whitening)[:, :_N_ROBUST])


def _patches() -> list[Patch]:
    """For each patch of the face, list the colour's and the depth's histogram columns in it."""
    places = []
    for cell in GRID_CELLS:
        rows, columns = FACE_GRID.height // cell, FACE_GRID.width // cell
        down = (np.arange(rows) + 0.5) * FACE_GRID.height / rows
        across = (np.arange((columns + 1) // 2) + 0.5) * FACE_GRID.width / columns
        places += list(product(down, across))
    features = np.repeat(places, ORIENTATIONS, axis=0) / _PATCH_STEP_CELLS
    centres = product(*(np.arange(0.6, end, 1) for end in features.max(axis=0)))
    near = [np.flatnonzero(np.abs(features - c).max(axis=1) < _PATCH_REACH) for c in centres]
    return [(own, SHAPE_SIZE + np.concatenate([own, own + len(features)])) for own in near]


def _whitened_axes(centred: np.ndarray, n_kept: int, floor: float) -> np.ndarray:
    """Return partly whitened principal axes, scaled so that a typical row gets length 1.

    `floor` times the mean variance is added to each variance before whitening.
    """
    variances, axes = (each[..., -n_kept:] for each in np.linalg.eigh(_gram(centred)))
    matrix = axes / np.sqrt(variances + floor * variances.mean())
    return (matrix / _rms_length(centred @ matrix)).astype(np.float32)


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=0)


def _gram(rows: np.ndarray) -> np.ndarray:
    return (rows.T @ rows).astype(float)


def _rms_length(rows: np.ndarray) -> float:
    return float(np.sqrt(np.square(rows).sum() / len(rows)))


def _rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])
