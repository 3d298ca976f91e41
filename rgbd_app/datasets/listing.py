"""The files under a folder that may be data, from which its layout is recognised."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from rgbd_app.datasets.columns import IMAGES
from rgbd_app.datasets.manifest import MANIFEST_NAME, is_recorded
from rgbd_app.datasets.notes import SkipReason
from rgbd_app.datasets.table import WORKBOOK_SUFFIXES
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.opening import ARRAY_SUFFIXES, COLOR_SUFFIXES

MAX_ENTRIES = 500_000  # so that opening a whole disk by mistake comes to an end
IMAGE_SUFFIXES = (*COLOR_SUFFIXES, *ARRAY_SUFFIXES)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".r3d")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".avi", ".webm", ".mpg", ".mpeg", ".wmv", ".flv"),
    *(".3gp", ".mts", ".m2ts", ".ts", ".ogv", ".mjpeg", ".mjpg"),
)
_RECORDED_FOLDERS = (*IMAGES, "landmarks")
_REASONS = {
    SkipReason.RECORDING: (*VIDEO_SUFFIXES, ".bag", ".db3"),
    SkipReason.TABLE: (".csv", ".tsv", *WORKBOOK_SUFFIXES),
    SkipReason.ARCHIVE: ARCHIVE_SUFFIXES,
    SkipReason.FORMAT: (
        *(".jxl", ".jp2", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
        *(".npz", ".mat", ".h5", ".hdf5", ".pkl", ".pt", ".sens", ".oni", ".dpt", ".dat", ".depth"),
    ),
}
# Everything else counts as data, so a kind of file that nobody thought of is reported.
_NO_DATA = re.compile(
    r"(?is)\..*|~\$.*|(readme|licen[cs]e|copying|notes?)(\.(txt|rst))?"
    r"|desktop\.ini|(study|export)\.json"
    r"|.*\.(md|pdf|docx?|html?|py|ipynb|sh|bat|m|log|db|db-\w+|lnk|url|aae|xmp|md5|sha256)"
)
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Listing:
    """The files under a folder, as relative paths with `/`. Frame 2 comes before frame 10."""

    files: list[str]
    closed: list[str] = field(default_factory=list)  # folders that could not be entered


def list_files(root: Path, enters: Callable[[str], bool] = lambda folder: True) -> Listing:
    """Every file at any depth that is neither hidden nor a document or a program.

    The frames of our own recordings are left to their manifests, so that thousands open quickly.
    """
    listing, seen = Listing([]), 0
    waiting = [("", True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            listing.files.append(path)
            continue
        try:
            entries = _entries(os.path.join(root, path), MAX_ENTRIES - seen)  # noqa: PTH118
        except PermissionError:
            if not path:
                raise
            listing.closed.append(path)
            continue
        if (seen := seen + len(entries)) > MAX_ENTRIES:
            raise InputError(f"{root} holds over {MAX_ENTRIES:,} files; open a folder inside it.")
        for name in sorted(entries, key=_natural_order, reverse=True):
            if not entries[name]:
                waiting.append((path + name, False))
            elif enters(path + name):
                waiting.append((f"{path}{name}/", True))
    return listing


def list_images(root: Path) -> list[Path]:
    return [root / file for file in list_files(root).files if is_image(file)]


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def why_unread(file: str, default: SkipReason = SkipReason.NO_FRAME) -> SkipReason:
    """The reason to give for leaving out a file, if its suffix tells one, or else `default`."""
    name = file.lower()
    return next((why for why, ends in _REASONS.items() if name.endswith(ends)), default)


def _entries(folder: str, limit: int) -> dict[str, bool]:
    """A folder's entries, each with whether it is a folder. It stops just past `limit`."""
    entries = {}
    with os.scandir(folder) as found:
        for entry in found:
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            if not (_is_no_data(entry.name, is_folder) or (is_folder and _loops(entry))):
                entries[entry.name] = is_folder
            if len(entries) > limit:
                break
    if MANIFEST_NAME in entries and is_recorded(folder + MANIFEST_NAME):
        return {name: each for name, each in entries.items() if name not in _RECORDED_FOLDERS}
    return entries


def _is_no_data(name: str, is_folder: bool) -> bool:
    if is_folder:
        return name.startswith((".", "__MACOSX", "__pycache__", "@eaDir"))
    return _NO_DATA.fullmatch(name) is not None


def _loops(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and any(up.samefile(entry) for up in Path(entry).absolute().parents)


def _natural_order(name: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda number: number[0].zfill(20), name.casefold()), name
