"""What the workspaces share. It is used on the Qt thread only, and imports nothing slow."""

from __future__ import annotations

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from rgbd_app.gui.widgets import theme
from rgbd_app.gui.work.tasks import Latest, Task, Tasks
from rgbd_app.paths import data_home, trial_galleries
from rgbd_app.text import counted

if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

    from rgbd_app.datasets.sample import Dataset, Labels
    from rgbd_app.gallery.gallery import CaptureInfo, Gallery
    from rgbd_app.imaging.frame import Frame
    from rgbd_app.model.model import Model
    from rgbd_app.recognition.result import FaceResult

RECENT_FRAMES = 8  # enough to steady a depth image; 720p frames take 6.5 MB each
_GALLERY_POLL_MS = 1000  # a command may change the gallery while the window is open


class AppState(QObject):
    """The model, the gallery and the newest frame, and the signals that link the workspaces.

    gallery: a command may have locked it, so it is read and written only in tasks.
    people: each person's number of captures, as of the last `gallery_changed`.
    model: None while it loads, or if it cannot be opened.
    frame: None if no source is open.
    recent_frames: consecutive frames of video up to `frame`, or only `frame` if it is a still.
    """

    model_changed = Signal()
    gallery_replaced = Signal()  # `gallery_changed` follows, once the new gallery has been read
    gallery_changed = Signal()  # the gallery was changed or replaced
    people_left = Signal(list)  # the names of people who were deleted, or withdrew from a study
    person_renamed = Signal(str, str)  # the old and the new name; a merge counts too
    frame_changed = Signal()  # up to 30 times a second, so a hidden widget should ignore it
    theme_changed = Signal()
    notified = Signal(str, str)  # text, and tone: info, good, warning or bad
    workspace_requested = Signal(str)  # live, inspect, people, models or study
    enrolment_requested = Signal(str)  # the person to add captures to, or "" for someone new
    inspection_requested = Signal(int)  # the id of an enrolled capture

    def __init__(self, gallery: Gallery, model: Model | None = None) -> None:
        super().__init__()
        self.gallery, self.model = gallery, model
        self.is_demo_gallery = False
        self.source_path: Path | None = None
        self.dataset: Dataset | None = None  # the open source, if it is one
        self.frame: Frame | None = None
        self.labels: Labels | None = None  # of `frame`
        self.results: Sequence[FaceResult] = ()
        self.recent_frames: deque[Frame] = deque(maxlen=RECENT_FRAMES)
        self.settings = open_settings()
        self.theme = str(self.settings.value("window/theme", "dark", str))
        self.tasks = Tasks(self)
        self.tasks.failed.connect(self.complain)
        self.people: dict[str, int] = {}
        self._reencoding, self._reading = Latest(self.tasks), Latest(self.tasks)
        self._revision: Hashable = None
        self._poll = QTimer(self, interval=_GALLERY_POLL_MS)
        self._poll.timeout.connect(self._poll_gallery)
        self._poll.start()
        self.check_gallery()

    @property
    def is_temporary_gallery(self) -> bool:
        """Whether the gallery is erased when another is chosen, or the window closes."""
        return self.gallery.path.parent == trial_galleries().absolute()

    @property
    def is_own_gallery(self) -> bool:
        return self.gallery.path == (data_home() / "gallery.db").absolute()

    @property
    def gallery_name(self) -> str:
        if self.is_demo_gallery:
            return "the demo's"
        if self.is_temporary_gallery:
            return "temporary"
        path = self.gallery.path  # every study's gallery has the same file name as the user's own
        name = f"{path.parent.name}/{path.name}" if path.name == "gallery.db" else path.name
        return "your own" if self.is_own_gallery else name

    def suggested_path(self, name: str, data: Path | None = None) -> str:
        """Suggest where to save a file made from `data`, or else from the open source and gallery.

        If any of those belongs to a study, the path is inside the study, where a withdrawal finds
        it.
        """
        from rgbd_app.study.plan import study_around

        places = [data] if data else [self.source_path, self.gallery.path]
        studies = (study_around(place) for place in places if place)
        return str(next(filter(None, studies), Path()) / name)

    def notify(self, text: str, tone: str = "info") -> None:
        """Show a line above the transport. Only warnings and failures stay until closed."""
        self.notified.emit(text, tone)

    def complain(self, text: str) -> None:
        self.notify(text, "bad")

    def set_theme(self, name: str) -> None:
        """Apply and remember the theme "dark", "light" or "system"."""
        self.theme = name
        self.settings.setValue("window/theme", name)
        if name not in theme.THEMES:
            is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
            name = "light" if is_light else "dark"
        theme.apply(name)
        self.theme_changed.emit()

    def set_model(self, model: Model) -> None:
        """Recognise with `model` from now on, and re-encode the gallery in the background."""
        self.model = model
        self.model_changed.emit()
        self._reencode()

    def set_gallery(self, gallery: Gallery, *, is_demo: bool = False) -> None:
        self.gallery, self.is_demo_gallery, self._revision = gallery, is_demo, None
        self.people = {}
        self._reencoding.cancel()
        self.gallery_replaced.emit()
        self.check_gallery()

    def check_gallery(self) -> None:
        """Read the gallery in the background, and emit `gallery_changed` if it has changed.

        Call this after changing the gallery, or the window notices only at the next poll.
        """
        gallery, last_revision = self.gallery, self._revision

        def read(_: Task) -> tuple[Hashable, dict[str, int]]:
            revision = gallery.revision()
            return revision, {} if revision == last_revision else dict(gallery.people())

        self._reading.start(
            read,
            done=lambda seen: self._apply_reading(*seen),
            failed=lambda why: self._apply_reading(why, self.people),
        )

    def set_frame(
        self,
        frame: Frame | None,
        results: Sequence[FaceResult] = (),
        *,
        follows: bool = False,
        labels: Labels | None = None,
    ) -> None:
        """Set the newest frame. `follows` says that it continues the same run of video."""
        if not follows:
            self.recent_frames.clear()
        if frame is not None:
            self.recent_frames.append(frame)
        self.frame, self.results, self.labels = frame, results, labels
        self.frame_changed.emit()

    def shutdown(self) -> None:
        self._poll.stop()
        self.tasks.shutdown()
        self.settings.sync()

    def _poll_gallery(self) -> None:
        if not self._reading.task:
            self.check_gallery()

    def _apply_reading(self, revision: Hashable, people: dict[str, int]) -> None:
        """Take in what `check_gallery` read. After a failure, `revision` is the error message."""
        if revision == self._revision:
            return
        gone = [name for name in self.people if name not in people]
        self._revision, self.people = revision, people
        if isinstance(revision, str):
            self.complain(revision)
        elif not self._reencoding.task:
            self._reencode()  # a command may have enrolled with another model
        self.people_left.emit(gone)
        self.gallery_changed.emit()

    def _reencode(self) -> None:
        gallery, model = self.gallery, self.model
        if model is None:
            return

        def work(task: Task) -> list[CaptureInfo]:
            from rgbd_app.gallery.reencoding import reencode

            return reencode(gallery, model, task.progress)

        self._reencoding.start(work, title="Re-encoding the gallery", done=self._report_reencoding)

    def _report_reencoding(self, failures: list[CaptureInfo]) -> None:
        self.check_gallery()
        if failures:
            count = counted(len(failures), "capture")
            self.notify(f"This model cannot use {count}. None is lost: see People.", "warning")


def open_settings() -> QSettings:
    return QSettings(str(data_home() / "window.ini"), QSettings.Format.IniFormat)
