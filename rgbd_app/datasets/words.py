"""What the words in the name of a file, folder or column say of its contents."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

_Meaning = TypeVar("_Meaning")


class PictureKind(StrEnum):
    """What a picture holds. The first three are also the manifest's columns."""

    COLOR = "color"
    DEPTH = "depth"
    INFRARED = "infrared"
    OTHER = "other"

    @property
    def label(self) -> str:
        return "colour" if self is PictureKind.COLOR else self.value


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def by_word(words: dict[_Meaning, str]) -> dict[str, _Meaning]:
    return {word: meaning for meaning, text in words.items() for word in text.split()}


_KINDS = by_word(
    {
        PictureKind.COLOR: "rgb rgba bgr bgra color colour couleur farbe 彩色",
        PictureKind.DEPTH: "depth profondeur profundidad profundidade tiefe 深度",
        PictureKind.INFRARED: "ir nir infrared infra infrarot infrarouge 红外",
        PictureKind.OTHER: "conf confidence",
    }
)
# These words can also be names or conditions. So one gives a picture's kind only if another
# picture has the same path without it.
DOUBTFUL_KINDS = by_word(
    {
        PictureKind.DEPTH: "dep dpt dmap zmap zbuffer range dist distance disparity disp",
        PictureKind.INFRARED: "ir nir amplitude intensity",
        PictureKind.OTHER: "mask masks label labels instance seg segmentation semantic "
        "normal normals thermal thumb thumbs thumbnail thumbnails preview xyz flow",
    }
)
_ALSO_NAMES = ("Ir", "Nir")
ALIGNED = word_set("aligned align registered reg transformed warped mapped")
# Beside a word for a kind, these tell how the picture was made and not which one it is.
_QUALIFIERS = ALIGNED | word_set(
    "to raw rect rectified undistorted filled filtered smoothed map data stream sensor camera cam "
    "mm metres meters float vis viz visual visualization "
    "visualisation colormap colourmap colorized colourised colored coloured jet preview view "
    "lowres highres compressed png jpg jpeg exr npy"
)
PICTURE_WORDS = word_set(
    "image img frame photo picture pic file filename filepath path name face crop jpg jpeg png"
)
_PLAIN_FOLDERS = word_set("image images img imgs frames jpg jpeg png jpegimages")

_FORMATS = re.compile(
    r"(?i)(?<![^\W_])(?:(?:8|16|32)[_ -]?bits?|[zyu](?:8|16)|(?:u?int|float|mono)(?:8|16|32)|16u"
    r"|16uc1|32fc1)(?![^\W_])"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"\d+|[^\d\s_\-.,:()\[\]+#@~=/\\]+")
_GLUE = "raw|aligned|registered|map|image|img|frame|data|cam|camera|path|file|crop"
_GLUED = re.compile(rf"(?:{_GLUE})*({'|'.join(_KINDS)})(?:{_GLUE})*s?")


class ParsedName(NamedTuple):
    """The name of a file, folder or column, with its word for a kind of picture taken out.

    words: the other words, in lower case.
    rest: the other words as they were written.
    is_aligned: the name says that the picture is registered to another.
    """

    kind: PictureKind | None
    words: tuple[str, ...]
    rest: str
    is_aligned: bool = False

    @property
    def is_only_kind(self) -> bool:
        """Whether the name says nothing but the kind, as `rgb` and `infra1` do."""
        return self.kind is not None and all(map(str.isdecimal, self.words))


@lru_cache(maxsize=4096)
def parse_name(text: str) -> ParsedName:
    text = unicodedata.normalize("NFC", text)
    spans = _spans(text)
    words = [text[start:end].casefold() for start, end in spans]
    marks = {
        place: _KINDS[found[1]]
        for place, (start, end) in enumerate(spans)
        if (found := _GLUED.fullmatch(words[place])) and not _is_a_name(text, start, end)
        if words[place] not in _QUALIFIERS  # "colormap" does not mean colour
    }
    if not marks:
        return ParsedName(None, tuple(words), text)
    kind, dropped = _own_kind(marks, words)
    for step in (-1, 1):
        for place in list(dropped):
            while 0 <= (place := place + step) < len(words) and _qualifies(words[place], kind):
                dropped.add(place)
    kept = [place for place in range(len(words)) if place not in dropped]
    rest = _without_formats(text)
    for place in sorted(dropped, reverse=True):
        rest = rest[: spans[place][0]].rstrip("_-. ") + rest[spans[place][1] :]
    is_aligned = any(word.startswith(tuple(ALIGNED)) or word == "to" for word in words)
    return ParsedName(kind, tuple(words[place] for place in kept), rest.strip("_-. "), is_aligned)


def is_picture(word: str) -> bool:
    return word in PICTURE_WORDS or word.removesuffix("s") in PICTURE_WORDS


def is_plain_folder(name: str) -> bool:
    """Whether a folder's name says only that it holds pictures."""
    return name.casefold() in _PLAIN_FOLDERS


def _spans(text: str) -> list[tuple[int, int]]:
    text = _without_formats(text) if _GLUED.search(text.casefold()) else text
    cuts = [0, *(hump.start() for hump in _HUMP.finditer(text)), len(text)]
    return [
        token.span() for start, end in pairwise(cuts) for token in _TOKEN.finditer(text, start, end)
    ]


def _without_formats(text: str) -> str:
    return _FORMATS.sub(lambda found: " " * len(found[0]), text)


def _is_a_name(text: str, start: int, end: int) -> bool:
    """Whether a word that looks like infrared is not: `Nir` is a person, and `irs` no plural."""
    return (text[start:end] in _ALSO_NAMES and "_" not in text[:start]) or (
        text[start:end].casefold() in ("irs", "nirs")
    )


def _own_kind(marks: dict[int, PictureKind], words: list[str]) -> tuple[PictureKind, set[int]]:
    """The kind that a name such as `depth_to_color` gives, and the places of the words to drop."""
    *earlier, last = marks
    if PictureKind.OTHER in marks.values():
        return PictureKind.OTHER, set(marks)
    if earlier and words[earlier[-1] + 1 : last] in (["to"], ["2"], ["aligned", "to"], ["in"]):
        return marks[earlier[-1]], set(range(earlier[-1], last + 1))
    if last - 1 in marks and words[last] in ("color", "colour"):  # depth_color is a picture of it
        return marks[last - 1], {last - 1, last}
    return marks[last], {last}


def _qualifies(word: str, kind: PictureKind) -> bool:
    if kind is PictureKind.INFRARED and word in ("near", "red", "active"):
        return True
    return word in _QUALIFIERS or word.removesuffix("s") in _QUALIFIERS or is_picture(word)
