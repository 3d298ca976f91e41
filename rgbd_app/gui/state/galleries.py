"""Choosing the open gallery, and erasing temporary ones."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile

from rgbd_app.errors import GalleryError
from rgbd_app.gallery.file import writing
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.preferences import RECENT_GALLERIES, Preferences
from rgbd_app.gui.work.tasks import Latest, Task
from rgbd_app.paths import trial_galleries


class Galleries:
    """Opens the gallery that the user chose or, while the demo plays, the demo's own.

    A temporary gallery has a lock file for as long as it is chosen, and any without a lock is
    erased. Before one that has people in it is replaced, `ask_to_erase_temporary` is called with
    the function to call if the user agrees.
    """

    def __init__(self, state: AppState, preferences: Preferences) -> None:
        self._state, self._preferences, self._opening = state, preferences, Latest(state.tasks)
        self._chosen = state.gallery
        self._lock: QLockFile | None = None
        self.ask_to_erase_temporary: Callable[[Callable[[], None]], None] = lambda agreed: agreed()
        self.sweep()

    @property
    def has_filled_temporary(self) -> bool:
        return self._lock is not None and self._chosen.path.exists()

    def open(self, path: Path | None, *, must_exist: bool = False) -> None:
        """Check the gallery at `path` in the background, and choose it. None is the user's own."""

        def work(_: Task) -> Gallery:
            if must_exist and path and not path.exists():
                raise GalleryError(f"The gallery {path} is no longer there; open or make another.")
            return Gallery(path)

        self._opening.start(work, done=self._choose)

    def create(self, path: Path) -> None:
        def work(_: Task) -> Gallery:
            if path.exists():
                raise GalleryError(f"{path} exists; choose a new name, or use Open Gallery.")
            with writing(path):
                pass
            return Gallery(path)

        self._opening.start(work, done=self._choose)

    def follow_source(self, demo: Gallery | None = None) -> None:
        """Open `demo` if the new source brought that gallery, and otherwise the user's choice."""
        gallery = self._chosen if demo is None else demo
        if gallery is not self._state.gallery:
            self._state.set_gallery(gallery, is_demo=demo is not None)

    def choose_temporary(self, gallery: Gallery) -> None:
        """Choose a gallery from `new_temporary_gallery`. It is erased when another is chosen."""
        self._replace(gallery, _lock_of(gallery.path))

    def sweep(self) -> None:
        """Erase, in the background, the temporary galleries that no window is using."""
        self._state.tasks.start(lambda _: _erase_unlocked())

    def shutdown(self) -> None:
        if self._lock:
            self._lock.unlock()
        _erase_unlocked()

    def _choose(self, gallery: Gallery) -> None:
        def agreed() -> None:
            self._replace(gallery)
            if not self._state.is_own_gallery:
                self._preferences.add_recent(str(gallery.path), RECENT_GALLERIES)

        if self.has_filled_temporary:
            self.ask_to_erase_temporary(agreed)
        else:
            agreed()

    def _replace(self, gallery: Gallery, lock: QLockFile | None = None) -> None:
        if self._lock:
            self._lock.unlock()
            self.sweep()
        self._chosen, self._lock = gallery, lock
        self._state.set_gallery(gallery)


def new_temporary_gallery() -> Gallery:
    """Make an empty gallery, which has no file until it is written to. Call this in a task."""
    trial_galleries().mkdir(parents=True, exist_ok=True, mode=0o700)
    return Gallery(trial_galleries() / f"{uuid4().hex}.db")


def _lock_of(path: Path) -> QLockFile | None:
    """Take a gallery's lock, even from a window that was killed. Return None if it is in use."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def _erase_unlocked() -> None:
    for path in trial_galleries().glob("*.db"):
        if lock := _lock_of(path):
            with suppress(OSError):  # Windows cannot delete an open file; the next sweep does
                Path(f"{path}-journal").unlink(missing_ok=True)
                path.unlink()
            lock.unlock()
