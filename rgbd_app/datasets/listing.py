"""The images under a folder, from which its layout is recognised."""

import os
import re
from pathlib import Path

from rgbd_app.errors import InputError
from rgbd_app.imaging.files import COLOR_SUFFIXES

MAX_ENTRIES = 500_000  # so that opening a whole disk by mistake comes to an end
IMAGE_SUFFIXES = (*COLOR_SUFFIXES, ".npy")


def list_images(root: Path) -> list[Path]:
    """Every image that is not hidden, at any depth, with frame 2 before frame 10."""
    seen = 0
    images: list[Path] = []
    for folder, folders, files in os.walk(root, followlinks=True):
        seen += len(folders) + len(files)
        if seen > MAX_ENTRIES:
            raise InputError(f"{root} holds over {MAX_ENTRIES:,} files; open a folder inside it.")
        folders[:] = [name for name in folders if _is_worth_entering(Path(folder, name))]
        images.extend(Path(folder, name) for name in files if is_image(name))
    return sorted(images, key=_natural_order)


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")


def _is_worth_entering(folder: Path) -> bool:
    loops = folder.is_symlink() and any(folder.samefile(up) for up in folder.absolute().parents)
    return not loops and not folder.name.startswith((".", "__MACOSX"))


def _natural_order(path: Path) -> tuple[list[str], str]:
    padded = re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix().casefold())
    return padded.split("/"), str(path)
