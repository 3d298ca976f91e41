"""The result of identification, in which each probe is searched for in a gallery."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.results import ProbeOutcome, Result, ScoreRow
from rgbd_app.evaluation.takes import count_takes, take_of
from rgbd_app.evaluation.trial import Trial
from rgbd_app.learning import error_rates
from rgbd_app.learning.error_rates import Rate, Scores

NO_PROBE = "enrolled, but with no probe"
STRANGER = "not in the gallery, so counted only towards false accepts"
NOT_ENROLLED = "could not be enrolled, so counted as wrong"


@dataclass(frozen=True, eq=False)
class Identification(Result):
    """The pooled trials of one method on one task.

    To estimate false accepts, each probe's best impostor score stands for a stranger's score.
    """

    trials: Sequence[Trial]

    @cached_property
    def tested(self) -> set[Labels]:
        return {p for trial in self.trials for p in compress(trial.probes, trial.known)}

    @property
    def n_probes(self) -> int:
        return len(self.tested)

    @cached_property
    def left_out(self) -> dict[str, str]:
        enrolled = {person for trial in self.trials for person in trial.people}
        probed = {probe.subject or "" for trial in self.trials for probe in trial.probes}
        reasons = dict.fromkeys(enrolled - probed, NO_PROBE)
        reasons |= dict.fromkeys(probed - enrolled, STRANGER)
        for trial in self.trials:
            if (scored := np.isfinite(trial.scores).any(axis=0)).any():
                lost = probed.intersection(compress(trial.people, ~scored))
                reasons |= dict.fromkeys(lost, NOT_ENROLLED)
        return dict(sorted(reasons.items()))

    @cached_property
    def by_frame(self) -> "Identification | None":
        trials = [trial.by_frame for trial in self.trials if trial.by_frame]
        return replace(self, trials=trials) if trials else None

    def outcomes(self, measure: str) -> dict[Hashable, ProbeOutcome]:
        found: dict[Hashable, ProbeOutcome] = {}
        for number, trial in enumerate(self.trials):
            for row, rank in zip(np.flatnonzero(trial.known).tolist(), trial.ranks, strict=True):
                probe = trial.probes[row]
                is_named = bool(trial.answers) and trial.answers[row].name == probe.subject
                right = is_named if measure == "named" else rank == 1
                found[number, row, take_of(probe)] = ProbeOutcome(probe.subject or "", bool(right))
        return found

    @cached_property
    def accuracy(self) -> Rate:
        return self.within_rank(1)

    def within_rank(self, rank: int) -> Rate:
        return error_rates.share(self._ranks <= rank, self._known_groups, self.n_takes)

    @cached_property
    def failures(self) -> Rate:
        failed = [np.isinf(trial.scores[trial.known]).all(axis=1) for trial in self.trials]
        return error_rates.share(np.concatenate(failed), self._known_groups, self.n_takes)

    @cached_property
    def named(self) -> Rate | None:
        """The share of enrolled people's probes that get the right name.

        Like `misnamed` and `strangers_named`, it is None if the recogniser was not run.
        """
        return self._share_named(known=True, rightly=True)

    @cached_property
    def misnamed(self) -> Rate | None:
        return self._share_named(known=True, rightly=False)

    @cached_property
    def strangers_named(self) -> Rate | None:
        return self._share_named(known=False, rightly=False)

    @cached_property
    def only_ranks(self) -> bool:
        """Whether the model has no threshold for this pairing, so that it names nobody."""
        matches = [m for each in self.trials[0].answers for m in (each.own, each.rival) if m]
        return bool(matches) and all(match.threshold is None for match in matches)

    def accuracy_by_gallery(self) -> dict[str, float]:
        """Rank-1 for each named choice of gallery."""
        ranks: dict[str, list[float]] = {}
        for trial in self.trials:
            ranks.setdefault(trial.gallery, []).extend(trial.ranks)
        return {name: float(np.mean(np.equal(each, 1))) for name, each in ranks.items() if name}

    def cmc(self) -> np.ndarray:
        return error_rates.cmc(self._ranks, max(len(trial.people) for trial in self.trials))

    def comparisons(self) -> Iterator[ScoreRow]:
        for trial in self.trials:
            for probe, row in zip(trial.probes, trial.scores.tolist(), strict=True):
                start = trial.run, trial.gallery, probe.file or "", probe.subject or ""
                for person, score in zip(trial.people, row, strict=True):
                    yield ScoreRow(*start, person, person == probe.subject, score)

    def _share_named(self, *, known: bool, rightly: bool) -> Rate | None:
        trial = self.trials[0]
        rows = np.flatnonzero(trial.known == known).tolist()
        if not (trial.answers and rows):
            return None
        names = ((trial.answers[row].name, trial.probes[row].subject) for row in rows)
        hits = np.array([given is not None and (given == own) == rightly for given, own in names])
        groups = np.unique(self._groups[rows], return_inverse=True)[1]
        return error_rates.share(hits, groups, count_takes(trial.probes[row] for row in rows))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return np.concatenate([trial.ranks for trial in self.trials])

    @cached_property
    def _groups(self) -> np.ndarray:
        """The index of each probe's person, with the trials concatenated."""
        subjects = [probe.subject or "" for trial in self.trials for probe in trial.probes]
        return np.unique(subjects, return_inverse=True)[1]

    @cached_property
    def _known_groups(self) -> np.ndarray:
        return self._groups[np.concatenate([trial.known for trial in self.trials])]

    @cached_property
    def _genuine_and_impostor(self) -> tuple[Scores, Scores]:
        genuine = np.concatenate([trial.scores[trial.own] for trial in self.trials])
        impostor = np.concatenate([trial.scores[~trial.own] for trial in self.trials])
        counts = np.concatenate([(~trial.own).sum(axis=1) for trial in self.trials])
        return Scores(genuine, self._known_groups), Scores(impostor, self._groups.repeat(counts))

    @cached_property
    def _mated_and_nonmated(self) -> tuple[Scores, Scores]:
        named = np.where(self._ranks == 1, self._genuine_and_impostor[0].values, -np.inf)
        wrong = [np.where(trial.own, -np.inf, trial.scores).max(axis=1) for trial in self.trials]
        return Scores(named, self._known_groups), Scores(np.concatenate(wrong), self._groups)
