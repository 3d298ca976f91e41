"""A whole evaluation: its results, how to repeat it, and what qualifies its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.results import Result
from rgbd_app.text import counted, lost_zeros

STOPPED = "The evaluation was stopped, so some results are missing, or rest on fewer splits."


class PublishedFigures(NamedTuple):
    """The rank-1 percentages that a paper prints.

    `accuracy` is keyed by method and task. `by_gallery` has the same keys, and holds a figure for
    each of the gallery's conditions.
    """

    source: str
    accuracy: Mapping[str, Mapping[str, float]]
    by_gallery: Mapping[str, Mapping[str, Sequence[float]]]


class TrainingOverlap(NamedTuple):
    """How many test captures, `of` all, a model was trained on, and of how many people.

    The counts are None if the overlap is known only from the name of the data set.
    """

    model: str
    captures: int | None
    of: int
    people: int | None

    @property
    def warning(self) -> str:
        what = "a data set of this name"
        if self.captures and self.people:
            whose = counted(self.people, "person", "people")
            what = f"{self.captures:,} of these {self.of:,} captures ({whose})"
        return f"{self.model} was trained on {what}, so these figures flatter it."


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The results of one call of `evaluate`.

    options: the choices that are needed to repeat it.
    notes: sentences that qualify the figures, and are shown with them.
    sources: the paths of the enrolled data and of the probes, if they are known.
    stopped: whether Ctrl-C ended it early, so that it has only the finished results.
    absent: the reason for each person in the data who was neither enrolled nor probed.
    """

    dataset: str
    protocol: str
    results: Sequence[Result]
    options: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    published: PublishedFigures | None = None
    overlaps: tuple[TrainingOverlap, ...] = ()
    sources: tuple[str, ...] = ()
    stopped: bool = False
    absent: Mapping[str, str] = field(default_factory=dict)

    def left_out(self, result: Result) -> dict[str, str]:
        """The reason for each person who was left out of one of its results."""
        return {**self.absent, **result.left_out}

    @property
    def warnings(self) -> list[str]:
        """Sentences that say why the figures are unfit to quote, if they are."""
        warnings = [STOPPED] if self.stopped else []
        warnings += [overlap.warning for overlap in self.overlaps]
        if self.results and isinstance(self.results[0], Identification):
            trial = self.results[0].trials[0]
            warnings += lost_zeros(trial.people, (probe.subject for probe in trial.probes))
        return warnings
