"""Templates, which are the vectors that are compared, and the pairings of their modalities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgbd_app.imaging.frame import RGBD_USES, Use


class Pairing(NamedTuple):
    """The modalities that a person was enrolled with, and those of the probe."""

    gallery: Use
    probe: Use

    @property
    def label(self) -> str:
        return f"{self.gallery.label} → {self.probe.label}"

    @property
    def key(self) -> str:
        """The pairing's name in stored files."""
        return f"{self.gallery}/{self.probe}"

    @property
    def parts(self) -> list["Pairing"]:
        """The pairings of each enrolled modality with each of the probe's."""
        return [Pairing(one, other) for one in self.gallery.parts for other in self.probe.parts]


class Term(NamedTuple):
    """A part of a score: the cosine of one block, between two single modalities."""

    gallery: Use
    probe: Use
    block: str


PAIRINGS = tuple(Pairing(gallery, probe) for gallery in RGBD_USES for probe in RGBD_USES)
ALL_PAIRINGS = tuple(Pairing(gallery, probe) for gallery in Use for probe in Use)  # infrared's too


@dataclass(frozen=True, eq=False)
class Template:
    """One capture as a float32 vector, which only the model that made it can score.

    vector: the parts for the modalities in `use.parts`, one after another.
    in_infrared: for a capture with both colour and infrared, its template for probes in the dark.
    """

    use: Use
    vector: np.ndarray
    in_infrared: "Template | None" = None

    @staticmethod
    def stack(templates: Sequence["Template"]) -> "Template":
        """Stack templates of the same modalities as the rows of one template."""
        return Template(templates[0].use, np.array([each.vector for each in templates]))

    @staticmethod
    def mean(templates: Sequence["Template"]) -> "Template":
        """Average templates of the same modalities.

        The result scores the mean of their scores, so the thresholds still apply.
        """
        return Template(templates[0].use, np.mean([each.vector for each in templates], axis=0))
