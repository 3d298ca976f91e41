"""Choosing whether folders or files name the people, and noting what that choice assumes."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rgbd_app.datasets.corrections import BY_FILES
from rgbd_app.datasets.folder.names import PERSON_WORDS, FileName, Role, read_file_names, role_of
from rgbd_app.datasets.folder.pictures import grouped
from rgbd_app.datasets.notes import examples
from rgbd_app.datasets.sample import Labels

Folders = tuple[str, ...]
_SURELY_A_PERSON = re.compile(rf"(?i)(?:{PERSON_WORDS})[\W_]*\d+")
_FULL_NAME = re.compile(r"[^\W\d_]{2,}([ _][^\W\d_]{2,})+")
_TWO_NUMBERS = re.compile(r"\d{1,4}[_-]\d{1,2}")  # 001_01 may be a person's first picture
_S_NUMBER = re.compile(r"(?i)s\d+")  # a subject or a session


class FoundPeople(NamedTuple):
    """Who the frames show.

    labels: each frame's subject, session and condition.
    origin: where the names were taken from.
    levels: examples of the folders' names at each level.
    notes: a sentence for each assumption that may be wrong.
    """

    labels: list[Labels]
    origin: str
    levels: tuple[str, ...]
    notes: list[str]


class _Frame(NamedTuple):
    """A frame's path, read in both ways. `folder` is the one that would name its person."""

    place: Folders
    stem: str
    folder: str | None
    file: FileName


def find_people(
    paths: Sequence[tuple[Folders, str]], choice: int | str | None = None
) -> FoundPeople:
    """Label the frames, each of which is given as its folders and its file's stem.

    choice: the user's `Corrections.people`.
    """
    places = list(dict.fromkeys(place for place, _ in paths))
    depth = max(map(len, places), default=0)
    levels = tuple(examples(p[level] for p in places if p[level:]) for level in range(depth))
    level_of = _person_levels(places) if choice is None else {}
    if isinstance(choice, int):
        level_of = {place: choice - 1 for place in places if len(place) >= choice}
    frames = [
        _Frame(place, stem, place[level_of[place]] if place in level_of else None, file)
        for (place, stem), file in zip(paths, read_file_names([s for _, s in paths]), strict=True)
    ]
    by_files = _named_by_files(frames) if choice is None else set()
    if choice == BY_FILES:
        by_files = set(frames)
    labels = [
        _file_labels(frame, insists=choice == BY_FILES)
        if frame in by_files
        else _folder_labels(frame.place, level_of.get(frame.place))
        for frame in frames
    ]
    subjects = {frame: own.subject for frame, own in zip(frames, labels, strict=True)}
    notes = [*_other_readings(subjects, by_files, level_of)] if choice is None else []
    notes += _merged_or_split(subjects, by_files, is_chosen=choice is not None)
    at = " and ".join(str(level + 1) for level in sorted(set(level_of.values())))
    origin = "the files' names" if by_files else at and f"the folders at level {at}"
    return FoundPeople(labels, origin, levels, notes)


def _person_levels(places: Sequence[Folders]) -> dict[Folders, int]:
    """The level of the person's folder in each path.

    It is the first folder that is a name, below any lone folder that only wraps the others.
    """
    named = {place: _name_levels(place) for place in places}
    while all(len(levels) > 1 for levels in named.values()):
        names = [tuple(place[level] for level in levels) for place, levels in named.items()]
        is_wrapper = len({each[0] for each in names}) == 1 and len(set(names)) > 1
        if not is_wrapper or all(re.fullmatch(r"\d\d?", each[1]) for each in names):  # Ann/1, Ann/2
            break
        named = {place: levels[1:] for place, levels in named.items()}
    found = {place: levels[0] for place, levels in named.items() if levels}
    homes = {place[:level] for place, level in found.items()}
    # Beside people's folders, Happy and Val are people too.
    neighbours = {
        place: level
        for place in places
        for level, name in enumerate(place)
        if place[:level] in homes and name.isalpha() and name.istitle()
        if role_of(name) is not Role.CONTAINER
    }
    return neighbours | found


def _name_levels(place: Folders) -> list[int]:
    """The levels whose folders are names. `s1` is one, unless a real name lies beneath it."""
    levels = [level for level, name in enumerate(place) if role_of(name) is Role.NAME]
    last = max((at for at in levels if not re.fullmatch(r"(?i)s?\d+", place[at])), default=0)
    return [at for at in levels if at >= last or not _S_NUMBER.fullmatch(place[at])]


def _named_by_files(frames: Sequence[_Frame]) -> set[_Frame]:
    """The frames in named folders, or the others, or both, if most of their files name people.

    A file counts if its folder holds several names, which do not repeat the folder's own. To
    overrule several folders, the name must surely be a person's. A title that several folders
    share, such as `Eyes Closed`, is not.
    """
    chosen: set[_Frame] = set()
    for part in grouped(frames, lambda frame: frame.folder is None).values():
        others = [f for f in part if f.file.person and not (f.folder and f.folder in f.file.text)]
        folders = grouped(others, lambda frame: frame.folder).values()
        named = [f for own in folders if len({f.file.text for f in own}) > 1 for f in own]
        homes = Counter(name for _, name in {(frame.folder, frame.file.text) for frame in named})
        sure = {name for name in homes if _SURELY_A_PERSON.fullmatch(name)}
        sure |= {n for n in homes if homes[n] == 1 and n.istitle() and _FULL_NAME.fullmatch(n)}
        if len({frame.folder for frame in part}) > 1:
            named = [frame for frame in named if frame.file.text in sure]
        if 2 * len(named) > len(part):
            chosen.update(part)
    return chosen


@lru_cache(maxsize=4096)
def _folder_labels(place: Folders, level: int | None) -> Labels:
    others = [name for at, name in enumerate(place) if at != level]
    by_role = grouped(
        others, lambda name: Role.SESSION if _S_NUMBER.fullmatch(name) else role_of(name)
    )
    return Labels(
        subject=None if level is None else place[level],
        session=next(iter(by_role.get(Role.SESSION) or by_role.get(Role.PART, [])), None),
        condition=next(iter(by_role.get(Role.CONDITION, ())), None),
    )


def _file_labels(frame: _Frame, *, insists: bool) -> Labels:
    """The labels of a frame that its file names. With `insists`, any file gives a subject."""
    around, file = _folder_labels(frame.place, None), frame.file
    anyway = file.text if file.text.isdecimal() else frame.stem or None
    return Labels(
        subject=file.person or (anyway if insists else None),
        session=around.session or file.session,
        condition=around.condition or file.condition,
    )


def _other_readings(
    subjects: Mapping[_Frame, str | None], by_files: set[_Frame], level_of: dict[Folders, int]
) -> Iterator[str]:
    """A sentence wherever other folders, or the files, or nothing could as well name the people."""
    people = Counter(filter(None, subjects.values()))
    names = examples(people)
    if by_files:
        undo = min(level_of.values()) + 1 if level_of else "none"
        yield f"The files' names are taken as the people's ({names}); --people {undo} undoes that."
    frames = [frame for frame in subjects if frame not in by_files]
    ifs = [
        f"if folders like {name} name them, give --people {level + 1}"
        for place in dict.fromkeys(frame.place for frame in frames)
        for level, name in enumerate(place)
        if level != level_of.get(place) and role_of(name) is Role.NAME
    ][:1]
    files = examples(
        frame.file.text
        for frame in frames
        if frame.file.person or (not people and _TWO_NUMBERS.fullmatch(frame.stem))
        if _spelling(frame.file.text) != _spelling(frame.folder or "")
    )
    if files and len(frames) > 1:
        ifs.append(f"if the files name the people ({files}), give --people files")
    # A lone folder may hold a whole data set, and `Test` may hold a part of one.
    shared = [name for name, count in people.items() if count > 1 and not by_files]
    if unsure := examples(n for n in shared if len(people) == 1 or role_of(n) is not Role.NAME):
        ifs.append(f"if {unsure} holds several people, give each a folder")
    if ifs:
        taken = f"The people are taken to be {names}" if names else "Nobody is named"
        yield "; ".join([taken, *ifs]) + "."


def _merged_or_split(
    subjects: Mapping[_Frame, str | None], by_files: set[_Frame], *, is_chosen: bool
) -> Iterator[str]:
    """Sentences on the subjects that may stand for two people, and the people who may have two."""
    people = grouped(filter(subjects.get, subjects), lambda frame: subjects[frame] or "")
    merged = []
    for subject, frames in people.items():
        stems = {frame.stem for frame in frames if frame in by_files}
        groups = {_group(frame.place, frame.folder if not stems else None) for frame in frames}
        # A choice of level settles that Ann is Ann, but each group may count its people from 1.
        is_settled = is_chosen and not re.search(r"\d", subject)
        for sources in (set() if is_settled else groups, stems):
            if len(sources) > 1:
                merged.append(f"{subject} in both {' and '.join(sorted(sources)[:2])}")
    if merged:
        yield f"Each of these is taken as one person: {examples(merged)}."
    if split := examples(
        " and ".join(own) for own in grouped(people, _spelling).values() if own[1:]
    ):
        yield f"Each of these spellings is taken as a different person: {split}."


@lru_cache(maxsize=4096)
def _group(place: Folders, person: str | None) -> str:
    """The folders that may tell namesakes apart: any like `class2`, and names above the person."""
    above = place[: place.index(person)] if person else place
    names = [name for name in above if role_of(name) is Role.NAME]
    containers = [name for name in place if role_of(name) is Role.CONTAINER]
    return "/".join([*names, *containers]) or "no group"


def _spelling(name: str) -> tuple[str, ...]:
    return tuple(re.split(r"[\s_.-]+", name.casefold()))
