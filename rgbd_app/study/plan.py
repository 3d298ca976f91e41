"""A study's plan and its file, study.json: what to capture, of whom, and what they agreed to."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from rgbd_app.atomic import replacing
from rgbd_app.datasets.recordings import PLAN_NAME
from rgbd_app.errors import InputError
from rgbd_app.gallery.names import clean_name
from rgbd_app.imaging.files.checks import reading

VERSION = 2
PRINT_TEXT = "I agree that my face may be printed or shown, as in a paper or a talk."
MOST_FRAMES = 900  # half a minute at 30 frames a second
_LARGEST_MB = 64


class Condition(NamedTuple):
    """One way to pose, such as a smile, with the instruction that the participant is shown."""

    name: str
    instruction: str = ""


class Consent(NamedTuple):
    """The time at which someone agreed, and the exact words that they agreed to."""

    given: datetime
    text: str


@dataclass(frozen=True)
class Participant:
    """A person in a study, with the consents that they have given.

    erased_digests: the digests of the frames of their erased takes. A withdrawal uses these to find
        models that were trained on those takes.
    print_consent: their consent to have their face printed, which taking part does not imply.
    former_names: their earlier names, if files in the study still had them when they were renamed.
    """

    name: str
    consents: tuple[Consent, ...] = ()
    erased_digests: frozenset[str] = frozenset()
    print_consent: Consent | None = None
    former_names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The design of a study, and who takes part in it.

    Every participant gives a take of `frames` frames for each condition in each session.
    """

    consent_text: str
    sessions: tuple[str, ...] = ("1", "2")
    conditions: tuple[Condition, ...] = (
        Condition("neutral", "Look at the camera with a relaxed face."),
        Condition("smile", "Look at the camera and smile."),
        Condition("turned", "Turn your head a little to one side."),
    )
    frames: int = 10
    participants: tuple[Participant, ...] = ()
    withdrawals: tuple[datetime, ...] = ()  # only their times are kept, and no names

    def __post_init__(self) -> None:
        if not self.consent_text.strip():
            raise InputError("The study has no consent text; write what participants agree to.")
        if not 1 <= self.frames <= MOST_FRAMES:
            raise InputError(f"A take has 1 to {MOST_FRAMES} frames, not {self.frames}.")
        if not (self.sessions and self.conditions):
            raise InputError("A study needs a session and a condition; name at least one of each.")
        _check_names("session", self.sessions)
        _check_names("condition", (each.name for each in self.conditions))
        _check_names("participant", (each.name for each in self.participants))

    def participant(self, name: str) -> Participant | None:
        wanted = label_key(name)
        return next((each for each in self.participants if label_key(each.name) == wanted), None)

    def has_consent(self, name: str) -> bool:
        """Return whether this person has agreed to the current consent text."""
        found = self.participant(name)
        return bool(found and any(each.text == self.consent_text for each in found.consents))

    def may_print(self, name: str) -> bool:
        found = self.participant(name)
        return bool(found and found.print_consent)


@lru_cache(maxsize=4096)  # listing the participants folds each label many times
def label_key(text: str) -> str:
    """Return a key that is equal for labels that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def study_around(path: Path) -> Path | None:
    """Return the folder of the study that contains `path`, or that is `path`."""
    path = path.absolute()
    return next((each for each in (path, *path.parents) if (each / PLAN_NAME).is_file()), None)


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_NAME
    if not path.is_file():
        raise InputError(f"{folder} is not a study, as it has no {PLAN_NAME}; choose another.")
    with reading(path, _LARGEST_MB):
        content = path.read_bytes()
    try:
        stored = json.loads(content)
        if stored["version"] > VERSION:
            raise InputError(f"{path} was written by a newer rgbd-app; upgrade to open it.")
        return _from_json(_migrated(stored))
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}); correct it, or restore it from a copy."
        ) from error


def write_plan(folder: Path, plan: Plan) -> None:
    """Write study.json. Each consent text is stored once, and consents refer to it by number."""
    texts = [
        consent.text
        for person in plan.participants
        for consent in (*person.consents, person.print_consent)
        if consent
    ]
    distinct_texts = dict.fromkeys([*texts, plan.consent_text])
    numbers = {text: str(number) for number, text in enumerate(distinct_texts, 1)}

    def entry(consent: Consent) -> dict[str, str]:
        return {"given": consent.given.isoformat(), "text": numbers[consent.text]}

    stored = {
        "version": VERSION,
        "sessions": plan.sessions,
        "conditions": [{"name": name, "instruction": words} for name, words in plan.conditions],
        "frames": plan.frames,
        "consent_texts": {number: text for text, number in numbers.items()},
        "consent_text": numbers[plan.consent_text],
        "participants": [
            {
                "name": each.name,
                "consents": [entry(consent) for consent in each.consents],
                "print_consent": entry(each.print_consent) if each.print_consent else None,
                "erased_digests": sorted(each.erased_digests),
                "former_names": each.former_names,
            }
            for each in plan.participants
        ],
        "withdrawals": [at.isoformat() for at in plan.withdrawals],
    }
    with replacing(folder / PLAN_NAME) as stream:
        stream.write(json.dumps(stored, ensure_ascii=False, indent=1).encode())


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a file of version 1, which has no consents to print and no withdrawals."""
    if stored["version"] > 1:
        return stored
    people = [each | {"print_consent": None} for each in stored["participants"]]
    return stored | {"participants": people, "withdrawals": []}


def _from_json(stored: dict[str, Any]) -> Plan:
    texts = stored["consent_texts"]

    def consent(entry: dict[str, str]) -> Consent:
        return Consent(datetime.fromisoformat(entry["given"]), texts[entry["text"]])

    participants = (
        Participant(
            each["name"],
            tuple(map(consent, each["consents"])),
            frozenset(each["erased_digests"]),
            consent(each["print_consent"]) if each["print_consent"] else None,
            tuple(map(clean_name, each.get("former_names", ()))),
        )
        for each in stored["participants"]
    )
    return Plan(
        consent_text=texts[stored["consent_text"]],
        sessions=tuple(stored["sessions"]),
        conditions=tuple(Condition(c["name"], str(c["instruction"])) for c in stored["conditions"]),
        frames=int(stored["frames"]),
        participants=tuple(participants),
        withdrawals=tuple(map(datetime.fromisoformat, stored["withdrawals"])),
    )


def _check_names(kind: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if (key := label_key(clean_name(name))) in seen:
            raise InputError(f"The study has the {kind} {name} already; choose another name.")
        seen.add(key)
