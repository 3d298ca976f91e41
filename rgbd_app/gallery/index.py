"""A gallery's templates in memory, kept in step with the file."""

import sqlite3
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rgbd_app.gallery.file import damaged, decoding, reading
from rgbd_app.gallery.gallery import Gallery, Revision
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Template

_ROWS_AT_ONCE = 2000  # a writer in another process waits for one such batch at most
_STEPS = 32767  # a template's numbers lie in -1..1; rounding them moves a score by about 1e-5
_MANY_ROWS = 1000  # from here the compiled scan repays its import


class Entry(NamedTuple):
    name: str
    capture_id: int


class Shelf:
    """The templates of one use, as the rows of a matrix that has room to grow.

    A search is bound by the speed of memory, so the rows are held as 16-bit integers.
    """

    def __init__(self, width: int) -> None:
        self.entries: list[Entry] = []
        self._matrix = np.empty((0, width), np.int16)

    @property
    def _rows(self) -> np.ndarray:
        return self._matrix[: len(self.entries)]

    def vectors(self, rows: int | slice = slice(None)) -> np.ndarray:
        return self._rows[rows] / np.float32(_STEPS)

    def append(self, entry: Entry, vector: np.ndarray) -> None:
        row, width = self._rows.shape
        if row == len(self._matrix):
            grown = np.empty((2 * row + 64, width), np.int16)  # unused rows take no memory
            grown[:row] = self._matrix
            self._matrix = grown
        self._matrix[row] = np.rint(vector * _STEPS)
        self.entries.append(entry)

    def keep(self, names: dict[int, str]) -> None:
        """Drop every capture that is not in `names`, and take the others' names from it."""
        for row in reversed(range(len(self.entries))):
            capture_id = self.entries[row].capture_id
            if capture_id in names:
                self.entries[row] = Entry(names[capture_id], capture_id)
            else:
                self._matrix[row], self.entries[row] = self._rows[-1], self.entries[-1]
                self.entries.pop()

    def best(self, query: np.ndarray, people: int) -> Iterator[tuple[Entry, float]]:
        """The best capture and score of each of the best `people`, best first."""
        scores = self._scores(query / np.float32(_STEPS))
        depth = 8 * people
        while True:
            first = max(len(scores) - depth, 0)
            rows = np.sort(np.argpartition(scores, first)[first:])
            found: dict[str, int] = {}
            for row in rows[np.argsort(-scores[rows], kind="stable")]:
                found.setdefault(self.entries[row].name, row)
            if len(found) >= people or first == 0:
                break
            depth *= 8
        for row in list(found.values())[:people]:
            yield self.entries[row], min(float(scores[row]), 1.0)

    def scores_of(self, name: str, query: np.ndarray) -> Iterator[tuple[Entry, float]]:
        for row, entry in enumerate(self.entries):
            if entry.name == name:
                yield entry, float(self.vectors(row) @ query)

    def _scores(self, query: np.ndarray) -> np.ndarray:
        if len(self.entries) < _MANY_ROWS:
            return self._rows.astype(np.float32) @ query
        from rgbd_app.gallery.index_scan import products

        return products(self._rows, query.reshape(self._matrix.shape[1]))  # it checks no bounds


class Index:
    """One model's templates of one gallery, on a shelf for each use."""

    def __init__(self, gallery: Gallery, fingerprint: str) -> None:
        self.shelves: dict[Use, Shelf] = {}
        self._gallery, self._fingerprint = gallery, fingerprint
        self._revision = Revision(b"", 0)
        self._is_complete = False
        self._last_template = 0
        self._identity = b""

    def __len__(self) -> int:
        return sum(len(shelf.entries) for shelf in self.shelves.values())

    def template(self, capture_id: int) -> Template | None:
        for use, shelf in self.shelves.items():
            for row, entry in enumerate(shelf.entries):
                if entry.capture_id == capture_id:
                    return Template(use, shelf.vectors(row))
        return None

    def refresh(self) -> bool:
        """Take in what anyone has changed, reading only new vectors. Returns whether any had."""
        changed = False
        while True:
            with reading(self._gallery.path) as database, decoding(self._gallery.path):
                identity, *state = database.execute("SELECT * FROM state").fetchone()
                before, now = self._revision, Revision(*state)
                if now == before and self._is_complete:
                    return changed
                if identity != self._identity or now.writes < before.writes:
                    self.shelves, self._last_template = {}, 0  # another file, or an older copy
                elif now.edition != before.edition:
                    self._forget_the_removed(database)
                self._identity, self._revision, self._is_complete = identity, now, False
                self._is_complete = self._read_templates(database)
            changed = True

    def _forget_the_removed(self, database: sqlite3.Connection) -> None:
        query = "SELECT captures.id, name FROM captures JOIN people ON people.id = person"
        names = dict(database.execute(query))
        for shelf in self.shelves.values():
            shelf.keep(names)
        self.shelves = {use: shelf for use, shelf in self.shelves.items() if shelf.entries}

    def _read_templates(self, database: sqlite3.Connection) -> bool:
        """Read the next batch. Returns whether it was the last."""
        rows = database.execute(
            "SELECT templates.id, name, capture, templates.use, checksum, vector FROM templates"
            " CROSS JOIN captures ON captures.id = capture CROSS JOIN people ON people.id = person"
            " WHERE templates.id > ? AND model = ? AND templates.use IS NOT NULL"
            " ORDER BY templates.id LIMIT ?",
            (self._last_template, self._fingerprint, _ROWS_AT_ONCE),
        ).fetchall()
        for template_id, name, capture_id, use, checksum, data in rows:
            if zlib.crc32(data) != checksum:
                raise damaged(self._gallery.path)
            vector = np.frombuffer(data, "<f4")
            if use not in self.shelves:
                self.shelves[Use(use)] = Shelf(len(vector))
            self.shelves[use].append(Entry(name, capture_id), vector)
            self._last_template = template_id
        return len(rows) < _ROWS_AT_ONCE
