"""The results of a data set's error analysis, and the filter by which the user browses them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.mistakes import tally
from rgbd_app.evaluation.trial import Trial
from rgbd_app.live.probes import Probe, trial_of
from rgbd_app.recognition.outcome import Outcome
from rgbd_app.text import counted


@dataclass
class ProbeResults:
    """The probes that have been identified so far, in a data set of `n_samples`.

    probes: by position in the data set. The frames of a take share one probe.
    people: those who count as enrolled.
    """

    n_samples: int = 0
    probes: dict[int, Probe] = field(default_factory=dict)
    people: Sequence[str] = ()

    def add(self, probe: Probe) -> None:
        self.probes |= dict.fromkeys(probe.rows, probe)

    @property
    def is_complete(self) -> bool:
        return 0 < len(self.probes) == self.n_samples

    @property
    def takes(self) -> list[Probe]:
        """Each still or take once, in the data set's order."""
        return [probe for at, probe in sorted(self.probes.items()) if at == probe.position]

    def outcome(self, position: int) -> Outcome | None:
        """Return a sample's outcome, or None if it has not been identified or tests nothing."""
        probe = self.probes.get(position)
        return probe.outcome if probe and probe.outcome is not Outcome.NO_TEST else None

    def trial(self) -> Trial:
        return trial_of(self.takes, self.people)

    def counts(self) -> dict[Outcome, int]:
        return tally(each.scored.answer for each in self.takes)

    def tally_line(self) -> str:
        """Return a line such as "4 of 5 right, 1 mistake so far"."""
        counts = self.counts().items()
        right = sum(count for outcome, count in counts if outcome.is_right)
        wrong = sum(count for outcome, count in counts if outcome.is_mistake)
        line = "No probes"
        if right + wrong:
            line = f"{right:,} of {right + wrong:,} right, {counted(wrong, 'mistake')}"
        return line if self.is_complete else f"{line} so far"

    def summary(self) -> str:
        """Return the tally and, if any probe is of an enrolled person, the rank-1 accuracy."""
        trial = self.trial()
        if not (trial.probes and trial.people and trial.known.any()):
            return f"{self.tally_line()}."
        result = Identification("", "", [trial])
        rate, people = result.accuracy, counted(result.n_people, "person", "people")
        return (
            f"{self.tally_line()}. Rank-1 is {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%}), "
            f"on {counted(result.n_probes, 'probe')} of {people}."
        )


@dataclass(frozen=True)
class SampleFilter:
    """Which samples the user wants to see. A field that is None admits every value."""

    subject: str | None = None
    session: str | None = None
    condition: str | None = None
    outcomes: frozenset[Outcome] | None = None

    def admits_labels(self, labels: Labels) -> bool:
        return (
            self.subject in (None, labels.subject)
            and self.session in (None, labels.session)
            and self.condition in (None, labels.condition)
        )

    def admits_outcome(self, outcome: Outcome | None) -> bool:
        return self.outcomes is None or outcome in self.outcomes

    def positions(self, samples: Sequence[Sample], results: ProbeResults) -> list[int]:
        return [
            at
            for at, sample in enumerate(samples)
            if self.admits_labels(sample.labels) and self.admits_outcome(results.outcome(at))
        ]

    def next_mistake(
        self, samples: Sequence[Sample], results: ProbeResults, after: int
    ) -> int | None:
        """Return the next admitted position that is a mistake, or that has no result yet.

        A take is one mistake, at the frame that decided it.
        """
        for at in range(after + 1, len(samples)):
            if not self.admits_labels(samples[at].labels):
                continue
            probe = results.probes.get(at)
            if probe is None:
                return at
            is_mistake = at == probe.position and probe.outcome.is_mistake
            if is_mistake and self.admits_outcome(probe.outcome):
                return at
        return None
