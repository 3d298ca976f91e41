"""S²CDL's objective (eq. 9) by iteration: the total, and its terms summed by kind."""

from collections.abc import Mapping

import numpy as np
from pyqtgraph import PlotDataItem
from PySide6.QtWidgets import QWidget

from rgbd_app.evaluation.plot_style import SERIES
from rgbd_app.gui.models.plot import Plot
from rgbd_app.gui.widgets.controls import column

# A term's kind is the last word of its name, so "color error" and "depth error" are summed.
_KINDS = {
    "error": "Reconstruction",
    "sparsity": "Sparsity",
    "coupling": "Coupling",
    "transform": "Transform size",
    "pairs": "Same-person pairs",
}
_FEWEST_ITERATIONS = 10  # The axis starts this long, so that it does not rescale at once.


class ObjectivePlot(QWidget):
    """Two plots, because the fall of the total would not show on the log scale of its terms."""

    def __init__(self) -> None:
        super().__init__()
        self.total = Plot("Objective", "", "Total")
        self.terms = Plot("Its terms", "Iteration", "Value (log scale)")
        self.terms.setLogMode(y=True)
        for plot in (self.total, self.terms):
            plot.getAxis("left").setWidth(64)  # so that the iterations line up
        self.setLayout(column(self.total, self.terms, gap=0))
        self.reset()

    def reset(self) -> None:
        self.history: list[Mapping[str, float]] = []
        for plot in (self.total, self.terms):
            plot.clear()
            plot.setXRange(1, _FEWEST_ITERATIONS)
        self.terms.set_ticks("left", {})
        self._total = self.total.curve([], [], SERIES[0], width=2.5)
        self._terms: dict[str, PlotDataItem] = {}

    def add(self, terms: Mapping[str, float]) -> None:
        self.history.append(terms)
        iterations, drawn = np.arange(1, len(self.history) + 1), []
        self._total.setData(iterations, [each["total"] for each in self.history])
        for (kind, label), color in zip(_KINDS.items(), SERIES[1:], strict=True):
            values = [sum(v for k, v in each.items() if k.endswith(kind)) for each in self.history]
            if min(values) > 0:
                if kind not in self._terms:
                    self._terms[kind] = self.terms.curve([], [], color, label, width=1.5)
                self._terms[kind].setData(iterations, values)
                drawn += values
        low, high = np.log10([min(drawn), max(drawn)])
        self.terms.setYRange(low - 0.2, high + 0.2)
        decades = range(int(np.floor(low)), int(high) + 2)
        self.terms.set_ticks("left", {power: f"{10.0**power:,g}" for power in decades})
        for plot in (self.total, self.terms):
            plot.setXRange(1, max(len(self.history), _FEWEST_ITERATIONS))
