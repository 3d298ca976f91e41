"""Reading a manifest as a data set."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from rgbd_app.datasets.columns import IMAGES, find_columns, names_images
from rgbd_app.datasets.manifest import (
    MANIFEST_NAME,
    RECORDED_HEADERS,
    find_manifest,
    manifest_cells,
)
from rgbd_app.datasets.manifest_row import ManifestTable, RowLoader, as_label
from rgbd_app.datasets.notes import file_examples
from rgbd_app.datasets.sample import Cells, Dataset, Labels, Sample, are_video_frames
from rgbd_app.datasets.table import WORKBOOK_SUFFIXES, TableRow, TextTable, read_table
from rgbd_app.errors import InputError
from rgbd_app.text import counted

_NO_INTRINSICS = (
    "Where no intrinsics are given, the focal length is estimated from each face and the "
    "real-size check is skipped. --intrinsics, or a manifest's fx, fy, cx and cy columns, "
    "supply them."
)


def read_manifest(path: Path) -> Dataset:
    """The frames that the CSV file lists. A bad row becomes a sample that fails when loaded."""
    return as_dataset(open_manifest(path))


def open_manifest(path: Path) -> ManifestTable:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(
            f'{path} is a workbook; save it from Excel as "CSV UTF-8", named {MANIFEST_NAME}.'
        )
    table = read_table(path, IMAGES, names_images)
    return ManifestTable(path, table, find_columns(path, table))


def read_rows(folder: Path, rows: Sequence[Cells]) -> Dataset:
    """The data set that these rows would give if they were saved as the folder's manifest."""
    path = folder / MANIFEST_NAME
    header, *lines = manifest_cells(rows)
    numbered = [TableRow(*each) for each in enumerate(lines, 2)]
    table = TextTable(header, numbered, ",", ends_in_newline=True)
    manifest = ManifestTable(path, table, find_columns(path, table), is_saved=False)
    return replace(as_dataset(manifest), layout="folder")


def as_dataset(manifest: ManifestTable, within: str = "") -> Dataset:
    """A sample for each row.

    within: the manifest's folder, relative to a larger data set that it is a part of.
    """
    path, notes = manifest.path, list(manifest.columns.notes)
    if _was_cut_short(manifest.table):
        manifest.table.rows.pop()
        shown = posixpath.join(within, path.name)
        notes.append(f"The last row of {shown} was cut short, and is left out.")
    depths = manifest.column("depth")
    if any(depth and not cx for depth, cx in zip(depths, manifest.column("cx"), strict=True)):
        notes.append(_NO_INTRINSICS)

    takes = manifest.labels("recording")
    times = [manifest.timestamp(cell) for cell in manifest.column("timestamp")]
    videos = _videos(manifest, takes, times)
    is_one_video = len(set(takes)) == len(videos) == 1
    manifest.expects_depth = is_one_video and any(depths)
    if stills := sorted(filter(None, set(takes) - videos)):
        notes.append(
            f"The recording {stills[0]} is read as stills, since a video has rising timestamps "
            "and at most one subject."
        )
    prefix = f"{within}/" if within else ""
    recordings: dict[str | None, str | None]
    if is_one_video:
        recordings = dict.fromkeys(videos, within or None)
    else:
        recordings = {take: prefix + take for take in videos if take}

    labels = _labels(manifest, prefix, map(recordings.get, takes))
    loaders = [RowLoader(manifest, *row) for row in manifest.table.rows]
    samples = list(map(Sample, labels, loaders, times))

    refusal = None
    unpaired = [each.unpaired for each in loaders] if any(manifest.column("unpaired")) else []
    if refused := list(compress(samples, unpaired)):
        files = list(dict.fromkeys(filter(None, unpaired)))
        manifest.refusal = (
            f"{counted(len(files), 'depth file')} ({file_examples(files)}) cannot be read with a "
            f"picture such as {refused[0].labels.file}, so liveness cannot be checked; give each "
            "frame's files one name, time or row of a manifest, or choose colour alone (--use rgb)."
        )
        notes.insert(0, manifest.refusal)
        refusal = manifest.refusal if len(refused) == len(samples) else None
    name = path.absolute().parent.name if find_manifest([path.name]) else path.stem
    return Dataset(name, "manifest", samples, is_one_video, tuple(notes), any(depths), refusal)


def _labels(manifest: ManifestTable, prefix: str, recordings: Iterable[str | None]) -> list[Labels]:
    """Each row's labels. Its `file` is its first image, after `prefix`."""
    images = zip(*map(manifest.column, IMAGES), strict=True)
    files = (as_label(color or depth or infrared) for color, depth, infrared in images)
    subjects, conditions, sessions = map(manifest.labels, ("subject", "condition", "session"))
    return [
        Labels(
            file=file and prefix + file.replace("\\", "/"),
            subject=subject,
            condition=condition,
            session=session,
            recording=recording,
        )
        for file, subject, condition, session, recording in zip(
            files, subjects, conditions, sessions, recordings, strict=True
        )
    ]


def _videos(
    manifest: ManifestTable, takes: Sequence[str | None], times: Sequence[float | None]
) -> set[str | None]:
    """The values of the `recording` column whose rows are a video. None stands for empty cells."""
    subjects = manifest.labels("subject")
    rows = defaultdict(list)
    for row, take in enumerate(takes):
        rows[take].append(row)
    return {
        take
        for take, own in rows.items()
        if are_video_frames([times[row] for row in own], (subjects[row] for row in own))
    }


def _was_cut_short(table: TextTable) -> bool:
    """Whether the table is a recording's, and a crash left its last row unfinished."""
    if tuple(table.columns) not in RECORDED_HEADERS or not table.rows or table.ends_in_newline:
        return False
    return len(table.rows[-1].cells) < len(table.columns)
