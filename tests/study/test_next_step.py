"""What the Study page offers and says, worked out without a window."""

from dataclasses import replace
from pathlib import Path

import pytest

from rgbd_app.gui.study import wording
from rgbd_app.gui.study.next_step import StudyAction, next_step
from rgbd_app.study.plan import Condition
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take
from tests.support.studies import PLAN

NEUTRAL, SMILE = PlannedTake("Ann", "1", "neutral"), PlannedTake("Ann", "1", "smile")
BOBS = [slot._replace(participant="Bob") for slot in (NEUTRAL, SMILE)]


@pytest.fixture
def study(tmp_path):
    plan = replace(PLAN, sessions=("1",), conditions=(Condition("neutral"), Condition("smile")))
    return Study.create(tmp_path / "study", plan).add_participant("Ann").add_participant("Bob")


def with_takes(study, *slots):
    return replace(study, takes=tuple(Take(Path(str(n)), slot, 1) for n, slot in enumerate(slots)))


def test_the_next_step_finishes_one_participant_before_the_next(study):
    def after(*slots):
        done = with_takes(study, *slots)
        step = next_step(done, slots[-1], done.takes[-1])
        return step.action, step.slot

    assert next_step(study, None, None).action is StudyAction.ADD_PARTICIPANT
    assert next_step(study, NEUTRAL, None).action is StudyAction.CAPTURE
    assert after(NEUTRAL) == (StudyAction.NEXT_TAKE, SMILE)
    assert after(NEUTRAL, SMILE) == (StudyAction.NEXT_PARTICIPANT, BOBS[0])
    assert after(NEUTRAL, SMILE, *BOBS) == (StudyAction.ADD_PARTICIPANT, None)


def test_a_new_consent_text_must_be_agreed_before_a_capture(study):
    assert wording.participant_progress(with_takes(study, SMILE), "Ann") == ("1 of 2", "muted")
    study = study.with_plan(replace(study.plan, consent_text="I agree to more."))
    assert next_step(study, NEUTRAL, None).action is StudyAction.RECORD_CONSENT
    assert wording.participant_progress(study, "Ann") == ("No consent", "warning")


def test_the_checklist_has_missing_repeated_and_unplanned_takes(study):
    study = with_takes(study, unplanned := NEUTRAL._replace(session="9"), SMILE, SMILE)
    extra, first, second = study.takes
    wanted = [(NEUTRAL, None), (SMILE, first), (SMILE, second), (unplanned, extra)]
    assert study.checklist("Ann") == wanted


def test_the_plan_form_ignores_spaces_and_blank_entries():
    assert wording.parse_sessions(" day 1,, day 2, ") == ("day 1", "day 2")
    conditions = wording.parse_conditions("smile : Say: cheese\n \nneutral\n")
    assert conditions == (Condition("smile", "Say: cheese"), Condition("neutral"))
    assert wording.parse_conditions(wording.format_conditions(conditions)) == conditions
