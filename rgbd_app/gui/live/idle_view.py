"""The view that replaces the pictures when there are none. It says why, and what to do next."""

from PySide6.QtWidgets import QProgressBar

from rgbd_app.gui.sources.sensor_dialogs import check_setup
from rgbd_app.gui.sources.source_bar import choose_file, choose_folder
from rgbd_app.gui.state.session import DEMO, Session
from rgbd_app.gui.widgets.controls import button
from rgbd_app.gui.widgets.empty_state import EmptyState
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.base import Sensor, SensorState

_WELCOME = (
    "Choose a sensor from the source menu at the top right, or drop a recording, a data set or a "
    "photograph on this window."
)


class IdleView(EmptyState):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._openers = [
            button("Open File…", lambda: choose_file(self, session), icon="open", role="primary"),
            button("Open Folder…", lambda: choose_folder(self, session)),
            button("Play the Demo", lambda: session.open(DEMO), icon="play"),
        ]
        self._check = button("Check Sensor Set-up…", lambda: check_setup(self, session.state))
        self._both = button("Match with Both", lambda: session.set_use(Use.RGBD))
        self._busy = QProgressBar(maximum=0)
        self._busy.setFixedWidth(160)
        super().__init__("sensor", "", "", *self._openers, self._check, self._both, self._busy)

    def refresh(self) -> None:
        session = self._session
        request, feed, update = session.request, session.feed, session.update
        sensor = feed.source if feed and isinstance(feed.source, Sensor) else None
        error = update.error if update else None
        lost = bool(sensor and error and not (update and update.delivery.reading.frame))
        if not request:
            self.say("Choose a source", _WELCOME)
        elif session.problem:
            self.say("This source cannot be opened", session.problem)
        elif sensor and lost:
            retry = "The window keeps trying." if sensor.state is not SensorState.STREAMING else ""
            cause = (error or "").partition("; run `rgbd-app doctor`")[0].rstrip(".")
            self.say("Waiting for the sensor", f"{cause}. {retry}".strip())
        elif error:
            self.say("This frame cannot be shown", error)
        elif request.spec == DEMO:
            self.say("Starting the demo", "Its people are generated, and have their own gallery.")
        else:
            self.say(
                "Connecting" if sensor else "Opening", feed.source.name if feed else request.spec
            )
        for opener in self._openers:
            opener.setVisible(not request or bool(session.problem))
        self._check.setVisible(lost)
        self._both.setVisible(bool(error) and not lost and session.use is not Use.RGBD)
        self._busy.setVisible(bool(request) and not session.problem and not error)
