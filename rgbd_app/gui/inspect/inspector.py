"""The state of the Inspect workspace: which face is chosen, and its latest inspection."""

from PySide6.QtCore import QObject, QTimer, Signal

from rgbd_app.datasets.sample import Labels
from rgbd_app.gui.inspect.inspection import (
    EnrolledCapture,
    Inspection,
    SourceFace,
    Target,
    inspect_target,
    with_fused_head,
)
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.text import counted

# The pause between inspections of moving video leaves recognition its share of the cores.
_PAUSE_MS = 100


class Inspector(QObject):
    """Keeps an inspection of the chosen face up to date as the frame and the gallery change.

    target: the chosen face. It follows the current frame, unless it is `held` or is an enrolled
        capture.
    inspection: the latest result. It is None while there is no target, until the first result
        arrives, and after a failure, which `problem` explains.
    owner: the person whose enrolled capture is the target.
    pinned, pinned_name: an inspection that is kept for comparison, and whose face it is.
    active: whether the workspace is shown. Nothing is computed while it is not.
    """

    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.target: Target | None = None
        self.inspection: Inspection | None = None
        self.pinned: Inspection | None = None
        self.problem = self.owner = self.pinned_name = ""
        self.face_index = 0
        self.held = self.steady = self.active = False
        self._state, self._stale = state, False
        self._task: Task | None = None
        self._naming, self._fusing = Latest(state.tasks), Latest(state.tasks)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._start_if_due)
        state.frame_changed.connect(self._follow_frame)
        state.model_changed.connect(self._refresh)
        state.gallery_changed.connect(self._check_gallery)
        state.person_renamed.connect(self._rename)
        state.people_left.connect(self._forget)

    @property
    def name(self) -> str:
        """The name of the person whose face is inspected."""
        target = self.inspection.target if self.inspection else None
        if isinstance(target, SourceFace):
            return target.name or target.label or "Unnamed face"
        return self.owner

    @property
    def caption(self) -> str:
        """A line that says where the inspected face comes from."""
        if self.target is None:
            return ""
        inspection, caption = self.inspection, self.owner
        shown = inspection.target if inspection else self.target
        if isinstance(shown, SourceFace):
            caption = ", ".join(filter(None, [shown.label, shown.file]))
            caption = caption or ("Held frame" if self.held else "Current frame")
        if inspection and inspection.n_frames > 1:
            caption += f", with the depth of {counted(inspection.n_frames, 'frame')}"
        elif inspection and self.steady and isinstance(shown, SourceFace):
            caption += "; to steady it, play or step through video"
        return caption

    def why_empty(self) -> tuple[str, str]:
        """Return a title and advice to show while there is no inspection."""
        if self.problem:
            return "This face cannot be inspected", self.problem
        if self.target:
            return "Relighting…", ""
        if self._state.frame is None:
            return "Nothing to inspect yet", "Open a source above, or choose an enrolled capture."
        return "No face in this frame", "Go to a frame with a face, or choose an enrolled capture."

    def set_active(self, active: bool) -> None:
        self.active = active
        self._follow_frame()
        self._start_if_due()

    def set_held(self, held: bool) -> None:
        self.held = held
        if held and self.inspection:  # hold the face on show, which may be a frame behind
            self._task = None  # its result is no longer wanted
            self.target = self.inspection.target
        self._follow_frame()

    def set_steady(self, steady: bool) -> None:
        self.steady = steady
        self._refresh()

    def choose_frame(self, face_index: int = 0) -> None:
        self.face_index, self.held = face_index, False
        self._choose(self._face_in_frame())

    def choose_capture(self, capture_id: int) -> None:
        self.held = False
        self._choose(EnrolledCapture(self._state.gallery, capture_id))
        self._check_gallery()

    def pin(self, inspection: Inspection | None) -> None:
        self.pinned, self.pinned_name = inspection, self.name if inspection else ""
        self._check_gallery()
        self.changed.emit()

    def fuse(self) -> None:
        """Hold the face, and replace its head with one that is fused from all its views."""
        if (inspection := self.inspection) is None:
            return
        self.set_held(isinstance(inspection.target, SourceFace))
        self._stale = False

        def show(fused: Inspection) -> None:
            if fused.head.views == 1:
                self._state.notify("There is one view only; play video, or enrol more captures.")
            if self.inspection is inspection:
                self.inspection = fused
            self.changed.emit()

        self._fusing.start(
            lambda task: with_fused_head(inspection, task.progress), title="Fusing views", done=show
        )

    def _face_in_frame(self) -> SourceFace | None:
        state = self._state
        if state.frame is None or not state.results:
            return None
        result = state.results[min(self.face_index, len(state.results) - 1)]
        frames = dict.fromkeys(state.recent_frames)  # it repeats a frame that was recognised twice
        labels = state.labels or Labels()
        label = labels.subject if result is state.results[0] else None
        file = labels.file or (state.source_path.name if state.source_path else None)
        return SourceFace(state.frame, result.face, tuple(frames)[:-1], result.name, label, file)

    def _follow_frame(self) -> None:
        if not self.active or self.held or isinstance(self.target, EnrolledCapture):
            return
        seen = self._face_in_frame()
        if seen and self.target:  # show the last inspection until the next is ready
            self.target = seen
            self._refresh()
        else:
            self._choose(seen)

    def _check_gallery(self) -> None:
        """Look up the current owners of the chosen and the pinned capture."""
        gallery, captures = self._state.gallery, {}
        if isinstance(self.target, EnrolledCapture):
            captures[self.target] = self.owner
        if self.pinned and isinstance(self.pinned.target, EnrolledCapture):
            captures[self.pinned.target] = self.pinned_name

        def find_owners(_: Task) -> dict[Target, str | None]:
            return {
                capture: capture.owner(name) if capture.gallery is gallery else None
                for capture, name in captures.items()
            }

        if captures:
            # The window has already told the user if the gallery cannot be read.
            self._naming.start(find_owners, done=self._note_owners, failed=lambda _: None)

    def _note_owners(self, owners: dict[Target, str | None]) -> None:
        """Update the names, and drop a capture that is no longer in the window's gallery."""
        if self.pinned and self.pinned.target in owners:
            self.pinned_name = owners[self.pinned.target] or ""
            self.pinned = self.pinned if self.pinned_name else None
        if self.target in owners:
            self.owner = owners[self.target] or ""
            if not self.owner:
                self.choose_frame()
        self.changed.emit()

    def _rename(self, old: str, new: str) -> None:
        if self.pinned_name == old:
            self.pinned_name = new
            self.changed.emit()

    def _forget(self, names: list[str]) -> None:
        if self.pinned and isinstance(self.pinned.target, SourceFace) and self.pinned_name in names:
            self.pin(None)
        if isinstance(face := self.target, SourceFace) and {face.name, face.label} & set(names):
            self.choose_frame(self.face_index)

    def _choose(self, target: Target | None) -> None:
        self._task = None  # its result is no longer wanted
        self.target, self.inspection, self.problem, self.owner = target, None, "", ""
        self.changed.emit()
        self._refresh()

    def _refresh(self) -> None:
        self._stale = True
        self._start_if_due()

    def _start_if_due(self) -> None:
        target, model, steady = self.target, self._state.model, self.steady
        if not (self.active and self._stale and target) or self._task or self._pause.isActive():
            return
        self._stale = False
        self._task = task = self._state.tasks.start(
            lambda _: inspect_target(target, model, steady=steady),
            done=lambda inspection: self._finish(task, inspection, ""),
            failed=lambda problem: self._finish(task, None, problem),
        )

    def _finish(self, task: Task, inspection: Inspection | None, problem: str) -> None:
        if task is self._task:
            self._task, self.inspection, self.problem = None, inspection, problem
            self._pause.start()
            self.changed.emit()
