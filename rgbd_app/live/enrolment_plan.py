"""Enrolling everyone in a data set from part of it, so that the rest can serve as probes."""

from dataclasses import dataclass, field

from rgbd_app.datasets.sample import Dataset
from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.evaluation.enrolling import readings
from rgbd_app.evaluation.splits import default_gallery
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.live.probe_results import SampleFilter
from rgbd_app.live.probes import first_of_each, readable
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress
from rgbd_app.text import counted


@dataclass(frozen=True)
class EnrolmentPlan:
    """Which samples of a data set to enrol, and how.

    among: only the samples whose labels this admits are enrolled.
    n_strangers: how many people, the last by name, are left out.
    one_each: whether to enrol only one still or recording of each person, a neutral one if any.
    force: whether to accept samples that fail the quality and liveness checks.
    """

    dataset: Dataset
    among: SampleFilter = field(default_factory=SampleFilter)
    n_strangers: int = 0
    one_each: bool = True
    use: Use = Use.RGBD
    force: bool = False

    def people(self) -> list[str]:
        """Return everyone in the data set, sorted by name."""
        return sorted({s.labels.subject for s in self.dataset.samples if s.labels.subject})

    def positions(self) -> list[int]:
        """Return the positions to enrol, judging by the labels alone."""
        rows = self._candidates()
        if not self.one_each:
            return rows
        return sorted(default_gallery([sample.labels for sample in self.dataset.samples], rows))

    def describe(self) -> str:
        samples, positions = self.dataset.samples, self.positions()
        people = counted(len({samples[at].labels.subject for at in positions}), "person", "people")
        n_labelled = sum(bool(sample.labels.subject) for sample in samples)
        enrolled = counted(len(positions), "picture")
        left = counted(n_labelled - len(positions), "picture")
        return f"Enrols {enrolled} of {people}, and leaves {left} to recognise."

    def enrol(
        self, model: Model, gallery: Gallery, summary: Summary, progress: Progress
    ) -> list[int]:
        """Enrol the samples, and return their positions. `summary` is filled in along the way.

        With `one_each`, a sample that would be refused gives way to the person's next one.
        """
        positions = self.positions()
        if self.one_each and not self.force:
            positions = first_of_each(self.dataset, self._candidates(), model, progress)
        samples = readable(self.dataset, self.use)
        frames = readings([samples[at] for at in positions], self.use, "Enrolling", progress)
        enrol_all(Enroller(model, gallery, force=self.force), frames, summary=summary)
        return positions

    def _candidates(self) -> list[int]:
        people = self.people()
        kept = set(people[: len(people) - self.n_strangers])
        return [
            at
            for at, sample in enumerate(self.dataset.samples)
            if sample.labels.subject in kept and self.among.admits_labels(sample.labels)
        ]
