"""A deleted person's name must not live on in a remembered path, such as photos/Ada/1.jpg."""

from PySide6.QtCore import QObject

from rgbd_app.gui.state.session import Session


class RecentNames(QObject):
    """Knows which enrolled people the recent sources mention, and drops those of any who go."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._state, self._preferences = session.state, session.preferences
        self._gallery_path = self._state.gallery.path
        self._mentioned: set[str] = set()
        self._state.gallery_changed.connect(self._check)
        session.source_changed.connect(self._check)

    def _check(self) -> None:
        gallery, paths = self._state.gallery, "\0".join(self._preferences.recent).casefold()

        def work(_: object) -> tuple[set[str], set[str]]:
            names = {person.name.casefold() for person in gallery.people()}
            return names, {name for name in names if name in paths}

        def done(found: tuple[set[str], set[str]]) -> None:
            enrolled, mentioned = found
            for name in self._mentioned - enrolled:
                self._preferences.drop_recent(name)
            self._mentioned = (self._mentioned & enrolled) | mentioned

        if paths and gallery.path == self._gallery_path:
            # The state itself reports a gallery that cannot be read.
            self._state.tasks.start(work, done=done, failed=lambda _: None)
