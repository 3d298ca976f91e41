"""What is compared: one vector per capture."""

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
        """Each enrolled modality against each of the probe's."""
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
    """A float32 vector with a part for each of `use.parts`. Only its model can read it.

    in_infrared: for a capture with colour and infrared, what is matched in the dark instead.
    """

    use: Use
    vector: np.ndarray
    in_infrared: "Template | None" = None

    @staticmethod
    def stack(templates: Sequence["Template"]) -> "Template":
        """Templates of one use as the rows of one."""
        return Template(templates[0].use, np.array([each.vector for each in templates]))

    @staticmethod
    def mean(templates: Sequence["Template"]) -> "Template":
        """Templates of one use pooled. It scores the mean of their scores, so thresholds hold."""
        return Template(templates[0].use, np.mean([each.vector for each in templates], axis=0))
