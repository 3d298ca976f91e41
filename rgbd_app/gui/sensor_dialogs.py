"""A sensor's settings, and the check of what each kind of sensor lacks on this computer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QFormLayout, QPlainTextEdit, QWidget

from rgbd_app.errors import InputError
from rgbd_app.gui.session import Session
from rgbd_app.gui.state import AppState
from rgbd_app.gui.tasks import Task
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.sources.back_ends import BACK_ENDS
from rgbd_app.sources.base import SourceOptions

if TYPE_CHECKING:
    from rgbd_app.sources.diagnosis import Finding

_EXPOSURES_US = (500, 1250, 2500, 8330, 10000, 16670, 20000, 30000)
_DEPTH_MODES = {
    "nfov": "Narrow field",
    "nfov-binned": "Narrow field, binned",
    "wfov": "Wide field",
    "wfov-binned": "Wide field, binned",
}


def sensor_kind(session: Session) -> str | None:
    """The kind of the sensor that was asked for, if the source is one."""
    kind = session.request.spec.partition(":")[0] if session.request else None
    return kind if kind in BACK_ENDS else None


class SensorSettings(Dialog):
    """Apply reopens the sensor. A combination that it does not have cannot be applied."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        kind, request = sensor_kind(session), session.request
        assert kind
        assert request
        self._session, self._request, self._modes = session, request, BACK_ENDS[kind]
        self._form, self._problem = QFormLayout(), Label(role="warning", wrap=True)
        self.choices: dict[str, QComboBox] = {}
        modes = self._modes
        super().__init__(
            parent, f"{modes.label} settings", self._form, self._problem, action="Apply"
        )
        self._add(
            "depth_mode", "Depth mode", ((_DEPTH_MODES.get(m, m), m) for m in modes.depth_modes)
        )
        self._add("resolution", "Colour resolution", ((each, each) for each in modes.resolutions))
        self._add(
            "fps", "Frames a second", [("Fastest", None), *((str(n), n) for n in modes.rates)]
        )
        if modes.has_exposure:
            exposures = ((f"{time / 1000:g} ms", time) for time in _EXPOSURES_US)
            self._add("exposure_us", "Exposure", [("Automatic", None), *exposures])
            mains = [("As the sensor has it", None), ("50 Hz", 50), ("60 Hz", 60)]
            self._add("mains_hz", "Mains frequency", mains)
        self.accepted.connect(self._apply)
        self._check()

    def _add(self, key: str, label: str, items: Iterable[tuple[str, object]]) -> None:
        choice = QComboBox()
        for text, value in items:
            choice.addItem(text, value)
        if choice.count() > 1:
            choice.setCurrentIndex(max(choice.findData(getattr(self._request.options, key)), 0))
            choice.setAccessibleName(label)
            choice.currentIndexChanged.connect(self._check)
            self.choices[key] = choice
            self._form.addRow(label, choice)

    def _options(self) -> SourceOptions:
        return SourceOptions(**{key: choice.currentData() for key, choice in self.choices.items()})

    def _check(self) -> None:
        try:
            self._modes.settings(self._options())
            self._problem.clear()
        except InputError as error:
            self._problem.setText(str(error))
        self.ok.setEnabled(not self._problem.text())

    def _apply(self) -> None:
        self._session.preferences.set_sensor_options(self._request.spec, self._options())
        self._session.open(self._request.spec, self._options(), self._request.stills)


def check_setup(parent: QWidget, state: AppState) -> None:
    """Show what `rgbd-app doctor` finds."""

    def work(task: Task) -> str:
        from rgbd_app.sources.diagnosis import diagnose

        return _report(diagnose())

    report = QPlainTextEdit("Checking each sensor's software…", readOnly=True)
    report.setAccessibleName("Findings")
    report.setMinimumSize(640, 400)
    state.tasks.start(work).succeeded.connect(report.setPlainText)
    Dialog(parent, "Sensor set-up", report).open()


def _report(findings: list[Finding]) -> str:
    sections: dict[str, list[str]] = {}
    for finding in findings:
        kind = finding.back_end
        lines = sections.setdefault(
            kind, [BACK_ENDS[kind].label if kind in BACK_ENDS else "This program"]
        )
        lines.append(f"  {'✓' if finding.ok else '✗'} {finding.item}: {finding.detail}")
        if finding.remedy:
            lines.append(f"      {finding.remedy}")
    return "\n\n".join("\n".join(lines) for lines in sections.values())
