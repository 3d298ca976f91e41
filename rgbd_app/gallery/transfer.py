"""Export and import of people.

An export is a manifest data set, so it also replays, trains and evaluates. Its export.json is
written last. That file gives the format's version and, for each row, the face's box and the hashes
of the pixels, both before and after bystanders were blanked.
"""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from rgbd_app.atomic import private_file, replacing
from rgbd_app.datasets.manifest import MANIFEST_HEADER, MANIFEST_NAME, manifest_line
from rgbd_app.datasets.manifest_reader import read_manifest
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import Cancelled, GalleryError, InputError
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture, Digests, View
from rgbd_app.gallery.gallery import CaptureInfo, Gallery
from rgbd_app.gallery.names import stored_name
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.imaging.files.checks import check_file
from rgbd_app.imaging.files.color import encode_color
from rgbd_app.imaging.files.depth import encode_depth
from rgbd_app.imaging.files.infrared import encode_infrared
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.model.model import Model
from rgbd_app.paths import data_home
from rgbd_app.progress import Progress, no_progress

FORMAT, VERSION = "rgbd-app export", 2
_VERSION_WITHOUT_INFRARED = 1  # which earlier releases can import
CONTENTS_NAME = "export.json"
_IMAGES = "captures"
_MARK, _UNFINISHED = ".unfinished-export", "unfinished-exports"
_DEEPEST_PNG_MM = 65534


@dataclass(frozen=True)
class Imported:
    added: int
    already_there: int
    problems: list[str]


def export_gallery(
    gallery: Gallery,
    folder: Path,
    progress: Progress = no_progress,
    *,
    names: Iterable[str] | None = None,
) -> int:
    """Write everyone, or `names`, to a new or empty folder. Returns the number of captures."""
    captures = [c for name in ([None] if names is None else names) for c in gallery.captures(name)]
    if not captures:
        raise GalleryError(f"Nobody is enrolled in {gallery.path}, so there is nothing to export.")
    try:
        erase_unfinished_exports()
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise GalleryError(f"{folder} exists and is not an empty folder; export to a new one.")
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The slow work goes into a file with no name, which vanishes if the process is killed.
        with tempfile.TemporaryFile(dir=folder) as draft:
            with ZipFile(draft, "w") as archive:
                contents = _write(gallery, captures, archive, progress)
            with ZipFile(draft) as archive, _erased_unless_finished(folder):
                for name in archive.namelist():
                    private_file(folder / name).write_bytes(archive.read(name))
                if len(list((folder / _IMAGES).iterdir())) != len(archive.namelist()) - 1:
                    raise GalleryError(f"Files went from {folder} meanwhile; export again.")
                with replacing(folder / CONTENTS_NAME) as stream:
                    stream.write(contents)
    except OSError as error:
        raise GalleryError(
            f"Cannot export to {folder} ({error.strerror}); "
            "choose a folder that you can write to and that has free space."
        ) from error
    return len(captures)


def import_gallery(
    gallery: Gallery, path: Path, model: Model, progress: Progress = no_progress
) -> Imported:
    """Add all of an export's people, or none. A known name gains the captures."""
    folder = path.parent if path.name in (MANIFEST_NAME, CONTENTS_NAME) else path
    rows, finder = _read_rows(folder), FaceFinder()
    names = [stored_name(sample.labels.subject or "") for sample, _ in rows]
    blanked, problems = {}, []  # the search is slow, so it is done before the gallery is locked
    for done, (name, row) in enumerate(zip(names, rows, strict=True)):
        progress("Checking the export", done, len(rows))
        capture = _read_capture(folder, *row)
        if (owner := gallery.owner(capture)) not in (None, name):
            problems.append(f"A capture of {name} is already enrolled as {owner}.")
        if not owner and (alone := capture.without_bystanders(finder)) is not capture:
            blanked[done] = alone

    def views() -> Iterator[tuple[str, View]]:
        for done, (name, row) in enumerate(zip(names, rows, strict=True)):
            progress("Importing", done, len(rows))
            yield name, View(blanked.get(done) or _read_capture(folder, *row))

    try:
        added = gallery.add_all(views(), model)
    except GalleryError as error:
        raise GalleryError(f"{error} Nothing was imported.") from error
    try:
        failures, people = reencode(gallery, model, progress), set(names)
        problems += [f"{each.name}: {each.problem}" for each in failures if each.name in people]
    except (Cancelled, GalleryError) as error:
        problems.append(f"{error} Everyone was imported, and will be encoded when next needed.")
    return Imported(added, len(rows) - added, problems)


def erase_unfinished_exports() -> list[Path]:
    """Erase the faces that killed exports left behind. Returns the folders that had any."""
    erased, notes = [], []
    with suppress(OSError):
        notes = list((data_home() / _UNFINISHED).iterdir())
    for note in notes:
        with suppress(OSError):  # a disk that is away is tried again next time
            folder = Path(os.fsdecode(note.read_bytes()))
            if _erase_unfinished(folder):
                erased.append(folder)
            if folder.parent.exists():
                note.unlink()
    return erased


@contextmanager
def _erased_unless_finished(folder: Path) -> Iterator[None]:
    """Erase the export if the block fails. If it is killed, a note lets a later run do that."""
    note = data_home() / _UNFINISHED / uuid.uuid4().hex
    try:
        with suppress(OSError), replacing(note) as stream:
            stream.write(os.fsencode(folder.absolute()))
        (folder / _MARK).touch()
        (folder / _IMAGES).mkdir(mode=0o700)
        yield
    finally:
        _erase_unfinished(folder)
        with suppress(OSError):
            note.unlink()
            note.parent.rmdir()


def _erase_unfinished(folder: Path) -> bool:
    """Erase an export that is marked as unfinished, and return whether there was one."""
    is_unfinished = (folder / _MARK).exists() and not (folder / CONTENTS_NAME).exists()
    if is_unfinished:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder / _IMAGES)
        for file in (folder / MANIFEST_NAME, *folder.glob(f".{CONTENTS_NAME}.*")):
            file.unlink(missing_ok=True)
    (folder / _MARK).unlink(missing_ok=True)
    return is_unfinished


def _write(
    gallery: Gallery, captures: Sequence[CaptureInfo], archive: ZipFile, progress: Progress
) -> bytes:
    """Put the pictures and the manifest in `archive`. Returns what export.json is to hold."""
    lines, entries, version = [MANIFEST_HEADER], {}, _VERSION_WITHOUT_INFRARED
    finder = FaceFinder()
    for done, info in enumerate(captures):
        progress("Exporting", done, len(captures))
        capture = gallery.capture(info.id).without_bystanders(finder)  # 0.2 did not blank them
        files = {}
        for column, suffix, content in _encoded(capture.frame):
            files[column] = f"{_IMAGES}/{done + 1:06}_{column}{suffix}"
            archive.writestr(files[column], content)
        if "infrared" in files:
            version = VERSION
        labels = Labels(subject=info.name, condition=capture.condition, session=capture.session)
        lines.append(manifest_line(labels, camera=capture.frame.camera, timestamp=None, **files))
        entries[next(iter(files.values()))] = {
            "box": capture.box,
            "corner": capture.corner,
            "source_digests": capture.source_digests,
            "sha256": Digests.of(capture.frame).hex(),
            "original": capture.original and capture.original.hex(),
        }
    archive.writestr(MANIFEST_NAME, "".join(lines))
    return json.dumps({"format": FORMAT, "version": version, "captures": entries}).encode()


def _encoded(frame: Frame) -> Iterator[tuple[str, str, bytes]]:
    """The column, suffix and content of each of the frame's files."""
    if frame.color is not None:
        yield "color", ".png", encode_color(frame.color, ".png")
    if frame.depth_mm is not None:
        suffix = ".png" if _fits_png(frame.depth_mm) else ".npy"
        yield "depth", suffix, encode_depth(frame.depth_mm, suffix)
    if frame.infrared is not None:
        yield "infrared", ".png", encode_infrared(frame.infrared, ".png")


def _fits_png(depth_mm: np.ndarray) -> bool:
    return np.array_equal(depth_mm, np.clip(np.rint(depth_mm), 0, _DEEPEST_PNG_MM))


def _read_rows(folder: Path) -> list[tuple[Sample, Any]]:
    """Each row of the manifest, with its entry in export.json."""
    if not (folder / CONTENTS_NAME).is_file():
        raise GalleryError(
            f"{folder} is not a finished export, as it has no {CONTENTS_NAME}; "
            "choose the folder that an export made, or enrol from it if it is a data set."
        )
    try:
        check_file(folder / CONTENTS_NAME)
        contents = json.loads((folder / CONTENTS_NAME).read_bytes())
        if contents["format"] != FORMAT:
            raise GalleryError(f"{folder} is another program's export; choose one of rgbd-app's.")
        if contents["version"] > VERSION:
            raise GalleryError(
                f"{folder} was exported by a newer version of rgbd-app; upgrade to import it."
            )
        entries = dict(contents["captures"])
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(folder, f"{CONTENTS_NAME} cannot be read") from error
    samples = read_manifest(folder / MANIFEST_NAME).samples
    if len(samples) != len(entries) or {sample.labels.file for sample in samples} != set(entries):
        raise _damaged(folder, f"{MANIFEST_NAME} does not list the captures that were exported")
    return [(sample, entries[sample.labels.file]) for sample in samples]


def _read_capture(folder: Path, sample: Sample, entry: Any) -> Capture:
    labels = sample.labels
    if not (folder / str(labels.file)).resolve().is_relative_to(folder.resolve()):
        raise _damaged(folder, f"{labels.file} lies outside it")
    try:
        frame = sample.load(Use.RGBD)
        box, (left, top) = Box(*map(float, entry["box"])), map(int, entry["corner"])
        original = Digests.from_hex(entry["original"]) if entry.get("original") else None
        tags = labels.condition, labels.session
        source = tuple(map(str, entry.get("source_digests", ())))
        capture = Capture(frame, box, (left, top), *tags, original=original, source_digests=source)
        is_intact = Digests.of(frame).hex() == entry["sha256"]
    except InputError as error:
        raise _damaged(folder, f"the images of {labels.file} cannot be read") from error
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise _damaged(folder, f"{CONTENTS_NAME} cannot be read") from error
    if not (is_intact and all(abs(number) < 4 * max(frame.shape) for number in box)):
        raise _damaged(folder, f"{labels.file} has been changed")
    return capture


def _damaged(folder: Path, cause: str) -> GalleryError:
    return GalleryError(f"The export {folder} is damaged: {cause}; copy or export it again.")
