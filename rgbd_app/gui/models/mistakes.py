"""The probes of one result that went wrong. Opening one shows it beside the people in question."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError, ModelError
from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.model_evaluation import EVALUATED
from rgbd_app.evaluation.results import Result
from rgbd_app.evaluation.tables import distinct
from rgbd_app.gui.live.explanation_dialog import ExplanationDialog
from rgbd_app.gui.models.model_list import read_models
from rgbd_app.gui.models.table import TableView
from rgbd_app.gui.state.app_state import AppState
from rgbd_app.gui.widgets.controls import button, column, row
from rgbd_app.gui.widgets.text import ElidedLabel
from rgbd_app.imaging.frame import Use
from rgbd_app.live.explanation import Explanation, explain
from rgbd_app.model.model import Model
from rgbd_app.text import counted

_COLUMNS = {
    "Person": "",
    "Session": "",
    "Condition": "",
    "Outcome": "",
    "Score": "Against their own best capture",
    "Threshold": "The score that would have named them",
    "Best other": "The most alike of the other people, and their score",
    "File": "",
}


class Mistakes(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[Evaluation, Result] | None = None
        self._rows: list[tuple[Labels, Answer]] = []
        self.table = TableView("Mistakes", _COLUMNS, selectable=True, scrolls=True)
        self._count = ElidedLabel(role="muted")
        self._open = button("Open Mistake", self._open_selected)
        foot = row(self._count, self._open)
        foot.setStretch(0, 1)
        self.setLayout(column(self.table, foot, gap=4))
        self.table.activated.connect(self._open_selected)

    def show_result(self, evaluation: Evaluation, result: Result) -> None:
        """Wrong names come first."""
        assert isinstance(result, Identification)
        trial, self._shown = result.trials[0], (evaluation, result)
        rows = zip(trial.probes, trial.answers, strict=True)
        mistakes = (each for each in rows if each[1].outcome.is_mistake)
        self._rows = sorted(mistakes, key=lambda each: not each[1].outcome.is_false_name)
        self.table.set_rows([_cells(*each) for each in self._rows])
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        probes = counted(len(trial.probes), "probe")
        self._count.setText(f"{counted(len(self._rows), 'mistake')} among {probes}")
        self._open.setEnabled(bool(self._rows))

    def forget(self) -> None:
        self._shown, self._rows = None, []

    def _open_selected(self) -> None:
        assert self._shown is not None
        (evaluation, result), (probe, answer) = (
            self._shown,
            self._rows[self.table.currentIndex().row()],
        )
        pairing = next(each for each in EVALUATED if each.label == result.task)

        def work(_: object) -> Explanation:
            assert isinstance(result, Identification)
            sets = {path: open_dataset(path).samples for path in set(evaluation.sources)}
            enrolled, probes = (sets[path] for path in evaluation.sources)
            own, rival = (
                _sample(enrolled, each.file, pairing.gallery) if each else None
                for each in (answer.own, answer.rival)
            )
            sample = _sample(probes, answer.file or probe.file, pairing.probe)
            model, among = _model(evaluation, result), result.trials[0].answers
            return explain(model, sample, pairing.probe, answer, (own, rival), among)

        dialog = ExplanationDialog(self, self._state)
        dialog.load(work)
        dialog.open()


def _cells(probe: Labels, answer: Answer) -> list[str]:
    own, rival = answer.own, answer.rival
    return [
        *(each or "" for each in (probe.subject, probe.session, probe.condition)),
        answer.outcome.label,
        f"{own.score:.3f}" if own else "",
        f"{own.threshold:.3f}" if own and own.threshold is not None else "",
        f"{rival.person} {rival.score:.3f}" if rival else "",
        answer.file or probe.file or "",
    ]


def _sample(samples: Sequence[Sample], file: str | None, use: Use) -> Sample:
    """It gives what the evaluation read of it, whatever it is asked for."""
    found = next((sample for sample in samples if sample.labels.file == file), None)
    if found is None:
        raise InputError(f"{file} is no longer in the data set; evaluate again.")
    return replace(found, load=lambda _: found.load(Use.RGBD).only(use))


def _model(evaluation: Evaluation, result: Result) -> Model:
    place = distinct(evaluation.results, "method").index(result.method)
    fingerprint = evaluation.options["fingerprint"].split(" + ")[place]
    for listed in read_models():
        if listed.model and listed.model.fingerprint.startswith(fingerprint):
            return listed.model
    raise ModelError(f"{result.method} is no longer among the models as it was; evaluate again.")
