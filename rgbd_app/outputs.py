"""The kinds of file that are written for the user. Each replaces only a file of its own kind.

A kind is recognised by its content, never by its name, and also as earlier releases wrote it.
"""

import mmap
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO
from urllib.parse import quote, unquote

from rgbd_app.atomic import replacing
from rgbd_app.errors import InputError
from rgbd_app.paths import expanded

_SHEET_MARK = rb"Keywords(?:\x00|\s\()rgbd-app faces;([^;]*);([^;]*);"


@dataclass(frozen=True)
class OutputKind:
    """A kind of file that the program writes, such as a report or a model.

    name: what messages call it.
    recognises: says whether a file is of this kind. It is given only ordinary files that are not
        empty.
    """

    name: str
    recognises: Callable[[Path], bool]

    def holds(self, path: Path) -> bool:
        """Whether the file at `path` is of this kind."""
        return path.is_file() and path.stat().st_size > 0 and self.recognises(path)

    def check(self, path: Path) -> None:
        """Raise `InputError` if `writing` would. Call this before any long work."""
        with _explained(path):
            if path.is_dir() or not can_write_in(path.absolute().parent):
                raise InputError(f"Cannot write to {path}; name a file in a writable folder.")
            is_empty = path.is_file() and not path.stat().st_size
            is_taken = path.exists() and not is_empty and not self.holds(path)
        if is_taken:
            raise InputError(
                f"{path} exists and is not {self.name} from rgbd-app, so it was left as it is; "
                "choose another name."
            )

    @contextmanager
    def writing(self, path: str | Path) -> Iterator[IO[bytes]]:
        """An owner-only stream that takes the place of `path` if the block succeeds."""
        self.check(path := expanded(path))
        with _explained(path), replacing(path) as stream:
            yield stream


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be saved ({error.strerror}); choose a writable folder with free space."
        ) from error


class ArrayKind(OutputKind):
    """A .npz or .mat file of array_files.py, whose `header` names this `format`."""

    def __init__(self, name: str, format: str) -> None:
        in_npz = has_header(format)
        in_mat = starts_with(rb"MATLAB 5\.0 .{0,256}" + re.escape(f'"format": "{format}"').encode())
        super().__init__(name, lambda path: in_mat(path) or in_npz(path))
        self.format = format


@dataclass(frozen=True)
class SheetContents:
    """Whom a figure of faces shows: each face's printed caption, and the hash of its input.

    The figure's metadata holds both, so it names nobody whom the page does not name.
    """

    captions: Sequence[str] = ()
    inputs: Sequence[str] = ()

    def metadata(self) -> dict[str, str]:
        """The metadata for a PNG or PDF file, percent-encoded so that neither format alters it."""
        lists = (
            ",".join(quote(each, errors="replace") for each in texts) for texts in astuple(self)
        )
        return {"Keywords": "rgbd-app faces;{};{};".format(*lists)}

    @classmethod
    def read(cls, path: Path) -> "SheetContents | None":
        """A sheet's contents, or None for any other file and for a sheet of version 0.2."""
        if not SHEET.holds(path) or not (found := re.search(_SHEET_MARK, path.read_bytes())):
            return None
        return cls(*([unquote(each) for each in part.split(b",")] for part in found.groups()))


def can_write_in(folder: Path) -> bool:
    """Whether it is a writable folder, or can be made."""
    nearest = next((each for each in (folder, *folder.absolute().parents) if each.exists()), folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def starts_with(pattern: bytes) -> Callable[[Path], bool]:
    """Recognises the files whose bytes match a regular expression from their start."""

    def recognises(path: Path) -> bool:
        with (
            path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return bool(re.match(pattern, content, re.DOTALL))

    return recognises


def has_columns(first: str) -> Callable[[Path], bool]:
    """Recognises the CSV files, marked as UTF-8, whose header begins with these columns."""
    return starts_with(re.escape(first.encode("utf-8-sig")))


def has_header(format_name: str) -> Callable[[Path], bool]:
    """Recognises the .npz files whose `header` array is a JSON object with this `format`."""

    def recognises(path: Path) -> bool:
        import json
        import zlib
        from zipfile import BadZipFile, ZipFile

        from numpy.lib.format import read_array

        try:
            with ZipFile(path) as archive, archive.open("header.npy") as header:
                return json.loads(str(read_array(header)))["format"] == format_name
        except (BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError):
            return False

    return recognises


REPORT = OutputKind(
    "a report", starts_with(rb"\s*<!doctype html>.*Made by rgbd-app [^<]*</footer>")
)
SCORES = OutputKind(
    "a table of scores", has_columns("method,task,run,gallery,probe,subject,enrolled,")
)
ANSWERS = OutputKind(
    "a table of answers", has_columns("method,task,file,subject,session,condition,")
)
VISITS = OutputKind("a table of visits", has_columns("name,start,end,score,source,liveness"))
# Version 0.2 wrote this. It is recognised so that a study can still find a participant in it.
LOG = OutputKind("a recognition log", has_columns("time,name,score,source,frame,liveness"))
PROBES = OutputKind(
    "a table of probes", has_columns("frame,file,subject,session,condition,outcome,")
)
MODEL = OutputKind("a model", has_header("rgbd-app model"))
MESH = OutputKind(
    "a mesh", starts_with(rb"ply\n[^\n]*\ncomment millimetres; x right, y up, z towards")
)
FEATURES = ArrayKind("a file of features", "rgbd-app features")
SCORE_MATRICES = ArrayKind("a file of scores", "rgbd-app scores")
TABLE_CSV = OutputKind("a report's table", has_columns("rgbd-app table,"))
TABLE_TEX = OutputKind("a report's table", starts_with(rb"% A table made by rgbd-app\."))
PLOT_SVG = OutputKind("a plot", starts_with(rb"<\?xml.{0,2000}<dc:title>rgbd-app</dc:title>"))
PLOT_PDF = OutputKind(
    "a plot", starts_with(rb"%PDF-.*/Creator \(rgbd-app\)\s+/Producer \(Matplotlib")
)
SHEET = OutputKind("a figure of faces", starts_with(rb"(?:\x89PNG.{0,500}|%PDF-.*)" + _SHEET_MARK))
KINDS = (
    *(REPORT, SCORES, ANSWERS, VISITS, LOG, PROBES, MODEL, MESH, FEATURES, SCORE_MATRICES),
    *(TABLE_CSV, TABLE_TEX, PLOT_SVG, PLOT_PDF, SHEET),
)


def kind_of(path: Path) -> OutputKind | None:
    return next((kind for kind in KINDS if kind.holds(path)), None)
