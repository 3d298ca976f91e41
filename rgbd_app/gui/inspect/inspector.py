"""Keeps a study of whichever face the user has chosen, as frames and the gallery change."""

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.errors import GalleryError
from rgbd_app.gui.inspect.study import Enrolled, Seen, Study, Subject, study
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.work.tasks import Task

_REST_MS = 100  # between studies of moving video, which leaves recognition its share of the cores


class Inspector(QObject):
    """`study` is None while there is no subject, before its first study, and after a `problem`.

    Unless it is held or an enrolled capture is chosen, the subject follows the current frame.
    Nothing is worked out while `active` is false. `owner` names an enrolled subject's person.
    """

    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.subject: Subject | None = None
        self.study: Study | None = None
        self.problem = self.owner = ""
        self.face_index = 0
        self.held = self.steady = self.active = False
        self._state, self._stale = state, False
        self._task: Task | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._work)
        state.frame_changed.connect(self._follow)
        state.model_changed.connect(self._refresh)
        state.gallery_changed.connect(self._check_gallery)

    def set_active(self, active: bool) -> None:
        self.active = active
        self._follow()
        self._work()

    def set_held(self, held: bool) -> None:
        self.held = held
        if held and self.study:  # what the user sees, which may be a frame behind
            self._task = None  # its result is no longer wanted
            self.subject = self.study.subject
        self._follow()

    def set_steady(self, steady: bool) -> None:
        self.steady = steady
        self._refresh()

    def choose_frame(self, face_index: int = 0) -> None:
        self.face_index, self.held = face_index, False
        self._choose(self._in_frame())

    def choose_capture(self, capture_id: int) -> None:
        self.held = False
        self._choose(Enrolled(self._state.gallery, capture_id))
        self._check_gallery()

    def owner_of(self, subject: Enrolled) -> str | None:
        """None if the capture is no longer in the window's gallery."""
        try:
            return subject.owner(self.owner) if subject.gallery is self._state.gallery else None
        except GalleryError:  # the window has told the user
            return None

    def _in_frame(self) -> Seen | None:
        state = self._state
        if state.frame is None or not state.results:
            return None
        face = state.results[min(self.face_index, len(state.results) - 1)].face
        frames = dict.fromkeys(state.recent_frames)  # one that is judged again comes again
        return Seen(state.frame, face, tuple(frames)[:-1])

    def _follow(self) -> None:
        if not self.active or self.held or isinstance(self.subject, Enrolled):
            return
        seen = self._in_frame()
        if seen and self.subject:  # the last study stays on show until the next is ready
            self.subject = seen
            self._refresh()
        else:
            self._choose(seen)

    def _check_gallery(self) -> None:
        if isinstance(self.subject, Enrolled):
            self.owner = self.owner_of(self.subject) or ""
            if self.owner:
                self.changed.emit()
            else:
                self.choose_frame()

    def _choose(self, subject: Subject | None) -> None:
        self._task = None  # its result is no longer wanted
        self.subject, self.study, self.problem, self.owner = subject, None, "", ""
        self.changed.emit()
        self._refresh()

    def _refresh(self) -> None:
        self._stale = True
        self._work()

    def _work(self) -> None:
        subject, model, steady = self.subject, self._state.model, self.steady
        if not (self.active and self._stale and subject) or self._task or self._rest.isActive():
            return
        self._stale = False
        self._task = task = self._state.tasks.start(
            lambda _: study(subject, model, steady=steady),
            done=lambda made: self._finish(task, made, ""),
            failed=lambda problem: self._finish(task, None, problem),
        )

    def _finish(self, task: Task, made: Study | None, problem: str) -> None:
        if task is self._task:
            self._task, self.study, self.problem = None, made, problem
            self._rest.start()
            self.changed.emit()
