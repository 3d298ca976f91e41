"""An evaluation's CMC, DET and score plots. One result stands out; the others are faint."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtWidgets import QWidget
from scipy.special import ndtri

from rgbd_app.evaluation.plot_style import CMC, DET, DIFFERENT_PEOPLE, SAME_PERSON, SCORES, SERIES
from rgbd_app.evaluation.results import Result
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.widgets.controls import row

_RANKS = 20
_DET_PERCENTS = (0.1, 1, 5, 20, 50, 80)
_FAINT = "#8890a080"  # a translucent grey suits both themes
_BINS = 25


class ScorePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cmc = Plot(CMC.title, CMC.x, f"{CMC.y} (%)")
        self.det = Plot(DET.title, f"{DET.x} (%)", f"{DET.y} (%)")
        self.scores = Plot(SCORES.title, SCORES.x, f"{SCORES.y} (%)")
        self.cmc.setYRange(-3, 106, padding=0)
        ticks = {float(_deviate(each / 100)): f"{each:g}" for each in _DET_PERCENTS}
        self.det.set_ticks("bottom", ticks)
        self.det.set_ticks("left", ticks)
        limits = _deviate([0, 0.9])
        self.det.setRange(xRange=limits, yRange=limits)
        self.scores.setMinimumWidth(250)  # for its legend
        self.setLayout(row(self.cmc, self.det, self.scores))

    def show_results(self, results: Sequence[Result], chosen: Result) -> None:
        for plot in (self.cmc, self.det, self.scores):
            plot.clear()
        for result in sorted(results, key=lambda each: each is chosen):
            color, width = (SERIES[0], 2.5) if result is chosen else (_FAINT, 1)
            found = 100 * result.cmc()[:_RANKS]
            self.cmc.curve(np.arange(1, len(found) + 1), found, color, width=width)
            accepts, rejects = map(_deviate, result.det())
            self.det.curve(accepts, rejects, color, width=width)
        ranks = min(len(chosen.cmc()), _RANKS)
        step = 1 if ranks <= 10 else 5
        self.cmc.set_ticks("bottom", {r: str(r) for r in [1, *range(step, ranks + 1, step)]})
        edges = np.histogram_bin_edges(np.concatenate([chosen.genuine, chosen.impostor]), _BINS)
        kinds = {DIFFERENT_PEOPLE: chosen.impostor, SAME_PERSON: chosen.genuine}
        for (name, color), scores in kinds.items():
            self.scores.histogram(scores, edges, color, name)


def _deviate(rates: ArrayLike) -> np.ndarray:
    """A DET plot's scale, on which normally distributed scores give a straight line."""
    return ndtri(np.clip(rates, 0.0005, 0.9995))
