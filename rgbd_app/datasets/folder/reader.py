"""Reading a folder without a manifest, by making the rows of one from its files.

Every file that ends up in no row is reported with a reason.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.folder.calibration import FrameCalibration, calibrate, sidecars_by_frame
from rgbd_app.datasets.folder.missing_depth import with_dropped_depth, with_unpaired_depth
from rgbd_app.datasets.folder.names import is_id
from rgbd_app.datasets.folder.pairing import FramePictures, letters, pair_up, second_copies
from rgbd_app.datasets.folder.people import find_people
from rgbd_app.datasets.folder.pictures import ParsedPath, grouped, parse_paths, with_kinds
from rgbd_app.datasets.folder.sidecars import (
    SIDECAR_SUFFIXES,
    Sidecar,
    is_calibration,
    read_sidecars,
)
from rgbd_app.datasets.folder.times import video_times
from rgbd_app.datasets.listing import list_files, why_unread
from rgbd_app.datasets.manifest_reader import read_rows
from rgbd_app.datasets.notes import (
    SAVE_MANIFEST,
    SkipReason,
    examples,
    file_examples,
    left_out_notes,
)
from rgbd_app.datasets.sample import Cells, Dataset, FolderSummary, PictureGroup
from rgbd_app.datasets.words import PictureKind, is_plain_folder, parse_name
from rgbd_app.errors import InputError
from rgbd_app.text import counted

_LEAST_DEPTH_TEXT_BYTES = 20_000  # a smaller text file describes depth and does not hold it
_RS_CONVERT = re.compile(r"_(Color|Depth|Infrared( \d)?)_\d+\.\d{14}\.\w+$")


class _Contents(NamedTuple):
    """A folder's files, sorted by what they are.

    copies: pictures of which a better copy is read instead.
    others: the files that are not pictures.
    unread_depth: those of `others` that seem to be depth in a format that is not read.
    frames: each frame with its sidecars, the nearest first.
    """

    pictures: list[ParsedPath]
    copies: set[ParsedPath]
    others: list[ParsedPath]
    unread_depth: list[ParsedPath]
    frames: dict[FramePictures, tuple[Sidecar, ...]]


def read_folder(root: Path, paths: Sequence[str], corrections: Corrections) -> Dataset:
    """The data set that the files at `paths`, which are relative to `root`, make up."""
    contents = _contents(root, paths, corrections)
    videos = _videos(contents)
    partners = {(frame.folders, kind) for frame in videos for kind in list(frame.pictures)[1:]}
    # In a video, depth or infrared that was taken between two colour pictures is left out.
    frames = [
        frame for frame in contents.frames if (frame.folders, frame.first.kind) not in partners
    ]
    people = find_people([(frame.folders, frame.stem) for frame in frames], corrections.people)
    labels = dict(zip(frames, people.labels, strict=True))
    dropped = with_dropped_depth(frames, videos)
    subjects = {frame: own.subject for frame, own in labels.items()}
    unpaired = with_unpaired_depth(subjects, dropped, contents.unread_depth)
    calibrations = _calibrations(root, {f: contents.frames[f] for f in frames}, corrections)
    # Unpaired depth goes last, so that the first frame has a picture if the user chooses colour.
    frames.sort(key=lambda frame: frame in unpaired and frame.first.kind is PictureKind.DEPTH)
    rows = []
    for frame in frames:
        row, own = _row(frame, calibrations[frame], dropped), labels[frame]
        row.update(subject=own.subject, condition=own.condition, session=own.session)
        row.update(videos.get(frame, {}), unpaired=unpaired.get(frame))
        rows.append(row)
    dataset = read_rows(root, rows)

    cameras = dict.fromkeys(file.path for each in calibrations.values() for file in each.sources)
    refusal = dataset.notes[:1] if unpaired else ()
    doubts = [*refusal, *people.notes, *_nameless(subjects), *_doubts(frames, videos, contents)]
    notes = (
        *doubts,
        *([SAVE_MANIFEST] if doubts else []),
        *([] if unpaired else _incomplete(frames, dropped)),
        *left_out_notes(_left_out(contents, frames, cameras, corrections)),
        *(note for each in calibrations.values() for note in each.notes),
        *dataset.notes,
    )
    counts = Counter((each.pattern, each.kind or PictureKind.OTHER) for each in contents.pictures)
    summary = FolderSummary(
        groups=tuple(PictureGroup(*group, count) for group, count in counts.items()),
        people=people.origin,
        levels=people.levels,
        intrinsics=examples(cameras),
        depth_unit=examples(f"{row['depth_scale']:g}" for row in rows if row.get("depth_scale")),
        rows=rows,
    )
    return replace(dataset, notes=tuple(dict.fromkeys(notes)), summary=summary)


def read_single_image(path: Path, corrections: Corrections) -> Dataset:
    """One image, with the other pictures of its frame and their intrinsics, if those lie near."""
    root, file, paths = _surroundings(path)
    contents = _contents(root, paths, corrections)
    frames, asked = list(contents.frames), next(p for p in contents.pictures if p.path == file)
    own = [frame for frame in frames if asked.key in (p.key for p in frame.pictures.values())]
    own.sort(key=lambda frame: asked not in frame.pictures.values())
    if not own:
        raise InputError(f"{path} is left out: {SkipReason.NO_FRAME.value}.")
    frame, dropped = own[0], with_dropped_depth(frames, ())
    calibration = calibrate(root, frame, contents.frames[frame], corrections)
    dataset = read_rows(root, [_row(frame, calibration, dropped)])
    notes = [*_doubts([frame], (), contents), *calibration.notes, *dataset.notes]
    unpaired = with_unpaired_depth(dict.fromkeys(frames), dropped, contents.unread_depth)
    if frame in unpaired and PictureKind.DEPTH not in frame.pictures:
        notes.append(f"{unpaired[frame]} cannot be read with {file}, so liveness is not checked.")
    return replace(dataset, name=path.name, notes=tuple(notes))


def _contents(root: Path, paths: Sequence[str], corrections: Corrections) -> _Contents:
    files = parse_paths(paths)
    others = [file for file in files if not file.is_picture]
    sidecars = read_sidecars(root, others)
    listed = {path: time for sidecar in sidecars for path, time in sidecar.times.items()}
    pictures = [replace(f, listed_time=listed.get(f.path)) for f in files if f.is_picture]
    pictures = with_kinds(root, pictures, corrections.kinds)
    copies = second_copies(root, pictures)
    frames = pair_up([picture for picture in pictures if picture not in copies])
    read = {sidecar.file for sidecar in sidecars}
    unread_depth = [
        file
        for file in others
        if file.kind is PictureKind.DEPTH and file not in read and (root / file.path).is_file()
        if file.suffix not in SIDECAR_SUFFIXES
        or (root / file.path).stat().st_size > _LEAST_DEPTH_TEXT_BYTES
    ]
    return _Contents(pictures, copies, others, unread_depth, sidecars_by_frame(frames, sidecars))


def _surroundings(path: Path) -> tuple[Path, str, list[str]]:
    """The folder that may hold the rest of an image's frame, the image in it, and its files."""
    root = path.parent
    for up, folder in enumerate((root.absolute(), root.absolute().parent)):
        if parse_name(folder.name).is_only_kind or is_plain_folder(folder.name):
            root = path.parents[up + 1] if len(path.parents) > up + 1 else folder.parent
            break
    file = path.absolute().relative_to(root.absolute()).as_posix()
    below = file.split("/")[1:-1]

    def is_near(folder: str) -> bool:
        top, *rest = folder.split("/")
        holds_a_kind = parse_name(top).kind or is_plain_folder(top) or "intrinsic" in top
        return root != path.parent and bool(holds_a_kind) and rest == below[: len(rest)]

    try:
        paths = list_files(root, is_near).files
    except PermissionError:  # a file may be readable in a folder that is not
        paths = []
    return root, file, paths if file in paths else [*paths, file]


def _videos(contents: _Contents) -> dict[FramePictures, Cells]:
    """The recording and the timestamp of each frame that is a frame of a video."""
    cells: dict[FramePictures, Cells] = {}
    takes = grouped(
        contents.frames, lambda frame: (frame.folders, letters(frame.first), frame.first.kind)
    )
    for (folders, words, _), take in takes.items():
        sidecars = contents.frames[take[0]]
        fps = next((each.fps for each in sidecars if each.fps and not is_id(take[0].stem)), None)
        times = video_times([frame.first for frame in take], fps)
        name = "/".join([*folders, *filter(None, ["_".join(words)])]) or "."
        for frame, time in zip(take, times, strict=False):
            cells[frame] = {"recording": name, "timestamp": time}
    return cells


def _calibrations(
    root: Path, sidecars: Mapping[FramePictures, Sequence[Sidecar]], corrections: Corrections
) -> dict[FramePictures, FrameCalibration]:
    """Each frame's calibration. Frames with the same series and sidecars share the first one's."""
    found: dict[FramePictures, FrameCalibration] = {}
    alike = grouped(sidecars, lambda f: (*(p.series for p in f.pictures.values()), *sidecars[f]))
    for own in alike.values():
        found |= dict.fromkeys(own, calibrate(root, own[0], sidecars[own[0]], corrections))
    return found


def _row(frame: FramePictures, calibration: FrameCalibration, dropped: set[FramePictures]) -> Cells:
    paths: Cells = {kind.value: picture.path for kind, picture in frame.pictures.items()}
    return paths | calibration.cells | {"depth_dropped": "yes" if frame in dropped else None}


def _left_out(
    contents: _Contents,
    frames: Sequence[FramePictures],
    cameras: Collection[str],
    corrections: Corrections,
) -> dict[str, SkipReason]:
    """Why each unused file is left out. `cameras` are the files whose intrinsics are used."""
    used = {picture for frame in frames for picture in frame.pictures.values()}
    sidecars = {each.file: each for near in set(contents.frames.values()) for each in near}
    has_camera = bool(cameras or corrections.camera)
    left_out = {}
    for picture in (picture for picture in contents.pictures if picture not in used):
        if picture.kind is PictureKind.OTHER:
            why = SkipReason.CHOSEN if picture.pattern in corrections.kinds else SkipReason.NO_FRAME
        else:
            why = SkipReason.SECOND_COPY if picture in contents.copies else SkipReason.NO_PARTNER
        left_out[picture.path] = why
    for file in (file for file in contents.others if file.path not in cameras):
        if file in sidecars and any(info.camera for info in sidecars[file].cameras):
            why = SkipReason.OTHER_INTRINSICS if has_camera else SkipReason.UNFIT_INTRINSICS
            left_out[file.path] = why
        elif is_calibration(file) and not has_camera:
            left_out[file.path] = SkipReason.NO_INTRINSICS
        elif file not in sidecars:
            left_out[file.path] = why_unread(file.path)
    return left_out


def _doubts(
    frames: Sequence[FramePictures], videos: Iterable[FramePictures], contents: _Contents
) -> list[str]:
    """A sentence for each guess at kinds, pairs and video that may be wrong."""
    pictures = [picture for frame in frames for picture in frame.pictures.values()]
    grey = grouped((p for p in pictures if p.pattern.endswith("(16-bit)")), lambda p: p.kind)
    notes = [
        f"16-bit grey pictures ({file_examples([p.path for p in own])}) are read as {kind.label}; "
        "a word such as depth or ir in their or their folder's name says what they are."
        for kind, own in grey.items()
        if kind
    ]
    notes += [
        f"{frame.guessed.path} is taken to go with {frame.first.path}, and so on."
        for frame in frames
        if frame.guessed
    ][:1]
    notes += [
        f"Names such as {frame.first.path} are taken as the times of a video; --stills undoes that."
        for frame in videos
        if not any(each.times or each.fps for each in contents.frames[frame])
    ][:1]
    if any(_RS_CONVERT.search(picture.path) for picture in pictures):
        notes.append(
            "These files are named as rs-convert names them. It neither aligns the depth to the "
            "colour nor saves the intrinsics, so open the .bag itself."
        )
    return notes


def _nameless(subjects: Mapping[FramePictures, str | None]) -> list[str]:
    """A note on the frames that have no subject, if others have one."""
    files = [frame.first.path for frame, subject in subjects.items() if not subject]
    note = f"{counted(len(files), 'frame names', 'frames name')} nobody ({file_examples(files)})."
    return [note] if 0 < len(files) < len(subjects) else []


def _incomplete(frames: Sequence[FramePictures], dropped: set[FramePictures]) -> list[str]:
    """Notes on the frames that lack a picture or depth, unless all the frames are alike."""

    def lack(frame: FramePictures) -> str:
        if frame.first.kind is PictureKind.DEPTH:
            return "no picture, so depth is used alone"
        if PictureKind.DEPTH in frame.pictures:
            return ""
        result = "nobody is named" if frame in dropped else "liveness is not checked"
        return f"no depth, so {result}"

    lacking = grouped(frames, lack)
    return [
        f"{counted(len(own), 'frame has', 'frames have')} {what} "
        f"({file_examples([frame.first.path for frame in own])})."
        for what, own in lacking.items()
        if what and len(lacking) > 1
    ]
