"""Checking a new take, and asking the operator about it if it may show someone else."""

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
from rgbd_app.study.identity import IdentityMismatch, check_take
from rgbd_app.study.study import Study
from rgbd_app.study.takes import read_take


def check_before_keeping(
    parent: QWidget,
    state: AppState,
    study: Study,
    recorder: Recorder,
    name: str,
    file_under: Callable[[str | None], object],
) -> None:
    """Check a take in the background, and ask the operator if it does not match `name`.

    `file_under` is called with the participant to keep the take for, or with None to discard it.
    """
    model = state.model

    def work(task: Task) -> IdentityMismatch | None:
        if model is None:
            raise ModelError("No model is open; choose one in Models.")
        return check_take(study, read_take(recorder.folder), model, task.progress)

    def ask(text: str, *content: QWidget, matched_name: str | None = None) -> None:
        def refile() -> None:
            dialog.rejected.disconnect()
            dialog.reject()
            file_under(matched_name)

        def play() -> None:
            Player(dialog, state, recorder.folder, "The new take").open()

        has_consent = matched_name and study.plan.has_consent(matched_name)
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
        dialog.accepted.connect(lambda: file_under(name))
        dialog.rejected.connect(lambda: file_under(None))
        dialog.open()

    def done(mismatch: IdentityMismatch | None) -> None:
        if mismatch is None:
            file_under(name)
            return
        pair = FacePair("This take", mismatch.other.name)
        pair.show_faces(mismatch.face, mismatch.other.thumbnail)
        ask(mismatch.reason, pair, matched_name=mismatch.matched_name)

    def failed(why: str) -> None:
        ask(f"The face could not be checked. {why}")

    task = state.tasks.start(work, title="Checking the take", done=done, failed=failed)
    task.cancelled.connect(lambda: ask("The face was not checked."))
