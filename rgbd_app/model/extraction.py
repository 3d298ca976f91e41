"""Extracting the features of many samples, on all cores."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.face.canonical.relit import relight
from rgbd_app.face.face import Face
from rgbd_app.face.features import alignment
from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.features.recipes import Dense, Features, Recipe
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.imaging.frame import RGBD_USES, Frame, Use
from rgbd_app.progress import Progress, no_progress

_MOST_ALIGNED = 1000  # each takes 430 kB


class AlignedFace(NamedTuple):
    """A capture's colour, relit colour and depth, on the face grid."""

    picture: Aligned
    relit: Aligned
    surface: Aligned


@dataclass(frozen=True, eq=False)
class Extracted:
    """The features of a sample's largest face. A field is None if no face was found for it.

    rgb, depth, rgbd: the features from colour alone, from depth alone, and from both.
    canonical: the colour features of the relit face, which are training's target.
    turn_degrees: how far the face is from frontal, for choosing a target among captures.
    error: why the sample could not be read.
    digests: the hashes of its images, separated by spaces. A model lists those it was trained on.
    infrared: the features of the face in the frame's infrared.
    aligned: the input to augmentation. It shows the face, so it is never cached.
    """

    labels: Labels
    rgb: Features | None = None
    depth: Features | None = None
    rgbd: Features | None = None
    canonical: np.ndarray | None = None
    turn_degrees: float = 0.0
    error: str | None = None
    digests: str = ""
    infrared: np.ndarray | None = None
    aligned: AlignedFace | None = None


def extract(
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    paper_landmarks: bool = False,
    for_training: bool = False,
    keep_aligned: bool = False,
    progress: Progress = no_progress,
) -> list[Extracted]:
    """Return one result per sample, in order. An unreadable sample only gets an `error`.

    paper_landmarks: describe the depth where the colour, or the data set's landmarks, put the face.
    for_training: add `canonical`, and take `rgb` and `depth` from the face found with both.
    keep_aligned: with `for_training` and dense features, add `aligned` to at most `_MOST_ALIGNED`
        results, which are chosen at random.
    """
    local = threading.local()
    kept = np.random.default_rng(0).permutation(len(samples)) < _MOST_ALIGNED
    kept &= keep_aligned and isinstance(recipe, Dense)

    def work(sample: Sample, is_kept: bool) -> Extracted:
        if not hasattr(local, "finder"):
            local.finder = FaceFinder()
        try:
            frame = sample.load(Use.RGBD)
        except InputError as error:
            return Extracted(sample.labels, error=str(error))
        if not (paper_landmarks or for_training):
            return _by_each_use(sample.labels, frame, local.finder, recipe)
        visible = frame if frame.use is Use.IR else replace(frame, infrared=None)
        face = (
            local.finder.from_landmarks(visible)
            if paper_landmarks
            else _largest(local.finder, visible)
        )
        found = _from_one_face(sample.labels, frame, face, recipe, for_training, is_kept)
        in_infrared = face and local.finder.in_infrared(frame, face.mesh, exact=False)
        if not in_infrared:
            return found
        return replace(found, infrared=recipe.color(in_infrared.as_seen(frame), in_infrared))

    results: list[Extracted] = []
    pool = ThreadPoolExecutor(os.cpu_count())  # the networks and OpenCV release the GIL
    try:
        with threadpool_limits(1):
            for result in pool.map(work, samples, kept):
                results.append(result)
                progress("Describing faces", len(results), len(samples))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _largest(finder: FaceFinder, frame: Frame) -> Face | None:
    return next(iter(finder.find(frame)), None)


def _by_each_use(labels: Labels, frame: Frame, finder: FaceFinder, recipe: Recipe) -> Extracted:
    found = {}
    for use in RGBD_USES if frame.use is Use.RGBD else [frame.use]:
        part = frame.only(use)
        if face := _largest(finder, part):
            found[use] = recipe.describe(part, face)
    infrared = None
    if frame.infrared is not None and (face := _largest(finder, frame.only(Use.IR))):
        infrared = recipe.describe(frame.only(Use.IR), face).infrared
    return Extracted(
        labels, found.get(Use.RGB), found.get(Use.DEPTH), found.get(frame.use), infrared=infrared
    )


def _from_one_face(
    labels: Labels,
    frame: Frame,
    face: Face | None,
    recipe: Recipe,
    with_canonical: bool,
    with_aligned: bool,
) -> Extracted:
    if face is None:
        return Extracted(labels)
    both, canonical, aligned = recipe.describe(frame, face), None, None
    if with_canonical and face.use is Use.RGBD:
        relit = relight(frame, face).relit_frame(frame)
        canonical = recipe.color(relit, face)
        aligned = _aligned(frame, relit, face) if with_aligned else None
    return Extracted(
        labels,
        rgb=Features(both.color, None) if face.use.has_color else None,
        depth=Features(None, both.depth) if face.use.has_depth else None,
        rgbd=both,
        canonical=canonical,
        turn_degrees=float(np.hypot(face.angles.yaw, face.angles.pitch)),
        digests=" ".join(sorted(frame_digests(frame))),
        aligned=aligned,
    )


def _aligned(frame: Frame, relit: Frame, face: Face) -> AlignedFace:
    assert frame.color is not None and relit.color is not None and frame.depth_mm is not None
    assert face.mesh is not None and face.camera is not None and face.pose is not None
    return AlignedFace(
        alignment.frontal_color(*alignment.face_crop(frame.color, face.mesh)),
        alignment.frontal_color(*alignment.face_crop(relit.color, face.mesh)),
        alignment.frontal_depth(frame.depth_mm, face.camera, face.pose),
    )
