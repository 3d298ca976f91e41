"""Folders of images with no manifest, and single images. Files pair up by their names."""

import re
import unicodedata
from pathlib import Path

from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.listing import is_image
from rgbd_app.datasets.manifest import NO_INTRINSICS
from rgbd_app.datasets.sample import Dataset, Labels, Sample

_KIND_FOLDERS = ("rgb", "color", "colour", "depth")
_KIND_WORD = re.compile(r"[_.-](rgb|colou?r|depth)$|^(rgb|colou?r|depth)(?:[_.-]|$)", re.IGNORECASE)


def read_plain_folder(root: Path, images: list[Path]) -> Dataset:
    """The first level of folders under `root` names the people."""
    return _dataset(root.absolute().name, root, images)


def read_single_image(path: Path) -> Dataset:
    """One image, with its colour or depth partner if one lies beside it."""
    root, folders = path.parent, [path.parent]
    if root.name.lower() in _KIND_FOLDERS:
        root = root.parent
        folders = [folder for folder in root.iterdir() if folder.name.lower() in _KIND_FOLDERS]
    key, kind = _key_and_kind(path.relative_to(root))
    partners = [
        other
        for folder in folders
        for other in folder.glob("*")
        if is_image(other.name)
        and _key_and_kind(other.relative_to(root)) == (key, "depth" if kind == "color" else "color")
    ]
    return _dataset(path.name, root, [path, *partners] if len(partners) == 1 else [path])


def _dataset(name: str, root: Path, images: list[Path]) -> Dataset:
    groups: dict[Path, dict[str, list[Path]]] = {}
    for path in images:
        key, kind = _key_and_kind(path.relative_to(root))
        groups.setdefault(key, {"color": [], "depth": []})[kind].append(path)
    samples = []
    for key, group in groups.items():
        colors, depths = group["color"], group["depth"]
        subject = unicodedata.normalize("NFC", key.parts[0]) if len(key.parts) > 1 else None
        # Depth saved twice, as a .npy and a picture of it, is read from the .npy.
        depth = max(depths, key=lambda path: path.suffix.lower() == ".npy", default=None)
        for path in colors or [depth or root]:
            labels = Labels(file=path.relative_to(root).as_posix(), subject=subject)
            samples.append(Sample(labels, FrameFiles(color=path if colors else None, depth=depth)))
    has_depth = any(group["depth"] for group in groups.values())
    return Dataset(name, "folder", samples, notes=(NO_INTRINSICS,) if has_depth else ())


def _key_and_kind(relative: Path) -> tuple[Path, str]:
    """What a colour file and its depth file have in common, and which of the two this is."""
    folder, word = relative.parent, ""
    if folder.name.lower() in _KIND_FOLDERS:
        folder, word = folder.parent, folder.name
    if found := _KIND_WORD.search(relative.stem):
        word = found[1] or found[2]
    is_depth = word.lower() == "depth" or relative.suffix.lower() == ".npy"
    return folder / f"{_KIND_WORD.sub('', relative.stem)}_", "depth" if is_depth else "color"
