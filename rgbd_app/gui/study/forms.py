"""The dialogs that change a study. Each stays open, with what was typed, until the change works."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from rgbd_app.errors import InputError, RgbdError
from rgbd_app.gallery.names import clean_name
from rgbd_app.gui.study import wording
from rgbd_app.gui.study.open_study import OpenStudy, Then
from rgbd_app.gui.study.player import Player
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button, icon_button, row
from rgbd_app.gui.widgets.text import Label
from rgbd_app.paths import expanded
from rgbd_app.study.documents import rename_participant
from rgbd_app.study.plan import MOST_FRAMES, PRINT_TEXT, Participant, Plan, label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take

SUGGESTED_CONSENT = (
    "I agree that colour, depth and infrared pictures of my face are recorded for this study, kept "
    "on the lab’s computer, and used to test and train face recognition. I may withdraw at any "
    "time, and my recordings are then erased."
)
Change = Callable[[Study], Study]


class Form(dialogs.Dialog):
    """A dialog that applies one change to the open study, and shows why if the change is refused.

    `read` turns the fields into the change, or raises `RgbdError`.
    """

    def __init__(
        self,
        parent: QWidget,
        opened: OpenStudy,
        title: str,
        *content: QWidget | QLayout,
        action: str,
        read: Callable[[], Change],
        then: Then | None = None,
    ) -> None:
        problem = Label(role="bad", wrap=True)
        super().__init__(parent, title, *content, problem, action=action)
        self._opened, self._read, self._then, self._problem = opened, read, then, problem
        problem.hide()

    def accept(self) -> None:
        try:
            change = self._read()
        except RgbdError as error:
            self._refuse(str(error))
            return
        self.setEnabled(False)
        self._opened.change(change, self._succeed, self._refuse)

    def reject(self) -> None:
        if self.isEnabled():  # while it is disabled, a running change still needs it
            super().reject()

    def _refuse(self, why: str) -> None:
        self.setEnabled(True)
        self._problem.setText(why)
        self._problem.show()
        self.fit()

    def _succeed(self) -> None:
        super().accept()
        if self._then:
            self._then()


def ask_plan(parent: QWidget, opened: OpenStudy, study: Study | None) -> None:
    """Ask for changes to the plan of `study`, or for the plan and the folder of a new study."""
    plan = study.plan if study else Plan(consent_text=SUGGESTED_CONSENT)
    folder, sessions = QLineEdit(placeholderText="A new or empty folder"), QLineEdit()
    sessions.setText(", ".join(plan.sessions))
    conditions = _text_box(wording.format_conditions(plan.conditions))
    consent = _text_box(plan.consent_text)
    frames = QSpinBox(minimum=1, maximum=MOST_FRAMES, value=plan.frames)
    form = QFormLayout()
    if study is None:
        browse = icon_button(
            "open",
            "Choose a folder",
            lambda: dialogs.choose_folder(
                dialog, "Choose an empty folder", lambda path: folder.setText(str(path))
            ),
        )
        folder.setAccessibleName("Folder")
        form.addRow("Folder", row(folder, browse, gap=4))
    fields: dict[str, QWidget] = {
        "Sessions": sessions,
        "Conditions": conditions,
        "Frames per take": frames,
        "Consent text": consent,
    }
    for label, field in fields.items():
        field.setAccessibleName(label)
        form.addRow(label, field)
    advice = (
        "Separate the sessions with commas. Write each condition on its own line, as a name, "
        "a colon, and the instruction for the participant."
    )
    if study and study.plan.participants:
        advice += " If the consent text changes, everyone must agree again before their next take."

    def read() -> Change:
        chosen = replace(
            plan,
            sessions=wording.parse_sessions(sessions.text()),
            conditions=wording.parse_conditions(conditions.toPlainText()),
            frames=frames.value(),
            consent_text=consent.toPlainText().strip(),
        )
        if study:
            return lambda latest: latest.with_plan(chosen)
        if not (typed := folder.text().strip()):
            raise InputError("The study has no folder; type or choose one.")
        path = Path.home() / expanded(typed)
        return lambda _: Study.create(path, chosen)

    title, action = ("The study’s plan", "Save") if study else ("New study", "Create")
    hint = Label(advice, "muted", wrap=True)
    dialog = Form(parent, opened, title, form, hint, action=action, read=read)
    dialog.setMinimumWidth(600)
    dialog.open()


def ask_consent(
    parent: QWidget, opened: OpenStudy, name: str | None, then: Callable[[str], object]
) -> None:
    """Record that `name`, or someone new, agrees to the consent text."""
    assert opened.study is not None
    field = QLineEdit(name or "", placeholderText="A name or a code", readOnly=name is not None)
    field.setAccessibleName("Name")
    text = record_box(opened.study.plan.consent_text, "Consent text")
    agrees = QCheckBox("This person agrees")
    question, prints = _print_question(opened.study.plan, name)

    def read() -> Change:
        if not agrees.isChecked():
            raise InputError("Nothing is recorded without consent; read them the text, and ask.")
        typed, may_print = field.text(), prints.isChecked()

        def change(study: Study) -> Study:
            study = study.record_consent(name) if name else study.add_participant(typed)
            return study.set_print_consent(name or clean_name(typed), may_print)

        return change

    title, action = ("Record consent", "Record") if name else ("Add a participant", "Add")
    Form(
        parent,
        opened,
        title,
        field,
        text,
        agrees,
        question,
        prints,
        action=action,
        read=read,
        then=lambda: then(field.text()),
    ).open()
    field.setFocus()


def show_consent(parent: QWidget, opened: OpenStudy, person: Participant) -> None:
    """Show what a participant agreed to, and let the operator change their consent to print."""
    assert opened.study is not None
    given = filter(None, [*person.consents, person.print_consent])
    said = (f"On {at:{wording.TIME_FORMAT}}:\n{text}" for at, text in given)
    record = record_box("\n\n".join(said), "Consents", lines=10)
    question, prints = _print_question(opened.study.plan, person.name)

    def read() -> Change:
        may_print = prints.isChecked()
        return lambda study: study.set_print_consent(person.name, may_print)

    title = f"What {person.name} agreed to"
    Form(parent, opened, title, record, question, prints, action="Save", read=read).open()


def ask_name(parent: QWidget, opened: OpenStudy, old: str, then: Callable[[str], object]) -> None:
    field = QLineEdit(old)
    field.setAccessibleName("Name")
    field.selectAll()

    def read() -> Change:
        typed = field.text()
        return lambda study: rename_participant(study, old, typed)

    def renamed() -> None:
        if opened.study and opened.state.gallery.path == opened.study.gallery_path:
            opened.state.person_renamed.emit(old, clean_name(field.text()))
        then(field.text())

    Form(parent, opened, "Correct the name", field, action="Rename", read=read, then=renamed).open()
    field.setFocus()


def ask_labels(parent: QWidget, opened: OpenStudy, take: Take) -> None:
    assert opened.study is not None
    plan, form, boxes = opened.study.plan, QFormLayout(), []
    offered = opened.study.names, plan.sessions, [each.name for each in plan.conditions]
    for label, names, own in zip(PlannedTake._fields, offered, take.slot, strict=True):
        choices = {label_key(each): each for each in names}
        box = QComboBox()
        box.addItems([*choices.values(), *([] if label_key(own) in choices else [own])])
        box.setCurrentText(choices.get(label_key(own), own))
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setAccessibleName(label.capitalize())
        form.addRow(label.capitalize(), box)
        boxes.append(box)

    def read() -> Change:
        slot = PlannedTake(*(box.currentText() for box in boxes))
        return lambda study: study.relabel(take, slot)

    def play() -> None:
        Player(dialog, opened.state, take.folder, take.slot.title).open()

    title, watch = "Correct this take’s labels", button("Play the Take", play, icon="play")
    dialog = Form(parent, opened, title, form, row(watch, None), action="Correct", read=read)
    dialog.open()


def record_box(text: str, name: str, lines: int = 5) -> QPlainTextEdit:
    """Return a read-only text box, which scrolls where a label would outgrow the screen."""
    box = _text_box(text, lines)
    box.setReadOnly(True)
    box.setAccessibleName(name)
    return box


def _print_question(plan: Plan, name: str | None) -> tuple[Label, QCheckBox]:
    tick = QCheckBox("Their face may be printed")
    tick.setChecked(bool(name and plan.may_print(name)))
    question = f"Ask separately, as they may take part without it: “{PRINT_TEXT}”"
    return Label(question, wrap=True), tick


def _text_box(text: str, lines: int = 5) -> QPlainTextEdit:
    box = QPlainTextEdit(text, tabChangesFocus=True)
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 12)
    return box
