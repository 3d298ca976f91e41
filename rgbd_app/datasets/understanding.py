"""How a folder was understood, what was left out of it, and the user's corrections to that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import PurePosixPath

from rgbd_app.datasets.words import PictureKind
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.text import counted

BY_FILES, NOBODY = "files", "none"
SAVE_MANIFEST = (
    "To correct this for good, save the folder's manifest and edit it: run `rgbd-app manifest "
    "FOLDER`, or click Save Manifest under the info button."
)
_EXAMPLES = 3
Cells = dict[str, str | float | None]  # a row of a manifest, by column


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """What the user knows better of a folder without a manifest. None leaves a thing as found.

    people: the level of folders that names them, from 1; or `BY_FILES`, or `NOBODY`.
    depth_scale: millimetres per stored unit.
    kinds: what the pictures of a `PictureGroup` hold, by its pattern.
    """

    people: int | str | None = None
    depth_scale: float | None = None
    camera: Pinhole | None = None
    kinds: Mapping[str, PictureKind] = field(default_factory=dict)


@dataclass(frozen=True)
class PictureGroup:
    """Pictures that are named alike, such as `depth/*.png`."""

    pattern: str
    kind: PictureKind
    count: int


@dataclass(frozen=True, kw_only=True)
class Understanding:
    """`people` and `intrinsics` say where each was taken from, and `depth_unit` what it is.

    levels: some folders' names at each level that could name the people.
    rows: the manifest that the folder was read as, unless it holds manifests of its own.
    """

    groups: tuple[PictureGroup, ...] = ()
    people: str = ""
    levels: tuple[str, ...] = ()
    intrinsics: str = ""
    depth_unit: str = ""
    rows: Sequence[Cells] = field(default=(), repr=False)


class Reason(Enum):
    """Why files are left out, with the remedy."""

    RECORDING = "open a video or a sensor's recording by itself"
    TABLE = 'a table is read if you save it as "CSV UTF-8" and open it, or name it manifest.csv'
    ARCHIVE = "unpack an archive first"
    FORMAT = "save pictures as PNG or JPEG, and depth as 16-bit PNG or .npy"
    NO_FRAME = "only colour, depth, infrared and their intrinsics are read"
    SECOND_COPY = "another file has the same frame, and is read instead"
    NO_PARTNER = "no colour frame was taken at that time"
    UNFIT_INTRINSICS = "those intrinsics are for pictures of another size"
    OTHER_INTRINSICS = "other intrinsics are used for these pictures"
    NO_INTRINSICS = "it does not give fx, fy, cx and cy as numbers; correct it, or use --intrinsics"
    UNLISTED = "the manifest beside them has no row for them"
    NOT_OF_THE_SET = "the data set's reader does not use them"
    NO_ACCESS = "check that you may read them"
    CHOSEN = "you chose so"


def left_out_notes(left_out: Mapping[str, Reason]) -> list[str]:
    """One sentence for each reason."""
    files: dict[Reason, list[str]] = {}
    for file, reason in left_out.items():
        files.setdefault(reason, []).append(file)
    return [
        f"Left out {counted(len(names), 'file')} ({file_examples(names)}): {reason.value}."
        for reason, names in files.items()
    ]


def examples(names: Iterable[str]) -> str:
    different = list(dict.fromkeys(names))
    return ", ".join(different[:_EXAMPLES]) + (", …" if len(different) > _EXAMPLES else "")


def file_examples(files: list[str]) -> str:
    """A few of `files`, of as many types as there are."""
    by_type = {PurePosixPath(file).suffix.lower(): file for file in reversed(files[:10_000])}
    return examples([*reversed(by_type.values()), *files[: _EXAMPLES + 1]])
