"""Ranks a gallery's people for a probe, with the threshold that each must pass."""

from collections.abc import Sequence

import numpy as np

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.index import Index
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.model.calibrating import MAX_TEMPLATES
from rgbd_app.model.calibration import MIN_TAIL_COUNT, Calibration
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.result import Candidate
from rgbd_app.text import counted

DEFAULT_FALSE_ACCEPT_RATE = 0.01


class Matcher:
    """Searches one gallery with one model. Not thread-safe.

    It sees the captures that the model has encoded. With `reencodes`, it encodes the rest first.
    """

    def __init__(self, model: Model, gallery: Gallery, *, reencodes: bool = False) -> None:
        self.model, self.gallery, self._reencodes = model, gallery, reencodes
        self._is_behind = False
        self.calibration: Calibration = model.calibration
        self.index = Index(gallery, model.fingerprint)

    def refresh(self) -> None:
        """Catch up with the gallery. Every search does."""
        self._is_behind |= self.index.refresh()  # stays set if what follows fails
        if not self._is_behind:
            return
        if self._reencodes and self.gallery.unencoded(self.model):
            reencode(self.gallery, self.model)
        self.calibration = self.gallery.calibration(self.model) or self.model.calibration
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
        ranked: list[tuple[float, Candidate]] = []
        for use, shelf in self.index.shelves.items():
            pairing = Pairing(use, probe.use)
            threshold = self.threshold(pairing, false_accept_rate)
            best = list(shelf.best(self.model.query(probe, use), top))
            # Scores of different pairings are on different scales; their rarities are not.
            rarities = self.calibration.rarity(pairing, np.array([score for _, score in best]))
            ranked += [
                (rarity, Candidate(entry.name, score, threshold, entry.capture_id, use))
                for rarity, (entry, score) in zip(rarities, best, strict=True)
            ]
        ranked.sort(key=lambda pair: (-pair[0], -pair[1].score))
        people: dict[str, Candidate] = {}
        for _, candidate in ranked:
            people.setdefault(candidate.name, candidate)
        return list(people.values())[:top]

    def contradiction(self, name: str, probes: Sequence[Template]) -> int | None:
        """A capture of `name`, if the probes are clearly someone else's face."""
        self.refresh()
        found = [
            (self.calibration.is_unlike(Pairing(use, probe.use), score), entry.capture_id)
            for probe in probes
            for use, shelf in self.index.shelves.items()
            for entry, score in shelf.scores_of(name, self.model.query(probe, use))
        ]
        verdicts = {is_unlike for is_unlike, _ in found} - {None}
        return found[0][1] if verdicts == {True} else None

    def threshold(self, pairing: Pairing, false_accept_rate: float) -> float | None:
        """The rate is over the whole gallery, so every pairing counts all of its templates."""
        return self.calibration.threshold(pairing, false_accept_rate, max(len(self.index), 1))

    def warning(self, false_accept_rate: float) -> str | None:
        """What to tell the user when the gallery has outgrown the calibration."""
        supported = self.calibration.supported_templates(false_accept_rate)
        if len(self.index) <= supported or not self.calibration.tails:
            return None
        on_the_gallery = (
            false_accept_rate * min(len(self.index), MAX_TEMPLATES) ** 2 / MIN_TAIL_COUNT
        )
        would_help = on_the_gallery > 2 * supported
        remedy = "recalibrate on the gallery" if would_help else "a lower rate leaves a margin"
        return (
            f"The gallery holds {counted(len(self.index), 'capture')}, but the calibration "
            f"supports a {false_accept_rate * 100:g}% false-accept rate only up to {supported:,}, "
            f"so strangers may be named more often; {remedy}."
        )
