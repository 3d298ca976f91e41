"""Asking before a participant is withdrawn, and saying what could not be erased."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from rgbd_app import traces
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study.forms import record_box
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.study.documents import documents_left
from rgbd_app.study.identity import Misfiled, find_misfiled
from rgbd_app.study.study import Study
from rgbd_app.study.takes import Take
from rgbd_app.study.withdrawal import Holdings, find_holdings, withdraw
from rgbd_app.text import counted

_TALLEST_LIST = 240  # pixels
_NOT_REACHED = "Copies, exports, reports and model files that you keep elsewhere are not reached."


def ask_to_withdraw(parent: QWidget, session: Session, opened: OpenStudy, name: str) -> None:
    study, state, model = opened.study, session.state, session.state.model
    assert study is not None

    def find(task: Task) -> tuple[Holdings, list[Misfiled]]:
        latest = Study.open(study.folder)
        matches = list(find_misfiled(latest, name, model, task.progress)) if model else []
        takes = [each.take for each in matches]
        return find_holdings(latest, name, task.progress, misfiled=takes), matches

    def ask(holdings: Holdings, matches: list[Misfiled]) -> None:
        inside = sum(n for at, n in holdings.captures.items() if at.is_relative_to(study.folder))
        outside = sum(holdings.captures.values()) - inside
        text = (
            f"This erases for good their consent, {counted(len(holdings.takes), 'take')}, "
            f"{counted(inside, 'capture')} in the study’s gallery, the study’s evaluations that "
            "name them, all cached features, and what the app’s reports, tables and pictures in "
            "the study hold of them. The study keeps the time of the withdrawal, with no name."
        )
        beyond = QCheckBox(
            f"Also erase {counted(outside, 'capture')} and "
            f"{counted(len(holdings.other_takes), 'recording')} under this name in your data folder"
        )
        beyond.setChecked(True)
        labels = Label(text, wrap=True), _models_label(holdings)
        content: list[QWidget] = [*labels, *([beyond] if outside or holdings.other_takes else [])]
        offers = {each.take: QCheckBox("Erase this take too") for each in matches}
        if matches:
            content += _offer(name, matches, offers)
        if model is None:
            unsearched = "No model is open, so other people’s takes were not searched for them."
            content.append(Label(unsearched, "warning", wrap=True))
        dialog = dialogs.Dialog(
            parent, f"Withdraw {name}?", *content, action="Withdraw", danger=True
        )
        dialog.accepted.connect(
            lambda: erase(
                holdings, beyond.isChecked(), [t for t in offers if offers[t].isChecked()]
            )
        )
        dialog.open()

    def erase(holdings: Holdings, beyond_study: bool, misfiled: list[Take]) -> None:
        documents: list[Path] = []
        runs_left: list[str] = []

        def work(latest: Study) -> Study:
            after = withdraw(latest, holdings, beyond_study=beyond_study, misfiled=misfiled)
            documents.extend(documents_left(after, name))
            runs_left.extend(traces.find([name], lambda _: False).sentences())
            return after

        def report() -> None:
            state.people_left.emit([name])
            state.check_gallery()
            content: list[QWidget] = [
                _models_label(holdings),
                Label(_NOT_REACHED, "muted", wrap=True),
            ]
            files = ", ".join(str(each.relative_to(study.folder)) for each in documents)
            left = (
                [f"These files in the study name them, or may show them: {files}."] if files else []
            )
            left += [*runs_left, *(f"Not searched: {why}" for why in holdings.unchecked)]
            if left:
                notes = record_box("\n\n".join(left), "What is left", lines=8)
                content[1:1] = Label("This is left for you to look at.", "warning"), notes
            dialogs.Dialog(parent, f"{name} is withdrawn", *content).open()

        if is_playing(session, study):
            session.close()
        opened.change(work, report)

    state.tasks.start(find, title="Finding what is held", done=lambda found: ask(*found))


def is_playing(session: Session, study: Study) -> bool:
    """Whether the open source is the study, or a part of it."""
    return bool(session.request and Path(session.request.spec).is_relative_to(study.folder))


def _offer(name: str, matches: list[Misfiled], ticks: dict[Take, QCheckBox]) -> list[QWidget]:
    """Each take that may be theirs, beside their own face."""
    rows, area = QWidget(), QScrollArea(widgetResizable=True)
    rows.setLayout(layout := column())
    for take, face, theirs in matches:
        pair = FacePair(take.slot.participant, name, side=80)
        pair.show_faces(face, theirs)
        label = Label(take.slot.title, wrap=True)
        layout.addLayout(row(pair, column(None, label, ticks[take], None)))
    area.setWidget(rows)
    area.setMinimumHeight(min(rows.sizeHint().height() + 4, _TALLEST_LIST))
    text = f"Under other names, {counted(len(matches), 'take')} may show {name}. Tick any that do."
    return [Label(text, "warning", wrap=True), area]


def _models_label(holdings: Holdings) -> Label:
    if not holdings.models:
        return Label("None of your models was trained on them.", wrap=True)
    text = f"Trained on them, and not erased: {', '.join(holdings.models)}. Delete or train again."
    return Label(text, "warning", wrap=True)
