"""Asking before a participant is withdrawn, and saying what could not be erased."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from rgbd_app import erasure
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study.forms import record_box
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.study.wording import withdrawal_texts
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.study.documents import documents_left
from rgbd_app.study.identity import MislabelledTake, find_mislabelled
from rgbd_app.study.study import Study
from rgbd_app.study.takes import Take
from rgbd_app.study.withdrawal import PersonalData, find_personal_data, withdraw
from rgbd_app.text import counted

_TALLEST_LIST = 240  # pixels
_NOT_ERASED = "Copies, exports, reports and model files that you keep elsewhere are not erased."


def ask_to_withdraw(parent: QWidget, session: Session, opened: OpenStudy, name: str) -> None:
    study, state, model = opened.study, session.state, session.state.model
    assert study is not None

    def find(task: Task) -> tuple[PersonalData, list[MislabelledTake]]:
        latest = Study.open(study.folder)
        matches = list(find_mislabelled(latest, name, model, task.progress)) if model else []
        takes = [each.take for each in matches]
        return find_personal_data(latest, name, task.progress, mislabelled=takes), matches

    def ask(data: PersonalData, matches: list[MislabelledTake]) -> None:
        in_study, elsewhere = withdrawal_texts(study, data)
        beyond = QCheckBox(elsewhere or "")
        beyond.setChecked(True)
        content: list[QWidget] = [Label(in_study, wrap=True), _models_label(data)]
        if elsewhere:
            content.append(beyond)
        offers = {each.take: QCheckBox("Erase this take too") for each in matches}
        if matches:
            content += _offer(name, matches, offers)
        if model is None:
            unsearched = "No model is open, so other people’s takes were not searched for them."
            content.append(Label(unsearched, "warning", wrap=True))
        dialog = dialogs.Dialog(
            parent, f"Withdraw {name}?", *content, action="Withdraw", danger=True
        )

        def confirmed() -> None:
            ticked = [take for take, box in offers.items() if box.isChecked()]
            erase(data, beyond.isChecked(), ticked)

        dialog.accepted.connect(confirmed)
        dialog.open()

    def erase(data: PersonalData, beyond_study: bool, mislabelled: list[Take]) -> None:
        documents: list[Path] = []
        runs_left: list[str] = []

        def work(latest: Study) -> Study:
            after = withdraw(latest, data, beyond_study=beyond_study, mislabelled=mislabelled)
            documents.extend(documents_left(after, name, *data.former_names))
            runs_left.extend(erasure.affected_runs([name], lambda _: False).sentences())
            return after

        def report() -> None:
            state.people_left.emit([name])
            state.check_gallery()
            left = [*runs_left, *(f"Not searched: {why}" for why in data.unchecked)]
            if files := ", ".join(str(each.relative_to(study.folder)) for each in documents):
                left.insert(0, f"These files in the study name them, or may show them: {files}.")
            content: list[QWidget] = [_models_label(data)]
            if left:
                content.append(Label("Check these yourself, as they were not erased.", "warning"))
                content.append(record_box("\n\n".join(left), "What is left", lines=8))
            content.append(Label(_NOT_ERASED, "muted", wrap=True))
            dialogs.Dialog(parent, f"{name} is withdrawn", *content).open()

        if is_playing(session, study):
            session.close()
        opened.change(work, report)

    state.tasks.start(find, title="Finding their data", done=lambda found: ask(*found))


def is_playing(session: Session, study: Study) -> bool:
    """Return whether the open source is the study, or a part of it."""
    return bool(session.request and Path(session.request.spec).is_relative_to(study.folder))


def _offer(
    name: str, matches: list[MislabelledTake], ticks: dict[Take, QCheckBox]
) -> list[QWidget]:
    """Show each take that may be mislabelled beside the person's face, with a box to tick."""
    rows, area = QWidget(), QScrollArea(widgetResizable=True)
    rows.setLayout(layout := column())
    for take, face, matched_face in matches:
        pair = FacePair(take.slot.participant, name, side=80)
        pair.show_faces(face, matched_face)
        label = Label(take.slot.title, wrap=True)
        layout.addLayout(row(pair, column(None, label, ticks[take], None)))
    area.setWidget(rows)
    area.setMinimumHeight(min(rows.sizeHint().height() + 4, _TALLEST_LIST))
    text = f"Under other names, {counted(len(matches), 'take')} may show {name}. Tick any that do."
    return [Label(text, "warning", wrap=True), area]


def _models_label(data: PersonalData) -> Label:
    if not data.models:
        return Label("None of your models was trained on them.", wrap=True)
    text = (
        f"These models were trained on them, and are not erased: {', '.join(data.models)}. "
        "Delete the models, or train them again."
    )
    return Label(text, "warning", wrap=True)
