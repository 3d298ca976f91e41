"""Small studies of generated faces."""

from dataclasses import replace

from rgbd_app.sources.base import Reading
from rgbd_app.study.plan import Condition, Plan
from rgbd_app.study.study import Study
from rgbd_app.study.takes import PlannedTake
from tests.support.portraits import portrait

PLAN = Plan(consent_text="I agree.", conditions=(Condition("neutral", "Look ahead."),), frames=1)


def capture(study, name, session, person, view, **options):
    recorder = study.begin_take(PlannedTake(name, session, "neutral"))
    with recorder:
        recorder.add(Reading(0, replace(portrait(person, view), timestamp=0.0)), wait=True)
    return study.keep_take(recorder, **options)


def study_of(folder, names):
    """Each has a take in both sessions."""
    study = Study.create(folder, PLAN)
    for person, name in enumerate(names):
        study = study.add_participant(name)
        for view, session in enumerate(PLAN.sessions):
            study = capture(study, name, session, person, view)
    return study


def files_holding(needles, *folders):
    """The files, or names of files, in which any of these bytes are found."""
    return [
        path
        for folder in folders
        for path in folder.rglob("*")
        for content in [path.name.encode() + (path.read_bytes() if path.is_file() else b"")]
        if any(needle in content for needle in needles)
    ]


def bytes_of(study, name):
    """A participant's name, and a run from the middle of each of their pictures."""
    pictures = [p.read_bytes() for take in study.takes_of(name) for p in take.folder.glob("*/*")]
    return [name.encode(), *(each[len(each) // 2 :][:64] for each in pictures)]
