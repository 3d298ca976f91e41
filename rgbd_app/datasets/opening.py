"""Opening a data set, whose layout is recognised from its path alone."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets import ar, biwi, eurecom, lfw, texas, yale_b
from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.folder.reader import read_folder, read_single_image
from rgbd_app.datasets.listing import (
    ARCHIVE_SUFFIXES,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    is_image,
    list_files,
)
from rgbd_app.datasets.manifest import TABLE_SUFFIXES, find_manifest
from rgbd_app.datasets.manifest_reader import as_dataset, open_manifest, read_manifest
from rgbd_app.datasets.notes import SkipReason, left_out_notes
from rgbd_app.datasets.recordings import PLAN_NAME, read_recordings, split_recordings, unlisted
from rgbd_app.datasets.sample import Dataset, is_video
from rgbd_app.datasets.words import PictureKind, parse_name
from rgbd_app.errors import InputError

_READERS = (
    eurecom.read_eurecom,
    texas.read_texas,
    biwi.read_biwi,
    yale_b.read_yale_b,
    ar.read_ar,
    lfw.read_lfw,
)
_MIN_SHARE = 0.1  # of a folder's images; a few stray files do not make it a public data set
_MAX_CHOICES_SHOWN = 12


def open_dataset(
    path: str | Path,
    *,
    session: str | None = None,
    condition: str | None = None,
    corrections: Corrections | None = None,
) -> Dataset:
    """The samples at `path`, or those of one session or condition. Their images are not read."""
    try:
        dataset = _read(Path(path), corrections or Corrections())
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path.") from error
    if not dataset.samples:
        remedy = f"{path} holds no frames; open a manifest, or a folder of images."
        raise InputError(" ".join([remedy, *dataset.notes]))
    if corrections and dataset.layout != "folder" and not dataset.summary:
        ignored = f"{dataset.name} gives its own people, intrinsics and unit; yours are ignored."
        dataset = replace(dataset, notes=(*dataset.notes, ignored))
    return select(dataset, session=session, condition=condition)


def select(
    dataset: Dataset, *, session: str | None = None, condition: str | None = None
) -> Dataset:
    """The samples of one session or condition, ignoring case. None stands for all."""
    return _pick(_pick(dataset, "session", session), "condition", condition)


def _read(path: Path, corrections: Corrections) -> Dataset:
    if path.is_dir():
        return _read_folder(path, corrections)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}; check the path.")
    if path.suffix.lower() in TABLE_SUFFIXES:
        return read_manifest(path)
    if path.suffix.lower() in (*IMAGE_SUFFIXES, ".raw"):
        return read_single_image(path, corrections)
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        raise InputError(f"{path} is an archive; unpack it, and open the folder that it gives.")
    if path.suffix.lower() in VIDEO_SUFFIXES:
        raise InputError(f"{path} is a video; `rgbd-app record` converts it to a data set.")
    raise InputError(
        f"{path} is not a kind of file that holds frames; open a manifest saved as CSV, "
        "a folder of images, an image or a video. Convert other kinds of video to .mp4."
    )


def _read_folder(folder: Path, corrections: Corrections) -> Dataset:
    if manifest := find_manifest(path.name for path in folder.iterdir()):
        return _read_folder_with_manifest(folder / manifest)
    listing = list_files(folder)
    if listing.files and all(file.lower().endswith(ARCHIVE_SUFFIXES) for file in listing.files):
        raise InputError(
            f"{folder} holds only archives, such as {listing.files[0]}; unpack them first."
        )
    recordings, loose = split_recordings(listing.files)
    recorded, loose = read_recordings(folder, recordings, loose, corrections)
    if (folder / PLAN_NAME).is_file() and (folder / "recordings").is_dir():
        return _noting(recorded, dict.fromkeys(loose, SkipReason.NOT_A_TAKE))
    dataset = _read_public_set(folder, loose) or read_folder(folder, loose, corrections)
    if recordings:
        dataset = _joined(recorded, dataset)
    return _noting(dataset, dict.fromkeys(listing.closed, SkipReason.NO_ACCESS))


def _read_folder_with_manifest(path: Path) -> Dataset:
    manifest = open_manifest(path)
    dataset = as_dataset(manifest)
    with suppress(InputError):  # a folder with too many files to list still opens by its manifest
        others = [file for file in list_files(path.parent).files if file != path.name]
        dataset = _noting(dataset, unlisted(manifest, "", others))
    return dataset


def _read_public_set(folder: Path, files: list[str]) -> Dataset | None:
    """The folder as a public data set, if it is one. Only stray pictures are noted as left out."""
    names = list(filter(is_image, files))
    images = [folder / name for name in names]
    for read in _READERS:
        dataset = read(folder, images)
        if len(dataset.samples) > _MIN_SHARE * len(images):
            used = {sample.labels.file for sample in dataset.samples}
            stray = [name for name in names if name not in used]
            if dataset.has_depth:
                stray = [name for name in stray if not _is_depth(name)]
            return _noting(dataset, dict.fromkeys(stray, SkipReason.NOT_OF_THE_SET))
    return None


def _is_depth(file: str) -> bool:
    return parse_name(file).kind is PictureKind.DEPTH or "_Range" in file  # as Texas names depth


def _joined(recordings: Dataset, others: Dataset) -> Dataset:
    """Recordings, and the pictures that lie among them."""
    dataset = replace(recordings, notes=tuple(dict.fromkeys(recordings.notes + others.notes)))
    if not others.samples:
        return dataset
    return replace(
        dataset,
        samples=[*recordings.samples, *others.samples],
        is_video=False,
        has_depth=recordings.has_depth or others.has_depth,
        summary=others.summary and replace(others.summary, rows=()),
    )


def _noting(dataset: Dataset, left_out: dict[str, SkipReason]) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, *left_out_notes(left_out)))


def _pick(dataset: Dataset, label: str, wanted: str | None) -> Dataset:
    if wanted is None:
        return dataset
    values = [getattr(sample.labels, label) or "" for sample in dataset.samples]
    samples = [
        sample
        for sample, value in zip(dataset.samples, values, strict=True)
        if value.casefold() == str(wanted).casefold()
    ]
    if not samples:
        choices = ", ".join(sorted(set(values) - {""})[:_MAX_CHOICES_SHOWN])
        remedy = f"choose from {choices}" if choices else f"it has no {label}s, so ask for none"
        raise InputError(f'{dataset.name} has no {label} "{wanted}"; {remedy}.')
    is_one = len({sample.labels.recording for sample in samples}) == 1
    return replace(dataset, samples=samples, is_video=is_one and is_video(samples))
