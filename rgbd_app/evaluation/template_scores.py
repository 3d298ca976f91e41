"""Scores a model's templates directly, without a gallery, thresholds or quality checks."""

from collections.abc import Sequence

import numpy as np

from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.extraction import Extracted
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template


def encode(model: Model, extracted: Sequence[Extracted], use: Use) -> list[Template | None]:
    """Each sample's template when only `use` is read, or None where no face was found."""
    found = (getattr(each, use.value) for each in extracted)
    return [features and model.template(features) for features in found]


def score(
    model: Model, probes: Sequence[Template | None], gallery: Sequence[Template | None]
) -> np.ndarray:
    """The scores, of shape (probes, gallery). They are −∞ where a template is missing."""
    scores = np.full((len(probes), len(gallery)), -np.inf)
    for use in RGBD_USES:
        enrolled = {i: each.vector for i, each in enumerate(gallery) if each and each.use is use}
        columns, vectors = list(enrolled), np.array(list(enrolled.values()))
        for row, probe in enumerate(probes):
            if probe and columns:
                scores[row, columns] = vectors @ model.query(probe, use)
    return scores
