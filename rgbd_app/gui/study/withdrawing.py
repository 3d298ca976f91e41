"""Asking before a participant is withdrawn, and saying what could not be erased."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.study.open_study import OpenStudy
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.text import Label
from rgbd_app.study.study import Study
from rgbd_app.study.withdrawal import Holdings, documents_naming, find_holdings, withdraw
from rgbd_app.text import counted

_MOST_SHOWN = 3
_NOT_REACHED = "Copies, exports, reports and model files that you keep elsewhere are not reached."


def ask_to_withdraw(parent: QWidget, session: Session, opened: OpenStudy, name: str) -> None:
    study, state = opened.study, session.state
    assert study is not None

    def ask(holdings: Holdings) -> None:
        inside = sum(n for path, n in holdings.captures.items() if path.parent == study.folder)
        outside = sum(holdings.captures.values()) - inside
        text = (
            f"This erases for good their consent, {counted(len(holdings.takes), 'take')}, "
            f"{counted(inside, 'capture')} in the study’s gallery, the kept evaluations that name "
            "them, and all cached features."
        )
        beyond = QCheckBox(
            f"Also erase {counted(outside, 'capture')} and "
            f"{counted(len(holdings.other_takes), 'recording')} under this name in your data folder"
        )
        beyond.setChecked(True)
        labels = Label(text, wrap=True), _models_label(holdings)
        content = [*labels, *([beyond] if outside or holdings.other_takes else [])]
        dialog = dialogs.Dialog(
            parent, f"Withdraw {name}?", *content, action="Withdraw", danger=True
        )
        dialog.accepted.connect(lambda: erase(holdings, beyond.isChecked()))
        dialog.open()

    def erase(holdings: Holdings, beyond_study: bool) -> None:
        documents: list[Path] = []

        def work(latest: Study) -> Study:
            after = withdraw(latest, holdings, beyond_study=beyond_study)
            documents.extend(documents_naming(after, name))
            return after

        def report() -> None:
            state.people_left.emit([name])
            state.check_gallery()
            content = [_models_label(holdings), Label(_NOT_REACHED, "muted", wrap=True)]
            files = ", ".join(str(each.relative_to(study.folder)) for each in documents)
            left = [f"Your own files in the study still hold the name: {files}."] if files else []
            for each in [
                *left,
                *(f"Not searched: {why}" for why in holdings.unchecked[:_MOST_SHOWN]),
            ]:
                content.insert(1, Label(each, "warning", wrap=True))
            dialogs.Dialog(parent, f"{name} is withdrawn", *content).open()

        if is_playing(session, study):
            session.close()
        opened.change(work, report)

    state.tasks.start(
        lambda task: find_holdings(study, name, task.progress),
        title="Finding what is held",
        done=ask,
    )


def is_playing(session: Session, study: Study) -> bool:
    """Whether the open source is the study, or a part of it."""
    return bool(session.request and Path(session.request.spec).is_relative_to(study.folder))


def _models_label(holdings: Holdings) -> Label:
    if not holdings.models:
        return Label("None of your models was trained on them.", wrap=True)
    text = f"Trained on them, and not erased: {', '.join(holdings.models)}. Delete or train again."
    return Label(text, "warning", wrap=True)
