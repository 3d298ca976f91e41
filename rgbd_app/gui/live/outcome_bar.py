"""For labelled data: the tally, whether this answer is right and why, and the next mistake."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from rgbd_app.gui.live.analysis import ErrorAnalysis
from rgbd_app.gui.live.browser import Browser
from rgbd_app.gui.live.explanation_dialog import ExplanationDialog
from rgbd_app.gui.live.summary import SummaryDialog, tally_line
from rgbd_app.gui.state.session import Session
from rgbd_app.gui.widgets.controls import button, row
from rgbd_app.gui.widgets.text import ElidedLabel, Label, set_role
from rgbd_app.gui.work.tasks import Task
from rgbd_app.live.explanation import Explanation, captures_of, explain
from rgbd_app.live.probes import Probe, readable
from rgbd_app.live.wording import tone
from rgbd_app.recognition.outcome import Outcome

_NO_MORE = "There is no mistake after this picture."


class OutcomeBar(QWidget):
    def __init__(
        self, session: Session, analysis: ErrorAnalysis, browser: Browser, enrol: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._analysis, self._browser = session, analysis, browser
        self._seeking = False  # the next mistake, which the analysis has not come to yet
        self._miss: ExplanationDialog | None = None
        self.truth, self.mark, self.tally = ElidedLabel(), ElidedLabel(), Label()
        everyone = button("Enrol Everyone…", enrol, tip="Enrol these people from part of the set")
        self._find = button("Find Errors", analysis.run, tip="Recognise every picture of the set")
        self._summary = button("Summary…", self._summarise, tip="Counts, confusions and export")
        self._why = button("Explain…", self._explain, tip="This face beside the people concerned")
        self._next = button(
            "Next Mistake", self._seek, tip="Go to the next listed picture with a wrong answer"
        )
        whole = (everyone, self._find, self._summary, self.tally)
        self.setLayout(row(*whole, None, self.truth, self.mark, self._why, self._next))
        analysis.changed.connect(self._follow_analysis)

    def refresh(self) -> None:
        update, analysis = self._session.update, self._analysis
        labels = update.delivery.reading.labels if update else None
        parts = (labels.subject, labels.session, labels.condition) if labels else ()
        self.truth.setText(" · ".join(part for part in parts if part))
        mark = update.answers.outcome if update and update.answers else None
        if (
            labels
            and labels.subject
            and update
            and (probe := analysis.probes.get(update.delivery.reading.index))
        ):
            mark = probe.outcome  # it knows what was enrolled, and answers for a whole take
        why = "nobody can be named" if self._session.state.people else "nobody is enrolled"
        self.mark.setText(
            f"No test: {why}" if mark is Outcome.NO_TEST else mark.label if mark else ""
        )
        set_role(self.mark, tone(mark) if mark else "muted")
        for each in (self._find, self._why, self._next):
            each.setEnabled(self._session.state.model is not None and not self._seeking)
        self._find.setVisible(not analysis.running and not analysis.complete)
        self._summary.setVisible(analysis.running or bool(analysis.probes))

    def _follow_analysis(self) -> None:
        probes, more = self._analysis.probes, "" if self._analysis.complete else " so far"
        self.tally.setText(
            tally_line(each.scored.answer for each in self._analysis.takes) + more if probes else ""
        )
        if self._seeking:
            self._go_on()
        self.refresh()

    def _summarise(self) -> None:
        summary = SummaryDialog(self, self._analysis)
        summary.picked.connect(self._browser.narrow)
        summary.open()

    def _seek(self) -> None:
        self._session.set_playing(False)
        self._analysis.run()
        self._go_on()
        self.refresh()

    def _go_on(self) -> None:
        replay, probes = self._session.replay, self._analysis.probes
        later = (at for at in self._browser.of_the_labels() if replay and at > replay.position)
        wanted = self._browser.admits_outcome
        stops = (
            at for at in later if at not in probes or (_is_stop(at, probes[at]) and wanted(at))
        )
        stop = next(stops, None)
        self._seeking = stop is not None and stop not in probes and self._analysis.running
        if stop is None and self._miss:
            self._miss.accept()
        if stop is None and replay:
            self._session.state.notify(_NO_MORE, "good")
        elif stop in probes:
            self._session.seek(stop)
            self._load_miss()

    def _explain(self) -> None:
        self._session.set_playing(False)
        self._miss = ExplanationDialog(
            self, self._session.state, button("Next Mistake", self._seek)
        )
        self._miss.finished.connect(lambda: setattr(self, "_miss", None))
        self._load_miss()
        self._miss.open()

    def _load_miss(self) -> None:
        session, source, replay = self._session, self._analysis.source, self._session.replay
        model, gallery, use = session.state.model, session.state.gallery, session.use
        if not (self._miss and source and replay and model):
            return
        index, prober = replay.position, self._analysis.prober()
        known, among = self._analysis.probes.get(index), self._analysis.trial().answers

        def work(task: Task) -> Explanation:
            if (probe := known) is None:
                made = prober(task.progress)
                probe = made.probe(next(rows for rows in made.takes if index in rows))
            answer, sample = probe.scored.answer, readable(source.dataset, use)[probe.position]
            enrolled = captures_of(answer, probe.labels, gallery)
            return explain(model, sample, use, answer, enrolled, among)

        self._miss.load(work)


def _is_stop(position: int, probe: Probe) -> bool:
    """A take is one mistake, at the frame that decided it."""
    return position == probe.position and probe.outcome.is_mistake
