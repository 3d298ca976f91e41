"""People's names: how a typed one is stored, and how a stored one is found."""

import re
import unicodedata
from contextlib import suppress

from rgbd_app.errors import InputError

LONGEST_NAME = 200
# Pasted text often carries invisible zero-width spaces, soft hyphens and direction marks.
_STRAYS = re.compile("[\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202c\u2060-\u2069\ufeff]")
_JOINERS = "\u200c\u200d"  # Persian, the Indic scripts and emoji are spelled with them
_LOOSE_JOINERS = re.compile(rf"(?<![^\x00-\u052f])[{_JOINERS}]+|[{_JOINERS}]+$")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_SHOWN = re.compile(r"<U\+([0-9A-F]{4,5})>")
_FLAG_TAGS = range(0xE0020, 0xE0080)  # they spell an emoji's flag


def clean_name(text: str) -> str:
    """A new name as it will be stored, without the invisible characters that it may have."""
    name = stored_name(_LOOSE_JOINERS.sub("", _STRAYS.sub("", text).strip()) or text)
    name = "".join(" " if unicodedata.category(letter) == "Zs" else letter for letter in name)
    if all(unicodedata.category(each)[0] in "CMZ" or each in _BLANK_LETTERS for each in name):
        raise InputError("A name must have a character that can be seen.")
    if hidden := [letter for letter in name if _is_hidden(letter, name)]:
        raise InputError(
            f"A name must be one line of visible text, and this holds U+{ord(hidden[0]):04X}; "
            "type it again instead of pasting it."
        )
    return name


def stored_name(text: str) -> str:
    """A name with its invisible characters kept, because a gallery of 0.2 may hold such names."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name must have 1 to {LONGEST_NAME} characters, not {len(name):,}.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError("A name must be one line of text, without tabs or control characters.")
    return name


def spellings(text: str) -> tuple[str, ...]:
    """The names under which the person that `text` means may be stored, the likeliest first."""
    names = [stored_name(text)]
    with suppress(InputError):
        names.append(stored_name(_SHOWN.sub(lambda code: chr(int(code[1], 16)), text)))
    with suppress(InputError):
        names.append(clean_name(text))
    return tuple(dict.fromkeys(names))


def shown(name: str) -> str:
    """A name with its invisible characters written as <U+XXXX>, which `spellings` reads back."""
    return "".join(f"<U+{ord(each):04X}>" if _is_hidden(each, name) else each for each in name)


def _is_hidden(letter: str, name: str) -> bool:
    if letter in _JOINERS or (ord(letter) in _FLAG_TAGS and "\N{WAVING BLACK FLAG}" in name):
        return False
    return letter in _BLANK_LETTERS or unicodedata.category(letter) in ("Cf", "Zl", "Zp")
