"""The gallery's people and captures as tiles, and the search by name. It does not use Qt."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from rgbd_app.gallery.gallery import CaptureInfo, Gallery
from rgbd_app.imaging.frame import Use
from rgbd_app.model.model import Model
from rgbd_app.text import counted

_KINDS = {Use.RGBD: "Colour + depth", Use.IRD: "IR + depth"}


class Tile(NamedTuple):
    """One entry in a grid of thumbnails.

    `key` identifies the tile and finds its picture. A `problem` is shown in its tooltip.
    """

    key: Any
    title: str
    detail: str
    problem: str | None = None


def enrolment_date(capture: CaptureInfo) -> str:
    return f"{datetime.fromtimestamp(capture.created):%d %b %Y}"


def capture_tile(capture: CaptureInfo) -> Tile:
    kind = _KINDS.get(capture.use, capture.use.label.capitalize())
    detail = "Unusable" if capture.problem else enrolment_date(capture)
    return Tile(capture.id, kind, detail, capture.problem)


def read_people(gallery: Gallery, model: Model | None) -> list[Tile]:
    """Return a tile for each person, and mark those with captures that `model` cannot use."""
    unusable = Counter(each.name for each in gallery.captures(model=model) if each.problem)
    tiles = []
    for name, captures in gallery.people():
        if unusable[name]:
            problem = f"This model cannot use {unusable[name]} of {counted(captures, 'capture')}."
            tiles.append(Tile(name, name, f"{unusable[name]} unusable", problem))
        else:
            tiles.append(Tile(name, name, counted(captures, "capture")))
    return tiles


def matching(people: Sequence[Tile], search: str) -> list[Tile]:
    """Return the tiles whose title holds every word of `search`, ignoring case and accents."""
    words = _plain(search).split()
    return [each for each in people if all(word in _plain(each.title) for word in words)]


def _plain(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.casefold()
