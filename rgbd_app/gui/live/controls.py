"""The row above the pictures: what to match with, how strictly, and what to show."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QWidget

from rgbd_app.gui.state.preferences import FALSE_ACCEPT_RATES, FRONTAL
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import Segments, row
from rgbd_app.gui.widgets.text import ElidedLabel, tooltip
from rgbd_app.imaging.frame import Use
from rgbd_app.live.scene import Scene
from rgbd_app.live.wording import modalities

_CAPTION_GAP = 6
_USES = {
    Use.RGB: ("Colour", "Colour alone. Depth is not read, so a photograph is not noticed."),
    Use.DEPTH: ("Depth", "Depth alone. Colour is not read."),
    Use.RGBD: ("Both", "All that the frame has. Infrared takes over when the light fails."),
    Use.IRD: ("Infrared", "Infrared and depth, as in the dark. Colour is not read."),
    Use.IR: ("Infrared Alone", "Depth is not read, so a photograph is not noticed."),
}


class LiveControls(QWidget):
    """The choices above the pictures. Infrared appears once the source has delivered some."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._has_infrared = session, False
        self.use = Segments("Match with", {use: text for use, (text, _) in _USES.items()})
        for use, (_, tip) in _USES.items():
            self.use.buttons[use].setToolTip(tooltip(tip))
        self.use.chosen.connect(lambda key: session.set_use(Use(key)))
        self.rate = _choice(
            "False accepts",
            [f"{100 * rate:g}%" for rate in FALSE_ACCEPT_RATES],
            "The share of strangers who may be given someone's name. A lower rate is stricter, "
            "and answers Unknown more often for people who are enrolled.",
        )
        self.rate.activated.connect(
            lambda at: session.set_false_accept_rate(FALSE_ACCEPT_RATES[at])
        )
        self.scene = _choice("Show", [each.capitalize() for each in Scene], "In the large view")
        self.scene.activated.connect(lambda at: session.set_scene(list(Scene)[at]))
        self.frontal = QCheckBox("Frontal")
        self.frontal.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.frontal.setToolTip("Turn the canonical face to the front")
        self.frontal.clicked.connect(lambda is_on: session.set_view(FRONTAL, is_on))
        self.in_use = ElidedLabel(role="muted")
        self.in_use.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        kept = self.use.buttons[Use.IRD].sizePolicy()
        kept.setRetainSizeWhenHidden(True)
        self.use.buttons[Use.IRD].setSizePolicy(kept)
        named = (self.use, self.rate, self.scene)
        self._captions = {each: ElidedLabel(each.accessibleName(), "muted") for each in named}
        groups = (row(caption, each, gap=_CAPTION_GAP) for each, caption in self._captions.items())
        layout = row(*groups, self.frontal, gap=12)
        layout.addWidget(self.in_use, 1)
        self.setLayout(layout)
        session.controls_changed.connect(self._refresh)
        session.source_changed.connect(self._forget_source)
        session.updated.connect(self._show_update)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_captions()

    def _fit_captions(self) -> None:
        """In a narrow window, hide the captions of the controls that are clear without one.

        No caption is shown on trial, because that can resize the row and so call this again.
        """
        optional = [self._captions[each] for each in (self.scene, self.use)]
        widths = {each: each.sizeHint().width() + _CAPTION_GAP for each in optional}
        room = self.width() - self.sizeHint().width()
        room += sum(width for each, width in widths.items() if not each.isHidden())
        for caption, width in widths.items():
            room -= width
            caption.setVisible(room >= 0)

    def _forget_source(self) -> None:
        self._has_infrared = False
        self.in_use.setText("")
        self._refresh()

    def _show_update(self) -> None:
        update = self._session.update
        if not update:
            return
        use = update.in_use
        is_less = use is not None and use is not update.delivery.use
        self.in_use.setText(f"Using {modalities(use)}" if use and is_less else "")
        frame = update.delivery.reading.frame
        if frame and frame.infrared is not None and not self._has_infrared:
            self._has_infrared = True
            self._refresh()

    def _refresh(self) -> None:
        use, preferences = self._session.use, self._session.preferences
        self.use.select(use)
        self.use.buttons[Use.IR].setVisible(use is Use.IR)
        self.use.buttons[Use.IRD].setVisible(self._has_infrared or use.has_infrared)
        self.rate.setCurrentIndex(FALSE_ACCEPT_RATES.index(preferences.false_accept_rate))
        self.scene.setCurrentIndex(list(Scene).index(preferences.scene))
        self.frontal.setChecked(preferences.flag(FRONTAL))
        self._fit_captions()


def _choice(name: str, texts: list[str], tip: str) -> QComboBox:
    choice = QComboBox()
    choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    choice.addItems(texts)
    choice.setAccessibleName(name)
    choice.setToolTip(tooltip(tip))
    return choice
