"""Which gallery is open: the user's choice, which may be temporary, or the demo's while that is."""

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
    """A trial gallery is locked while it is the choice, and any that is not locked is erased.

    `ask_to_erase_trial` is given what to do if the user agrees to lose the people in it.
    """

    def __init__(self, state: AppState, preferences: Preferences) -> None:
        self._state, self._preferences, self._opening = state, preferences, Latest(state.tasks)
        self._chosen = state.gallery
        self._lock: QLockFile | None = None
        self.ask_to_erase_trial: Callable[[Callable[[], None]], None] = lambda agreed: agreed()
        self.sweep()

    @property
    def has_filled_trial(self) -> bool:
        return self._lock is not None and self._chosen.path.exists()

    def open(self, path: Path | None, *, must_exist: bool = False) -> None:
        """Make this the user's choice, once it has been checked. None is their own gallery."""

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
        """Another source has opened, or none. The demo brings a gallery of its own."""
        gallery = self._chosen if demo is None else demo
        if gallery is not self._state.gallery:
            self._state.set_gallery(gallery, is_demo=demo is not None)

    def start_trial(self, gallery: Gallery) -> None:
        """Open one that `new_trial` made, until another gallery is chosen."""
        self._replace(gallery, _lock_of(gallery.path))

    def sweep(self) -> None:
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

        self.ask_to_erase_trial(agreed) if self.has_filled_trial else agreed()

    def _replace(self, gallery: Gallery, lock: QLockFile | None = None) -> None:
        if self._lock:
            self._lock.unlock()
            self.sweep()
        self._chosen, self._lock = gallery, lock
        self._state.set_gallery(gallery)


def new_trial() -> Gallery:
    """An empty gallery, which has no file until it is written to. Not for the Qt thread."""
    trial_galleries().mkdir(parents=True, exist_ok=True, mode=0o700)
    return Gallery(trial_galleries() / f"{uuid4().hex}.db")


def _lock_of(path: Path) -> QLockFile | None:
    """None if a running window has it. The lock of one that was killed is taken over."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def _erase_unlocked() -> None:
    for path in trial_galleries().glob("*.db"):
        if lock := _lock_of(path):
            with suppress(OSError):  # Windows keeps a file that is being read for the next sweep
                Path(f"{path}-journal").unlink(missing_ok=True)
                path.unlink()
            lock.unlock()
