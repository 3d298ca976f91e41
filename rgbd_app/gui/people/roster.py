"""The gallery's people as tiles, and searching them."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gui.people.tiles import Tile
from rgbd_app.model.model import Model
from rgbd_app.text import counted


def read_people(gallery: Gallery, model: Model | None) -> list[Tile]:
    """One tile a person, keyed by name. It marks those with captures that `model` cannot use."""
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
    """Those whose name holds every word of `search`, whatever the case and accents."""
    words = _plain(search).split()
    return [each for each in people if all(word in _plain(each.title) for word in words)]


def _plain(text: str) -> str:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.casefold()
