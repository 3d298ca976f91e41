"""Takes: recordings of one person in one session and condition.

A take's labels are in its manifest and nowhere else, so its folder's name gives nobody away, and
correcting a label is one atomic write.
"""

import codecs
import csv
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from rgbd_app.atomic import replacing
from rgbd_app.datasets.manifest import MANIFEST_HEADER, MANIFEST_NAME, read_manifest
from rgbd_app.datasets.sample import Sample
from rgbd_app.datasets.table import read_table
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.study.plan import label_key
from rgbd_app.text import from_spreadsheet_cell, spreadsheet_cell

_COLUMNS = ("subject", "session", "condition")  # a manifest's, in the order of a `PlannedTake`


class PlannedTake(NamedTuple):
    """A place in the plan, which one take fills."""

    participant: str
    session: str
    condition: str

    @property
    def key(self) -> "PlannedTake":
        return PlannedTake(*map(label_key, self))

    @property
    def title(self) -> str:
        return f"{self.participant}, session {self.session}, {self.condition}"


@dataclass(frozen=True)
class Take:
    folder: Path
    slot: PlannedTake
    n_frames: int

    def samples(self) -> list[Sample]:
        return list(read_manifest(self.folder / MANIFEST_NAME).samples)

    def frames(self) -> Iterator[Frame]:
        """Those that can be read."""
        for sample in self.samples():
            with suppress(InputError):
                yield sample.load(Use.RGBD)


def read_take(folder: Path) -> Take:
    slots = _slots(folder / MANIFEST_NAME)
    if len({slot.participant for slot in slots}) != 1 or not next(iter(slots)).participant:
        raise InputError(f"{folder} does not name one person; name them, or move it elsewhere.")
    # A recording that was brought in may run through several sessions or conditions.
    slot = PlannedTake(
        *(each[0] if len(set(each)) == 1 else "" for each in zip(*slots, strict=True))
    )
    return Take(folder, slot, slots.total())


def read_takes(root: Path) -> tuple[list[Take], list[str]]:
    """Every take under `root`, and what is wrong with each recording that is not one."""
    takes, problems = [], []
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if MANIFEST_NAME in files and Path(folder) != root:
            folders.clear()
            try:
                takes.append(read_take(Path(folder)))
            except InputError as error:
                problems.append(str(error))
    return takes, problems


def _slots(manifest: Path) -> Counter[PlannedTake]:
    """The frames of each. A study has thousands of manifests, so ours are read for labels alone."""
    with suppress(OSError, UnicodeError, csv.Error):
        text = manifest.read_text(encoding="utf-8")
        if text.startswith(MANIFEST_HEADER) and text.endswith("\n"):
            header, *rows = csv.reader(text.splitlines(keepends=True))
            if all(len(row) == len(header) for row in rows):
                counts = Counter(map(itemgetter(*map(header.index, _COLUMNS)), rows))
                return Counter(
                    {PlannedTake(*map(from_spreadsheet_cell, k)): n for k, n in counts.items()}
                )
    labels = (sample.labels for sample in read_manifest(manifest).samples)
    return Counter(
        PlannedTake(*(getattr(each, name) or "" for name in _COLUMNS)) for each in labels
    )


def relabel_take(take: Take, slot: PlannedTake) -> Take:
    """Write the slot's labels into every row, and keep the rest. An empty label changes nothing."""
    path = take.folder / MANIFEST_NAME
    table = read_table(path, ("color", "depth", "infrared"))
    pairs = zip(_COLUMNS, slot, strict=True)
    labels = {column: spreadsheet_cell(text) for column, text in pairs if text}
    columns = [*table.columns, *(name for name in labels if name not in table.columns)]
    with replacing(path) as stream:
        text = codecs.getwriter("utf-8")(stream)
        writer = csv.writer(text, delimiter=table.delimiter, lineterminator="\n")
        writer.writerow(columns)
        for row in table.rows[: take.n_frames]:  # a last row that was cut short is no frame
            cells = zip_longest(columns, row.cells, fillvalue="")
            writer.writerow(labels.get(column, cell) for column, cell in cells)
    return read_take(take.folder)


def erase_folder(folder: Path) -> None:
    try:
        if folder.exists():
            shutil.rmtree(folder)
    except OSError as error:
        raise InputError(
            f"{error.filename or folder} cannot be erased ({error.strerror or error}); "
            "close whatever uses it, check its permissions, and try again."
        ) from error
