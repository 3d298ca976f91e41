"""A whole evaluation: its results, how to repeat it, and what qualifies its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.results import Result
from rgbd_app.text import counted, lost_zeros

STOPPED = "The evaluation was stopped, so some results are missing, or rest on fewer splits."


class PublishedFigures(NamedTuple):
    """A paper's percentages by method and task; and by method, task and gallery condition."""

    source: str
    accuracy: Mapping[str, Mapping[str, float]]
    by_gallery: Mapping[str, Mapping[str, Sequence[float]]]


class TrainingOverlap(NamedTuple):
    """Test captures that a model was trained on. The counts are None if only a name tells."""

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
    """`options` say how to repeat the run. `notes` qualify its figures, and go with them.

    `sources` are the paths of the enrolled data and of the probes, where those are known.
    One that was `stopped` by Ctrl-C has the results that were finished by then.
    `absent` has the reason for each person in the data who was neither enrolled nor probed.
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
        """What makes the figures unfit to quote."""
        first = [each.trials[0] for each in self.results[:1] if isinstance(each, Identification)]
        return [
            *([STOPPED] if self.stopped else []),
            *(overlap.warning for overlap in self.overlaps),
            *(
                w
                for each in first
                for w in lost_zeros(each.people, (p.subject for p in each.probes))
            ),
        ]
