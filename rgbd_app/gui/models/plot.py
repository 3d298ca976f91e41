"""A plot that follows the theme. pyqtgraph reads its texts as HTML, so give it no user's text."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor

from rgbd_app.gui.widgets import theme


class Plot(pg.PlotWidget):
    """A plot whose legend is a line beneath it, where the legend hides no data."""

    def __init__(self, title: str, x: str, y: str) -> None:
        super().__init__(enableMenu=False)
        self._title = title
        for side, label in [("bottom", x), ("left", y)]:
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)  # before the label is set, or it scales the ticks
            axis.setLabel(label or None)
            axis.setStyle(maxTickLevel=1, maxTextLevel=0)
        self.setAccessibleName(title)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(True, True, alpha=0.15)
        self.setMinimumSize(180, 110)
        self.plotItem.setContentsMargins(0, 0, 10, 0)
        self._legend = pg.LabelItem("")
        self.plotItem.layout.addItem(self._legend, 4, 0, 1, 3)
        self._restyle()

    def curve(
        self, x: ArrayLike, y: ArrayLike, color: str, name: str | None = None, width: float = 2
    ) -> pg.PlotDataItem:
        pen = pg.mkPen(color, width=width)
        drawn = self.plot(np.asarray(x), np.asarray(y), pen=pen, name=name, antialias=True)
        self._write_legend()
        return drawn

    def histogram(self, values: np.ndarray, edges: np.ndarray, color: str, name: str) -> None:
        """Draw a histogram whose bars are percentages of `values`."""
        shares = 100 * np.histogram(values, edges)[0] / max(len(values), 1)
        fill = QColor(color)
        fill.setAlpha(80)
        pen = pg.mkPen(color, width=1.5)
        self.plot(edges, shares, stepMode="center", fillLevel=0, brush=fill, pen=pen, name=name)
        self._write_legend()

    def set_ticks(self, side: str, ticks: Mapping[float, str]) -> None:
        self.getAxis(side).setTicks([list(ticks.items())])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and "_legend" in vars(self):
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        colors = theme.colors()
        self.setBackground(colors.panel)
        self.setTitle(
            self._title, color=colors.text, bold=True, size=f"{self.font().pointSize()}pt"
        )
        for axis in map(self.getAxis, ("bottom", "left")):
            axis.setPen(colors.disabled)
            axis.setTextPen(colors.muted)
        self._write_legend()

    def _write_legend(self) -> None:
        entries = [
            f"<span style='color:{each.opts['pen'].color().name()}'>■</span> {each.name()}"
            for each in self.listDataItems()
            if each.name()
        ]
        self._legend.setText(" &nbsp; ".join(entries), color=theme.colors().text)
