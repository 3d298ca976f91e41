"""Who each frame shows, and in which session and condition, from folders' and files' names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rgbd_app.datasets.sample import Labels
from rgbd_app.datasets.understanding import BY_FILES, examples
from rgbd_app.datasets.words import is_picture, parse_name, word_set

_PARTS = word_set("train training test testing valid validation gallery probe query enrol enroll")
_PARTS_AND_NAMES = word_set("val dev eval")
_CONTAINERS = word_set(
    "data dataset set db database people person subject user participant identity identities "
    "known unknown stranger all raw original crop cropped aligned export exported output out "
    "input capture recording recorded scan sample rgbd kinect realsense azure my new folder "
    "study keyframe result downloads dcim enrolled enrolment enrollment"
)
_SESSIONS = word_set(
    "session sess sitting day week visit take trial run round seq sequence scene clip video rec "
    "recording capture shot batch part fold split cam camera view"
)
_DAYS = word_set("monday tuesday wednesday thursday friday saturday sunday morning evening night")
_CONDITIONS = word_set(
    "neutral smile smiling happy sad angry surprise surprised expression frontal front profile "
    "left right up down side pose glasses sunglasses hat mask masked occlusion occluded light "
    "lighting dark dim bright indoor indoors outdoor outdoors near far normal free real fake "
    "live spoof print"
)
_JOINING = word_set("no with without on off and of at")
_CAMERA_WORDS = word_set(
    "dsc dscn dscf pxl mvimg gopr dji win wa whatsapp screenshot snapshot snap selfie portrait "
    "headshot untitled copy edited"
)
_COUNTED_PEOPLE = word_set("p s id sub subj subject person user participant")
_DATE = re.compile(r"(?<!\d)(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d")
_COUNT = re.compile(r"(?:[\s_.-]+\d+|\s*\(\d+\))$")
_LAST_WORD = re.compile(r"[\s_.-]+([^\W\d_]+)$")


class _Role(Enum):
    NAME = auto()
    CONTAINER = auto()
    PART = auto()
    SESSION = auto()
    CONDITION = auto()
    NAME_OR_SESSION = auto()  # s1 is a session of EURECOM, and a person of AT&T's set


class People(NamedTuple):
    """Labels for each frame. `origin` says where the names are from; `doubt` is for the user."""

    labels: list[Labels]
    origin: str
    levels: tuple[str, ...]
    doubt: str | None


def find_people(
    frames: Sequence[tuple[tuple[str, ...], str]], choice: int | str | None = None
) -> People:
    """Each frame is given as its folders and its file's stem, without the words for its kind."""
    places = list(dict.fromkeys(place for place, _ in frames))
    depth = max(map(len, places), default=0)
    levels = tuple(examples(p[level] for p in places if p[level:]) for level in range(depth))
    tree: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for place in places:
        for level, name in enumerate(place):
            tree[place[:level]].add(name)
    at: dict[tuple[str, ...], int | None] = dict.fromkeys(places)
    if isinstance(choice, int):
        at = {place: choice - 1 if len(place) >= choice else None for place in places}
    elif choice is None:
        at = _person_levels(places, tree)
    by_place = {place: _labels(place, level) for place, level in at.items()}
    labels = [by_place[place] for place, _ in frames]
    found = sorted({level + 1 for level in at.values() if level is not None})
    if found or not (choice is None or choice == BY_FILES):
        origin = f"the folders at level {' and '.join(map(str, found))}" if found else ""
        doubt = _doubt(at, labels) if choice is None else None
        if choice is None and not doubt and len({each.subject for each in labels}) == 1:
            named = _file_names([stem for _, stem in frames], insists=False)
            if names := examples(name for name, _ in named if name):
                doubt = (
                    f"All the pictures are taken to be of {labels[0].subject}; if the files name "
                    f"the people ({names}), give --people files."
                )
        return People(labels, origin, levels, doubt)
    named = _file_names([stem for _, stem in frames], insists=choice == BY_FILES)
    labels = [
        Labels(subject=name, session=own.session, condition=own.condition or condition)
        for own, (name, condition) in zip(labels, named, strict=True)
    ]
    if not (names := examples(name for name, _ in named if name)):
        return People(labels, "", levels, None)
    doubt = f"The files' names are taken as the people's ({names}); --people none undoes that."
    return People(labels, "the files' names", levels, None if choice else doubt)


def _person_levels(
    places: list[tuple[str, ...]], tree: dict[tuple[str, ...], set[str]]
) -> dict[tuple[str, ...], int | None]:
    """The first folder of each place that is a name, below any that only wraps the others."""
    top = 0
    while places and all(place[top:] for place in places) and len(tree[places[0][:top]]) == 1:
        below = tree[places[0][: top + 1]]
        is_wrapper = len(below) == 1 and len(tree[(*places[0][: top + 1], *below)]) > 1
        names = [name for name in below if _role(name) in (_Role.NAME, _Role.PART, _Role.CONTAINER)]
        if not (len(names) > 1 or (is_wrapper and names)) or not all(p[top + 1 :] for p in places):
            break
        if (
            all(name.isdecimal() and len(name) < 3 for name in names)
            and _role(places[0][top]) is _Role.NAME
        ):
            break  # Ann/1 and Ann/2
        top += 1
    roles = {above: {_role(name) for name in names} for above, names in tree.items()}

    def level(place: tuple[str, ...]) -> int | None:
        own = [_role(name) for name in place]
        for at in range(top, len(place)):
            deeper = [name for name in place[at + 1 :] if _role(name) is _Role.NAME]
            beside = roles[place[:at]]
            if own[at] is _Role.NAME:
                if not (deeper and place[at].casefold() in _PARTS_AND_NAMES):
                    return at
            elif own[at] is _Role.NAME_OR_SESSION:
                if all(name.isdecimal() for name in deeper):
                    return at
            elif not deeper and _Role.NAME in beside:
                others = {name.casefold() for name in tree[place[:at]] if _role(name) is _Role.NAME}
                if others - _PARTS_AND_NAMES:  # among people, Happy and Monday are people too
                    return at
        return None

    return {place: level(place) for place in places}


def _labels(place: tuple[str, ...], level: int | None) -> Labels:
    others = [name for at, name in enumerate(place) if at != level]
    sessions = [name for name in others if _role(name) in (_Role.SESSION, _Role.NAME_OR_SESSION)]
    parts = [n for n in others if _role(n) is _Role.PART or n.casefold() in _PARTS_AND_NAMES]
    return Labels(
        subject=None if level is None else place[level],
        session=next(iter(sessions + parts), None),
        condition=next((name for name in others if _role(name) is _Role.CONDITION), None),
    )


def _doubt(at: dict[tuple[str, ...], int | None], labels: list[Labels]) -> str | None:
    """A sentence wherever another level of folders could as well be the people's."""
    names = examples(each.subject for each in labels if each.subject)
    rivals = {
        other + 1: place[other]
        for place, level in at.items()
        if level is not None
        for other in range(len(place))
        if other != level and _role(place[other]) in (_Role.NAME, _Role.NAME_OR_SESSION)
        if place[other].casefold() not in _PARTS_AND_NAMES
    }
    if not rivals:
        return None
    level, name = min(rivals.items())
    return (
        f"The people are taken to be {names}; if folders like {name} name them, "
        f"give --people {level}."
    )


@lru_cache(maxsize=4096)
def _role(folder: str) -> _Role:
    name = parse_name(re.sub(r"(?i)rgb[-_ ]d(?![a-z])", "rgbd", folder))
    words = [word for word in name.words if not word.isdecimal() and word not in _JOINING]
    is_counted = any(map(str.isdecimal, name.words))

    def among(*known: frozenset[str]) -> list[bool]:
        return [any({word, word.removesuffix("s")} & each for each in known) for word in words]

    if _DATE.search(folder) and all(among(_SESSIONS, _CONTAINERS)):
        return _Role.SESSION
    if not words:
        return _Role.CONTAINER if name.kind and not is_counted else _Role.NAME
    if is_counted and words[0] in _COUNTED_PEOPLE:
        return _Role.NAME_OR_SESSION if words == ["s"] else _Role.NAME
    if (is_counted and all(among(_SESSIONS))) or all(among(_DAYS)):
        return _Role.SESSION
    if words[0] in ("session", "take") and all(len(word) == 1 for word in words[1:]):
        return _Role.SESSION
    if all(among(_CONDITIONS)):
        return _Role.CONDITION
    known = among(_PARTS, _CONTAINERS, _SESSIONS)
    is_plain = [
        is_known or is_picture(w) or bool(parse_name(w).kind)
        for w, is_known in zip(words, known, strict=True)
    ]
    if all(is_plain) or "dataset" in words:
        return _Role.PART if any(among(_PARTS)) else _Role.CONTAINER
    return _Role.NAME


def _file_names(stems: list[str], *, insists: bool) -> list[tuple[str | None, str | None]]:
    """The name and the condition in each stem, if the stems look like several people's."""
    parts = [_name_and_condition(stem) for stem in stems]
    names = {name for name, _ in parts}
    bare = {name: name.rstrip("0123456789") for name in names}
    if len(set(bare.values())) > 1 and all(len(each) > 1 for each in bare.values()):
        kept = {n for n in names if bare[n].casefold() in _COUNTED_PEOPLE}
        parts = [(name if name in kept else bare[name], condition) for name, condition in parts]
    elif len(set(bare.values())) == 1 and not insists:
        word = min(bare.values()).casefold().strip("_- ")
        if word not in _COUNTED_PEOPLE:  # a1 and a2 count frames
            return [(None, None)] * len(stems)
    named = [(name if insists or _is_name(name) else None, each) for name, each in parts]
    people = [name for name, _ in named if name]
    first_words = {parse_name(name).words[:1] for name in people}
    are_several = len(set(people)) > 1 and (
        len(first_words) > 1 or all(any(map(str.isdigit, name)) for name in people)
    )
    if insists or (are_several and 2 * len(people) > len(stems)):
        return [(name or None, condition) for name, condition in named]
    return [(None, None)] * len(stems)


def _name_and_condition(stem: str) -> tuple[str, str | None]:
    """`Ann_smile_02` is Ann, smiling; `subject_02` is a name in itself."""
    condition = None
    while True:
        if (count := _COUNT.search(stem)) and stem[
            : count.start()
        ].casefold() not in _COUNTED_PEOPLE:
            stem = stem[: count.start()]
        elif (
            (last := _LAST_WORD.search(stem))
            and last[1].casefold() in _CONDITIONS
            and (" " not in last[0] or last[1].islower())
        ):
            stem, condition = stem[: last.start()], last[1]
        elif last and is_picture(last[1].casefold()):
            stem = stem[: last.start()]
        else:
            return stem, condition


def _is_name(text: str) -> bool:
    words = parse_name(text).words
    if not words or words[0].isdecimal() or re.search(r"[0-9a-fA-F]{8}", text):
        return False
    letters = [word for word in words if not word.isdecimal()]
    if letters[0] in _CAMERA_WORDS or is_picture(letters[0]):
        return False
    return _role(text) in (_Role.NAME, _Role.NAME_OR_SESSION)
