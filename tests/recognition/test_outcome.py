import pytest

from rgbd_app.recognition.outcome import Outcome, outcome
from rgbd_app.recognition.result import FaceResult, Status
from tests.support.galleries import candidate


def answer(name, first=None, threshold=0.5, **fields):
    best = candidate(first or name, threshold)
    return [FaceResult(None, name=name, candidates=(best,), **fields)]


@pytest.mark.parametrize(
    ("results", "is_enrolled", "expected"),
    [
        (answer("Ada"), True, Outcome.NAMED),
        (answer("Ada", is_enrolled_capture=True), True, Outcome.ENROLLED_CAPTURE),
        (answer("Bo", is_enrolled_capture=True), True, Outcome.WRONG_NAME),
        (answer("Bo"), False, Outcome.STRANGER_NAMED),
        (answer(None, "Bo"), False, Outcome.STRANGER_UNKNOWN),
        (answer(None, "Bo"), True, Outcome.OUTRANKED),
        (answer(None, "Ada"), True, Outcome.NOT_NAMED),
        (answer(None, "Ada", threshold=None), True, Outcome.RANKED_FIRST),
        (answer(None, "Ada", status=Status.SPOOF), True, Outcome.NOT_LIVE),
        (answer(None, "Ada", status=Status.LOW_QUALITY), True, Outcome.POOR_VIEW),
        ([], False, Outcome.NO_FACE),
    ],
)
def test_the_outcome_of_an_answer_for_ada(results, is_enrolled, expected):
    assert outcome(results, "Ada", is_enrolled=is_enrolled) is expected
