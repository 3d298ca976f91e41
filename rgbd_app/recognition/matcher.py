"""Ranks a gallery's people for a probe, with the threshold that each must pass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.index import Entry, Index, Shelf
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.imaging.frame import Use
from rgbd_app.model.calibration import RIVALS, Calibration
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.result import Candidate

DEFAULT_FALSE_ACCEPT_RATE = 0.01


class Matcher:
    """Searches one gallery with one model. Not thread-safe.

    It sees the captures that the model has encoded. With `reencodes`, it encodes the rest first.
    `changes` counts the times that it has found the gallery changed.
    """

    def __init__(self, model: Model, gallery: Gallery, *, reencodes: bool = False) -> None:
        self.model, self.gallery, self._reencodes = model, gallery, reencodes
        self._is_behind = False
        self.changes = 0
        self.calibration: Calibration = model.calibration
        self.index = Index(gallery, model.fingerprint)

    def refresh(self) -> None:
        """Catch up with the gallery. Every search does."""
        self._is_behind |= self.index.refresh()  # stays set if what follows fails
        if not self._is_behind:
            return
        self.changes += 1
        has_all = len(self.index) == self.gallery.count_captures()  # which is quick to ask
        if self._reencodes and not has_all and self.gallery.unencoded(self.model):
            reencode(self.gallery, self.model)
        own = self.gallery.calibration(self.model)
        self.calibration = own or self.model.calibration
        self._is_behind = self.index.refresh()

    def search(
        self,
        probe: Template,
        *,
        top: int = 5,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
    ) -> list[Candidate]:
        """The best `top` people, each by their best capture."""
        self.refresh()
        return self.ranking(probe, top, false_accept_rate)

    def ranking(
        self, probe: Template, top: int, false_accept_rate: float, *, without: str | None = None
    ) -> list[Candidate]:
        """`search` in the gallery as last seen, and as if `without` were not enrolled."""
        ranked: list[tuple[float, Candidate]] = []
        for use, shelf in self.index.serving(probe.use):
            found = shelf.best(self.model.query(probe, use), max(top, RIVALS + 1) + 1)
            best = [(entry, score) for entry, score in found if entry.name != without]
            if not best:
                continue
            pairing, n_people = (
                Pairing(use, probe.use),
                len(shelf.captures_of) - (without in shelf.captures_of),
            )
            level = self._level(probe, use, shelf, best[: RIVALS + 1], n_people)
            threshold = self.calibration.threshold(
                pairing, false_accept_rate, len(self.index), level
            )
            # Scores of different pairings are on different scales; their rarities are not.
            rarities = self.calibration.rarity(pairing, [score for _, score in best[:top]], level)
            ranked += [
                (rarity, Candidate(entry.name, score, threshold, entry.capture_id, use, level))
                for rarity, (entry, score) in zip(rarities, best[:top], strict=True)
            ]
        ranked.sort(key=lambda pair: (-pair[0], -pair[1].score))
        people: dict[str, Candidate] = {}
        for _, candidate in ranked:
            people.setdefault(candidate.name, candidate)
        return list(people.values())[:top]

    def at_rate(self, candidate: Candidate, probe: Use, false_accept_rate: float) -> Candidate:
        """The same candidate against the threshold for another rate."""
        pairing, size = Pairing(candidate.use, probe), len(self.index)
        threshold = self.calibration.threshold(pairing, false_accept_rate, size, candidate.level)
        return replace(candidate, threshold=threshold)

    def contradiction(self, name: str, probes: Sequence[Template]) -> int | None:
        """A capture of `name`, if the probes are clearly unlike every one that can tell."""
        self.refresh()
        unlike = None
        for probe in probes:
            for use, shelf in self.index.serving(probe.use):
                pairing, captures = Pairing(use, probe.use), sorted(shelf.captures_of.get(name, ()))
                if not captures or not set(use.parts) & set(probe.use.parts):
                    continue
                if (tail := self.calibration.tails.get(pairing)) is None:
                    continue
                query = self.model.query(probe, use)
                scores = shelf.vectors(captures) @ query
                best = [(Entry(name, captures[scores.argmax()]), float(scores.max()))]
                best += [pair for pair in shelf.best(query, RIVALS) if pair[0].name != name]
                level = self._level(probe, use, shelf, best, len(shelf.captures_of))
                # Only a level that is shown counts here; the one expected would refuse too many.
                if scores.max() >= tail.unlike + max(level - tail.level, 0):
                    return None
                unlike = best[0][0].capture_id
        return unlike

    def _level(
        self,
        probe: Template,
        use: Use,
        shelf: Shelf,
        best: Sequence[tuple[Entry, float]],
        n_people: int,
    ) -> float:
        tail = self.calibration.tails.get(Pairing(use, probe.use))
        if tail is None:
            return 0.0
        vectors = shelf.vectors(entry.capture_id for entry, _ in best)
        first = Template(use, vectors[0])
        as_probe = self.model.only(first, probe.use)
        of_best = vectors @ self.model.query(as_probe, use) if as_probe else None
        scores = np.array([score for _, score in best])
        return float(
            tail.level_among(scores, of_best, n_people, self.model.strangeness(first, probe))
        )
