"""Recognising a data set's layout from its path alone."""

from dataclasses import replace
from pathlib import Path

from rgbd_app.datasets import biwi, eurecom, lfw, texas, yale_b
from rgbd_app.datasets.listing import IMAGE_SUFFIXES, list_images
from rgbd_app.datasets.manifest import MANIFEST_NAME, is_video, read_manifest
from rgbd_app.datasets.plain_folder import read_plain_folder, read_single_image
from rgbd_app.datasets.sample import Dataset
from rgbd_app.errors import InputError

_READERS = (
    eurecom.read_eurecom,
    texas.read_texas,
    biwi.read_biwi,
    yale_b.read_yale_b,
    lfw.read_lfw,
)
_MIN_SHARE = 0.1  # of a folder's images; a few stray files do not make it a public data set
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_CHOICES_SHOWN = 12


def open_dataset(
    path: str | Path, *, session: str | None = None, condition: str | None = None
) -> Dataset:
    """The samples at `path`, or those of one session or condition. No image is read yet."""
    try:
        dataset = _read(Path(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path.") from error
    if not dataset.samples:
        raise InputError(f"{path} holds no frames; open a manifest, or a folder of images.")
    return _pick(_pick(dataset, "session", session), "condition", condition)


def _read(path: Path) -> Dataset:
    if path.is_dir():
        return _read_folder(path)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}; check the path.")
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return read_manifest(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return read_single_image(path)
    raise InputError(
        f"{path} is not a kind of file that holds frames; open a manifest saved as CSV, "
        "a folder of images or an image."
    )


def _read_folder(folder: Path) -> Dataset:
    for path in folder.iterdir():
        if path.name.lower() == MANIFEST_NAME:
            return read_manifest(path)
    images = list_images(folder)
    for read in _READERS:
        dataset = read(folder, images)
        if len(dataset.samples) > _MIN_SHARE * len(images):
            return dataset
    return read_plain_folder(folder, images)


def _pick(dataset: Dataset, label: str, wanted: str | None) -> Dataset:
    if wanted is None:
        return dataset
    values = [getattr(sample.labels, label) or "" for sample in dataset.samples]
    samples = [
        sample
        for sample, value in zip(dataset.samples, values, strict=True)
        if value.casefold() == wanted.casefold()
    ]
    if not samples:
        choices = ", ".join(sorted(set(values) - {""})[:_MAX_CHOICES_SHOWN])
        remedy = f"choose from {choices}" if choices else f"it has no {label}s, so ask for none"
        raise InputError(f'{dataset.name} has no {label} "{wanted}"; {remedy}.')
    return replace(dataset, samples=samples, is_video=is_video(samples))
