"""Keeps a study of whichever face the user has chosen, as frames and the gallery change."""

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.datasets.sample import Labels
from rgbd_app.gui.inspect.inspection import (
    EnrolledCapture,
    Inspection,
    SourceFace,
    Subject,
    study,
    with_fused_head,
)
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.work.tasks import Latest, Task

_REST_MS = 100  # between studies of moving video, which leaves recognition its share of the cores


class Inspector(QObject):
    """`study` is None while there is no subject, before its first study, and after a `problem`.

    Unless it is held or an enrolled capture is chosen, the subject follows the current frame.
    Nothing is worked out while `active` is false. `owner` names an enrolled subject's person.
    `pinned` is a study kept for comparing, and `pinned_name` says whose it is.
    """

    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.subject: Subject | None = None
        self.study: Inspection | None = None
        self.pinned: Inspection | None = None
        self.problem = self.owner = self.pinned_name = ""
        self.face_index = 0
        self.held = self.steady = self.active = False
        self._state, self._stale = state, False
        self._task: Task | None = None
        self._naming, self._fusing = Latest(state.tasks), Latest(state.tasks)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._work)
        state.frame_changed.connect(self._follow)
        state.model_changed.connect(self._refresh)
        state.gallery_changed.connect(self._check_gallery)
        state.person_renamed.connect(self._rename)
        state.people_left.connect(self._forget)

    @property
    def name(self) -> str:
        """Whose face is being studied, or failing that where it is from."""
        subject = self.study.subject if self.study else None
        if isinstance(subject, SourceFace):
            return subject.name or "Unnamed face"
        return self.owner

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
        self._choose(EnrolledCapture(self._state.gallery, capture_id))
        self._check_gallery()

    def pin(self, made: Inspection | None) -> None:
        self.pinned, self.pinned_name = made, self.name if made else ""
        self._check_gallery()
        self.changed.emit()

    def fuse(self) -> None:
        """Hold the face, and give its study a head made of every view that there is of it."""
        if (made := self.study) is None:
            return
        self.set_held(isinstance(made.subject, SourceFace))
        self._stale = False

        def show(fused: Inspection) -> None:
            if fused.head.views == 1:
                self._state.notify("There is one view only; play video, or enrol more captures.")
            if self.study is made:
                self.study = fused
            self.changed.emit()

        self._fusing.start(
            lambda task: with_fused_head(made, task.progress), title="Fusing views", done=show
        )

    def _in_frame(self) -> SourceFace | None:
        state = self._state
        if state.frame is None or not state.results:
            return None
        result = state.results[min(self.face_index, len(state.results) - 1)]
        frames = dict.fromkeys(state.recent_frames)  # one that is judged again comes again
        labels = state.labels or Labels()
        label = labels.subject if result is state.results[0] else None
        file = labels.file or (state.source_path.name if state.source_path else None)
        return SourceFace(state.frame, result.face, tuple(frames)[:-1], result.name, label, file)

    def _follow(self) -> None:
        if not self.active or self.held or isinstance(self.subject, EnrolledCapture):
            return
        seen = self._in_frame()
        if seen and self.subject:  # the last study stays on show until the next is ready
            self.subject = seen
            self._refresh()
        else:
            self._choose(seen)

    def _check_gallery(self) -> None:
        subjects = self.subject, self.pinned.subject if self.pinned else None
        names, gallery = (self.owner, self.pinned_name), self._state.gallery
        asked = {
            s: name
            for s, name in zip(subjects, names, strict=True)
            if isinstance(s, EnrolledCapture)
        }
        if asked:
            self._naming.start(
                lambda _: {
                    s: s.owner(n) if s.gallery is gallery else None for s, n in asked.items()
                },
                done=self._note_owners,
                failed=lambda _: None,  # the window has told the user
            )

    def _note_owners(self, owners: dict[Subject, str | None]) -> None:
        """None is the owner of a capture that is no longer in the window's gallery."""
        if self.pinned and self.pinned.subject in owners:
            self.pinned_name = owners[self.pinned.subject] or ""
            self.pinned = self.pinned if self.pinned_name else None
        if self.subject in owners:
            self.owner = owners[self.subject] or ""
            if not self.owner:
                self.choose_frame()
        self.changed.emit()

    def _rename(self, old: str, new: str) -> None:
        if self.pinned_name == old:
            self.pinned_name = new
            self.changed.emit()

    def _forget(self, names: list[str]) -> None:
        if (
            self.pinned
            and isinstance(self.pinned.subject, SourceFace)
            and self.pinned_name in names
        ):
            self.pin(None)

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

    def _finish(self, task: Task, made: Inspection | None, problem: str) -> None:
        if task is self._task:
            self._task, self.study, self.problem = None, made, problem
            self._rest.start()
            self.changed.emit()
