"""The probes of one result that went wrong, and the explanation of each."""

from collections.abc import Sequence
from dataclasses import replace

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import InputError, ModelError
from rgbd_app.evaluation.answers import Answer
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.model_evaluation import EVALUATED
from rgbd_app.evaluation.results import Result
from rgbd_app.gui.models.model_choices import read_models
from rgbd_app.imaging.frame import Use
from rgbd_app.live.explanation import Explanation, explain
from rgbd_app.model.model import Model
from rgbd_app.text import counted

COLUMNS = {
    "Person": "",
    "Session": "",
    "Condition": "",
    "Outcome": "",
    "Score": "Against their own best capture",
    "Threshold": "The score that would have named them",
    "Best other": "The most alike of the other people, and their score",
    "File": "",
}


class MistakeList:
    """The mistakes of one result of a model, with the false names first."""

    def __init__(self, evaluation: Evaluation, result: Result) -> None:
        assert isinstance(result, Identification)
        self._evaluation, self._result, self._trial = evaluation, result, result.trials[0]
        answered = zip(self._trial.probes, self._trial.answers, strict=True)
        self._mistakes = [(probe, each) for probe, each in answered if each.outcome.is_mistake]
        self._mistakes.sort(key=lambda mistake: not mistake[1].outcome.is_false_name)
        self.rows = [_cells(probe, answer) for probe, answer in self._mistakes]

    @property
    def caption(self) -> str:
        probes = counted(len(self._trial.probes), "probe")
        return f"{counted(len(self.rows), 'mistake')} among {probes}"

    def explain(self, row: int) -> Explanation:
        """Read the pictures of one mistake from the data set again, and explain it."""
        probe, answer = self._mistakes[row]
        pairing = next(each for each in EVALUATED if each.label == self._result.task)
        sources = self._evaluation.sources
        sets = {path: open_dataset(path).samples for path in set(sources)}
        enrolled, probes = (sets[path] for path in sources)
        own, rival = (
            _sample(enrolled, match.file, pairing.gallery) if match else None
            for match in (answer.own, answer.rival)
        )
        sample = _sample(probes, answer.file or probe.file, pairing.probe)
        answers = self._trial.answers
        return explain(self.model(), sample, pairing.probe, answer, (own, rival), answers)

    def model(self) -> Model:
        """The listed model that gave this result. It is found by its fingerprint."""
        # The evaluation has a fingerprint for each model, however many choices of blocks it has.
        names = list(dict.fromkeys(map(_model_name, self._evaluation.results)))
        name = _model_name(self._result)
        fingerprint = self._evaluation.options["fingerprint"].split(" + ")[names.index(name)]
        for listed in read_models():
            if listed.model and listed.model.fingerprint.startswith(fingerprint):
                return listed.model
        raise ModelError(f"The model {name} has been changed or deleted; evaluate again.")


def _model_name(result: Result) -> str:
    return result.variant.method if result.variant else result.method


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
    """The sample for `file`, limited to the images that the evaluation read from it."""
    found = next((sample for sample in samples if sample.labels.file == file), None)
    if found is None:
        raise InputError(f"{file} is no longer in the data set; evaluate again.")
    return replace(found, load=lambda _: found.load(Use.RGBD).only(use))
