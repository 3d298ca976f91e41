"""Export and import of people.

An export is a manifest data set, so it also replays, trains and evaluates. export.json, written
last, gives its version and, for each row, where the face is and the hashes of its pixels.
"""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_app.atomic import replacing
from rgbd_app.datasets.manifest import MANIFEST_HEADER, MANIFEST_NAME, manifest_line, read_manifest
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.errors import GalleryError, InputError
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.gallery.gallery import CaptureInfo, Gallery, clean_name
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.imaging.files import check_file, write_color, write_depth
from rgbd_app.imaging.frame import Box, Use
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress

FORMAT, VERSION = "rgbd-app export", 1
CONTENTS_NAME = "export.json"
_IMAGES = "captures"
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
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GalleryError(f"{folder} exists and is not an empty folder; export to a new one.")
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        (folder / _IMAGES).mkdir(mode=0o700)
        try:
            _write(gallery, captures, folder, progress)
        finally:
            if not (folder / CONTENTS_NAME).exists():  # leave no faces behind in half an export
                shutil.rmtree(folder / _IMAGES)
                (folder / MANIFEST_NAME).unlink(missing_ok=True)
    except OSError as error:
        raise GalleryError(
            f"Cannot export to {folder} ({error.strerror}); "
            "choose a folder that you can write to and that has free space."
        ) from error
    return len(captures)


def import_gallery(
    gallery: Gallery, path: Path, model: Model, progress: Progress = no_progress
) -> Imported:
    """Add an export's people; a known name gains the captures. Nothing changes if it is damaged."""
    folder = path.parent if path.name in (MANIFEST_NAME, CONTENTS_NAME) else path
    rows = _read_rows(folder)
    people: dict[str, list[tuple[Sample, Any]]] = {}
    for done, (sample, entry) in enumerate(rows):
        progress("Checking the export", done, len(rows))
        _read_capture(folder, sample, entry)
        people.setdefault(clean_name(sample.labels.subject or ""), []).append((sample, entry))
    added, problems = 0, []
    for done, (name, own_rows) in enumerate(people.items()):
        progress("Importing", done, len(people))
        views = [View(_read_capture(folder, *row)) for row in own_rows]
        owners = {gallery.owner(view.capture) or name for view in views} - {name}
        problems += [f"A capture of {name} is already enrolled as {o}." for o in sorted(owners)]
        added += gallery.add(name, views, model)
    failures = reencode(gallery, model, progress)
    problems += [f"{each.name}: {each.problem}" for each in failures if each.name in people]
    return Imported(added, len(rows) - added, problems)


def _write(
    gallery: Gallery, captures: Sequence[CaptureInfo], folder: Path, progress: Progress
) -> None:
    lines, entries = [MANIFEST_HEADER], {}
    for done, info in enumerate(captures):
        progress("Exporting", done, len(captures))
        capture = gallery.capture(info.id)
        frame, stem = capture.frame, f"{_IMAGES}/{done + 1:06}"
        color = depth = None
        if frame.color is not None:
            color = f"{stem}_color.png"
            write_color(folder / color, frame.color)
        if frame.depth_mm is not None:
            depth = f"{stem}_depth.{'png' if _fits_png(frame.depth_mm) else 'npy'}"
            write_depth(folder / depth, frame.depth_mm)
        labels = Labels(subject=info.name, condition=capture.condition, session=capture.session)
        lines.append(manifest_line(labels, color=color, depth=depth, camera=frame.camera))
        entries[color or depth] = {
            "box": capture.box,
            "corner": capture.corner,
            "sha256": [digest.hex() for digest in capture.digests],
        }
    with replacing(folder / MANIFEST_NAME) as stream:
        stream.write("".join(lines).encode())
    with replacing(folder / CONTENTS_NAME) as stream:
        contents = {"format": FORMAT, "version": VERSION, "captures": entries}
        stream.write(json.dumps(contents).encode())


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
        capture = Capture(frame, box, (left, top), labels.condition, labels.session)
        is_intact = [digest.hex() for digest in capture.digests] == entry["sha256"]
    except InputError as error:
        raise _damaged(folder, f"the images of {labels.file} cannot be read") from error
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise _damaged(folder, f"{CONTENTS_NAME} cannot be read") from error
    if not (is_intact and all(abs(number) < 4 * max(frame.shape) for number in box)):
        raise _damaged(folder, f"{labels.file} has been changed")
    return capture


def _damaged(folder: Path, cause: str) -> GalleryError:
    return GalleryError(f"The export {folder} is damaged: {cause}; copy or export it again.")
