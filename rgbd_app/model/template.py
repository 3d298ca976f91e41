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


PAIRINGS = tuple(Pairing(gallery, probe) for gallery in RGBD_USES for probe in RGBD_USES)


@dataclass(frozen=True, eq=False)
class Template:
    """A float32 vector: the colour's part, the depth's part, or both in that order.

    It means something only to the model that made it.
    """

    use: Use
    vector: np.ndarray

    def only(self, use: Use) -> "Template":
        """The part for `use`, which this template must have."""
        if use is self.use:
            return self
        if self.use is not Use.RGBD:
            raise ValueError(f"A template of {self.use.label} has no part for {use.label}.")
        return Template(use, np.split(self.vector, 2)[use is Use.DEPTH])

    @staticmethod
    def mean(templates: Sequence["Template"]) -> "Template":
        """Templates of one use pooled. It scores the mean of their scores, so thresholds hold."""
        return Template(templates[0].use, np.mean([each.vector for each in templates], axis=0))
