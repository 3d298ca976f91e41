"""The notes that tell the user which files of a folder were left out, and why."""

from collections.abc import Iterable, Mapping
from enum import Enum
from pathlib import PurePosixPath

from rgbd_app.text import counted

SAVE_MANIFEST = (
    "To correct this for good, save the folder's manifest and edit it: run `rgbd-app manifest "
    "FOLDER`, or click Save Manifest under the info button."
)
_EXAMPLES = 3


class SkipReason(Enum):
    """Why files are left out, with the remedy."""

    RECORDING = "open a video or a sensor's recording by itself"
    TABLE = 'to use a table as a manifest, open that file itself, saved as "CSV UTF-8"'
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
    NOT_A_TAKE = "only a study's recordings are its data"
    NO_ACCESS = "check that you may read them"
    CHOSEN = "you chose so"


def left_out_notes(left_out: Mapping[str, SkipReason]) -> list[str]:
    """A sentence for each reason, with examples of the files that it applies to."""
    files: dict[SkipReason, list[str]] = {}
    for file, reason in left_out.items():
        files.setdefault(reason, []).append(file)
    return [
        f"Left out {counted(len(names), 'file')} ({file_examples(names)}): {reason.value}."
        for reason, names in files.items()
    ]


def examples(names: Iterable[str]) -> str:
    """The first few different names, with an ellipsis if there are more."""
    different = list(dict.fromkeys(names))
    return ", ".join(different[:_EXAMPLES]) + (", …" if len(different) > _EXAMPLES else "")


def file_examples(files: list[str]) -> str:
    """A few of the files, chosen to show each suffix."""
    by_type = {PurePosixPath(file).suffix.lower(): file for file in reversed(files[:10_000])}
    return examples([*reversed(by_type.values()), *files[: _EXAMPLES + 1]])
