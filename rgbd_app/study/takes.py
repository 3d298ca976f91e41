"""Takes, each of which is a recording of one person in one session and condition.

A take's labels are stored only in its manifest. The name of its folder therefore identifies nobody,
and correcting a label is one atomic write.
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
from rgbd_app.datasets.manifest import MANIFEST_HEADER, MANIFEST_NAME
from rgbd_app.datasets.manifest_reader import read_manifest
from rgbd_app.datasets.sample import Sample
from rgbd_app.datasets.table import read_table
from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.study.plan import label_key
from rgbd_app.text import from_spreadsheet_cell, spreadsheet_cell

_COLUMNS = ("subject", "session", "condition")  # in the order of a `PlannedTake`'s fields


class PlannedTake(NamedTuple):
    """A slot in the plan, which one take fills."""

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
        """Yield the frames that can be read."""
        for sample in self.samples():
            with suppress(InputError):
                yield sample.load(Use.RGBD)


def read_take(folder: Path) -> Take:
    slots = _count_frames(folder / MANIFEST_NAME)
    names, sessions, conditions = ({slot[i] for slot in slots} for i in range(len(_COLUMNS)))
    if len(names) != 1 or "" in names:
        raise InputError(f"{folder} does not name one person; name them, or move it elsewhere.")
    # A recording that was copied into the study may span several sessions or conditions.
    session = sessions.pop() if len(sessions) == 1 else ""
    condition = conditions.pop() if len(conditions) == 1 else ""
    slot = PlannedTake(names.pop(), session, condition)
    return Take(folder, slot, slots.total())


def read_takes(root: Path) -> tuple[list[Take], list[str]]:
    """Return every take under `root`, and a message for each recording that is not a valid take."""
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


def _count_frames(manifest: Path) -> Counter[PlannedTake]:
    """Count a manifest's frames for each participant, session and condition.

    A study has thousands of manifests, so those that the app wrote are read for their labels alone,
    which is faster. Any other goes through the full reader.
    """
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
    """Write the slot's labels into every row of a take's manifest. Empty labels are skipped."""
    path = take.folder / MANIFEST_NAME
    table = read_table(path, ("color", "depth", "infrared"))
    pairs = zip(_COLUMNS, slot, strict=True)
    labels = {column: spreadsheet_cell(text) for column, text in pairs if text}
    columns = [*table.columns, *(name for name in labels if name not in table.columns)]
    with replacing(path) as stream:
        text = codecs.getwriter("utf-8")(stream)
        writer = csv.writer(text, delimiter=table.delimiter, lineterminator="\n")
        writer.writerow(columns)
        for row in table.rows[: take.n_frames]:  # this drops a last row that was cut short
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
