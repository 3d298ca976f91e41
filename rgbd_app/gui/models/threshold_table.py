"""The thresholds of a model for the people in a gallery, as a table of text."""

from typing import NamedTuple

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing
from rgbd_app.recognition.audit import usual_decisions
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.text import counted

_SHORT = {use: use.label.capitalize() for use in RGBD_USES} | {Use.IR: "IR", Use.IRD: "IR+D"}


class ThresholdTable(NamedTuple):
    """A row for each enrolled modality, and a column for each modality of the probe."""

    columns: dict[str, str]
    rows: list[list[str]]
    false_accept_rate: float
    has_thresholds: bool
    is_recalibrated: bool

    def caption(self, n_captures: int) -> str:
        origin = "Measured on this gallery" if self.is_recalibrated else "The model’s own"
        return (
            f"{origin}, for {100 * self.false_accept_rate:g}% false accepts (set in Live) among "
            f"{counted(max(n_captures, 1), 'capture')}. "
            "Columns are what a face is seen in. These are the median thresholds for the people "
            "enrolled; a face that is like several of them needs more. "
            "A dash means candidates only."
        )


def read_thresholds(model: Model, gallery: Gallery, false_accept_rate: float) -> ThresholdTable:
    matcher = Matcher(model, gallery)
    decisions = usual_decisions(matcher, false_accept_rate)

    def cell(enrolled: Use, probe: Use) -> str:
        threshold = decisions[Pairing(enrolled, probe)].threshold
        return "–" if threshold is None else f"{threshold:.3f}"

    uses = list(Use if model.knows_infrared else RGBD_USES)
    return ThresholdTable(
        {"Enrolled": "", **{_SHORT[use]: f"Seen in {use.label}" for use in uses}},
        [[_SHORT[enrolled], *(cell(enrolled, probe) for probe in uses)] for enrolled in uses],
        false_accept_rate,
        has_thresholds=bool(matcher.calibration),
        is_recalibrated=bool(matcher.recalibration),
    )
