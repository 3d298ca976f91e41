"""Deciding whose face may be printed on a contact sheet."""

from collections import Counter
from functools import cache
from pathlib import Path

from rgbd_app.study.plan import read_plan, study_around
from rgbd_app.text import counted


class PrintConsents:
    """Checks faces for consent to print, and counts those that it refuses.

    A face from inside a study needs its participant's consent. Any other face needs none.
    """

    def __init__(self) -> None:
        self._read_plan = cache(read_plan)
        self._refused: Counter[str] = Counter()

    def allow(self, picture: Path, subject: str | None) -> bool:
        """Return whether a face in `picture` may be printed.

        `subject` is None for a face that has no label, such as a bystander's.
        """
        study = study_around(picture.resolve())
        if study is None or (subject and self._read_plan(study).may_print(subject)):
            return True
        self._refused[subject or "people with no label"] += 1
        return False

    def sentences(self) -> list[str]:
        """Tell the user who was left out, if anyone was."""
        if not self._refused:
            return []
        return [
            f"The sheets leave out {counted(self._refused.total(), 'face')}, as the study has no "
            f"consent to print from: {', '.join(self._refused)}. Their own files are still saved."
        ]
