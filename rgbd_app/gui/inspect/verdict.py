"""Comparing two inspected faces, and putting the result into words, without Qt."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rgbd_app.face.canonical.inspection import difference
from rgbd_app.gui.inspect.inspection import Inspection

if TYPE_CHECKING:
    from rgbd_app.model.model import Model
    from rgbd_app.recognition.comparing import Comparison

# The text and the label's role for each value of `Comparison.same`.
VERDICTS = {
    True: ("Same person", "good"),
    False: ("Different people", "bad"),
    None: ("No verdict", "warning"),
}


def compare_faces(pinned: Inspection, current: Inspection, model: Model, rate: float) -> Comparison:
    from rgbd_app.recognition.comparing import compare_templates, why_not_comparable

    faces = [(each.source.frame, each.source.face) for each in (pinned, current)]
    first, second = (model.encode(*each) for each in faces)
    comparison = compare_templates(model, first, second, false_accept_rate=rate)
    advice = why_not_comparable(*faces[0]) or why_not_comparable(*faces[1])
    return replace(comparison, same=None, reason=advice) if advice else comparison


def figures(comparison: Comparison, rate: float) -> str:
    """List the score, the threshold at a false accept rate, and the score's parts by size."""
    lines = [comparison.reason, f"Score {comparison.score:.2f}"]
    if comparison.threshold is not None:
        lines.append(f"Threshold {comparison.threshold:.2f}, at {100 * rate:g}% false accepts")
    parts = sorted(comparison.parts.items(), key=lambda part: -abs(part[1]))
    lines += [f"{value:+.2f}  {part}" for part, value in parts]
    return "\n".join(filter(None, lines))


def difference_picture(pinned: Inspection, current: Inspection) -> tuple[np.ndarray | None, str]:
    """Return the difference of the two frontal faces, or None and the reason that there is none."""
    if not (pinned.frontal and current.frontal):
        return None, "Needs two frontal faces"
    if (pinned.head.seen is None) != (current.head.seen is None):
        return None, "Needs colour in both, or in neither"
    return difference(pinned.frontal, current.frontal).against(), ""
