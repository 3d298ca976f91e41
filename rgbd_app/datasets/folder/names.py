"""What the name of a folder or a file says of the person, the session and the condition.

Where a name can be read in two ways, the rules split one person rather than merge two.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rgbd_app.datasets.words import PICTURE_WORDS, by_word, is_picture, parse_name


class Role(Enum):
    """What a folder's name stands for. Of the roles of its words, the first in this order wins."""

    NAME = auto()
    SESSION = auto()
    CONDITION = auto()
    PART = auto()
    CONTAINER = auto()


_CONDITIONS = (
    "neutral smile smiling happy sad angry surprise surprised expression frontal front profile "
    "left right up down side pose glasses sunglasses hat mask masked occlusion occluded light "
    "lighting dark dim bright indoor indoors outdoor outdoors near far normal free real fake "
    "live spoof print"
)
# These words give a session only with a number, as in `day1`.
_SESSIONS = (
    "session sess ses sitting day week visit take trial run round seq sequence scene clip video "
    "rec recording capture shot batch part fold split cam camera view"
)
_ROLES = by_word(
    {
        Role.SESSION: "monday tuesday wednesday thursday friday saturday sunday morning evening "
        "night",
        Role.CONDITION: _CONDITIONS,
        Role.PART: "train training test testing val valid validation dev eval gallery probe query "
        "enrol enroll",
        Role.CONTAINER: "data dataset set db database people person subject user participant "
        "identity identities known unknown stranger all raw original cropped aligned export "
        "exported output out input recorded scan sample rgbd kinect realsense azure my new folder "
        "study keyframe result downloads dcim enrolled enrolment enrollment student staff employee "
        f"{_SESSIONS} {' '.join(PICTURE_WORDS)}",
    }
)
_JOINING = ("no", "with", "without", "on", "off", "and", "of", "at")
_GROUP = re.compile(
    r"(?i)(class|group|team|cohort|grade|year)[\W_]*\d*[a-z]?|(fe)?males?|(wo)?men"
    r"|(other|impost[oe]r|distractor)s?|misc|unsorted|unlabell?ed"
)
_LETTERED_SESSION = re.compile(r"(?i)(session|take)([\W_\d]+[a-z])?")
PERSON_WORDS = (
    "sub|subj|subject|person|user|participant|student|pupil|teacher|staff|employee|emp|member|"
    "patient|visitor|guest|volunteer|candidate|customer|actor|male|female|man|woman"
)
_NUMBERED_PERSON = re.compile(rf"(?i)(?:.*[\W_])?(?:{PERSON_WORDS}|id|^s|^p)[\W_]*\d+")
_ID = re.compile(r"[1-9]\d{4,}")
_ROLL_NUMBER = re.compile(r"(?i)\d{2,4}[a-z]{2,4}\d+")
_CODE = re.compile(r".*(?:[A-Z]|\d[a-z]+)\d+")  # such as CS001 or 21bce001
_CAMERAS_NAME = re.compile(
    r"(?i)P\d{7}$|[\W\d_]*(?:dsc[nf]?|pxl|mvimg|gopr|dji|(?-i:WIN|WA)|whatsapp|screen(?:shot)?"
    r"|snap(?:shot)?|selfie|portrait|headshot|untitled|copy|edited|cimg|imgp|imag|pict)(?![^\W\d_])"
)
_HASH = re.compile(r"(?i)(?<![a-z\d])(?=\d+[a-f]|[a-f]+\d+[a-f])[\da-f]{8}")
_ONE_LETTER = re.compile(r"\d*[\W_]*[A-Za-z][\W_]*\d{0,4}")  # a1 and a2 count frames
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
# Eight digits alone may be an ID, so a date counts only with separators or with a time of day.
_WHEN = re.compile(
    rf"(?<!\d)(?:{_DATE}(?:[-_T ]| at )\d\d?[-_.:h]?\d\d[-_.:m]?\d\d(?:[-_.]?\d+)?"
    r"|(?:19|20)\d\d[-_.][01]\d[-_.][0-3]\d|[0-3]\d[-.][0-3]\d[-.](?:19|20)\d\d"
    r"|(?<!\.)\d+\.\d{3,}|\d{10}\.\d+|1\d{9}(?:\d{3}){1,3}|^1\d{9})(?!\d)"
)
_COUNT_DIGITS = 4  # cameras count up to 9999, so a longer number may be an ID
_FIRST_COUNT_BELOW = 10  # a person's pictures are counted from about 1, and IDs start higher
_COUNT = rf"\d{{1,{_COUNT_DIGITS}}}"
# A condition must be in lower case, since Ann_Light and Ann_Near are two people.
_ENDING = re.compile(
    rf"(?:\s*\({_COUNT}\)|[\s_.-]+(?:(?i:copy|frame[\s_-]*\d*"
    rf"|(?:img|image|photo|pic|face|crop|dsc|take|shot)[\s_-]*(?:{_COUNT})?)"
    r"|(?P<session>(?i:session|sess?)[\s_-]*\d+)"
    rf"|(?P<condition>{_CONDITIONS.replace(' ', '|')}|Neutral|Smile)))$"
)
_NUMBERED = re.compile(r"(.*?[^\s_.-])(?:[\s_.-]+|(?<=[^\W\d_]{2}))(\d+)")


class FileName(NamedTuple):
    """A file's stem without its date, count and endings, and the labels that the endings give."""

    text: str
    session: str | None = None
    condition: str | None = None

    @property
    def person(self) -> str | None:
        """The text, if it can be a person's name or ID."""
        return self.text if _is_name(self.text) else None


@lru_cache(maxsize=4096)
def role_of(folder: str) -> Role:
    name = parse_name(re.sub(r"(?i)rgb[-_ ]d(?![a-z])", "rgbd", folder))
    words = [word for word in name.words if not word.isdecimal() and word not in _JOINING]
    is_counted = any(map(str.isdecimal, name.words))
    roles = {_ROLES.get(word) or _ROLES.get(word.removesuffix("s"), Role.NAME) for word in words}
    if _NUMBERED_PERSON.fullmatch(folder):
        return Role.NAME
    if roles <= {Role.CONTAINER} and re.search(rf"(?<!\d){_DATE}", folder):
        return Role.SESSION
    if not words:
        return Role.CONTAINER if name.kind and not is_counted else Role.NAME
    if _LETTERED_SESSION.fullmatch(folder):
        return Role.SESSION
    if "dataset" in words or _GROUP.fullmatch(folder):
        roles.discard(Role.NAME)
    if is_counted and set(words) & set(_SESSIONS.split()):
        roles.add(Role.SESSION)
    return min(roles, key=lambda role: role.value, default=Role.CONTAINER)


def read_file_names(stems: Sequence[str]) -> list[FileName]:
    """`Ann_smile_02` is Ann, smiling. `subject_02` and `Ann_2301017` stay as they are.

    A last number is cut off if the lowest one after that name is small. Long numbers are judged
    apart from short ones, so that `Ann_1` does not make a count of the ID in `Ann_2301017`.
    """
    texts = [stem if _NUMBERED_PERSON.fullmatch(stem) else _WHEN.sub("", stem) for stem in stems]
    names = [_without_endings(FileName(text.strip("_-. "))) for text in texts]
    numbered: dict[FileName, tuple[FileName, tuple[str, bool]]] = {}
    counted = set()
    for name in names:
        ends_in_id = _NUMBERED_PERSON.fullmatch(name.text) or _CODE.fullmatch(name.text)
        if not ends_in_id and (found := _NUMBERED.fullmatch(name.text)):
            shorter = _without_endings(name._replace(text=found[1]))
            series = shorter.text, len(found[2]) > _COUNT_DIGITS
            numbered[name] = shorter, series
            if int(found[2]) < _FIRST_COUNT_BELOW:
                counted.add(series)
    cut = {name: shorter for name, (shorter, series) in numbered.items() if series in counted}
    return [cut.get(name, name) for name in names]


def is_id(stem: str) -> bool:
    """Whether the name's number is a person's, and so does not count the frames of a video."""
    return bool(_NUMBERED_PERSON.fullmatch(stem) or _ID.fullmatch(re.split(r"\D", stem)[-1]))


def _without_endings(name: FileName) -> FileName:
    while ending := _ENDING.search(name.text):
        session, condition = ending["session"], ending["condition"]
        text = name.text[: ending.start()]
        name = FileName(text, session or name.session, condition or name.condition)
    return name


@lru_cache(maxsize=4096)
def _is_name(text: str) -> bool:
    if _CAMERAS_NAME.match(text):
        return False
    if any(each.fullmatch(text) for each in (_ID, _ROLL_NUMBER, _NUMBERED_PERSON)):
        return True
    letters = [word for word in parse_name(text).words if not word.isdecimal()]
    if not letters or is_picture(letters[0]) or _HASH.search(text) or _ONE_LETTER.fullmatch(text):
        return False
    return role_of(text) is Role.NAME
