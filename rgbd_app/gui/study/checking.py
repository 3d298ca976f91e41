"""Asking whose a new take is, where it may be someone else's."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rgbd_app.errors import ModelError
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.study.player import Player
from rgbd_app.gui.widgets.controls import button, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.faces import FacePair
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.identity import Doubt, check_take
from rgbd_app.study.study import Study
from rgbd_app.study.takes import read_take


def check_before_keeping(
    parent: QWidget,
    state: AppState,
    study: Study,
    recorder: Recorder,
    name: str,
    settle: Callable[[str | None], object],
) -> None:
    """`settle` is given the participant to file the take under, or None to discard it."""
    model = state.model

    def work(task: Task) -> Doubt | None:
        if model is None:
            raise ModelError("No model is open; choose one in Models.")
        return check_take(study, read_take(recorder.folder), model, task.progress)

    def ask(text: str, *content: QWidget, likely: str | None = None) -> None:
        def refile() -> None:
            dialog.rejected.disconnect()
            dialog.reject()
            settle(likely)

        def play() -> None:
            Player(dialog, state, recorder.folder, "The new take").open()

        has_consent = likely and study.plan.has_consent(likely)
        dialog = Dialog(
            parent,
            f"Is this {name}?",
            *content,
            row(None, button("Play the Take", play, icon="play"), None),
            Label(f"{text} Cancel discards the take.", wrap=True),
            action="Keep Anyway",
            danger=True,
            others=[button("File Under the Other Name", refile)] if has_consent else [],
        )
        dialog.accepted.connect(lambda: settle(name))
        dialog.rejected.connect(lambda: settle(None))
        dialog.open()

    def done(doubt: Doubt | None) -> None:
        if doubt is None:
            settle(name)
            return
        pair = FacePair("This take", doubt.other.name)
        pair.show_faces(doubt.face, doubt.other.thumbnail)
        ask(doubt.reason, pair, likely=doubt.likely)

    def failed(why: str) -> None:
        ask(f"The face could not be checked. {why}")

    task = state.tasks.start(work, title="Checking the take", done=done, failed=failed)
    task.cancelled.connect(lambda: ask("The face was not checked."))
