"""The Live workspace, which lays out its panels and shows those that suit the source."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from rgbd_app.datasets.sample import Sample
from rgbd_app.face.features.embedding import RECOMMENDED
from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.live.browser import Browser
from rgbd_app.gui.live.controls import LiveControls
from rgbd_app.gui.live.dataset_enrolment import DatasetEnrolmentDialog
from rgbd_app.gui.live.enrol_panel import EnrolPanel
from rgbd_app.gui.live.enrolment import GuidedEnrolment, Phase
from rgbd_app.gui.live.idle_view import IdleView
from rgbd_app.gui.live.log_panel import LogPanel
from rgbd_app.gui.live.match_panel import MatchPanel
from rgbd_app.gui.live.outcome_bar import OutcomeBar
from rgbd_app.gui.live.views import LiveViews
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import GAP, Scroller, button, column, row
from rgbd_app.gui.widgets.notice import Notice
from rgbd_app.live.scene import Scene
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

_SIDE_WIDTH = 290
_OFFER = f"“{RECOMMENDED.name}” names more people, and needs {RECOMMENDED.download}."
_DECLINED = "live/sface_declined"


class LiveWorkspace(QWidget):
    embedding_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._samples: Sequence[Sample] = ()
        self.enrolment, self.analysis = GuidedEnrolment(session), ErrorAnalysis(session)
        self.views, self.idle = LiveViews(self._state.tasks), IdleView(session)
        self.browser = Browser(session, self.analysis)
        self.match, self.log = MatchPanel(), LogPanel(session)
        self.enrol_panel, self.offer = EnrolPanel(self.enrolment), Notice()
        self.outcome_bar = OutcomeBar(session, self.analysis, self.browser, self.enrol_everyone)
        self.controls, self._pictures = LiveControls(session), QStackedWidget()
        self._pictures.addWidget(self.idle)
        self._pictures.addWidget(self.views)
        self._enrol = button(
            "Enrol", self.enrol, icon="enrol", role="primary", tip="Add the person in view (Ctrl+E)"
        )
        results = QWidget()
        results.setLayout(cards := column(self.match, self.log))
        cards.setStretch(1, 1)
        self._results = Scroller(results)
        for side in (self._results, self.enrol_panel):
            side.setFixedWidth(_SIDE_WIDTH)
        self._enrol.setMinimumWidth(90)
        top = row(self.controls, self._enrol)
        top.setStretch(0, 1)
        middle = row(self.browser, self._pictures, self._results, self.enrol_panel)
        layout = column(top, middle, self.outcome_bar, self.offer, margin=GAP, gap=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.views.depth_tile.clicked.connect(self._swap_scene)
        self.offer.dismissed.connect(lambda: session.preferences.set_flag(_DECLINED, True))
        self.enrolment.changed.connect(self._show_enrolment)
        session.source_changed.connect(self._show_source)
        session.updated.connect(self._show_update)
        self._state.model_changed.connect(self._offer_embedding)
        self._show_source()
        self._show_enrolment()
        self._offer_embedding()

    def enrol(self, name: str = "") -> None:
        """Begin to enrol `name`, or else whoever the picture is labelled as."""
        if not self._session.feed or not self._state.model:
            self._state.notify("To enrol someone, first open a source that shows them.")
            return
        update = self._session.update
        subject = update.delivery.reading.labels.subject if update else None
        self.enrol_panel.begin(name or subject or "")

    def enrol_everyone(self) -> None:
        if source := self._labelled_source():
            DatasetEnrolmentDialog(
                self, self._session, source, self.analysis.run_after_enrolling
            ).open()

    def find_errors(self) -> None:
        if self._labelled_source():
            self.analysis.run()

    def _labelled_source(self) -> DatasetReplay | None:
        if self._state.model and any(sample.labels.subject for sample in self._samples):
            return self.analysis.source
        self._state.notify("First open a data set whose pictures are labelled by person.")
        return None

    def shutdown(self) -> None:
        self.log.shutdown()

    def showEvent(self, event: QShowEvent) -> None:
        self._session.want_pictures(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.want_pictures(False)
        self.views.clear()
        self.match.show_update(None)

    def _swap_scene(self) -> None:
        is_depth = self._session.preferences.scene is Scene.DEPTH
        self._session.set_scene(Scene.COLOUR if is_depth else Scene.DEPTH)

    def _show_source(self) -> None:
        source = self.analysis.source
        self._samples = source.dataset.samples if source else ()
        labelled = any(sample.labels.subject for sample in self._samples)
        browsable = bool(source and not source.is_video and len(self._samples) > 1)
        self.browser.show_samples(self._samples)
        self.browser.setVisible(browsable)
        self.outcome_bar.setVisible(labelled)
        self._show_update()
        self.enrolment.changed.emit()

    def _show_update(self) -> None:
        session, feed, update = self._session, self._session.feed, self._session.update
        self._enrol.setEnabled(bool(update and update.frame and self._state.model))
        if feed and update and not update.settings.pictures:
            return
        if feed and update and update.frame:
            self.views.show_update(
                update, mirrored=session.is_mirrored, synthetic=feed.source.is_synthetic
            )
            self._pictures.setCurrentWidget(self.views)
        else:
            self.views.clear()
            self.idle.refresh()
            self._pictures.setCurrentWidget(self.idle)
        self.match.show_update(update)
        if not self.outcome_bar.isHidden():
            self.outcome_bar.refresh()
        if update and session.replay and self.browser.isVisible():
            self.browser.follow(session.replay.position)

    def _show_enrolment(self) -> None:
        phase = self.enrolment.phase
        if phase is Phase.CLOSED and self.enrol_panel.isVisible():
            self.setFocus()  # otherwise Qt focuses some button, which then takes the space bar
        self._results.setVisible(phase is Phase.CLOSED)
        self._enrol.setVisible(phase is Phase.CLOSED)
        self.enrol_panel.setVisible(phase is not Phase.CLOSED)
        self.views.scene.guidance = self.enrolment.guidance if phase is Phase.COLLECTING else ""
        self.views.scene.update()

    def _offer_embedding(self) -> None:
        declined = self._session.preferences.flag(_DECLINED)
        if self._state.model and not declined and not RECOMMENDED.is_installed:
            self.offer.say(_OFFER, "info", "Download and Use", self.embedding_requested.emit)
        else:
            self.offer.clear()
