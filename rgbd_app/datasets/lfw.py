"""Labeled Faces in the Wild: photographs by name, and the standard same/different pairs."""

import re
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.listing import list_images
from rgbd_app.datasets.sample import Dataset, Labels, Sample
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import reading

_FILE_NAME = re.compile(r"(.+)_(\d{4})\.(?:jpg|png)")
_PAIRS = "pairs.txt"
_MAX_PAIRS_MB = 8


class LfwPair(NamedTuple):
    """Two pictures to compare, each as a sample's `labels.file`. Folds count from 0."""

    first: str
    second: str
    same: bool
    fold: int


def read_lfw(root: Path, images: list[Path]) -> Dataset:
    """Read LFW. It gives no samples without pairs.txt, as the pictures alone are a plain folder."""
    samples = []
    for path in images if _pairs_file(root).exists() else ():
        if (name := _FILE_NAME.fullmatch(path.name)) and name[1] == path.parent.name:
            labels = Labels(file=path.relative_to(root).as_posix(), subject=name[1])
            samples.append(Sample(labels, FrameFiles(color=path)))
    return Dataset(root.absolute().name, "lfw", samples)


def read_pairs(root: Path) -> list[LfwPair]:
    """The pairs in the pairs.txt that lies in `root` or beside it."""
    path = _pairs_file(root)
    with reading(path, _MAX_PAIRS_MB):
        text = path.read_text(encoding="utf-8-sig")
        header, *lines = (line.split() for line in text.splitlines() if line.strip())
        n_folds, half = map(int, header)
    if len(lines) != 2 * half * n_folds or any(len(line) not in (3, 4) for line in lines):
        raise InputError(
            f"{path} does not hold the pairs that its first line counts; copy it again."
        )
    files = {image.stem: image.relative_to(root).as_posix() for image in list_images(root)}

    def file(name: str, number: str) -> str:
        stem = f"{name}_{number.zfill(4)}"
        if stem not in files:
            raise InputError(f"{path} names {stem}, which is not in {root}; get the whole set.")
        return files[stem]

    pairs = []
    for index, line in enumerate(lines):
        same = len(line) == 3  # name, number, number; a different pair has a second name
        first, second = file(*line[:2]), file(line[0 if same else 2], line[-1])
        pairs.append(LfwPair(first, second, same, index // (2 * half)))
    return pairs


def _pairs_file(root: Path) -> Path:
    beside = root.absolute().parent / _PAIRS
    return beside if beside.exists() and not (root / _PAIRS).exists() else root / _PAIRS
