"""Whether each picture is colour, depth or infrared, from its path or else from its values."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from rgbd_app.datasets.folder.names import Role, role_of
from rgbd_app.datasets.listing import is_image
from rgbd_app.datasets.words import (
    DOUBTFUL_KINDS,
    ParsedName,
    PictureKind,
    is_plain_folder,
    parse_name,
)
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.header import Header, read_header
from rgbd_app.imaging.files.opening import ARRAY_SUFFIXES
from rgbd_app.imaging.files.raw import RAW_SUFFIXES

_MAY_BE_WIDE = (".png", ".tif", ".tiff", ".pgm", ".pnm", *ARRAY_SUFFIXES)
_LEAST_ARRAY_PX = 16  # a smaller array is a matrix or a list of points
Key = tuple[tuple[str, ...], tuple[str, ...]]
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class ParsedPath:
    """A file's path, split into its parts.

    `folders`, `stem` and `words` leave out any word for the kind of picture, such as `depth`.

    pattern: a glob for the files that are named like this one, such as `depth/*.png`.
    is_aligned: the path says that the picture is registered to another.
    is_guess: no word in the path gives the kind, so it was guessed.
    listed_time: the picture's time in seconds, if a list such as `rgb.txt` gives it.
    """

    path: str
    suffix: str
    folders: tuple[str, ...]
    stem: str
    words: tuple[str, ...]
    kind: PictureKind | None
    pattern: str
    is_aligned: bool
    is_guess: bool = False
    listed_time: float | None = None

    @property
    def key(self) -> Key:
        """What the files of one frame have in common."""
        return self.folders, self.words

    @property
    def series(self) -> tuple[str, str]:
        """What the files of one folder that differ only in their numbers have in common."""
        folder, _, name = self.path.rpartition("/")
        return folder, re.sub(r"\d+", "0", name)

    @property
    def is_raw(self) -> bool:
        return self.suffix in RAW_SUFFIXES

    @property
    def is_picture(self) -> bool:
        return is_image(self.path) or self.suffix == ".raw" or (self.is_raw and bool(self.kind))


class _Folder(NamedTuple):
    names: tuple[str, ...] = ()
    kind: PictureKind | None = None
    kind_folder: str = ""


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def parse_paths(paths: Sequence[str]) -> list[ParsedPath]:
    folders = _parse_folders({path.rpartition("/")[0] for path in paths})
    parts = {path: posixpath.splitext(posixpath.basename(path)) for path in paths}
    names = _parse_together(parts[path][0] for path in paths if is_image(path))
    files = []
    for path, (stem, suffix) in parts.items():
        name, above = names.get(stem) or parse_name(stem), folders[posixpath.dirname(path)]
        suffix = suffix.lower()
        said = [w for w in re.findall(r"[^\W\d_]+", stem) if name.kind and w not in name.rest]
        pattern = f"{above.kind_folder}/{'*'.join(['', *said, ''])}{suffix}".lstrip("/")
        kind = name.kind or above.kind
        is_aligned = name.is_aligned or parse_name(above.kind_folder).is_aligned
        files.append(
            ParsedPath(path, suffix, above.names, name.rest, name.words, kind, pattern, is_aligned)
        )
    return files


def with_kinds(
    root: Path, pictures: Sequence[ParsedPath], chosen: Mapping[str, PictureKind]
) -> list[ParsedPath]:
    """The pictures, each with its kind. `chosen` overrides the kinds by pattern."""
    by_key = grouped(pictures, lambda picture: picture.key)
    pictures = [_in_context(picture, by_key) for picture in pictures]
    guesses = _guess_kinds(root, [picture for picture in pictures if not picture.kind])
    kinds = {*guesses.values(), *(picture.kind for picture in pictures)}
    has_photographs = PictureKind.COLOR in kinds or PictureKind.INFRARED in kinds
    root_kind = _root_kind(root)

    def settled(picture: ParsedPath) -> ParsedPath:
        kind, pattern = guesses.get(picture, picture.kind), picture.pattern
        is_guess, is_array = kind not in (picture.kind, root_kind), picture.suffix in ARRAY_SUFFIXES
        if is_guess and kind is PictureKind.DEPTH and not (is_array or picture.is_raw):
            pattern += " (16-bit)"
            kind = kind if has_photographs else PictureKind.COLOR
        if kind is PictureKind.COLOR and is_array:  # an array has no fixed brightness
            kind = PictureKind.OTHER
        return replace(picture, kind=chosen.get(pattern, kind), pattern=pattern, is_guess=is_guess)

    return list(map(settled, pictures))


def header_of(path: Path) -> Header | None:
    """A picture's header. It is None for a bad file, which fails on loading."""
    with suppress(InputError):
        return read_header(path)
    return None


def is_wide(root: Path, picture: ParsedPath) -> bool:
    """Whether the picture may have more than 8 bits to a value, as depth does."""
    header = header_of(root / picture.path) if picture.suffix in _MAY_BE_WIDE else None
    return picture.is_raw or bool(header and header.is_wide)


def _parse_together(texts: Iterable[str]) -> dict[str, ParsedName]:
    """Parse names that belong together. Beside `dan_cohen`, `nir_cohen` is a person too."""
    names = {text: parse_name(text) for text in texts}
    kinds = {PictureKind.COLOR if "vis" in name.words else name.kind for name in names.values()}
    if PictureKind.COLOR in kinds or None not in kinds:
        return names
    return names | {
        text: ParsedName(None, ("nir", *name.words), text)
        for text, name in names.items()
        if text.startswith("nir") and name.kind is PictureKind.INFRARED
        if not name.is_only_kind and role_of(text) is Role.NAME
    }


def _parse_folders(paths: set[str]) -> dict[str, _Folder]:
    """The names and the kind of picture that each folder's path gives.

    A folder named `depth` gives a kind. One named `Ann_depth` does so only beside a folder of
    another kind, such as `Ann_rgb`.
    """
    inside: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        while path:
            path, _, text = path.rpartition("/")
            inside[path].add(text)
    folders = {"": _Folder()}
    for path in sorted(inside):  # a folder comes before those inside it
        names = _parse_together(inside[path])
        by_kind, above = grouped(names.values(), lambda name: name.kind), folders[path]
        for text, name in names.items():
            if is_plain_folder(text):
                own = above
            elif name.kind and (name.is_only_kind or by_kind.keys() - {None, name.kind}):
                # The number in a lone `depth16`, or in RealSense's `infra1`, names nobody.
                is_lone = len(by_kind[name.kind]) == 1 or text.lower().startswith("infra")
                is_bare = not name.rest or (is_lone and re.fullmatch(r"(?i)[a-z]+\d+", text))
                own = _Folder(above.names + (() if is_bare else (name.rest,)), name.kind, text)
            else:
                kind = above.kind or (name.kind if name.kind is PictureKind.INFRARED else None)
                own = _Folder((*above.names, text), kind, above.kind_folder)
            folders[f"{path}/{text}".lstrip("/")] = own
    return folders


def _in_context(picture: ParsedPath, by_key: Mapping[Key, list[ParsedPath]]) -> ParsedPath:
    """The picture with its kind corrected by the pictures around it.

    `mask/1.png` is a mask only beside `rgb/1.png`, and a lone `depth of field.jpg` is colour.
    """
    folders, words = picture.key
    if picture.kind:
        is_prose = " " in picture.stem and sum(map(str.isalpha, words)) > 1
        is_title = is_prose and picture.suffix not in _MAY_BE_WIDE and not picture.is_raw
        is_lone = len(by_key[picture.key]) == 1
        return replace(picture, kind=PictureKind.COLOR) if is_title and is_lone else picture
    readings = [(word, folders, words[:-1]) for word in words[-1:]]
    readings += [(word, folders, words[1:]) for word in words[:1]]
    for level, folder in enumerate(folders):
        others = folders[:level] + folders[level + 1 :]
        readings += [(word, others, words) for word in parse_name(folder).words]
    for word, folders, words in readings:
        kind = DOUBTFUL_KINDS.get(word)
        if kind and (beside := [p for p in by_key.get((folders, words), ()) if p.kind is not kind]):
            stem, pattern = beside[0].stem, f"*{word}*{picture.suffix}"
            return replace(
                picture, kind=kind, folders=folders, stem=stem, words=words, pattern=pattern
            )
    return picture


def _guess_kinds(root: Path, pictures: Sequence[ParsedPath]) -> dict[ParsedPath, PictureKind]:
    """Guess each picture's kind. If a series' first two and last agree, no others are opened."""
    kinds: dict[ParsedPath, PictureKind] = {}
    for series in grouped(pictures, lambda picture: picture.series).values():
        some = {picture: _guess_kind(root, picture) for picture in (*series[:2], series[-1])}
        are_alike = len(set(some.values())) == 1
        kinds |= {p: some[series[0]] if are_alike else _guess_kind(root, p) for p in series}
    return kinds


def _guess_kind(root: Path, picture: ParsedPath) -> PictureKind:
    if _root_kind(root) is PictureKind.INFRARED:
        return PictureKind.INFRARED
    if picture.suffix == ".npy":
        header = header_of(root / picture.path)
        is_large = header and min(header.size) >= _LEAST_ARRAY_PX
        return PictureKind.DEPTH if is_large else PictureKind.OTHER
    is_depth = picture.suffix in ARRAY_SUFFIXES or is_wide(root, picture)
    return PictureKind.DEPTH if is_depth else PictureKind.COLOR


def _root_kind(root: Path) -> PictureKind | None:
    name = parse_name(root.absolute().name)
    return name.kind if name.is_only_kind else None
