"""A plot that follows the theme. pyqtgraph reads its texts as HTML, so give it no user's text."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor

from rgbd_app.gui import theme

# Okabe and Ito's colours, which people with colour blindness can tell apart, on light and on dark.
SERIES = ("#3b8ee0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")


class Plot(pg.PlotWidget):
    """`legend` is its offset in pixels; a negative one is from the right or the bottom."""

    def __init__(self, title: str, x: str, y: str, legend: tuple[int, int] = (-4, 4)) -> None:
        super().__init__(enableMenu=False)
        self._texts = title, x, y
        self.setAccessibleName(title)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(True, True, alpha=0.15)
        self.setMinimumSize(180, 150)
        self.plotItem.setContentsMargins(0, 0, 10, 0)
        self._legend = self.addLegend(offset=legend, verticalSpacing=-4)
        self._restyle()

    def curve(
        self, x: ArrayLike, y: ArrayLike, color: str, name: str | None = None, width: float = 2
    ) -> pg.PlotDataItem:
        pen = pg.mkPen(color, width=width)
        return self.plot(np.asarray(x), np.asarray(y), pen=pen, name=name, antialias=True)

    def histogram(self, values: np.ndarray, edges: np.ndarray, color: str, name: str) -> None:
        """Each bar is the percentage of `values` that it holds."""
        shares = 100 * np.histogram(values, edges)[0] / max(len(values), 1)
        fill = QColor(color)
        fill.setAlpha(80)
        pen = pg.mkPen(color, width=1.5)
        self.plot(edges, shares, stepMode="center", fillLevel=0, brush=fill, pen=pen, name=name)

    def set_ticks(self, side: str, ticks: Mapping[float, str]) -> None:
        self.getAxis(side).setTicks([list(ticks.items())])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_legend" in vars(self):
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        look, (title, x, y) = theme.colors(), self._texts
        self.setBackground(look.panel)
        self.setTitle(title, color=look.text, bold=True, size=f"{self.font().pointSize()}pt")
        for side, label in [("bottom", x), ("left", y)]:
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(label)
            axis.setPen(look.disabled)
            axis.setTextPen(look.muted)
            axis.setStyle(maxTickLevel=1, maxTextLevel=0)
        self._legend.setLabelTextColor(look.text)
        for _, label in self._legend.items:
            label.setText(label.text)
