"""What each picture of a folder holds, from its name, its folders' names and its header."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from rgbd_app.datasets.listing import is_image
from rgbd_app.datasets.words import DOUBTFUL_KINDS, Kind, Name, is_plain_folder, parse_name
from rgbd_app.errors import InputError
from rgbd_app.imaging.files import ARRAY_SUFFIXES, Header, read_depth, read_header
from rgbd_app.imaging.raw_files import RAW_SUFFIXES

_MAY_BE_WIDE = (".png", ".tif", ".tiff", ".pgm", ".pnm", *ARRAY_SUFFIXES)
_DISTANCES_BELOW = 2**14  # the middle value of a 16-bit photograph lies above this
_LEAST_ARRAY_PX = 16  # a smaller array is a matrix or a list of points
_MOST_FOLDERS_TOLD_APART = 6
_NUMBER = re.compile(r"\d+")
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True)
class Place:
    """Folders, without those that only say what kind of picture they hold.

    kind: what those say. hint: what a word says that may be just part of a name.
    fork: how many of `names` lie above the folder that told the kind.
    has_own_name: that folder is `names[fork]`, as `kinect_depth` is `kinect`.
    """

    names: tuple[str, ...] = ()
    kind: Kind | None = None
    hint: Kind | None = None
    fork: int | None = None
    has_own_name: bool = False
    kind_folder: str = ""
    is_aligned: bool = False


@dataclass(eq=False)
class Picture:
    """One file. `is_guess` if no word says its `kind`. Its `group` is what a user corrects."""

    root: Path
    file: str
    place: Place
    name: Name
    kind: Kind = Kind.COLOR
    is_guess: bool = False
    is_chosen: bool = False
    group: str = ""

    def __post_init__(self) -> None:
        self.folder, self.stem, self.suffix = split(self.file)
        self.series = self.folder, _NUMBER.sub("0", self.stem), self.suffix

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def key(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """What the pictures of one frame have in common."""
        return self.place.names, self.name.words

    @property
    def is_raw(self) -> bool:
        return self.suffix in RAW_SUFFIXES

    @property
    def is_aligned(self) -> bool:
        return self.name.is_aligned or self.place.is_aligned

    @cached_property
    def header(self) -> Header | None:
        """None for a raw file, and for a bad one, which will be reported when it is read."""
        with suppress(InputError):
            return None if self.is_raw else read_header(self.path)
        return None

    @property
    def is_wide(self) -> bool:
        return self.is_raw or (
            self.suffix in _MAY_BE_WIDE and self.header is not None and self.header.is_wide
        )


class Places:
    """The `Place` of each folder that holds one of `files`."""

    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self._kinds_within: dict[str, set[Kind | None]] = defaultdict(set)
        for folder in {split(file)[0] for file in files}:
            while folder:
                folder, _, name = folder.rpartition("/")
                self._kinds_within[folder].add(_folder_name(name).kind)
        own = parse_name(root.absolute().name)
        self._known = {"": Place(hint=own.kind if own.is_only_kind else None)}

    def __getitem__(self, folder: str) -> Place:
        if folder not in self._known:
            above, _, name = folder.rpartition("/")
            self._known[folder] = self._within(self[above], name, self._kinds_within[above])
        return self._known[folder]

    def _within(self, above: Place, text: str, kinds_beside: set[Kind | None]) -> Place:
        name = _folder_name(text)
        if is_plain_folder(text):
            return above
        if not name.kind or not (name.is_only_kind or kinds_beside - {None, name.kind}):
            return replace(above, names=(*above.names, name.rest if not name.kind else text),
                           hint=name.kind or above.hint)  # fmt: skip
        has_own_name = not name.is_only_kind or any(map(str.isdecimal, name.words))
        return Place(
            names=(*above.names, name.rest) if has_own_name else above.names,
            kind=name.kind,
            fork=len(above.names),
            has_own_name=has_own_name,
            kind_folder=text,
            is_aligned=name.is_aligned,
        )


def _folder_name(text: str) -> Name:
    """`Ann_images` is to `Ann_depth` as `Ann_color` is."""
    name = parse_name(text)
    holds_images = not name.kind and len(name.words) > 1 and is_plain_folder(name.words[-1])
    return parse_name(f"{text}_color") if holds_images else name


def split(file: str) -> tuple[str, str, str]:
    """The folder, the stem, and the suffix in lower case."""
    folder, _, name = file.rpartition("/")
    stem, dot, suffix = name.rpartition(".")
    return (folder, stem, f".{suffix.lower()}") if dot else (folder, name, "")


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def find_pictures(
    root: Path, files: Iterable[str], places: Places, chosen: Mapping[str, Kind]
) -> list[Picture]:
    """The pictures among `files`, each with its kind, which `chosen` overrules by group."""
    pictures = []
    for file in files:
        folder, stem, suffix = split(file)
        picture = Picture(root, file, places[folder], parse_name(stem))
        has_word = picture.name.kind or picture.place.kind
        if is_image(file) or suffix == ".raw" or (picture.is_raw and has_word):
            pictures.append(picture)
    _read_doubtful_words(pictures)
    for series in grouped(pictures, lambda picture: picture.series).values():
        _tell_kinds(series)
    _name_groups(pictures)
    for picture in pictures:
        if (kind := chosen.get(picture.group, picture.kind)) is not picture.kind:
            picture.kind, picture.is_chosen = kind, True
    return pictures


def _read_doubtful_words(pictures: list[Picture]) -> None:
    """`mask/1.png` is a mask if there is a `rgb/1.png`, and `Nir/1.png` else a person."""
    kinds_at: dict[Hashable, set[Kind | None]] = defaultdict(set)
    for picture in pictures:
        kinds_at[picture.key].add(picture.name.kind or picture.place.kind)

    for picture in pictures:
        place, (names, words) = picture.place, picture.key
        is_prose = " " in picture.stem and sum(map(str.isalpha, words)) > 1
        if is_prose and picture.suffix not in _MAY_BE_WIDE and len(kinds_at[picture.key]) == 1:
            picture.name = Name(None, words, picture.stem)  # "depth of field.jpg"
        if picture.name.kind or place.kind:
            continue
        for word, rest in ((words[-1], words[:-1]), (words[0], words[1:])) if words else ():
            if word in DOUBTFUL_KINDS and kinds_at[names, rest] - {DOUBTFUL_KINDS[word]}:
                picture.name = Name(DOUBTFUL_KINDS[word], rest, picture.name.rest)
            elif word in ("d", "z") and Kind.COLOR in kinds_at[names, rest]:
                picture.name = Name(Kind.DEPTH, rest, picture.name.rest)
        for fork, name in enumerate(names):
            above = names[:fork] + names[fork + 1 :]
            kinds = [DOUBTFUL_KINDS[w] for w in parse_name(name).words if w in DOUBTFUL_KINDS]
            if kinds and kinds_at[above, words] - {kinds[0]}:
                picture.place = Place(above, kinds[0], fork=fork, kind_folder=name)


def _tell_kinds(series: list[Picture]) -> None:
    """Pictures that differ only in their numbers are alike, if the first two and the last are."""
    first = series[0]
    if all(picture.name.kind or picture.place.kind for picture in series):
        for picture in series:
            picture.kind = picture.name.kind or picture.place.kind or Kind.COLOR
            if picture.kind is Kind.COLOR and picture.suffix in ARRAY_SUFFIXES:
                picture.kind = Kind.OTHER  # it has no set brightness, or order of channels
        return
    are_alike = len({picture.is_wide for picture in (*series[:2], series[-1])}) == 1
    usual = _guess(first)
    for picture in series:
        told = picture.name.kind or picture.place.kind
        picture.kind = told or (usual if are_alike else _guess(picture))
        picture.is_guess = not told and picture.kind is not picture.place.hint


def _guess(picture: Picture) -> Kind:
    if picture.place.hint is Kind.INFRARED:
        return Kind.INFRARED
    if picture.suffix == ".npy" and picture.place.hint is not Kind.DEPTH:
        is_picture = picture.header and min(picture.header.size) >= _LEAST_ARRAY_PX
        return Kind.DEPTH if is_picture else Kind.OTHER
    if picture.is_raw or picture.suffix in ARRAY_SUFFIXES:
        return Kind.DEPTH
    if picture.is_wide:
        with suppress(InputError):
            values = read_depth(picture.path)[::4, ::4]
            if not values.any() or np.median(values[values > 0]) < _DISTANCES_BELOW:
                return Kind.DEPTH
    return Kind.COLOR


def _name_groups(pictures: list[Picture]) -> None:
    wordless = [each for each in pictures if not (each.name.kind or each.place.kind)]
    folders = {picture.folder.rpartition("/")[2] for picture in wordless}
    for picture in pictures:
        folder, stem = picture.place.kind_folder, "*"
        if picture.name.kind:
            words = re.findall(r"[^\W\d_]+", picture.stem)
            own = [
                word for word in words if not set(parse_name(word).words) & {*picture.name.words}
            ]
            stem = f"*{'_'.join(own)}*"
        elif not folder and len(folders) <= _MOST_FOLDERS_TOLD_APART:
            folder = picture.folder.rpartition("/")[2]
        is_by_header = picture.is_guess and picture.kind is Kind.DEPTH and not picture.is_raw
        picture.group = f"{folder}/{stem}{picture.suffix}".lstrip("/") + " (16-bit)" * is_by_header
