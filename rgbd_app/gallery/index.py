"""A gallery's templates in memory, kept in step with the file."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.gallery.file import damaged, decoding, reading
from rgbd_app.gallery.gallery import Gallery, Revision
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Template

_ROWS_AT_ONCE = 2000  # a writer in another process waits for one such batch at most
_STEPS = 32767  # a template's numbers lie in -1..1; rounding them moves a score by about 1e-5
_ROUGH_DOUBT = 0.025  # eight deviations of two rough scores' difference, for a query of length 1
_MANY_ROWS = 1000  # from here the compiled scan repays its import


class Entry(NamedTuple):
    name: str
    capture_id: int


class TemplateKind(NamedTuple):
    """What a shelf holds. A capture with colour and infrared has a template on each of two."""

    use: Use
    is_one_of_two: bool = False

    def serves(self, probe: Use) -> bool:
        return not self.is_one_of_two or self.use.has_infrared == probe.has_infrared


class TemplateMatrix:
    """The templates of one kind, as the rows of a matrix that has room to grow.

    A search is bound by the speed of memory. So the numbers are 16-bit integers whose high and low
    bytes lie apart: a search reads all the high ones, and the low ones of the leading rows only.
    """

    def __init__(self, width: int) -> None:
        self.entries: list[Entry] = []
        self.captures_of: dict[str, set[int]] = {}
        self._bytes = np.empty((2, 0, width), np.int8)
        self._row_of: dict[int, int] = {}

    def __contains__(self, capture_id: int) -> bool:
        return capture_id in self._row_of

    def vectors(self, capture_ids: Iterable[int]) -> np.ndarray:
        return self._at([self._row_of[each] for each in capture_ids])

    def append(self, entry: Entry, vector: np.ndarray) -> None:
        row = len(self.entries)
        if row == self._bytes.shape[1]:
            grown = np.empty((2, 2 * row + 64, len(vector)), np.int8)  # unused rows take no memory
            grown[:, :row] = self._bytes
            self._bytes = grown
        high, low = np.divmod(np.rint(vector * _STEPS).astype(int), 256)
        self._bytes[:, row] = high, low - 128
        self.entries.append(entry)
        self._row_of[entry.capture_id] = row
        self.captures_of.setdefault(entry.name, set()).add(entry.capture_id)

    def edit(self, capture_id: int, name: str | None) -> None:
        """Give a capture another name, or with none drop it."""
        row = self._row_of[capture_id]
        before = self.entries[row].name
        self.captures_of[before].remove(capture_id)
        if not self.captures_of[before]:
            del self.captures_of[before]
        if name is not None:
            self.entries[row] = Entry(name, capture_id)
            self.captures_of.setdefault(name, set()).add(capture_id)
            return
        last = len(self.entries) - 1
        self._bytes[:, row], self.entries[row] = self._bytes[:, last], self.entries[last]
        self._bytes[:, last] = 0
        self._row_of[self.entries.pop().capture_id] = row
        del self._row_of[capture_id]

    def best(self, query: np.ndarray, people: int) -> Iterator[tuple[Entry, float]]:
        """The best capture and score of each of the best `people`, best first."""
        rough, depth = self._rough_scores(query), 4 * people
        doubt = _ROUGH_DOUBT * float(np.linalg.norm(query))
        while True:
            first = max(len(rough) - depth, 0)
            rows = np.flatnonzero(rough >= np.partition(rough, first)[first] - doubt)
            scores = self._at(rows) @ query
            found: dict[str, int] = {}
            for place in np.argsort(-scores, kind="stable")[:depth].tolist():
                found.setdefault(self.entries[rows[place]].name, place)
            if len(found) >= people or first == 0:
                break
            depth *= 8
        for place in list(found.values())[:people]:
            yield self.entries[rows[place]], min(float(scores[place]), 1.0)

    def _at(self, rows: np.ndarray | list[int]) -> np.ndarray:
        high, low = self._bytes[:, rows].astype(np.float32)
        return (256 * high + low + 128) / _STEPS

    def _rough_scores(self, query: np.ndarray) -> np.ndarray:
        """From the high bytes, and up to a constant."""
        rows, query = self._bytes[0, : len(self.entries)], query * np.float32(256 / _STEPS)
        if len(rows) < _MANY_ROWS:
            return rows.astype(np.float32) @ query
        from rgbd_app.gallery.index_scan import products

        return products(rows, query)


class Index:
    """One model's templates of one gallery, on a shelf for each kind."""

    def __init__(self, gallery: Gallery, fingerprint: str) -> None:
        self.shelves: dict[TemplateKind, TemplateMatrix] = {}
        self._gallery, self._fingerprint = gallery, fingerprint
        self._revision = Revision(b"", 0)
        self._is_complete = False
        self._last_template = self._last_edit = 0
        self._identity = b""

    def __len__(self) -> int:
        """The number of captures."""
        return sum(len(shelf.entries) for _, shelf in self.serving(Use.RGBD))

    def serving(self, probe: Use) -> list[tuple[Use, TemplateMatrix]]:
        """The shelves to search for such a probe. Each capture is on one of them."""
        return [(kind.use, shelf) for kind, shelf in self.shelves.items() if kind.serves(probe)]

    def template(self, capture_id: int, probe: Use) -> Template | None:
        """The capture's template that such a probe is compared with."""
        shelves = (pair for pair in self.serving(probe) if capture_id in pair[1])
        return next((Template(use, shelf.vectors([capture_id])[0]) for use, shelf in shelves), None)

    def captures_of(self, name: str) -> set[int]:
        return set().union(*(shelf.captures_of.get(name, ()) for shelf in self.shelves.values()))

    def whole_template(self, capture_id: int) -> Template:
        """The capture's template, with that of its infrared if it has two."""
        lit, dark = (self.template(capture_id, use) for use in (Use.RGBD, Use.IRD))
        assert lit is not None and dark is not None
        return lit if dark.use is lit.use else replace(lit, in_infrared=dark)

    def refresh(self) -> bool:
        """Take in what anyone has changed, reading only that. Returns whether anything had."""
        changed = False
        while True:
            with reading(self._gallery.path) as database, decoding(self._gallery.path):
                identity, *state = database.execute("SELECT * FROM state").fetchone()
                before, now = self._revision, Revision(*state)
                if now == before and self._is_complete:
                    return changed
                is_same_file = identity == self._identity and now.writes >= before.writes
                if not is_same_file or (now.edition != before.edition and not self._edit(database)):
                    self.shelves, self._last_template = {}, 0
                    (self._last_edit,) = database.execute(
                        "SELECT coalesce(max(id), 0) FROM edits"
                    ).fetchone()
                self._identity, self._revision, self._is_complete = identity, now, False
                self._is_complete = self._read_templates(database)
            changed = True

    def _edit(self, database: sqlite3.Connection) -> bool:
        """Follow removals and renamings. False if the file lists none, as version 1 does not."""
        edits = database.execute(
            "SELECT edits.id, capture, name FROM edits LEFT JOIN captures ON captures.id = capture"
            " LEFT JOIN people ON people.id = person WHERE edits.id > ? ORDER BY edits.id",
            (self._last_edit,),
        ).fetchall()
        for number, capture_id, name in edits:
            for shelf in self.shelves.values():
                if capture_id in shelf:
                    shelf.edit(capture_id, name)
            self._last_edit = number
        self.shelves = {kind: shelf for kind, shelf in self.shelves.items() if shelf.entries}
        return bool(edits)

    def _read_templates(self, database: sqlite3.Connection) -> bool:
        """Read the next batch. Returns whether it was the last."""
        rows = database.execute(
            "SELECT templates.id, name, capture, templates.use, checksum, vector FROM templates"
            " CROSS JOIN captures ON captures.id = capture CROSS JOIN people ON people.id = person"
            " WHERE templates.id > ? AND model = ? AND templates.use IS NOT NULL"
            " ORDER BY templates.id LIMIT ?",
            (self._last_template, self._fingerprint, _ROWS_AT_ONCE),
        ).fetchall()
        for template_id, name, capture_id, uses, checksum, data in rows:
            if zlib.crc32(data) != checksum:
                raise damaged(self._gallery.path)
            kinds = [TemplateKind(Use(use), "+" in uses) for use in uses.split("+")]
            vectors = np.frombuffer(data, "<f4").reshape(len(kinds), -1)
            for kind, vector in zip(kinds, vectors, strict=True):
                if kind not in self.shelves:
                    self.shelves[kind] = TemplateMatrix(len(vector))
                self.shelves[kind].append(Entry(name, capture_id), vector)
            self._last_template = template_id
        return len(rows) < _ROWS_AT_ONCE
