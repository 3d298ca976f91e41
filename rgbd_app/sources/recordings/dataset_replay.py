"""A data set played as a source."""

from rgbd_app.datasets.sample import Dataset, Labels
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Reading, Replay, median_step

STILLS_PER_SECOND = 2.0  # slow enough to read the name on each


class DatasetReplay(Replay):
    """Plays a data set: video at the pace of its timestamps, and stills as a slide show."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.name = dataset.name
        self.is_video = dataset.is_video
        self.notes = dataset.notes
        times = [sample.timestamp or 0.0 for sample in dataset.samples] if self.is_video else []
        self.fps = 1 / median_step(times, 1 / STILLS_PER_SECOND)

    def __len__(self) -> int:
        return len(self.dataset.samples)

    def read(self, index: int, use: Use = Use.RGBD) -> Reading:
        sample = self.dataset.samples[index]
        try:
            return Reading(index, sample.load(use), sample.labels)
        except InputError as error:
            return Reading(index, None, sample.labels, str(error))

    def labels(self, index: int) -> Labels:
        return self.dataset.samples[index].labels
