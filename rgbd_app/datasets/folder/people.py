"""Who each frame shows, and in which session and condition, from folders' and files' names.

Where a name can be read in two ways, the rules split one person rather than merge two.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rgbd_app.datasets.corrections import BY_FILES
from rgbd_app.datasets.folder.pictures import grouped
from rgbd_app.datasets.notes import examples
from rgbd_app.datasets.sample import Labels
from rgbd_app.datasets.words import is_picture, parse_name, word_set

Folders = tuple[str, ...]
_Rivals = dict[str | None, list[str]]

_PARTS = word_set(
    "train training test testing val valid validation dev eval gallery probe query enrol enroll"
)
_CONTAINERS = word_set(
    "data dataset set db database people person subject user participant identity identities "
    "known unknown stranger all raw original crop cropped aligned export exported output out "
    "input capture recording recorded scan sample rgbd kinect realsense azure my new folder "
    "study keyframe result downloads dcim enrolled enrolment enrollment student staff employee"
)
_GROUP = re.compile(
    r"(?i)(class|group|team|cohort|grade|year)[\W_]*\d*[a-z]?|(fe)?males?|(wo)?men|students?|staff"
)
_SESSIONS = word_set(
    "session sess ses sitting day week visit take trial run round seq sequence scene clip video "
    "rec recording capture shot batch part fold split cam camera view"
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
    "dsc dscn dscf pxl mvimg gopr dji win wa whatsapp screenshot screen snapshot snap selfie "
    "portrait headshot untitled copy edited cimg imgp imag pict"
)
_PERSON = (
    "sub|subj|subject|person|user|participant|student|pupil|teacher|staff|employee|emp|member|"
    "patient|visitor|guest|volunteer|candidate|customer|actor|male|female|man|woman"
)
_NUMBERED_PERSON = re.compile(rf"(?i)(?:.*[\W_])?(?:{_PERSON}|id|^s|^p)[\W_]*\d+")
_SURELY_A_PERSON = re.compile(rf"(?i)(?:{_PERSON})[\W_]*\d+")
_FULL_NAME = re.compile(r"[^\W\d_]{2,}([ _][^\W\d_]{2,})+")
_CODE = re.compile(r".*(?:[A-Z]|\d[a-z]+)\d+")  # such as CS001 or 21bce001
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
# Eight digits alone may be an ID, so a date counts only with separators or with a time of day.
_WHEN = re.compile(
    rf"(?<!\d)(?:{_DATE}(?:[-_T ]| at )\d\d?[-_.:h]?\d\d[-_.:m]?\d\d(?:[-_.]?\d+)?"
    r"|(?:19|20)\d\d[-_.][01]\d[-_.][0-3]\d|[0-3]\d[-.][0-3]\d[-.](?:19|20)\d\d"
    r"|(?<!\.)\d+\.\d{3,}|\d{10}\.\d+|1\d{9}(?:\d{3}){1,3}|^1\d{9})(?!\d)"
)
# A condition must be in lower case, since Ann_Light and Ann_Near are two people.
_ENDING = re.compile(
    r"(?:\s*\(\d+\)|[\s_.-]+(?:(?i:copy|(?:img|image|frame|photo|pic|face|crop|dsc|take|shot)[\s_-]*\d*)"
    r"|(?P<session>(?i:session|sess?)[\s_-]*\d+)"
    rf"|(?P<condition>{'|'.join(_CONDITIONS)}|Neutral|Smile)))$"
)
_PANASONIC = re.compile(r"P\d{7}")
_NUMBERED = re.compile(r"(.*?[^\s_.-])(?:[\s_.-]+|(?<=[^\W\d_]{2}))(\d+)")
_FIRST_COUNT_BELOW = 10  # a person's pictures are counted from about 1, and IDs start higher
_TWO_NUMBERS = re.compile(r"\d{1,4}[_-]\d{1,2}")  # 001_01 may be a person's first picture
_ID = re.compile(r"[1-9]\d{4,}")


class _Role(Enum):
    NAME = auto()
    CONTAINER = auto()
    PART = auto()
    SESSION = auto()
    CONDITION = auto()


class FoundPeople(NamedTuple):
    """Who the frames show.

    labels: each frame's subject, session and condition.
    origin: where the names were taken from.
    levels: examples of the folders' names at each level.
    doubt: a note for the user, if the names could be read in another way.
    """

    labels: list[Labels]
    origin: str
    levels: tuple[str, ...]
    doubt: str = ""


def find_people(
    frames: Sequence[tuple[Folders, str]], choice: int | str | None = None
) -> FoundPeople:
    """Label the frames, each of which is given as its folders and its file's stem.

    choice: the user's `Corrections.people`.
    """
    places = list(dict.fromkeys(place for place, _ in frames))
    depth = max(map(len, places), default=0)
    levels = tuple(examples(p[level] for p in places if p[level:]) for level in range(depth))
    level_of = _person_levels(places) if choice is None else {}
    if isinstance(choice, int):
        level_of = {place: choice - 1 for place in places if len(place) >= choice}
    by_folders = [_folder_labels(place, level_of.get(place)) for place, _ in frames]
    at = " and ".join(str(level + 1) for level in sorted(set(level_of.values())))
    people = FoundPeople(by_folders, at and f"the folders at level {at}", levels)
    if choice not in (None, BY_FILES):
        return people
    by_files = _file_labels([stem for _, stem in frames], insists=choice == BY_FILES)
    rivals = _rivals(by_folders, by_files)
    overruled = {each.subject for each in by_folders} if choice else _overruled(by_folders, rivals)
    if not overruled:
        if all(_TWO_NUMBERS.fullmatch(stem) for _, stem in frames):
            by_files = _file_labels([stem for _, stem in frames], insists=True)
        return people._replace(doubt=_doubt(level_of, by_folders, by_files, rivals))
    labels = list(by_folders)
    for row, ((place, _), own) in enumerate(zip(frames, by_files, strict=True)):
        if labels[row].subject in overruled:
            around = _folder_labels(place, None)
            labels[row] = Labels(
                subject=own.subject,
                condition=around.condition or own.condition,
                session=around.session or own.session,
            )
    names = examples(name for subject in rivals if subject in overruled for name in rivals[subject])
    undo = min(level_of.values()) + 1 if level_of else "none"
    doubt = f"The files' names are taken as the people's ({names}); --people {undo} undoes that."
    return FoundPeople(labels, "the files' names", levels, "" if choice else doubt)


def namesakes(frames: Iterable[tuple[Folders, str | None]]) -> str:
    """A sentence if a subject is in several groups, as classes may each count their people from 1.

    Each frame is given as its folders and its subject.
    """
    groups: dict[str, Folders] = {}
    for place, subject in dict.fromkeys(frames):
        own = tuple(filter(_GROUP.fullmatch, place))
        if subject and own and groups.setdefault(subject, own) != own:
            both = " and ".join(map("/".join, (groups[subject], own)))
            return f"Equal names are taken as one person, such as {subject} in both {both}."
    return ""


def is_id(stem: str) -> bool:
    """Whether the name's number is a person's, and so does not count the frames of a video."""
    return bool(_NUMBERED_PERSON.fullmatch(stem) or _ID.fullmatch(re.split(r"\D", stem)[-1]))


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
        if _role(name) is not _Role.CONTAINER
    }
    return neighbours | found


def _name_levels(place: Folders) -> list[int]:
    """The levels whose folders are names. `s1` is one, unless a real name lies beneath it."""
    levels = [level for level, name in enumerate(place) if _role(name) is _Role.NAME]
    plain = [level for level in levels if not re.fullmatch(r"(?i)s?\d+", place[level])]
    return [at for at in levels if not (_is_s_number(place[at]) and plain and at < plain[-1])]


def _is_s_number(name: str) -> bool:
    return re.fullmatch(r"(?i)s\d+", name) is not None


@lru_cache(maxsize=4096)
def _folder_labels(place: Folders, level: int | None) -> Labels:
    others = [name for at, name in enumerate(place) if at != level]
    by_role = grouped(others, lambda name: _Role.SESSION if _is_s_number(name) else _role(name))
    return Labels(
        subject=None if level is None else place[level],
        session=next(iter(by_role.get(_Role.SESSION) or by_role.get(_Role.PART, [])), None),
        condition=next(iter(by_role.get(_Role.CONDITION, ())), None),
    )


@lru_cache(maxsize=4096)
def _role(folder: str) -> _Role:
    name = parse_name(re.sub(r"(?i)rgb[-_ ]d(?![a-z])", "rgbd", folder))
    words = [word for word in name.words if not word.isdecimal() and word not in _JOINING]
    is_counted = any(map(str.isdecimal, name.words))

    def among(*known: frozenset[str]) -> list[bool]:
        return [any({word, word.removesuffix("s")} & each for each in known) for word in words]

    if _NUMBERED_PERSON.fullmatch(folder):
        return _Role.NAME
    if re.search(rf"(?<!\d){_DATE}", folder) and all(among(_SESSIONS, _CONTAINERS)):
        return _Role.SESSION
    if not words:
        return _Role.CONTAINER if name.kind and not is_counted else _Role.NAME
    is_lettered = words[0] in ("session", "take") and all(len(word) == 1 for word in words[1:])
    if is_lettered or (is_counted and all(among(_SESSIONS))) or all(among(_DAYS)):
        return _Role.SESSION
    if all(among(_CONDITIONS)):
        return _Role.CONDITION
    known = zip(words, among(_PARTS, _CONTAINERS, _SESSIONS), strict=True)
    is_plain = all(is_known or is_picture(word) for word, is_known in known)
    if is_plain or "dataset" in words or _GROUP.fullmatch(folder):
        return _Role.PART if any(among(_PARTS)) else _Role.CONTAINER
    return _Role.NAME


def _file_labels(stems: Sequence[str], *, insists: bool) -> list[Labels]:
    """The labels that files' names give. With `insists`, every file gives a subject.

    `Ann_smile_02` is Ann, smiling. `subject_02` and `Ann_2301017` are names as they stand.
    """
    texts = [stem if _NUMBERED_PERSON.fullmatch(stem) else _WHEN.sub("", stem) for stem in stems]
    parts = [_without_endings(text.strip("_-. ")) for text in texts]
    counts = {text: _count(text) for text, _ in parts}
    lowest: dict[str, int] = {}
    for name, _, number in filter(None, counts.values()):
        lowest[name] = min(number, lowest.get(name, number))
    labels = []
    for stem, (name, endings) in zip(stems, parts, strict=True):
        count = counts[name]
        if count and lowest[count[0]] < _FIRST_COUNT_BELOW:
            name, endings = count[0], count[1] | endings
        if insists and not (_is_name(name) or name.isdecimal()):
            name = stem
        subject = name if insists or _is_name(name) else None
        labels.append(Labels(subject=subject or None, **endings))
    return labels


def _count(text: str) -> tuple[str, dict[str, str], int] | None:
    """Split a name from its endings' labels and its last number, unless that number is an ID."""
    ends_in_id = _NUMBERED_PERSON.fullmatch(text) or _CODE.fullmatch(text)
    found = None if ends_in_id else _NUMBERED.fullmatch(text)
    return (*_without_endings(found[1]), int(found[2])) if found else None


def _without_endings(text: str) -> tuple[str, dict[str, str]]:
    """The text without endings such as `(2)` or `_smile`, and the labels that those give."""
    labels = {}
    while ending := _ENDING.search(text):
        text = text[: ending.start()]
        labels.update({label: value for label, value in ending.groupdict().items() if value})
    return text, labels


def _is_name(text: str) -> bool:
    is_roll_number = re.fullmatch(r"(?i)\d{2,4}[a-z]{2,4}\d+", text)  # 21BCE001 is not a hash
    if is_roll_number or _ID.fullmatch(text) or _NUMBERED_PERSON.fullmatch(text):
        return not _PANASONIC.fullmatch(text)
    letters = [word for word in parse_name(text).words if not word.isdecimal()]
    is_hash = re.search(r"(?i)(?<![a-z\d])(?=\d+[a-f]|[a-f]+\d+[a-f])[\da-f]{8}", text)
    if is_hash or not letters or re.fullmatch(r"\d*[\W_]*[A-Za-z][\W_]*\d{0,4}", text):
        return False  # a1 and a2 count frames
    is_cameras = letters[0] in _CAMERA_WORDS or is_picture(letters[0])
    return not is_cameras and _role(text) is _Role.NAME


def _rivals(by_folders: Sequence[Labels], by_files: Sequence[Labels]) -> _Rivals:
    """For each folder's person whose files give several other names, those names."""
    found: _Rivals = {}
    for folder, file in zip(by_folders, by_files, strict=True):
        if file.subject and not (folder.subject and folder.subject in file.subject):
            found.setdefault(folder.subject, []).append(file.subject)
    return {subject: names for subject, names in found.items() if len(set(names)) > 1}


def _overruled(by_folders: Sequence[Labels], rivals: _Rivals) -> set[str | None]:
    """The folders' subjects that the files' names replace. None stands for frames without one.

    Most of the files must give names. To replace several folders, the names must surely be
    people's. A title that several folders share, such as `Eyes Closed`, is not.
    """
    frames = Counter(each.subject for each in by_folders)
    overruled: set[str | None] = set()
    if 2 * len(rivals.get(None, ())) > frames.pop(None, 0):
        overruled.add(None)
    names = [name for subject in frames for name in rivals.get(subject, ())]
    homes = Counter(name for subject in frames for name in set(rivals.get(subject, ())))
    full = {
        name for name in homes if homes[name] == 1 and name.istitle() and _FULL_NAME.fullmatch(name)
    }
    sure = [
        name
        for name in names
        if len(frames) == 1 or name in full or _SURELY_A_PERSON.fullmatch(name)
    ]
    if 2 * len(sure) > frames.total():
        overruled.update(frames)
    return overruled


def _doubt(
    level_of: dict[Folders, int],
    by_folders: Sequence[Labels],
    by_files: Sequence[Labels],
    rivals: _Rivals,
) -> str:
    """A sentence wherever other folders, or the files, could as well name the people."""
    names = examples(each.subject for each in by_folders if each.subject)
    taken = f"The people are taken to be {names}" if names else "Nobody is named"
    for place, level in level_of.items():
        for other, name in enumerate(place):
            if other != level and _role(name) is _Role.NAME:
                return f"{taken}; if folders like {name} name them, give --people {other + 1}."
    others = next(iter(rivals.values()), []) if names else [each.subject for each in by_files]
    if len(by_files) > 1 and (shown := examples(filter(None, others))):
        return f"{taken}; if the files name the people ({shown}), give --people files."
    return ""
