"""Enrols a data set in temporary galleries, and identifies its probes on several threads."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from rgbd_app.datasets.sample import Sample
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.evaluation.enrolling import origins, readings
from rgbd_app.evaluation.identifier import (
    CheckedFace,
    EnrolledSet,
    Identifier,
    ScoredAnswer,
    trial_of,
)
from rgbd_app.evaluation.options import Options
from rgbd_app.evaluation.takes import takes_among
from rgbd_app.evaluation.trial import Trial
from rgbd_app.gallery.file import temporary
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing

_MOST_THREADS = 4  # More threads would wait on the GIL, and each needs its own face finders.


def answer_probes(
    model: Model,
    enrolled: Sequence[Sample],
    probes: Sequence[Sample],
    pairings: Sequence[Pairing],
    options: Options,
) -> tuple[list[Trial], dict[str, str]]:
    """Return a trial for each pairing, and the reason for each file that enrolment refused."""
    local, refused = threading.local(), dict[str, str]()
    people = sorted({sample.labels.subject or "" for sample in enrolled})

    def enrol(use: Use, path: Path) -> EnrolledSet:
        gallery, title = Gallery(path), f"{model.name}: enrolling in {use.label}"
        enroller = Enroller(model, gallery, force=options.force)
        summary = enrol_all(enroller, readings(enrolled, use, title, options.progress))
        refused.update(summary.refused)
        rows = origins(gallery, enrolled)
        return EnrolledSet(gallery, people, {n: enrolled[row].labels for n, row in rows.items()})

    def identify(rows: Sequence[int]) -> list[ScoredAnswer]:
        if not hasattr(local, "identifiers"):
            rate = options.false_accept_rate
            local.identifiers = {
                use: Identifier(model, each, rate) for use, each in galleries.items()
            }
        frames, seen = [probes[row] for row in rows], dict[Use, CheckedFace | None]()
        if len(frames) > 1:
            return [local.identifiers[use].take(frames, probe) for use, probe in pairings]
        still = replace(frames[0], load=cache(frames[0].load))
        return [local.identifiers[use].still(still, probe, seen) for use, probe in pairings]

    # Each take is identified as a whole, and each of its frames is also identified alone.
    takes = [tuple(rows) for rows in takes_among(probes, range(len(probes)))]
    frames: list[tuple[int, ...]] = [(row,) for row in range(len(probes))]
    jobs, done = list(dict.fromkeys(takes + frames)), dict[tuple[int, ...], list[ScoredAnswer]]()
    with ExitStack() as stack, threadpool_limits(1):
        galleries = {
            use: enrol(use, stack.enter_context(temporary()))
            for use in dict.fromkeys(pairing.gallery for pairing in pairings)
        }
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            for job, scored in zip(jobs, pool.map(identify, jobs), strict=True):
                done[job] = scored
                options.progress(f"{model.name}: identifying", len(done), len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)

    def trial(groups: Sequence[tuple[int, ...]], column: int) -> Trial:
        labels = [probes[rows[0]].labels for rows in groups]
        return trial_of(labels, [done[rows][column] for rows in groups], people)

    return [
        replace(trial(takes, column), by_frame=trial(frames, column) if takes != frames else None)
        for column in range(len(pairings))
    ], refused
