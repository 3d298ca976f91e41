"""A folder of recordings, or of any manifests, as one data set."""

import posixpath
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.folder.people import find_people
from rgbd_app.datasets.folder.pictures import grouped
from rgbd_app.datasets.listing import why_unread
from rgbd_app.datasets.manifest import MANIFEST_NAME, find_manifest
from rgbd_app.datasets.manifest_reader import as_dataset, open_manifest
from rgbd_app.datasets.manifest_row import ManifestTable
from rgbd_app.datasets.notes import (
    SkipReason,
    examples,
    left_out_notes,
)
from rgbd_app.datasets.sample import Dataset, FolderSummary
from rgbd_app.errors import InputError
from rgbd_app.text import counted

PLAN_NAME = "study.json"  # a folder with this file is a study, whose data is its recordings alone
_MOST_NOTES = 5


def split_recordings(files: Sequence[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Each manifest with the other files under its folder, and the files that are under none."""
    named = grouped((file for file in files if "manifest." in file.lower()), posixpath.dirname)
    manifests = {
        folder: posixpath.join(folder, name)
        for folder, own in named.items()
        if (name := find_manifest(map(posixpath.basename, own)))
    }
    if not manifests:
        return {}, list(files)
    recordings: dict[str, list[str]] = {}
    loose = []
    for file in files:
        parts = file.split("/")
        above = ("/".join(parts[:level]) for level in range(len(parts)))
        if manifest := next(filter(None, map(manifests.get, above)), None):
            others = recordings.setdefault(manifest, [])
            if file != manifest:
                others.append(file)
        else:
            loose.append(file)
    return recordings, loose


def unlisted(manifest: ManifestTable, folder: str, files: Sequence[str]) -> dict[str, SkipReason]:
    """Those of `files` that the manifest in `folder` does not name, each with its reason."""
    listed = manifest.listed_files(folder) if files else set()
    return {
        file: why_unread(file, SkipReason.UNLISTED)
        for file in files
        if unicodedata.normalize("NFC", file) not in listed
    }


def read_recordings(
    root: Path, recordings: dict[str, list[str]], loose: list[str], corrections: Corrections
) -> tuple[Dataset, list[str]]:
    """Join the manifests into one data set. If none has a subject, the folders name the people.

    Also return those of the `loose` files that no manifest names by a path such as `../a.png`.
    """
    parts: dict[str, Dataset] = {}
    left_out: dict[str, SkipReason] = {}
    problems = []
    listed: set[str] = set()
    for path, others in recordings.items():
        folder = posixpath.dirname(path)
        try:
            manifest = open_manifest(root / path)
        except InputError as error:
            problems.append(f"Left out {folder}: {error}")
        else:
            parts[folder] = as_dataset(manifest, folder)
            left_out |= unlisted(manifest, folder, others)
            listed |= manifest.listed_files(folder) if loose else set()
    nameless = [
        folder
        for folder, part in parts.items()
        if not any(sample.labels.subject for sample in part.samples)
    ]
    notes = list(dict.fromkeys([*problems, *(n for part in parts.values() for n in part.notes)]))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such remarks."]
    summary = None
    if len(nameless) == len(parts):
        people = find_people(
            [(tuple(folder.split("/")), "") for folder in parts], corrections.people
        )
        for (folder, part), own in zip(parts.items(), people.labels, strict=True):
            parts[folder] = _named(part, own.subject)
        summary = FolderSummary(people=people.origin, levels=people.levels)
        if people.origin and corrections.people is None:
            names = examples(each.subject for each in people.labels if each.subject)
            notes.append(f"No recording names its subject, so their folders do: {names}.")
        notes += people.notes
    elif nameless:
        notes.append(
            f"{counted(len(nameless), 'recording names', 'recordings name')} nobody "
            f"({examples(nameless)}); fill in the subject column of its {MANIFEST_NAME}."
        )
    dataset = Dataset(
        root.absolute().name,
        "recordings",
        [sample for part in parts.values() for sample in part.samples],
        len(parts) == 1 and all(part.is_video for part in parts.values()),
        (*notes, *left_out_notes(left_out)),
        has_depth=any(part.has_depth for part in parts.values()),
        summary=summary,
    )
    return dataset, [file for file in loose if unicodedata.normalize("NFC", file) not in listed]


def _named(dataset: Dataset, subject: str | None) -> Dataset:
    samples = [replace(s, labels=replace(s.labels, subject=subject)) for s in dataset.samples]
    return replace(dataset, samples=samples)
