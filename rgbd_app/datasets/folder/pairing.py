"""Pairing pictures into frames: by time, else by name, else by what varies in their paths."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from pathlib import Path

from rgbd_app.datasets.folder.pictures import ParsedPath, grouped, is_wide
from rgbd_app.datasets.folder.times import are_listed, nearest_pairs, ticks_in, times_of
from rgbd_app.datasets.words import PictureKind, is_picture, parse_name
from rgbd_app.imaging.files.opening import ARRAY_SUFFIXES


@dataclass(frozen=True, eq=False)
class FramePictures:
    """The pictures of one frame, by kind, with the folders and the stem that they share.

    guessed: a picture that was paired by a rule that is unsure.
    """

    pictures: Mapping[PictureKind, ParsedPath]
    folders: tuple[str, ...]
    stem: str
    guessed: ParsedPath | None = None

    @property
    def first(self) -> ParsedPath:
        """The colour picture, or else the infrared, or else the depth."""
        return next(iter(self.pictures.values()))


def second_copies(root: Path, pictures: Sequence[ParsedPath]) -> set[ParsedPath]:
    """All but the best copy of each picture that was saved in several formats.

    Colour pictures of equal quality, such as `1.jpg` and `1.png`, are all kept.
    """

    def quality(picture: ParsedPath) -> tuple[bool, ...]:
        if picture.kind is not PictureKind.DEPTH:
            return not picture.is_raw, picture.is_aligned
        is_array = picture.suffix in ARRAY_SUFFIXES
        return is_wide(root, picture), not picture.is_guess, picture.is_aligned, is_array

    worse: set[ParsedPath] = set()
    for (kind, _), copies in grouped(pictures, lambda each: (each.kind, each.key)).items():
        if len(copies) > 1 and kind is not PictureKind.OTHER:
            best, *rest = sorted(copies, key=quality, reverse=True)
            worse.update(
                p for p in rest if kind is not PictureKind.COLOR or quality(p) < quality(best)
            )
    return worse


def pair_up(pictures: Sequence[ParsedPath]) -> list[FramePictures]:
    """Group the pictures into frames, in order. One with no partner is a frame by itself."""
    frames: dict[ParsedPath, FramePictures] = {}
    for kind in (PictureKind.COLOR, PictureKind.INFRARED, PictureKind.DEPTH):
        firsts, partners = list(frames), [picture for picture in pictures if picture.kind is kind]
        ours, theirs = (grouped(each, lambda p: p.folders) for each in (firsts, partners))
        sure: dict[ParsedPath, ParsedPath] = {}
        unsure: dict[ParsedPath, ParsedPath] = {}
        for folders in ours.keys() & theirs.keys():
            sure |= (found := _by_time_or_name(ours[folders], theirs[folders]))
            unsure |= {} if found else _by_what_varies(ours[folders], theirs[folders])
        pairs = (sure | unsure) or _by_what_varies(firsts, partners)
        for first, partner in pairs.items():
            frames[first] = _joined(frames[first], kind, partner, is_sure=first in sure)
        taken = set(pairs.values())
        for lone in (picture for picture in partners if picture not in taken):
            frames[lone] = FramePictures({kind: lone}, lone.folders, lone.stem)
    return [frames[picture] for picture in pictures if picture in frames]


def letters(picture: ParsedPath) -> tuple[str, ...]:
    """The words that tell one take or camera from another in the same folder."""
    return tuple(word for word in picture.words if not word.isdecimal() and not is_picture(word))


def _by_time_or_name(
    firsts: Sequence[ParsedPath], partners: Sequence[ParsedPath]
) -> dict[ParsedPath, ParsedPath]:
    both = [*firsts, *partners]
    if are_listed(both):
        return _nearest(firsts, partners, times_of(both))
    named = _matches(firsts, partners, _plain_words) | _matches(firsts, partners, lambda p: p.words)
    if len(named) == min(len(firsts), len(partners)):
        return named
    may_be_ticks = not named and not any(map(letters, both))  # else the numbers may be IDs
    times = times_of(both) or (ticks_in(both) if may_be_ticks else {})
    return _nearest(firsts, partners, times) | named


def _by_what_varies(
    firsts: Sequence[ParsedPath], partners: Sequence[ParsedPath]
) -> dict[ParsedPath, ParsedPath]:
    """Pair pictures by the parts of their paths that change from frame to frame.

    `cam0/7.png` goes with `cam1/7.png`, but `Ann/7_rgb.png` never goes with `Bo/7_depth.png`.
    """
    if not (firsts and partners):
        return {}
    keys = _varying_words(firsts) | _varying_words(partners)
    return {
        first: partner
        for first, partner in _matches(firsts, partners, keys.__getitem__).items()
        if first.is_guess or partner.is_guess or first.folders == partner.folders
    }


def _matches(
    firsts: Sequence[ParsedPath],
    partners: Sequence[ParsedPath],
    key: Callable[[ParsedPath], Hashable],
) -> dict[ParsedPath, ParsedPath]:
    """Pair pictures whose keys are equal and unique. `1.jpg` and `1.png` may share a partner."""
    offers = grouped(partners, key)
    return {
        first: offers[wanted][0]
        for wanted, takers in grouped(firsts, key).items()
        if len(offers.get(wanted, ())) == len({taker.key for taker in takers}) == 1
        for first in takers
    }


def _nearest(
    firsts: Sequence[ParsedPath], partners: Sequence[ParsedPath], times: Mapping[ParsedPath, float]
) -> dict[ParsedPath, ParsedPath]:
    """Pair pictures by the nearest time, within each take or camera that both kinds name."""
    if not times:
        return {}
    ours, theirs = grouped(firsts, letters), grouped(partners, letters)
    streams = [(ours[words], theirs[words]) for words in ours if words in theirs]
    return {
        ones[one]: others[other]
        for ones, others in streams or [(list(firsts), list(partners))]
        for one, other in nearest_pairs([times[p] for p in ones], [times[p] for p in others])
    }


def _plain_words(picture: ParsedPath) -> tuple[str, ...]:
    """A name's words without leading zeros and words like `frame`, so that frame_007 equals 7."""
    return tuple(word.lstrip("0") for word in picture.words if not is_picture(word))


def _varying_words(stream: Sequence[ParsedPath]) -> dict[ParsedPath, Hashable]:
    """The words of each path that the others do not all share. A lone picture gives its numbers."""
    if len(stream) == 1:
        words = _plain_words(stream[0])
        numbers = tuple(word for word in words if not word.isalpha())
        return {stream[0]: numbers if numbers or stream[0].is_guess else words}
    paths = [(*parse_name("/".join(p.folders)).words, *_plain_words(p)) for p in stream]
    shortest = min(map(len, paths))
    fixed = {at for at in range(-shortest, shortest) if len({path[at] for path in paths}) == 1}
    return {
        picture: tuple(word for at, word in enumerate(path) if not {at, at - len(path)} & fixed)
        for picture, path in zip(stream, paths, strict=True)
    }


def _joined(
    frame: FramePictures, kind: PictureKind, partner: ParsedPath, *, is_sure: bool
) -> FramePictures:
    """The frame with one more picture.

    In an unsure pair, a part that only one path has, such as `cam0` or `_c`, is taken to mark the
    kind of picture. It is dropped from the frame's folders and stem.
    """
    pictures = {**frame.pictures, kind: partner}
    if is_sure:
        return FramePictures(pictures, frame.folders, frame.stem, frame.guessed)
    shared = (
        name if name in partner.folders else _shared_start(name, other)
        for name, other in zip_longest(frame.folders, partner.folders, fillvalue="")
    )
    stem = _shared_start(frame.stem, partner.stem) or frame.stem
    return FramePictures(pictures, tuple(filter(None, shared)), stem, partner)


def _shared_start(text: str, other: str) -> str:
    """The whole words that begin both."""
    words = zip(*(re.findall(r"[\W_]*[^\W_]+", each) for each in (text, other)), strict=False)
    return "".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], words))
