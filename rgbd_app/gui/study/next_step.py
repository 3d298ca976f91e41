"""Deciding what the operator of a study should do next. This module does not use Qt."""

from enum import Enum
from typing import NamedTuple

from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake, Take


class StudyAction(Enum):
    """What the Study page's main button does. Each value is the button's text."""

    ADD_PARTICIPANT = "Add Participant…"
    RECORD_CONSENT = "Record Consent…"
    CAPTURE = "Capture"
    NEXT_TAKE = "Next Take"
    NEXT_PARTICIPANT = "Next Participant"


class NextStep(NamedTuple):
    """An action, a line of advice for the operator, and the slot to move to, if any."""

    action: StudyAction
    advice: str
    slot: PlannedTake | None = None


def next_step(study: Study, slot: PlannedTake | None, take: Take | None) -> NextStep:
    """Return the next step for the selected slot, which `take` fills if it has been captured."""
    if slot is None:
        advice = "Each participant agrees to the consent text first."
        return NextStep(StudyAction.ADD_PARTICIPANT, advice)
    if not study.plan.has_consent(slot.participant):
        advice = "They have not agreed to the current consent text."
        return NextStep(StudyAction.RECORD_CONSENT, advice)
    if take is None:
        return NextStep(StudyAction.CAPTURE, "Read them the words above.")
    empty = study.next_slot(slot)
    if empty is None:
        return NextStep(StudyAction.ADD_PARTICIPANT, "This session is complete.")
    if empty.participant == slot.participant:
        return NextStep(StudyAction.NEXT_TAKE, "This take is captured.", empty)
    return NextStep(StudyAction.NEXT_PARTICIPANT, "They have finished this session.", empty)


def instruction(study: Study, slot: PlannedTake) -> str:
    """Return the words that the participant is shown for a slot's condition."""
    instructions = {label_key(name): words for name, words in study.plan.conditions}
    return instructions.get(slot.key.condition, "")
