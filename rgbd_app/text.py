"""Escaping users' text for spreadsheets, LaTeX and file names, and helpers for messages."""

import re
from collections.abc import Iterable
from decimal import Decimal

# A spreadsheet runs a cell that starts with one of these. The quotes keep the escape reversible.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# A spreadsheet that expects another separator starts a new cell at it, even inside quotes.
_INNER_FORMULA = re.compile(r"""([;\t|\r\n][ "]*)('*[=+\-@])""")
_INNER_ESCAPE = re.compile(r"""([;\t|\r\n][ "]*)'('*[=+\-@])""")
_LATEX = {
    **{each: rf"\{each}" for each in "&%$#_{}"},
    # After a row's end, LaTeX would take [, ] and * as options. The others would form ligatures.
    **{each: f"{{{each}}}" for each in "[]*-`'"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    "→": r"$\rightarrow$",
    "β": r"$\beta$",
}
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_LONGEST_STEM = 50  # at four bytes a character, this leaves room in a 255-byte file name


def spreadsheet_cell(text: str) -> str:
    """`text` as a CSV cell that a spreadsheet shows and does not run."""
    text = _INNER_FORMULA.sub(r"\1'\2", text)
    return f"'{text}" if _FORMULA.match(text) else text


def from_spreadsheet_cell(cell: str) -> str:
    """The inverse of `spreadsheet_cell`."""
    if "'" not in cell:
        return cell
    return _INNER_ESCAPE.sub(r"\1\2", cell[1:] if cell[0] == "'" and _FORMULA.match(cell) else cell)


def latex_text(text: str) -> str:
    """`text` as one line that LaTeX prints and does not run."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(str.maketrans(_LATEX))


def from_latex_text(source: str) -> str:
    """The inverse of `latex_text`."""
    plain = {escape: character for character, escape in _LATEX.items()}
    return re.sub("|".join(map(re.escape, plain)), lambda found: plain[found[0]], source)


def file_stem(text: str) -> str:
    """`text` as one harmless part of a path. Different texts may give the same stem."""
    stem = re.sub(r"[^\w-]+", "_", text)[:_LONGEST_STEM].strip("_-") or "unnamed"
    return f"{stem}_" if _WINDOWS_DEVICE.fullmatch(stem) else stem


def lost_zeros(enrolled: Iterable[str], subjects: Iterable[str | None]) -> list[str]:
    """A warning, in a list, if a subject and an enrolled name differ only as 7 and 007 do."""
    known, given = set(enrolled), set(filter(None, subjects))
    numbers = {_number(name): name for name in sorted(known - given)}
    pairs = [
        (numbers[n], name) for name in sorted(given - known) if (n := _number(name)) in numbers
    ]
    if not pairs:
        return []
    others = f", as are {counted(len(pairs) - 1, 'more such pair')}" if pairs[1:] else ""
    return [
        f'The enrolled "{pairs[0][0]}" and the subject "{pairs[0][1]}" are taken for different '
        f"people{others}. A spreadsheet drops the zeros from a number when it saves a manifest; "
        "spell the names alike, and keep that column as text."
    ]


def _number(name: str) -> str:
    """A number as a spreadsheet saves it again. Any other name stays as it is."""
    return f"{Decimal(name).normalize():f}" if re.fullmatch(r"\d+(\.\d+)?", name) else name


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """A number with its noun: "1 capture", "2,000 captures"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
