"""The choices that the window remembers. An invalid stored value is replaced by its default."""

import re
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import QSettings

from rgbd_app.live.scene import Scene
from rgbd_app.paths import data_home
from rgbd_app.sources.base import SourceOptions

FALSE_ACCEPT_RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
MIRROR, FRONTAL = "view/mirror", "view/frontal"
_ON_BY_DEFAULT = {MIRROR}
RECENT_SOURCES, RECENT_GALLERIES = "source/recent", "gallery/recent"
_DEFAULT_RATE = 0.01
_MAX_RECENT = 8


class Preferences:
    def __init__(self, settings: QSettings) -> None:
        self._settings = settings

    @property
    def false_accept_rate(self) -> float:
        rate = self._settings.value("live/false_accept_rate", _DEFAULT_RATE, float)
        return next((each for each in FALSE_ACCEPT_RATES if each == rate), _DEFAULT_RATE)

    @false_accept_rate.setter
    def false_accept_rate(self, rate: float) -> None:
        self._settings.setValue("live/false_accept_rate", rate)

    @property
    def last_source(self) -> str | None:
        """The last source, which is None before the first launch, and "" if it was closed."""
        return self._text("source/last") if self._settings.contains("source/last") else None

    @last_source.setter
    def last_source(self, spec: str) -> None:
        self._settings.setValue("source/last", spec)

    @property
    def recordings(self) -> Path:
        return Path(self._text("source/recordings") or data_home() / "recordings")

    @recordings.setter
    def recordings(self, folder: Path) -> None:
        self._settings.setValue("source/recordings", str(folder))

    @property
    def scene(self) -> Scene:
        default = Scene.DEPTH if self.flag("view/scene_depth") else Scene.COLOUR  # stored by 0.1
        return next((each for each in Scene if each == self._text("view/scene")), default)

    @scene.setter
    def scene(self, scene: Scene) -> None:
        self._settings.setValue("view/scene", scene.value)

    @property
    def recent(self) -> list[str]:
        return self.paths(RECENT_SOURCES)

    def paths(self, key: str) -> list[str]:
        paths = self._settings.value(key, [], list)
        return [str(path) for path in paths if path] if isinstance(paths, list) else []

    def add_recent(self, path: str, key: str = RECENT_SOURCES) -> None:
        others = [each for each in self.paths(key) if each != path]
        self._settings.setValue(key, [path, *others][:_MAX_RECENT])

    def drop_recent(self, names: Collection[str], others: Collection[str] = ()) -> int:
        """Forget the paths that name these people, and return how many there were.

        others: the people who stay. If Al Gore stays, a path that names him is not taken to name
            Al.
        """
        dropped = 0
        for key in (RECENT_SOURCES, RECENT_GALLERIES):
            paths = self.paths(key)
            kept = [path for path in paths if not _names_any(path, names, others)]
            if self.last_source in set(paths) - set(kept):
                self.last_source = ""
            if len(kept) < len(paths):
                self._settings.setValue(key, kept)
            dropped += len(paths) - len(kept)
        return dropped

    def clear_recent(self, key: str = RECENT_SOURCES) -> None:
        self._settings.remove(key)
        if key == RECENT_SOURCES:
            self.last_source = ""

    def flag(self, key: str) -> bool:
        return bool(self._settings.value(key, key in _ON_BY_DEFAULT, bool))

    def set_flag(self, key: str, value: bool) -> None:
        self._settings.setValue(key, value)

    def sensor_options(self, spec: str) -> SourceOptions:
        """Return the options remembered for this kind of sensor. Other sources have none."""
        group = f"sensor-{spec.partition(':')[0]}/"

        def number(key: str) -> int | None:
            text = self._text(group + key)
            return int(text) if text.isdecimal() else None

        degrees = number("rotate")
        return SourceOptions(
            depth_mode=self._text(group + "depth_mode") or None,
            resolution=self._text(group + "resolution") or None,
            fps=number("fps"),
            exposure_us=number("exposure_us"),
            mains_hz=number("mains_hz"),
            rotate=degrees if degrees in (90, 180, 270) else None,
        )

    def set_sensor_options(self, spec: str, options: SourceOptions) -> None:
        group = f"sensor-{spec.partition(':')[0]}"
        self._settings.remove(group)
        for key, value in asdict(options).items():
            if value is not None:
                self._settings.setValue(f"{group}/{key}", str(value))

    def _text(self, key: str) -> str:
        return str(self._settings.value(key, "", str))


def _names_any(path: str, names: Collection[str], others: Collection[str]) -> bool:
    """Whether a name is in the path as whole words, below the user's own folders."""
    place = Path(path)
    base = next(filter(place.is_relative_to, (data_home(), Path.home())), place.anchor)
    parts = [_words(part) for part in (*place.relative_to(base).parent.parts, place.stem)]
    for name in map(_words, names):
        longer = [other for other in map(_words, others) if name in other and other != name]
        if any(name in part and not any(other in part for other in longer) for part in parts):
            return True
    return False


def _words(text: str) -> str:
    """Return the words and numbers of `text`, each with a space on both sides."""
    words = re.findall(r"[0-9]+|[^\W0-9_]+", text.casefold())
    return f" {' '.join(words)} "
