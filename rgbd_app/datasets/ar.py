"""The AR face database: 13 conditions in each of two sessions, numbered in each file's name."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.sample import NEUTRAL, Dataset, Labels, Sample
from rgbd_app.text import counted

CONDITIONS = (
    NEUTRAL,
    "smile",
    "anger",
    "scream",
    "left light",
    "right light",
    "both lights",
    "sunglasses",
    "sunglasses, left light",
    "sunglasses, right light",
    "scarf",
    "scarf, left light",
    "scarf, right light",
)
_STEM = re.compile(r"([mw])-(\d{2,3})-(0?[1-9]|1\d|2[0-6])", re.IGNORECASE)
_PEOPLE_OF_EACH_SEX = 50


def read_ar(root: Path, images: list[Path]) -> Dataset:
    """Read pictures named like M-001-01.bmp: man or woman, person, and picture from 1 to 26."""
    samples = []
    for path in images:
        if name := _STEM.fullmatch(path.stem):
            session, condition = divmod(int(name[3]) - 1, len(CONDITIONS))
            labels = Labels(
                file=path.relative_to(root).as_posix(),
                subject=f"{name[1].upper()}-{int(name[2]):03}",
                condition=CONDITIONS[condition],
                session=f"s{session + 1}",
            )
            samples.append(Sample(labels, FrameFiles(color=path)))
    return Dataset(root.absolute().name, "ar", samples)


def usual_hundred(dataset: Dataset) -> Dataset:
    """The 50 men and 50 women with most pictures. The cropped set has just those."""
    counts = Counter(sample.labels.subject or "" for sample in dataset.samples)
    fullest = sorted(counts, key=lambda name: (-counts[name], name))
    by_sex = ([name for name in fullest if name.startswith(sex)] for sex in "MW")
    others = {name for names in by_sex for name in names[_PEOPLE_OF_EACH_SEX:]}
    if not others:
        return dataset
    note = (
        f"The protocol takes the {_PEOPLE_OF_EACH_SEX} men and {_PEOPLE_OF_EACH_SEX} women with "
        f"most pictures, which leaves out {counted(len(others), 'person', 'people')}."
    )
    samples = [sample for sample in dataset.samples if sample.labels.subject not in others]
    return replace(dataset, samples=samples, notes=(*dataset.notes, note))
