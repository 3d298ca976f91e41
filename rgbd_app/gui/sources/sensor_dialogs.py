"""A sensor's settings, and the check of what each kind of sensor lacks on this computer."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QFormLayout, QTextEdit, QWidget

from rgbd_app.errors import InputError
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.gui.work.tasks import Task
from rgbd_app.sources.base import SourceOptions
from rgbd_app.sources.sensors.back_ends import BACK_ENDS

if TYPE_CHECKING:
    from rgbd_app.sources.sensors.diagnosis import Finding

_EXPOSURES_US = (500, 1250, 2500, 8330, 10000, 16670, 20000, 30000)
_DEPTH_MODES = {
    "nfov": "Narrow field",
    "nfov-binned": "Narrow field, binned",
    "wfov": "Wide field",
    "wfov-binned": "Wide field, binned",
}


def sensor_kind(session: Session) -> str | None:
    """Return the kind of the sensor that was asked for, or None if the source is not a sensor."""
    kind = session.request.spec.partition(":")[0] if session.request else None
    return kind if kind in BACK_ENDS else None


class SensorSettings(Dialog):
    """The form of a sensor's modes. Apply reopens the sensor, if it has that combination."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        kind, request = sensor_kind(session), session.request
        assert kind
        assert request
        self._session, self._request, self._modes = session, request, BACK_ENDS[kind]
        self._form, self._problem = QFormLayout(), Label(role="warning", wrap=True)
        self.choices: dict[str, QComboBox] = {}
        modes = self._modes
        super().__init__(
            parent, f"{modes.title} settings", self._form, self._problem, action="Apply"
        )
        self._add(
            "depth_mode", "Depth mode", ((_DEPTH_MODES.get(m, m), m) for m in modes.depth_modes)
        )
        self._add("resolution", "Colour resolution", ((each, each) for each in modes.resolutions))
        self._add(
            "fps", "Frames a second", [("Fastest", None), *((str(n), n) for n in modes.rates)]
        )
        if modes.has_exposure:
            steps = {step for each in modes.exposure_steps_us.values() for step in each}
            exposures = ((f"{time / 1000:g} ms", time) for time in sorted(steps) or _EXPOSURES_US)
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
        chosen = {key: choice.currentData() for key, choice in self.choices.items()}
        return replace(self._request.options, **chosen)

    def _check(self) -> None:
        try:
            settings = self._modes.settings(self._options())
            self._problem.setText(" ".join(self._modes.notes(settings)))
            self.ok.setEnabled(True)
        except InputError as error:
            self._problem.setText(str(error))
            self.ok.setEnabled(False)

    def _apply(self) -> None:
        self._session.preferences.set_sensor_options(self._request.spec, self._options())
        self._session.reopen(self._options())


def check_setup(parent: QWidget, state: AppState) -> None:
    """Show what `rgbd-app doctor` finds."""

    def work(task: Task) -> str:
        from rgbd_app.sources.sensors.diagnosis import diagnose

        return _report(diagnose())

    report = QTextEdit("Checking each sensor's software…", readOnly=True)
    report.setAccessibleName("Findings")
    report.setMinimumSize(680, 400)
    report.document().setDocumentMargin(10)
    state.tasks.start(work).succeeded.connect(report.setHtml)
    Dialog(parent, "Sensor set-up", report).open()


def _report(findings: list[Finding]) -> str:
    """An HTML table, with each remedy under its finding."""
    colors, rows = theme.colors(), []
    for kind, found in groupby(findings, lambda finding: finding.back_end):
        heading = BACK_ENDS[kind].title if kind in BACK_ENDS else "This program"
        rows.append(f"<tr><th colspan=3 align=left style='padding-top:8px'>{heading}</th></tr>")
        for each in found:
            sign, color = ("✓", colors.good) if each.ok else ("✗", colors.bad)
            remedy = ""
            if each.remedy:
                remedy = f"<br><font color={colors.muted}>{_marked_up(each.remedy)}</font>"
            rows.append(
                f"<tr><td><font color={color}>{sign}</font></td>"
                f"<td style='white-space:nowrap'>{html.escape(each.item)}</td>"
                f"<td>{_marked_up(each.detail)}{remedy}</td></tr>"
            )
    return f"<table cellpadding=3>{''.join(rows)}</table>"


def _marked_up(text: str) -> str:
    return re.sub("`(.+?)`", r"<code>\1</code>", html.escape(text))
