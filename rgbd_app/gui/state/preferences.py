"""The choices that the window remembers. A value that makes no sense gives way to its default."""

from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import QSettings

from rgbd_app.paths import data_home
from rgbd_app.sources.base import SourceOptions

FALSE_ACCEPT_RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
MIRROR, SCENE_DEPTH = "view/mirror", "view/scene_depth"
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
        """None before the first launch, and "" if the user closed it."""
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
    def recent(self) -> list[str]:
        paths = self._settings.value("source/recent", [], list)
        return [str(path) for path in paths if path] if isinstance(paths, list) else []

    def add_recent(self, path: str) -> None:
        others = [each for each in self.recent if each != path]
        self._settings.setValue("source/recent", [path, *others][:_MAX_RECENT])

    def drop_recent(self, text: str) -> None:
        """Forget the paths that hold `text`, which is case-folded."""
        if self.last_source in self.recent and text in (self.last_source or "").casefold():
            self.last_source = ""
        kept = [path for path in self.recent if text not in path.casefold()]
        self._settings.setValue("source/recent", kept)

    def clear_recent(self) -> None:
        self._settings.remove("source/recent")
        self.last_source = ""

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self._settings.value(key, default, bool))

    def set_flag(self, key: str, value: bool) -> None:
        self._settings.setValue(key, value)

    def sensor_options(self, spec: str) -> SourceOptions:
        """Each kind of sensor has its own. Other sources have none."""
        group = f"sensor-{spec.partition(':')[0]}/"

        def number(key: str) -> int | None:
            text = self._text(group + key)
            return int(text) if text.isdecimal() else None

        return SourceOptions(
            depth_mode=self._text(group + "depth_mode") or None,
            resolution=self._text(group + "resolution") or None,
            fps=number("fps"),
            exposure_us=number("exposure_us"),
            mains_hz=number("mains_hz"),
        )

    def set_sensor_options(self, spec: str, options: SourceOptions) -> None:
        group = f"sensor-{spec.partition(':')[0]}"
        self._settings.remove(group)
        for key, value in asdict(options).items():
            if value is not None:
                self._settings.setValue(f"{group}/{key}", str(value))

    def _text(self, key: str) -> str:
        return str(self._settings.value(key, "", str))
