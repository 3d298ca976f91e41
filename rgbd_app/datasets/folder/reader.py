"""A folder's files as the rows of a manifest. What is in no row is left out, with a reason."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from pathlib import Path

from rgbd_app.datasets.folder import calibration
from rgbd_app.datasets.folder.calibration import Finding
from rgbd_app.datasets.folder.pairing import Shot, letters, pair_up, second_copies
from rgbd_app.datasets.folder.people import find_people, is_id
from rgbd_app.datasets.folder.pictures import File, find_pictures, grouped, parse_paths
from rgbd_app.datasets.folder.sidecars import (
    SIDECAR_SUFFIXES,
    Sidecar,
    is_calibration,
    read_sidecars,
)
from rgbd_app.datasets.folder.times import video_times
from rgbd_app.datasets.listing import list_files, why_unread
from rgbd_app.datasets.manifest import read_rows
from rgbd_app.datasets.sample import Dataset
from rgbd_app.datasets.understanding import (
    SAVE_MANIFEST,
    Cells,
    Corrections,
    Group,
    Reason,
    Understanding,
    examples,
    file_examples,
    left_out_notes,
)
from rgbd_app.datasets.words import Kind, is_plain_folder, parse_name
from rgbd_app.errors import InputError
from rgbd_app.text import counted

_MOSTLY = 0.75  # of a series of stills: where so many have depth, the others have dropped theirs
_LEAST_DEPTH_TEXT_BYTES = 20_000  # a smaller text file is about depth, and is not depth
_RS_CONVERT = re.compile(r"_(Color|Depth|Infrared( \d)?)_\d+\.\d{14}\.\w+$")
_Near = Mapping[Shot, tuple[Sidecar, ...]]


def read_folder(root: Path, paths: Sequence[str], corrections: Corrections) -> Dataset:
    """`paths` are relative to `root`."""
    pictures, others, copies, sidecars, shots = _sort_out(root, paths, corrections)
    near = dict(zip(shots, calibration.covering(shots, sidecars), strict=True))
    videos = _videos(shots, near)
    between = _between_frames(shots, videos)
    shots = [shot for shot in shots if shot not in between]
    people = find_people([(shot.folders, shot.stem) for shot in shots], corrections.people)
    subjects = {shot: labels.subject for shot, labels in zip(shots, people.labels, strict=True)}
    dropped = _with_dropped_depth(shots, videos)
    unpaired = _unpaired(subjects, dropped, _unread_depth(root, others, sidecars))
    findings = _calibrate(root, shots, near, copies, corrections)

    rows = {
        shot: _row(shot, findings[shot], corrections)
        | {"subject": labels.subject, "condition": labels.condition, "session": labels.session}
        | videos.get(shot, {})
        | {"depth_dropped": "yes" if shot in dropped else None, "unpaired": unpaired.get(shot)}
        for shot, labels in zip(shots, people.labels, strict=True)
    }
    # Unpaired depth comes last, so that colour alone, once chosen, has something to show.
    in_order = sorted(rows.values(), key=lambda row: bool(row["unpaired"] and "depth" in row))
    dataset = read_rows(root, in_order)

    cameras = _sources(found["intrinsics"] for found in findings.values())
    used = {picture.path for shot in shots for picture in shot.pictures.values()}
    used |= {*_sources(each for found in findings.values() for each in found.values())}
    used |= {each.file.path for shot in videos for each in near[shot] if each.fps}
    used |= {each.file.path for each in sidecars if each.times}
    left_out = {path: why_unread(path) for path in paths if path not in used}
    left_out |= _why_no_frame(pictures, copies, between, corrections)
    left_out |= _why_no_intrinsics(others, sidecars, used, bool(cameras or corrections.camera))
    doubts = [*filter(None, [people.doubt]), *_doubts(shots, videos, near)]
    notes = (
        *dataset.notes[: bool(unpaired)],
        *doubts,
        *[SAVE_MANIFEST] * bool(doubts or unpaired),
        *([] if unpaired else _incomplete(shots, dropped)),
        *left_out_notes(left_out),
        *_notes(findings.values()),
    )
    counts = Counter((picture.pattern, picture.kind or Kind.OTHER) for picture in pictures)
    understanding = Understanding(
        groups=tuple(Group(*group, count) for group, count in counts.items()),
        people=people.origin,
        levels=people.levels,
        intrinsics=examples(cameras),
        depth_unit=examples(f"{row['depth_scale']:g}" for row in in_order if "depth_scale" in row),
        rows=in_order,
    )
    return replace(
        dataset, notes=tuple(dict.fromkeys(notes + dataset.notes)), understanding=understanding
    )


def read_single_image(path: Path, corrections: Corrections) -> Dataset:
    """One image, with the other pictures of its frame and their intrinsics, if those lie near."""
    root, file, paths = _surroundings(path)
    pictures, others, copies, sidecars, shots = _sort_out(root, paths, corrections)
    asked = next(picture for picture in pictures if picture.path == file)
    own = [shot for shot in shots if asked in shot.pictures.values()]
    own = own or [shot for shot in shots if asked.key in (p.key for p in shot.pictures.values())]
    if not own:
        raise InputError(f"{path} is left out: {Reason.NO_FRAME.value}.")
    near = dict(zip(shots, calibration.covering(shots, sidecars), strict=True))
    shot, dropped = own[0], _with_dropped_depth(shots, {})
    found = _calibrate(root, [shot], near, copies, corrections)[shot]
    row = _row(shot, found, corrections) | {"depth_dropped": "yes" if shot in dropped else None}
    dataset, notes = read_rows(root, [row]), [*_doubts([shot], {}, near), *_notes([found])]
    unpaired = _unpaired(dict.fromkeys(shots), dropped, _unread_depth(root, others, sidecars))
    if shot in unpaired and Kind.DEPTH not in shot.pictures:
        notes.append(f"{unpaired[shot]} cannot be read with {file}, so liveness is not checked.")
    return replace(dataset, name=path.name, notes=(*notes, *dataset.notes))


def _sort_out(
    root: Path, paths: Sequence[str], corrections: Corrections
) -> tuple[list[File], list[File], set[File], list[Sidecar], list[Shot]]:
    """The pictures, the other files, the second copies, the sidecars and the shots."""
    files = parse_paths(paths)
    pictures = find_pictures(root, files, corrections.kinds)
    taken = {picture.path for picture in pictures}
    others = [file for file in files if file.path not in taken]
    copies, sidecars = second_copies(root, pictures), read_sidecars(root, others)
    listed = {path: time for sidecar in sidecars for path, time in sidecar.times.items()}
    shots = pair_up([picture for picture in pictures if picture not in copies], listed)
    return pictures, others, copies, sidecars, shots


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


def _videos(shots: Sequence[Shot], near: _Near) -> dict[Shot, Cells]:
    """The recording and the timestamp of each shot that is a frame of a video."""
    cells: dict[Shot, Cells] = {}
    takes = grouped(shots, lambda shot: (shot.folders, letters(shot.first), shot.first.kind))
    for (folders, words, _), frames in takes.items():
        sidecars = near[frames[0]]
        fps = next((each.fps for each in sidecars if each.fps and not is_id(frames[0].stem)), None)
        listed = next((each.times for each in sidecars if frames[0].first.path in each.times), {})
        times = video_times([shot.first for shot in frames], listed, fps)
        name = "/".join([*folders, *filter(None, ["_".join(words)])]) or "."
        for shot, time in zip(frames, times, strict=False):
            cells[shot] = {"recording": name, "timestamp": time}
    return cells


def _between_frames(shots: Sequence[Shot], videos: Iterable[Shot]) -> set[Shot]:
    """The depth or infrared of a video that was taken when no colour frame was."""
    partners = {(shot.folders, kind) for shot in videos for kind in list(shot.pictures)[1:]}
    return {shot for shot in shots if (shot.folders, shot.first.kind) in partners}


def _with_dropped_depth(shots: Sequence[Shot], videos: Mapping[Shot, Cells]) -> set[Shot]:
    dropped: set[Shot] = set()
    for series in grouped(shots, lambda shot: shot.first.series).values():
        bare = [shot for shot in series if Kind.DEPTH not in shot.pictures]
        most = len(series) - 1 if series[0] in videos else (1 - _MOSTLY) * len(series)
        dropped.update(bare if len(bare) <= most else ())
    return dropped


def _unread_depth(root: Path, others: Sequence[File], sidecars: Sequence[Sidecar]) -> list[File]:
    """Files that are named as depth, but are of a format that is not read."""
    read = {each.file for each in sidecars}
    return [
        file
        for file in others
        if file.kind is Kind.DEPTH and file not in read and (root / file.path).is_file()
        if file.suffix not in SIDECAR_SUFFIXES
        or (root / file.path).stat().st_size > _LEAST_DEPTH_TEXT_BYTES
    ]


def _unpaired(
    subjects: Mapping[Shot, str | None], dropped: set[Shot], unread: Sequence[File]
) -> dict[Shot, str]:
    """For each picture that lone depth may belong with, and for that depth, the depth's path.

    Depth inside a person's folder may be only theirs. Any other may be anybody's.
    """
    people = set(subjects.values())

    def owner(depth: File) -> str | None:
        above = takewhile(lambda name: not parse_name(name).kind, depth.path.split("/")[:-1])
        return next((name for name in above if name in people and not depth.is_guess), None)

    lone = [shot for shot in subjects if shot.first.kind is Kind.DEPTH]
    strays = {owner(file): file.path for file in [*(shot.first for shot in lone), *unread][::-1]}
    held = {
        shot: stray
        for shot, subject in subjects.items()
        if Kind.DEPTH not in shot.pictures and shot not in dropped
        if (stray := strays.get(subject) or strays.get(None))
    }
    concerned = {None, *(subjects[shot] for shot in held)} if held else set()
    return held | {shot: shot.first.path for shot in lone if owner(shot.first) in concerned}


def _calibrate(
    root: Path, shots: Sequence[Shot], near: _Near, copies: set[File], corrections: Corrections
) -> dict[Shot, dict[str, Finding]]:
    """Shots of the same series and sidecars are taken to be alike, so only the first is opened."""
    copies_of, findings = grouped(copies, lambda picture: picture.key), {}
    alike = grouped(shots, lambda shot: (*(p.series for p in shot.pictures.values()), *near[shot]))
    for shot, *rest in alike.values():
        sidecars, pictures = near[shot], shot.pictures.values()
        own_copies = [copy for picture in pictures for copy in copies_of.get(picture.key, ())]
        needs_sizes = sidecars or len(pictures) > 1 or shot.first.is_raw
        sizes = calibration.find_sizes(root, shot, sidecars, own_copies) if needs_sizes else {}
        depth = None if corrections.depth_scale else shot.pictures.get(Kind.DEPTH)
        found = {
            "formats": calibration.raw_formats(shot, sidecars, sizes),
            "infrared": calibration.infrared_view(sizes),
            "intrinsics": calibration.intrinsics(
                shot, () if corrections.camera else sidecars, sizes
            ),
            "unit": calibration.depth_unit(root, depth, sidecars),
        }
        findings |= dict.fromkeys([shot, *rest], found)
    return findings


def _row(shot: Shot, found: Mapping[str, Finding], corrections: Corrections) -> Cells:
    row: Cells = {kind.value: picture.path for kind, picture in shot.pictures.items()}
    for finding in found.values():
        row |= finding.cells
    if corrections.depth_scale:
        row["depth_scale"] = corrections.depth_scale
    return row | (asdict(corrections.camera) if corrections.camera else {})


def _sources(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(path for finding in findings for path in finding.sources))


def _notes(findings: Iterable[Mapping[str, Finding]]) -> list[str]:
    """One note on each topic."""
    notes = {topic: each.note for found in findings for topic, each in found.items() if each.note}
    return list(notes.values())


def _why_no_frame(
    pictures: Sequence[File], copies: set[File], between: set[Shot], corrections: Corrections
) -> dict[str, Reason]:
    late = {picture for shot in between for picture in shot.pictures.values()}
    return {
        picture.path: reason
        for picture in pictures
        for reason, holds in (
            (Reason.CHOSEN, corrections.kinds.get(picture.pattern) is Kind.OTHER),
            (Reason.SECOND_COPY, picture in copies),
            (Reason.NO_PARTNER, picture in late),
        )
        if holds
    }


def _why_no_intrinsics(
    others: Sequence[File], sidecars: Sequence[Sidecar], used: set[str], has_intrinsics: bool
) -> dict[str, Reason]:
    cameras = [each.file for each in sidecars if any(own.camera for _, own in each.streams)]
    if has_intrinsics:
        return {file.path: Reason.OTHER_INTRINSICS for file in cameras if file.path not in used}
    reasons = {file.path: Reason.NO_INTRINSICS for file in others if is_calibration(file)}
    return reasons | {file.path: Reason.UNFIT_INTRINSICS for file in cameras}


def _doubts(shots: Sequence[Shot], videos: Iterable[Shot], near: _Near) -> list[str]:
    """A sentence for each guess at kinds, pairs and video that may be wrong."""
    pictures = [picture for shot in shots for picture in shot.pictures.values()]
    grey = grouped((p for p in pictures if p.pattern.endswith("(16-bit)")), lambda p: p.kind)
    notes = [
        f"16-bit grey pictures ({file_examples([p.path for p in own])}) are read as {kind.label}; "
        "a word such as depth or ir in their or their folder's name says what they are."
        for kind, own in grey.items()
        if kind
    ]
    notes += [
        f"{shot.guessed.path} is taken to go with {shot.first.path}, and so on."
        for shot in shots
        if shot.guessed
    ][:1]
    notes += [
        f"Names such as {shot.first.path} are taken as the times of a video; --stills undoes that."
        for shot in videos
        if not any(each.times or each.fps for each in near[shot])
    ][:1]
    if any(_RS_CONVERT.search(picture.path) for picture in pictures):
        notes.append(
            "These files are named as rs-convert names them. It neither aligns the depth to the "
            "colour nor saves the intrinsics, so open the .bag itself."
        )
    return notes


def _incomplete(shots: Sequence[Shot], dropped: set[Shot]) -> list[str]:
    """Sentences on the frames that lack what others have."""

    def lack(shot: Shot) -> str:
        if Kind.DEPTH in shot.pictures:
            return "no picture, so depth is used alone" if shot.first.kind is Kind.DEPTH else ""
        return f"no depth, so {'nobody is named' if shot in dropped else 'liveness is not checked'}"

    lacking = grouped(shots, lack)
    return [
        f"{counted(len(own), 'frame has', 'frames have')} {what} "
        f"({file_examples([shot.first.path for shot in own])})."
        for what, own in lacking.items()
        if what and len(lacking) > 1
    ]
