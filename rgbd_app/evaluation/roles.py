"""Choosing by their labels which captures are enrolled, and which are the probes."""

from dataclasses import asdict, dataclass, replace

from rgbd_app.datasets.opening import select
from rgbd_app.datasets.sample import Dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation.splits import default_gallery, labels_of


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The sessions and conditions to enrol and to probe with. None means any."""

    enrol_session: str | None = None
    enrol_condition: str | None = None
    probe_session: str | None = None
    probe_condition: str | None = None

    def described(self) -> dict[str, str]:
        return {name.replace("_", " "): value for name, value in asdict(self).items() if value}

    def divide(self, dataset: Dataset, probes: Dataset | None) -> tuple[Dataset, Dataset | None]:
        """Return the data to enrol, and the probes. No capture is in both.

        A capture that matches both choices is enrolled, unless that would leave no probe. If only
        the probes are chosen, the default capture of each person is enrolled from the rest.
        """
        if not self.described():
            return dataset, probes
        gallery = select(dataset, session=self.enrol_session, condition=self.enrol_condition)
        probed = select(
            probes or dataset, session=self.probe_session, condition=self.probe_condition
        )
        if probes:
            return gallery, probed
        if (others := _without(probed, gallery)).samples:
            return gallery, others
        gallery = _without(gallery, probed)
        if not gallery.samples:
            raise InputError(
                "The same captures are chosen to enrol and to probe with; "
                "choose another session or condition for one of them."
            )
        if not (self.enrol_session or self.enrol_condition):
            rows = default_gallery(labels_of(gallery))
            gallery = replace(gallery, samples=[gallery.samples[row] for row in rows])
        return gallery, probed


def _without(dataset: Dataset, other: Dataset) -> Dataset:
    taken = {id(sample) for sample in other.samples}
    return replace(dataset, samples=[each for each in dataset.samples if id(each) not in taken])
