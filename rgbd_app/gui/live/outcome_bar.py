"""The bar under a labelled data set: the tally, this picture's outcome, and Next Mistake."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rgbd_app.datasets.sample import Labels
from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.live.browser import Browser
from rgbd_app.gui.live.explanation_dialog import ExplanationDialog
from rgbd_app.gui.live.summary import SummaryDialog
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, set_role
from rgbd_app.gui.work.tasks import Task
from rgbd_app.live.explanation import Explanation, captures_of, explain
from rgbd_app.live.probes import readable
from rgbd_app.live.wording import tone
from rgbd_app.recognition.outcome import Outcome


class OutcomeBar(QWidget):
    def __init__(
        self, session: Session, analysis: ErrorAnalysis, browser: Browser, enrol: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._analysis, self._browser = session, analysis, browser
        self._seeking = False  # whether Next Mistake is waiting for the analysis
        self._explanation: ExplanationDialog | None = None
        self.truth, self.outcome, self.tally = ElidedLabel(), ElidedLabel(), Label()
        everyone = button("Enrol Everyone…", enrol, tip="Enrol these people from part of the set")
        self._find = button("Find Errors", analysis.run, tip="Recognise every picture of the set")
        self._summary = button("Summary…", self._summarise, tip="Counts, confusions and export")
        self._why = button("Explain…", self._explain, tip="This face beside the people concerned")
        self._next = button(
            "Next Mistake", self._seek, tip="Go to the next listed picture with a wrong answer"
        )
        whole = (everyone, self._find, self._summary, self.tally)
        self.setLayout(row(*whole, None, self.truth, self.outcome, self._why, self._next))
        analysis.changed.connect(self._follow_analysis)

    def refresh(self) -> None:
        update, analysis = self._session.update, self._analysis
        labels = update.delivery.reading.labels if update else Labels()
        self.truth.setText(
            " · ".join(filter(None, (labels.subject, labels.session, labels.condition)))
        )
        outcome = self._outcome()
        text = outcome.label if outcome else ""
        if outcome is Outcome.NO_TEST:
            why = "nobody can be named" if self._session.state.people else "nobody is enrolled"
            text = f"No test: {why}"
        self.outcome.setText(text)
        set_role(self.outcome, tone(outcome) if outcome else "muted")
        for each in (self._find, self._why, self._next):
            each.setEnabled(self._session.state.model is not None and not self._seeking)
        self._find.setVisible(not analysis.running and not analysis.results.is_complete)
        self._summary.setVisible(analysis.running or bool(analysis.results.probes))

    def _outcome(self) -> Outcome | None:
        """Prefer the analysis's outcome, as it knows what was enrolled and judges whole takes."""
        update = self._session.update
        if not update:
            return None
        reading = update.delivery.reading
        probe = self._analysis.results.probes.get(reading.index)
        if probe and reading.labels.subject:
            return probe.outcome
        return update.recognition.outcome if update.recognition else None

    def _follow_analysis(self) -> None:
        results = self._analysis.results
        self.tally.setText(results.tally_line() if results.probes else "")
        if self._seeking:
            self._go_to_mistake()
        self.refresh()

    def _summarise(self) -> None:
        summary = SummaryDialog(self, self._analysis)
        summary.picked.connect(self._browser.narrow)
        summary.open()

    def _seek(self) -> None:
        self._session.set_playing(False)
        self._analysis.run()
        self._go_to_mistake()
        self.refresh()

    def _go_to_mistake(self) -> None:
        """Go to the next mistake, or wait until the analysis has reached it."""
        replay, results, browser = self._session.replay, self._analysis.results, self._browser
        position = None
        if replay:
            position = browser.filter.next_mistake(browser.list.samples, results, replay.position)
        self._seeking = False
        if position is None:
            if self._explanation:
                self._explanation.accept()
            if replay:
                self._session.state.notify("There is no mistake after this picture.", "good")
        elif position in results.probes:
            self._session.seek(position)
            self._load_explanation()
        else:
            self._seeking = self._analysis.running

    def _explain(self) -> None:
        self._session.set_playing(False)
        self._explanation = ExplanationDialog(
            self, self._session.state, button("Next Mistake", self._seek)
        )
        self._explanation.finished.connect(lambda: setattr(self, "_explanation", None))
        self._load_explanation()
        self._explanation.open()

    def _load_explanation(self) -> None:
        session, source, replay = self._session, self._analysis.source, self._session.replay
        model, gallery, use = session.state.model, session.state.gallery, session.use
        if not (self._explanation and source and replay and model):
            return
        index, results = replay.position, self._analysis.results
        known, among = results.probes.get(index), results.trial().answers
        make_identifier = self._analysis.identifier_factory()

        def work(task: Task) -> Explanation:
            probe = known
            if probe is None:
                identifier = make_identifier(task.progress)
                probe = identifier.probe(next(rows for rows in identifier.takes if index in rows))
            answer, sample = probe.scored.answer, readable(source.dataset, use)[probe.position]
            enrolled = captures_of(answer, probe.labels, gallery)
            return explain(model, sample, use, answer, enrolled, among)

        self._explanation.load(work)
