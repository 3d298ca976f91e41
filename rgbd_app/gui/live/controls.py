"""The row above the pictures: what to match with, and how strictly."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from rgbd_app.gui.state.preferences import FALSE_ACCEPT_RATES
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import Segments, row
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.imaging.frame import RGBD_USES, Use

_USE_TIPS = {
    Use.RGB: "Recognise from colour alone. Depth is not read, so a photograph is not noticed.",
    Use.DEPTH: "Recognise from depth alone. Colour is not read.",
    Use.RGBD: "Recognise from all that the frame has.",
}


class MatchControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.use = Segments("Match with", {use: use.label.capitalize() for use in RGBD_USES})
        for use, tip in _USE_TIPS.items():
            self.use.buttons[use].setToolTip(tooltip(tip))
        self.use.chosen.connect(lambda key: session.set_use(Use(key)))
        self.rate = QComboBox()
        self.rate.addItems([f"{100 * rate:g}%" for rate in FALSE_ACCEPT_RATES])
        self.rate.setAccessibleName("False accepts")
        self.rate.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.rate.setToolTip(
            tooltip(
                "The share of strangers who may be given someone's name. A lower rate is "
                "stricter, and answers Unknown more often for people who are enrolled."
            )
        )
        self.rate.activated.connect(
            lambda at: session.set_false_accept_rate(FALSE_ACCEPT_RATES[at])
        )
        uses = row(Label("Match with", "muted"), self.use)
        self.setLayout(row(uses, row(Label("False accepts", "muted"), self.rate), gap=18))
        session.controls_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.use.select(self._session.use)
        self.rate.setCurrentIndex(
            FALSE_ACCEPT_RATES.index(self._session.preferences.false_accept_rate)
        )
