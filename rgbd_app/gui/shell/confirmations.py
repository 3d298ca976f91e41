"""Asking the user before the window discards data that is kept nowhere else."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rgbd_app.gui.shell.workspaces import Workspaces
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.widgets.controls import button
from rgbd_app.gui.widgets.text import Label
from rgbd_app.text import counted

_ERASED = "The people in the temporary gallery will be erased. To keep them, export them in People."


def ask_to_erase_temporary(window: QWidget, agreed: Callable[[], None]) -> None:
    dialogs.confirm(window, "Open another gallery?", _ERASED, "Erase and Open", agreed, danger=True)


def quit_after_asking(window: QWidget, session: Session, workspaces: Workspaces) -> None:
    if not ask_to_quit(window, session, workspaces):
        window.close()


def ask_to_quit(window: QWidget, session: Session, workspaces: Workspaces) -> bool:
    """If quitting would lose something, ask, and return True. The answer may close the window."""

    def export() -> None:
        dialog.reject()
        workspaces.built["live"].log.export_unexported(
            lambda: quit_after_asking(window, session, workspaces)
        )

    losses, others = [], []
    if session.galleries.has_filled_temporary:
        losses.append(_ERASED)
    live = workspaces.built.get("live")
    rows = live.log.count_unexported() if live else 0
    if rows:
        losses.append(f"Live’s log has {counted(rows, 'row')} that you have not exported.")
        others.append(button("Export Log…", export))
    if losses:
        labels = (Label(each, wrap=True) for each in losses)
        dialog = dialogs.Dialog(
            window, "Quit rgbd-app?", *labels, action="Quit Anyway", danger=True, others=others
        )
        dialog.accepted.connect(window.close)
        dialog.open()
    return bool(losses)
