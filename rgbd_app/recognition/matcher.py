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

_MISLABELLED_RATE = 0.01  # the share of wrongly named captures that enrolment may accept


class Matcher:
    """Searches one gallery with one model. Not thread-safe.

    It searches the captures that the model has encoded. `reencodes` makes it encode the others.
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
        """Take in any changes to the gallery. `search` does this by itself."""
        self._is_behind |= self.index.refresh()  # stays set if what follows fails
        if not self._is_behind:
            return
        self.changes += 1
        has_all = len(self.index) == self.gallery.count_captures()  # far quicker than `unencoded`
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
        """Do `search` without checking the gallery for changes first.

        People who were enrolled in different modalities are scored apart, and merged by z-score.
        """
        scored = []
        for use, matrix in self.index.matrices_for(probe.use):
            found = matrix.best(self.model.query(probe, use), max(top, COHORT_SIZE + 1) + 1)
            best = [(entry, score) for entry, score in found if entry.name != without]
            if not (best and self.model.compares(use, probe.use)):
                continue
            first = Template(use, matrix.vectors([best[0][0].capture_id])[0])
            decide_on = partial(
                decide,
                statistics=self.calibration.get(Pairing(use, probe.use)),
                false_accept_rate=false_accept_rate,
                cohort=[score for _, score in best[1:]],
                n_people=len(matrix.captures_of) - (without in matrix.captures_of),
                n_templates=len(self.index),
                n_attempts=n_attempts,
                camera_bias=self._camera_bias(first, probe),
            )
            scored += [(entry, use, decide_on(score)) for entry, score in best[:top]]
        people: dict[str, Candidate] = {}
        for entry, use, decision in sorted(scored, key=lambda each: -each[2].z_score):
            if entry.name not in people:
                ranked = decision.at_rank(len(people) + 1)
                people[entry.name] = Candidate(entry.name, entry.capture_id, use, ranked)
        return list(people.values())[:top]

    def contradiction(self, name: str, probes: Sequence[Template]) -> int | None:
        """Check whether the probes may show the person `name`, and return None if they may.

        If they clearly show someone else, return the id of that person's capture that is most like
        them, for the user to compare. A probe may show the person if it scores higher with their
        captures than a stranger would, and higher than it does with the other enrolled people.
        """
        self.refresh()
        unlike = None
        for probe in probes:
            for use, matrix in self.index.matrices_for(probe.use):
                captures = sorted(matrix.captures_of.get(name, ()))
                statistics = self.calibration.get(Pairing(use, probe.use))
                if not (captures and statistics and set(use.parts) & set(probe.use.parts)):
                    continue
                query, rate = self.model.query(probe, use), _mislabelled_rate(statistics)
                scores = matrix.vectors(captures) @ query
                cohort = [
                    s for other, s in matrix.best(query, COHORT_SIZE + 1) if other.name != name
                ]
                judge = partial(decide, float(scores.max()), statistics, false_accept_rate=rate)
                decisions = judge(), judge(cohort=cohort, n_people=len(matrix.captures_of))
                if all(each.accepted or each.threshold is None for each in decisions):
                    return None
                unlike = captures[scores.argmax()]
        return unlike

    def _camera_bias(self, enrolled: Template, probe: Template) -> float:
        """There is none if the pairing was recalibrated on this gallery, and so on its camera."""
        is_seen = Pairing(enrolled.use, probe.use) in self.recalibration
        return 0.0 if is_seen else float(camera_bias(self.model, enrolled, probe))


def _mislabelled_rate(statistics: ScoreStatistics) -> float:
    """The false-accept rate at which a new capture is checked against its person's others.

    A weak model needs a higher rate than the usual one to accept people's own captures. The excess
    is doubled, because such a model does worse still on unfamiliar photographs.
    """
    needed = 1 - NormalDist(statistics.mean, statistics.deviation).cdf(statistics.genuine_low)
    return min(_MISLABELLED_RATE + 2 * max(needed - _MISLABELLED_RATE, 0), 0.5)
