"""Ranks a gallery's people for a probe, with the decision on each."""

from collections.abc import Sequence
from functools import partial
from statistics import NormalDist

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.index import Index
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.model.calibration import Calibration, ScoreStatistics
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.decision import (
    COHORT_SIZE,
    DEFAULT_FALSE_ACCEPT_RATE,
    camera_bias,
    decide,
)
from rgbd_app.recognition.result import Candidate

_MISLABELLED_RATE = 0.01  # of other people's captures, that may be accepted under a known name


class Matcher:
    """Searches one gallery with one model. Not thread-safe.

    It sees the captures that the model has encoded. With `reencodes`, it encodes the rest first.
    `changes` counts the times that it has found the gallery changed.
    """

    def __init__(self, model: Model, gallery: Gallery, *, reencodes: bool = False) -> None:
        self.model, self.gallery, self._reencodes = model, gallery, reencodes
        self._is_behind = False
        self.changes = 0
        self.recalibration: Calibration = {}
        self.index = Index(gallery, model.fingerprint)

    @property
    def calibration(self) -> Calibration:
        return self.model.calibration | self.recalibration

    def refresh(self) -> None:
        """Catch up with the gallery. Every search does."""
        self._is_behind |= self.index.refresh()  # stays set if what follows fails
        if not self._is_behind:
            return
        self.changes += 1
        has_all = len(self.index) == self.gallery.count_captures()  # which is quick to ask
        if self._reencodes and not has_all and self.gallery.unencoded(self.model):
            reencode(self.gallery, self.model)
        self.recalibration = self.gallery.calibration(self.model) or {}
        self._is_behind = self.index.refresh()

    def search(
        self,
        probe: Template,
        *,
        top: int = 5,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        n_attempts: float = 1,
        without: str | None = None,
    ) -> list[Candidate]:
        """The best `top` people, each by their best capture, as if `without` were not enrolled."""
        self.refresh()
        return self.ranking(probe, top, false_accept_rate, n_attempts=n_attempts, without=without)

    def ranking(
        self,
        probe: Template,
        top: int,
        false_accept_rate: float,
        *,
        n_attempts: float = 1,
        without: str | None = None,
    ) -> list[Candidate]:
        """`search` in the gallery as last seen.

        People who were enrolled in different modalities are scored apart, and merged by z-score.
        """
        ranked = []
        for use, shelf in self.index.serving(probe.use):
            found = shelf.best(self.model.query(probe, use), max(top, COHORT_SIZE + 1) + 1)
            best = [(entry, score) for entry, score in found if entry.name != without]
            if not (best and self.model.compares(use, probe.use)):
                continue
            first = Template(use, shelf.vectors([best[0][0].capture_id])[0])
            judge = partial(
                decide,
                statistics=self.calibration.get(Pairing(use, probe.use)),
                false_accept_rate=false_accept_rate,
                cohort=[score for _, score in best[1:]],
                n_people=len(shelf.captures_of) - (without in shelf.captures_of),
                n_templates=len(self.index),
                n_attempts=n_attempts,
                camera_bias=self._camera_bias(first, probe),
            )
            ranked += [(entry, use, partial(judge, score)) for entry, score in best[:top]]
        people: dict[str, Candidate] = {}
        for entry, use, judge in sorted(ranked, key=lambda each: -each[2]().z_score):
            if entry.name not in people:
                decision = judge(rank=len(people) + 1)
                people[entry.name] = Candidate(entry.name, entry.capture_id, use, decision)
        return list(people.values())[:top]

    def contradiction(self, name: str, probes: Sequence[Template]) -> int | None:
        """A capture of `name`, if the probes are clearly unlike every one that can tell.

        A probe must stand out both from strangers at large and from the others who are enrolled.
        """
        self.refresh()
        unlike = None
        for probe in probes:
            for use, shelf in self.index.serving(probe.use):
                captures = sorted(shelf.captures_of.get(name, ()))
                statistics = self.calibration.get(Pairing(use, probe.use))
                if not (captures and statistics and set(use.parts) & set(probe.use.parts)):
                    continue
                query, rate = self.model.query(probe, use), _mislabelled_rate(statistics)
                scores = shelf.vectors(captures) @ query
                cohort = [
                    s for other, s in shelf.best(query, COHORT_SIZE + 1) if other.name != name
                ]
                judge = partial(decide, float(scores.max()), statistics, false_accept_rate=rate)
                decisions = judge(), judge(cohort=cohort, n_people=len(shelf.captures_of))
                if all(each.accepted or each.threshold is None for each in decisions):
                    return None
                unlike = captures[scores.argmax()]
        return unlike

    def _camera_bias(self, enrolled: Template, probe: Template) -> float:
        """A pairing that was recalibrated on the gallery has seen its camera."""
        is_seen = Pairing(enrolled.use, probe.use) in self.recalibration
        return 0.0 if is_seen else float(camera_bias(self.model, enrolled, probe))


def _mislabelled_rate(statistics: ScoreStatistics) -> float:
    """A weak model needs a looser rate to accept people's own captures.

    What it needs beyond the aim is doubled, as it does worse still on unfamiliar photographs.
    """
    needed = 1 - NormalDist(statistics.mean, statistics.deviation).cdf(statistics.genuine_low)
    return min(_MISLABELLED_RATE + 2 * max(needed - _MISLABELLED_RATE, 0), 0.5)
