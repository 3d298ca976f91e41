"""Templates of equal length as the rows of one matrix, so that a search is a single product."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Entry(NamedTuple):
    """The person and the capture that a row of the matrix belongs to."""

    name: str
    capture_id: int


class TemplateMatrix:
    """A matrix of templates that can grow, and whose rows can be renamed or removed.

    entries: the owner of each row, in the rows' order.
    captures_of: the ids of each person's captures, by name.
    """

    def __init__(self, width: int) -> None:
        self.entries: list[Entry] = []
        self.captures_of: dict[str, set[int]] = {}
        self._rows = np.empty((0, width), np.float32)
        self._row_of: dict[int, int] = {}

    def __contains__(self, capture_id: int) -> bool:
        return capture_id in self._row_of

    def vectors(self, capture_ids: Iterable[int]) -> np.ndarray:
        return self._rows[[self._row_of[each] for each in capture_ids]]

    def append(self, entry: Entry, vector: np.ndarray) -> None:
        row = len(self.entries)
        if row == len(self._rows):
            grown = np.empty((2 * row + 64, len(vector)), np.float32)  # unused rows take no memory
            grown[:row] = self._rows
            self._rows = grown
        self._rows[row] = vector
        self.entries.append(entry)
        self._row_of[entry.capture_id] = row
        self.captures_of.setdefault(entry.name, set()).add(entry.capture_id)

    def rename(self, capture_id: int, name: str) -> None:
        row = self._release(capture_id)
        self.entries[row] = Entry(name, capture_id)
        self.captures_of.setdefault(name, set()).add(capture_id)

    def remove(self, capture_id: int) -> None:
        """The last row takes the removed one's place, and no copy of the template is left."""
        row, last = self._release(capture_id), len(self.entries) - 1
        self._rows[row], self.entries[row] = self._rows[last], self.entries[last]
        self._rows[last] = 0
        self._row_of[self.entries.pop().capture_id] = row
        del self._row_of[capture_id]

    def best(self, query: np.ndarray, n_people: int) -> list[tuple[Entry, float]]:
        """The best capture and its score for each of the best `n_people`, best first."""
        scores = self._rows[: len(self.entries)] @ query.astype(np.float32)
        found = []
        for _ in range(min(n_people, len(self.captures_of))):
            row = int(scores.argmax())
            entry = self.entries[row]
            found.append((entry, min(float(scores[row]), 1.0)))
            scores[[self._row_of[each] for each in self.captures_of[entry.name]]] = -np.inf
        return found

    def _release(self, capture_id: int) -> int:
        """Take a capture away from its person, and return its row."""
        row = self._row_of[capture_id]
        name = self.entries[row].name
        self.captures_of[name].remove(capture_id)
        if not self.captures_of[name]:
            del self.captures_of[name]
        return row
