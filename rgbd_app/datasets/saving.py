"""Saving the manifest that a folder was read as, so that the user can correct it."""

import os
from pathlib import Path

from rgbd_app.atomic import private_file, replacing
from rgbd_app.datasets.columns import IMAGES
from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.manifest import MANIFEST_NAME, manifest_text
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError


def save_manifest(
    folder: Path, corrections: Corrections | None = None, path: Path | None = None
) -> tuple[Path, tuple[str, ...]]:
    """Save the folder's manifest at `path`, or in the folder. Returns its path and the notes."""
    path = path or folder / MANIFEST_NAME
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give a folder of pictures.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"A manifest is a CSV file; end the name of {path} with .csv.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is; edit it, or move it away first.")
    dataset = open_dataset(folder, corrections=corrections)
    rows = dataset.summary.rows if dataset.summary else ()
    if not rows:
        if dataset.layout in ("manifest", "recordings"):
            raise InputError(f"{folder} is read by the manifests that it holds; edit those.")
        raise InputError(f"{folder} is a public data set, which is read without a manifest.")
    try:
        prefix = Path(os.path.relpath(folder.resolve(), path.parent.resolve()))
    except ValueError:  # Windows has no relative path to another drive
        prefix = folder.resolve()
    rows = [
        row | {kind: (prefix / str(row[kind])).as_posix() for kind in IMAGES if kind in row}
        for row in rows
    ]
    try:
        content = manifest_text(rows).encode("utf-8-sig")  # Excel needs the mark to read UTF-8
        with replacing(path) as stream:
            stream.write(content)
            private_file(path)  # so that a file that has appeared meanwhile is not replaced
    except UnicodeEncodeError:
        raise InputError(f"{folder} has files whose names are not UTF-8; rename them.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}); save it elsewhere, with "
            "`rgbd-app manifest FOLDER --out FILE`."
        ) from error
    return path, dataset.notes
