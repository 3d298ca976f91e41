"""What the user can correct about the way that a folder without a manifest is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rgbd_app.datasets.words import PictureKind
from rgbd_app.imaging.camera import Pinhole

BY_FILES, NOBODY = "files", "none"


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """The user's overrides of the rules for folders. A field that is None overrides nothing.

    people: the level of folders that names the people, counted from 1; or `BY_FILES` or `NOBODY`.
    depth_scale: millimetres per stored unit.
    camera: the intrinsics of every picture.
    kinds: what the pictures of each `PictureGroup` hold, by the group's pattern.
    """

    people: int | str | None = None
    depth_scale: float | None = None
    camera: Pinhole | None = None
    kinds: Mapping[str, PictureKind] = field(default_factory=dict)
