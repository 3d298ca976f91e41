"""Exporting the features of the open source."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import dialogs
from rgbd_app.gui.work.tasks import Task
from rgbd_app.sources.sensors.back_ends import parse_sensor
from rgbd_app.text import counted


def export_features(window: QWidget, session: Session) -> None:
    state, request, use, model = session.state, session.request, session.use, session.state.model
    if request is None or parse_sensor(request.spec):
        state.notify("Open a data set or a recording first, and then export it.", "warning")
        return

    def write(path: Path, task: Task) -> tuple[str, str]:
        from rgbd_app.array_files import check_array_path
        from rgbd_app.model.feature_table import extract_features, save_features
        from rgbd_app.outputs import FEATURES
        from rgbd_app.sources.opening import open_source

        check_array_path(FEATURES, path)
        notes: list[str] = []
        with open_source(request.spec, request.options) as source:
            table = extract_features(
                source, model, use=use, progress=task.progress, on_note=notes.append
            )
        save_features(table, path)
        text = f"Exported {counted(len(table['frame']), 'row')} to {path}."
        problems = [note for note in notes if note not in source.notes]
        if problems:
            found = counted(len(problems), "problem")
            return f"{text} The export met {found}. The first was: {problems[0]}", "warning"
        return text, "good"

    def start(path: Path) -> None:
        state.tasks.start(
            lambda task: write(path, task),
            title="Exporting features",
            done=lambda told: state.notify(*told),
        )

    name, kinds = state.suggested_path("features.npz"), "NumPy or MATLAB files (*.npz *.mat)"
    dialogs.choose_save(window, "Export features", name, kinds, start)
