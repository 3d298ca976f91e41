"""The form of a guided enrolment: name and consent, then the views, then Save."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QWidget

from rgbd_app.enrolment.session import WANTED_VIEWS
from rgbd_app.errors import InputError
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.names import LONGEST_NAME, clean_name
from rgbd_app.gui.live.enrolment import GuidedEnrolment, Phase
from rgbd_app.gui.widgets.controls import Card, Scroller, button, column, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.image_view import to_pixmap
from rgbd_app.gui.widgets.text import Label

_SIDE = 40


class EnrolPanel(Card):
    def __init__(self, enrolment: GuidedEnrolment) -> None:
        super().__init__("Enrol a person")
        self._enrolment = enrolment
        self._shown: list[View] = []
        self.name = QLineEdit(placeholderText="Name", maxLength=LONGEST_NAME)
        self.name.setAccessibleName("Name")
        self.consent = QCheckBox("This person agrees")
        self._terms = Label(
            "Pictures of their face stay on this computer until deleted.", "muted", wrap=True
        )
        self._slots = [
            button("", partial(enrolment.discard, n), role="slot") for n in range(WANTED_VIEWS)
        ]
        for index, slot in enumerate(self._slots):
            slot.setAccessibleName(f"View {index + 1}")
            slot.setToolTip("Discard this view")
            slot.setIconSize(QSize(_SIDE, _SIDE))
            slot.setFixedSize(_SIDE + 6, _SIDE + 6)
        self._count = Label(role="muted")
        self._bar = QProgressBar(maximum=WANTED_VIEWS)
        self._bar.setAccessibleName("Views collected")
        self.guidance, self.warnings = Label(wrap=True), Label(role="warning", wrap=True)
        self._cancel = button("Cancel", enrolment.close)
        self._retake = button("", self._retake_or_add)
        self._next = button("", self._advance, role="primary")
        views = column(row(*self._slots, gap=3), row(self._bar, self._count), gap=3)
        form, agreement = QWidget(), column(self.consent, self._terms, gap=2)
        form.setLayout(column(self.name, agreement, views, self.warnings, self.guidance, None))
        self.body.addWidget(Scroller(form), 1)
        self.body.addLayout(row(self._cancel, None, self._retake, self._next, gap=4))
        self.name.textChanged.connect(self._refresh)
        self.consent.toggled.connect(self._refresh)
        enrolment.changed.connect(self._refresh)

    def begin(self, name: str) -> None:
        if self._enrolment.phase is Phase.SAVING:
            return
        self._enrolment.begin()
        self.name.setText(name)
        self.name.selectAll()
        self.consent.setChecked(False)
        self.name.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._cancel.click()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.consent.isChecked():
            self._next.click()
        else:
            self.consent.setFocus()

    def _name(self) -> str | None:
        try:
            return clean_name(self.name.text())
        except InputError:
            return None

    def _advance(self) -> None:
        """Go to the next phase. If the name was corrected, review again before saving."""
        enrolment = self._enrolment
        reviewed_name = enrolment.name
        enrolment.name = self._name() or ""
        self.setFocus()
        if enrolment.phase is Phase.NAMING:
            enrolment.collect()
        elif enrolment.phase is Phase.REVIEWING and reviewed_name == enrolment.name:
            self._save()
        else:
            enrolment.review()

    def _save(self) -> None:
        """Save, but first show both faces if the gallery disagrees about who this is."""
        enrolment, findings, name = self._enrolment, self._enrolment.findings, self._enrolment.name
        other = findings.unlike or findings.lookalike
        if other is None:
            enrolment.save()
            return
        pair = FacePair("New", other.name)
        pair.show_faces(enrolment.views[0].capture.thumbnail(), other.thumbnail)
        if findings.unlike:
            title, action, others = f"This does not look like {name}", "Save Anyway", []
            text = f"If it is someone else, they would be recognised as {name}; use another name."
        else:
            title, action = f"Is this {other.name}?", "Save as Typed"
            text = f"You typed {name}. A person with two names may be recognised as either."
            others = [button("Use the Enrolled Name", lambda: self._rename(other.name))]
        note, danger = Label(text, wrap=True), bool(findings.unlike)
        dialog = Dialog(self, title, pair, note, action=action, danger=danger, others=others)
        dialog.accepted.connect(partial(enrolment.save, force=danger))
        enrolment.changed.connect(dialog.reject)  # what it says may no longer hold
        dialog.open()

    def _rename(self, name: str) -> None:
        self.name.setText(name)
        self._advance()

    def _retake_or_add(self) -> None:
        if self._enrolment.from_video:
            self._enrolment.retake()
        else:
            self._enrolment.collect()

    def _refresh(self) -> None:
        enrolment = self._enrolment
        phase, views, video = enrolment.phase, enrolment.views, enrolment.from_video
        if phase is Phase.CLOSED:
            self.name.clear()
        allowed = self._name() is not None and self.consent.isChecked()
        if phase is Phase.NAMING:
            self._next.setText("Start" if video else "Take Picture")
        elif phase is Phase.COLLECTING or (views and self._name() != enrolment.name):
            self._next.setText("Review")
        else:
            self._next.setText("Save")
        is_idle = phase not in (Phase.WAITING, Phase.SAVING)
        self._next.setEnabled(allowed and is_idle and (phase is Phase.NAMING or bool(views)))
        self._cancel.setEnabled(phase is not Phase.SAVING)
        self._terms.setVisible(phase is Phase.NAMING)
        self._retake.setEnabled(allowed)
        self._retake.setText("Retake" if video else "Add")
        self._retake.setToolTip(
            "Take all the views again" if video else "Add the picture on screen"
        )
        self._retake.setVisible(phase is Phase.REVIEWING and (video or len(views) < WANTED_VIEWS))
        self.guidance.setText(self._advice() if phase is Phase.NAMING else enrolment.guidance)
        self.warnings.setText("\n\n".join(enrolment.findings.warnings))
        self.warnings.setVisible(bool(enrolment.findings.warnings))
        self._show_views(views)

    def _advice(self) -> str:
        if self._name() is None:
            return "Type the person's name. A name that is already enrolled gains captures."
        if not self.consent.isChecked():
            return "Tick the box once the person has agreed."
        if not self._enrolment.from_video:
            return "The picture on screen is taken. You can then step to others and add them."
        return "Press Start, look at the camera, and turn your head slowly as asked."

    def _show_views(self, views: list[View]) -> None:
        self._bar.setValue(len(views))
        self._count.setText(f"{len(views)} of {WANTED_VIEWS}")
        for index, slot in enumerate(self._slots):
            slot.setEnabled(index < len(views))
            if index >= len(views):
                slot.setIcon(QIcon())
            elif self._shown[index : index + 1] != [views[index]]:
                slot.setIcon(QIcon(to_pixmap(views[index].capture.thumbnail())))
        self._shown = list(views)
