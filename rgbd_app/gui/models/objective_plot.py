"""S²CDL's objective (eq. 9) by iteration: the total, and its terms summed by kind."""

from collections.abc import Mapping, Sequence

import numpy as np

from rgbd_app.gui.models.plot import SERIES, Plot

# By the last word of a term's name: "color error" and "depth error" are both reconstruction.
_KINDS = {
    "total": "Total",
    "error": "Reconstruction",
    "sparsity": "Sparsity",
    "coupling": "Coupling",
    "transform": "Transform size",
    "pairs": "Same-person pairs",
}


class ObjectivePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Objective", "Iteration", "Value (log scale)")
        self.setLogMode(y=True)
        self._legend.setColumnCount(3)
        self.show_history([])

    def add(self, terms: Mapping[str, float]) -> None:
        self.show_history([*self.history, terms])

    def show_history(self, history: Sequence[Mapping[str, float]]) -> None:
        self.history = history
        self.clear()
        iterations, drawn = np.arange(1, len(history) + 1), []
        for (kind, label), color in zip(_KINDS.items(), SERIES, strict=True):
            values = [sum(v for k, v in terms.items() if k.endswith(kind)) for terms in history]
            if values and min(values) > 0:
                self.curve(iterations, values, color, label, width=3 if kind == "total" else 1.5)
                drawn += values
        low, high = np.log10([min(drawn, default=1), max(drawn, default=100)])
        self.setYRange(low, high + 0.25 * (high - low))  # the legend goes above the curves
        decades = range(int(np.floor(low)), int(high) + 2)
        steps = (1, 2, 5) if len(decades) < 6 else (1,)
        marks = [step * 10.0**power for power in decades for step in steps]
        self.set_ticks("left", {np.log10(mark): f"{mark:,g}" for mark in marks})
        self.setXRange(1, max(len(history), 10))
