"""What an evaluation gives: its scores, from which every figure, table and plot is derived."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rgbd_app.datasets.sample import Labels
from rgbd_app.evaluation.answers import Answer
from rgbd_app.learning import error_rates
from rgbd_app.learning.error_rates import Rate, Scores

FALSE_ACCEPT_RATE = 0.01
NO_PROBE = "enrolled, but with no probe"
STRANGER = "not in the gallery, so counted only towards false accepts"
NOT_ENROLLED = "could not be enrolled, so counted as wrong"
Curve = tuple[np.ndarray, np.ndarray]


def take_of(probe: Labels) -> Hashable:
    """What the frames of one take or video share. A still is a take of its own."""
    return (probe.subject, probe.recording) if probe.recording else probe


class ScoreRow(NamedTuple):
    """One score. `run` is the split or fold; `enrolled` a person, or a pair's other picture."""

    run: int
    gallery: str
    probe: str
    subject: str
    enrolled: str
    same: bool
    score: float


class ProbeOutcome(NamedTuple):
    """Whether a probe or pair was answered rightly. `group` is its person, or its fold."""

    group: str
    right: bool


class Variant(NamedTuple):
    """A method or model, with one combination of the settings that a user gave."""

    method: str
    given: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Result(ABC):
    """One method on one task. `settings` are those given and those tuned, for each run.

    `atoms_in_use` is the mean number in a training face's code, where a setting was given.
    """

    method: str
    task: str
    settings: Sequence[Mapping[str, Any]] = field(default=(), kw_only=True)
    variant: Variant | None = field(default=None, kw_only=True)
    atoms_in_use: float | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def n_probes(self) -> int:
        """How many distinct probes or pairs were scored, however often each was used."""

    @property
    @abstractmethod
    def tested(self) -> set[Labels]:
        """The probes, or the pairs' pictures, that the accuracy rests on."""

    @cached_property
    def n_people(self) -> int:
        return len({each.subject for each in self.tested})

    @cached_property
    def n_takes(self) -> int:
        return _n_takes(self.tested)

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each person who is missing from the gallery or from the probes."""
        return {}

    @property
    def by_frame(self) -> "Result | None":
        """The same takes, with each frame answered alone, if that was measured."""
        return None

    @abstractmethod
    def verdicts(self, measure: str) -> dict[Hashable, ProbeOutcome]:
        """What the rate `measure` counts, under keys that are alike for the same probe."""

    @property
    @abstractmethod
    def accuracy(self) -> Rate:
        """Rank-1, or the share of pairs judged rightly. A missing face counts against it."""

    @property
    @abstractmethod
    def failures(self) -> Rate:
        """The share of probes or pairs without a face."""

    @abstractmethod
    def cmc(self) -> np.ndarray:
        """The share of probes within rank 1, 2, and so on. Pairs have none."""

    @abstractmethod
    def comparisons(self) -> Iterator[ScoreRow]: ...

    @property
    @abstractmethod
    def _compared(self) -> tuple[Scores, Scores]:
        """The genuine and the impostor scores."""

    @property
    @abstractmethod
    def _decided(self) -> tuple[Scores, Scores]:
        """The scores that should pass a threshold, −∞ if they cannot, and those that should not."""

    @property
    def genuine(self) -> np.ndarray:
        return _finite(self._compared[0]).values

    @property
    def impostor(self) -> np.ndarray:
        return _finite(self._compared[1]).values

    @cached_property
    def eer(self) -> Rate:
        """The equal error rate of the comparisons that could be made."""
        genuine, impostor = map(_finite, self._compared)
        return error_rates.equal_error_rate(genuine, impostor, self._n_genuine)

    @cached_property
    def identified(self) -> Rate:
        """The share rightly named, or accepted, by the threshold that admits 1% of strangers."""
        wanted, strangers = self._decided
        n = self._n_genuine
        return error_rates.accept_rate(wanted, _finite(strangers), n, FALSE_ACCEPT_RATE)

    def det(self) -> Curve:
        """False accept and false reject rates of single comparisons."""
        false_accepts, true_accepts = error_rates.roc(self.genuine, self.impostor)
        return false_accepts, 1 - true_accepts

    def identification_curve(self) -> Curve:
        """The share of strangers admitted, and `identified` at that share."""
        wanted, strangers = self._decided
        return error_rates.roc(wanted.values, _finite(strangers).values)

    @property
    def _n_genuine(self) -> int:
        return self.n_takes


@dataclass(frozen=True, eq=False)
class Trial:
    """One gallery against its probes. `scores` is (probes, people), and −∞ without a face.

    `answers` are `identify`'s, one for each probe, where a model was run as the commands run it.
    Where each probe is a whole take, `by_frame` has the takes' frames as its probes.
    """

    scores: np.ndarray
    probes: Sequence[Labels]
    people: Sequence[str]
    run: int = 0
    gallery: str = ""
    answers: Sequence[Answer] = ()
    by_frame: "Trial | None" = None

    @cached_property
    def own(self) -> np.ndarray:
        """Where a probe meets its own person. A stranger's row has no such place."""
        return np.array([p.subject for p in self.probes])[:, None] == np.array(self.people)

    @cached_property
    def known(self) -> np.ndarray:
        return np.asarray(self.own.any(axis=1))

    @cached_property
    def ranks(self) -> np.ndarray:
        """Of the probes whose person is in the gallery."""
        if self.answers:
            return np.array([each.rank or np.inf for each in compress(self.answers, self.known)])
        return error_rates.ranks(self.scores[self.known], self.own[self.known].argmax(axis=1))


@dataclass(frozen=True, eq=False)
class Identification(Result):
    """Trials pooled. Each probe also stands in for a stranger, by its best wrong score."""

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

    def verdicts(self, measure: str) -> dict[Hashable, ProbeOutcome]:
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
        """The share that `identify` names rightly. None, as are the next two, if it was not run."""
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
        return error_rates.share(hits, groups, _n_takes(trial.probes[row] for row in rows))

    @cached_property
    def _ranks(self) -> np.ndarray:
        return np.concatenate([trial.ranks for trial in self.trials])

    @cached_property
    def _groups(self) -> np.ndarray:
        """The index of each probe's person, through all trials."""
        subjects = [probe.subject or "" for trial in self.trials for probe in trial.probes]
        return np.unique(subjects, return_inverse=True)[1]

    @cached_property
    def _known_groups(self) -> np.ndarray:
        return self._groups[np.concatenate([trial.known for trial in self.trials])]

    @cached_property
    def _compared(self) -> tuple[Scores, Scores]:
        genuine = np.concatenate([trial.scores[trial.own] for trial in self.trials])
        impostor = np.concatenate([trial.scores[~trial.own] for trial in self.trials])
        counts = np.concatenate([(~trial.own).sum(axis=1) for trial in self.trials])
        return Scores(genuine, self._known_groups), Scores(impostor, self._groups.repeat(counts))

    @cached_property
    def _decided(self) -> tuple[Scores, Scores]:
        named = np.where(self._ranks == 1, self._compared[0].values, -np.inf)
        wrong = [np.where(trial.own, -np.inf, trial.scores).max(axis=1) for trial in self.trials]
        return Scores(named, self._known_groups), Scores(np.concatenate(wrong), self._groups)


@dataclass(frozen=True, eq=False)
class Verification(Result):
    """Pairs of pictures, each judged by a threshold that was chosen on the other folds."""

    pairs: Sequence[tuple[Labels, Labels]]
    same: np.ndarray
    folds: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray

    @property
    def n_probes(self) -> int:
        return len(self.pairs)

    @cached_property
    def tested(self) -> set[Labels]:
        return {picture for pair in self.pairs for picture in pair}

    def verdicts(self, measure: str) -> dict[Hashable, ProbeOutcome]:
        rows = enumerate(zip(self.pairs, self.folds, self._right.tolist(), strict=True))
        return {(row, pair): ProbeOutcome(str(fold), right) for row, (pair, fold, right) in rows}

    @cached_property
    def accuracy(self) -> Rate:
        return error_rates.share(self._right, self._groups, self.n_probes)

    def accuracy_by_fold(self) -> np.ndarray:
        return np.bincount(self._groups, self._right) / np.bincount(self._groups)

    @cached_property
    def failures(self) -> Rate:
        return error_rates.share(np.isinf(self.scores), self._groups, self.n_probes)

    def cmc(self) -> np.ndarray:
        return np.empty(0)

    def comparisons(self) -> Iterator[ScoreRow]:
        rows = self.pairs, self.folds.tolist(), self.same.tolist(), self.scores.tolist()
        for (first, second), fold, same, score in zip(*rows, strict=True):
            names = first.file or "", first.subject or "", second.file or ""
            yield ScoreRow(fold, "", *names, same, score)

    @cached_property
    def _right(self) -> np.ndarray:
        return ((self.scores >= self.thresholds) == self.same) & np.isfinite(self.scores)

    @cached_property
    def _groups(self) -> np.ndarray:
        return np.unique(self.folds, return_inverse=True)[1]

    @property
    def _n_genuine(self) -> int:
        return int(self.same.sum())

    @property
    def _compared(self) -> tuple[Scores, Scores]:
        same, other = (Scores(self.scores[k], self._groups[k]) for k in (self.same, ~self.same))
        return same, other

    @property
    def _decided(self) -> tuple[Scores, Scores]:
        return self._compared


def _n_takes(probes: Iterable[Labels]) -> int:
    """Intervals count these, because the frames of a take succeed or fail together."""
    return len(set(map(take_of, probes)))


def _finite(scores: Scores) -> Scores:
    made = np.isfinite(scores.values)
    return Scores(scores.values[made], scores.groups[made])
