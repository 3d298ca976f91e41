"""The texts of the Study page, and the parsing of its plan form. This module does not use Qt."""

from collections.abc import Iterable

from rgbd_app.study.plan import Condition
from rgbd_app.study.study import Study
from rgbd_app.study.withdrawal import PersonalData
from rgbd_app.text import counted

TIME_FORMAT = "%Y-%m-%d at %H:%M %z"


def parse_sessions(text: str) -> tuple[str, ...]:
    """Read the names of sessions, which are separated by commas."""
    return tuple(name.strip() for name in text.split(",") if name.strip())


def parse_conditions(text: str) -> tuple[Condition, ...]:
    """Read one condition from each line: a name, and optionally a colon and an instruction."""
    lines = (line.partition(":") for line in text.splitlines() if line.strip())
    return tuple(Condition(name.strip(), instruction.strip()) for name, _, instruction in lines)


def format_conditions(conditions: Iterable[Condition]) -> str:
    return "\n".join(f"{name}: {words}" if words else name for name, words in conditions)


def study_progress(study: Study) -> str:
    missing = sum(len(study.missing(name)) for name in study.names)
    people, takes = counted(len(study.names), "participant"), counted(len(study.takes), "take")
    return f"{people}, {takes}, {missing:,} missing"


def participant_progress(study: Study, name: str) -> tuple[str, str]:
    """Return how many takes a participant has given, and the theme colour to show that in."""
    if not study.plan.has_consent(name):
        return "No consent", "warning"
    planned, missing = len(study.slots(name)), len(study.missing(name))
    return f"{planned - missing} of {planned}", "muted" if missing else "good"


def withdrawal_texts(study: Study, data: PersonalData) -> tuple[str, str | None]:
    """Describe what a withdrawal erases in the study, and what it can erase outside it, if any."""
    inside = sum(n for path, n in data.captures.items() if path.is_relative_to(study.folder))
    outside = sum(data.captures.values()) - inside
    in_study = (
        f"This permanently erases their consent, {counted(len(data.takes), 'take')}, "
        f"{counted(inside, 'capture')} in the study’s gallery, the study’s evaluations that name "
        "them, and all cached features. It also removes them from the reports, tables and "
        "pictures that the app saved in the study. The study keeps the time of the withdrawal, "
        "with no name."
    )
    if not (outside or data.other_takes):
        return in_study, None
    return in_study, (
        f"Also erase {counted(outside, 'capture')} and "
        f"{counted(len(data.other_takes), 'recording')} under this name in your data folder"
    )
