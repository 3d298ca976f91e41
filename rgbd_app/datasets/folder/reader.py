"""A folder's files as samples. Whatever does not become part of one is left out, with a reason."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rgbd_app.datasets.folder.loaders import Loaders, Sidecars
from rgbd_app.datasets.folder.pairing import Pairing, Shot, pair_up, times_of
from rgbd_app.datasets.folder.people import People, find_people
from rgbd_app.datasets.folder.pictures import Picture, Places, find_pictures, grouped, split
from rgbd_app.datasets.folder.sidecars import SIDECAR_SUFFIXES, is_calibration
from rgbd_app.datasets.folder.times import SLOWEST_VIDEO_S, period
from rgbd_app.datasets.frame_files import FrameFiles
from rgbd_app.datasets.listing import list_files, why_unread
from rgbd_app.datasets.manifest import NO_INTRINSICS, is_video
from rgbd_app.datasets.sample import Dataset, Sample
from rgbd_app.datasets.understanding import (
    NOBODY,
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
from rgbd_app.imaging.files import ARRAY_SUFFIXES
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.text import counted

_LEADING = (Kind.COLOR, Kind.INFRARED, Kind.DEPTH)
_MOSTLY = 0.75  # of a folder's pictures: where so many have depth, the others have dropped theirs
_LEAST_DEPTH_TEXT_BYTES = 20_000  # a smaller text file is about depth, and is not depth


def read_folder(root: Path, files: Sequence[str], corrections: Corrections) -> Dataset:
    """`files` are relative to `root`."""
    return _Folder(root, files, corrections).dataset()


def read_single_image(path: Path, corrections: Corrections) -> Dataset:
    """One image, with the other pictures of its frame and their intrinsics, if those lie near."""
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
        files = list_files(root, is_near).files
    except PermissionError:  # a file may be readable in a folder that is not
        files = []
    files = files if file in files else [*files, file]
    around = _Folder(root, files, replace(corrections, people=NOBODY), only=file)
    return replace(around.dataset(), name=path.name)


@dataclass(frozen=True)
class _Withheld:
    """A frame that must not pass for all there is, since its other half may lie unpaired."""

    files: FrameFiles
    refusal: str

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        if use in (Use.RGBD, Use.IRD):
            raise InputError(self.refusal)
        return self.files(use)


class _Folder:
    def __init__(
        self, root: Path, files: Sequence[str], corrections: Corrections, only: str | None = None
    ) -> None:
        self._root, self._files, self._corrections, self._only = root, files, corrections, only
        self._notes: list[str] = []
        self._places = Places(root, files)
        self._pictures = find_pictures(root, files, self._places, corrections.kinds)
        others = set(files) - {picture.file for picture in self._pictures}
        self._others = [file for file in files if file in others]
        self._sidecars = Sidecars(root, self._others, self._places)
        self._pairing = self._pair()
        self._loaders = Loaders(self._sidecars, self._pairing, corrections)

    def dataset(self) -> Dataset:
        times = self._video_times()
        shots = [shot for shot in self._pairing.shots if shot.first.file not in self._left_out]
        people = find_people(
            [(shot.first.place.names, shot.first.name.rest) for shot in shots],
            self._corrections.people,
        )
        dropped = _with_dropped_depth(shots, times)
        withheld, refusal = self._unpaired(shots, people, dropped)
        chosen = self._chosen(shots)
        videos = {shot.first.place.names for shot in times}
        samples, lacks_intrinsics = [], False
        for shot, labels in sorted(  # so that colour alone, once chosen, has something to show
            zip(shots, people.labels, strict=True),
            key=lambda each: each[0] in withheld and each[0].first.kind is Kind.DEPTH,
        ):
            if shot in chosen:
                time = times.get(shot)
                files = replace(self._loaders(shot), timestamp=time, expects_depth=shot in dropped)
                is_one_of_several = time is not None and (
                    len(videos) > 1 or len(times) < len(shots)
                )
                recording = ("/".join(shot.first.place.names) or ".") if is_one_of_several else None
                labels = replace(labels, file=shot.first.file, recording=recording)
                load = _Withheld(files, refusal) if shot in withheld and not self._only else files
                samples.append(Sample(labels, load, time))
                lacks_intrinsics |= bool(files.depth and not files.camera)
        if self._only:
            notes = [refusal.partition(";")[0] + "."] if withheld & chosen else []
        else:
            notes = [*filter(None, [refusal, people.doubt]), *self._accounts(shots)]
        notes += [*self._guesses(chosen), *self._loaders.notes.values()]
        return Dataset(
            self._root.absolute().name,
            "folder",
            samples,
            is_video(samples),
            (*notes, *[NO_INTRINSICS] * lacks_intrinsics),
            has_depth=any(Kind.DEPTH in shot.pictures for shot in chosen),
            refusal=refusal if withheld and withheld == chosen and not self._only else None,
            understanding=self._understanding(people),
        )

    @property
    def _left_out(self) -> dict[str, Reason]:
        return self._pairing.left_out

    def _pair(self) -> Pairing:
        """16-bit grey with no word for its kind is depth only if there is a picture to go with."""
        guessed = [
            picture
            for picture in self._pictures
            if picture.is_guess and picture.kind is Kind.DEPTH and not picture.is_chosen
            if not (picture.is_raw or picture.suffix in ARRAY_SUFFIXES)
        ]
        if not any(picture.kind in (Kind.COLOR, Kind.INFRARED) for picture in self._pictures):
            for picture in guessed:
                picture.kind = Kind.COLOR
            if guessed and (not self._only or self._only in {each.file for each in guessed}):
                self._notes.append(
                    f"16-bit grey pictures ({self._only or guessed[0].file}) are read as colour; "
                    "if they are depth or infrared, put that word in their or their folder's name."
                )
        return pair_up(self._pictures, self._sidecars.times)

    def _chosen(self, shots: list[Shot]) -> set[Shot]:
        if not self._only:
            return set(shots)
        asked = next(picture for picture in self._pictures if picture.file == self._only)
        own = [shot for shot in self._pairing.shots if asked in shot.pictures.values()]
        own = own or [shot for shot in shots if shot.first.key == asked.key]
        if not own or own[0] not in shots:
            raise InputError(f"{asked.path} is left out: {self._left_out[asked.file].value}.")
        return {own[0]}

    def _video_times(self) -> dict[Shot, float]:
        """Seconds for the shots of each folder that is a video. Depth between frames goes."""
        times: dict[Shot, float] = {}
        for shots in grouped(self._pairing.shots, lambda shot: shot.first.place.names).values():
            by_kind = grouped(shots, lambda shot: shot.first.kind)
            frames = by_kind.pop(next(kind for kind in _LEADING if kind in by_kind))
            own = self._times([shot.first for shot in frames], self._loaders.fps(frames[0]))
            if own and 0 < period(own) <= SLOWEST_VIDEO_S and not self._only:
                times |= zip(frames, own, strict=True)
                for kind in by_kind.keys() & {kind for shot in frames for kind in shot.pictures}:
                    files = (each.file for shot in by_kind[kind] for each in shot.pictures.values())
                    self._left_out.update(dict.fromkeys(files, Reason.NO_PARTNER))
        return times

    def _times(self, pictures: list[Picture], fps: float | None) -> list[float] | None:
        if times := times_of([pictures], self._sidecars.times):
            return times[0]
        counts = [[w for w in picture.name.words if w.isdecimal()][-1:] for picture in pictures]
        is_series = len({picture.series for picture in pictures}) == 1 and all(counts)
        return [int(count) / fps for (count,) in counts] if fps and is_series else None

    def _unpaired(
        self, shots: list[Shot], people: People, dropped: set[Shot]
    ) -> tuple[set[Shot], str]:
        """The shots that lone depth may belong with, that depth's own, and why they are held."""
        owners = {
            shot.first.place.names: each.subject
            for shot, each in zip(shots, people.labels, strict=True)
        }
        subjects = set(owners.values())

        def reach(file: str) -> str | None:
            """The person whose folder the depth is in, or None if it could be anybody's."""
            place = self._places[split(file)[0]]
            above = () if place.hint else place.names[: place.fork]
            return next((name for name in above if name in subjects), None)

        lone = {shot: shot.first for shot in shots if shot.first.kind is Kind.DEPTH}
        reaches = {
            picture.file: None if picture.is_guess else reach(picture.file)
            for picture in lone.values()
        }
        reaches |= {file: reach(file) for file in self._others if self._is_unread_depth(file)}
        within = set(reaches.values())
        bare = [shot for shot in shots if Kind.DEPTH not in shot.pictures and shot not in dropped]
        held = [shot for shot in bare if within & {None, owners[shot.first.place.names]}]
        if not held:
            self._notes += [] if self._only else _incomplete(shots, dropped)
            return set(), ""
        concerned = {None, *(owners[shot.first.place.names] for shot in held)}
        files = [file for file, owner in reaches.items() if owner in concerned]
        held += [shot for shot, picture in lone.items() if reaches[picture.file] in concerned]
        return set(held), (
            f"{counted(len(files), 'depth file')} ({file_examples(files)}) cannot be read with "
            f"a picture such as {held[0].first.file}, so liveness cannot be checked; give each "
            "frame's files one name or time, or choose colour alone (--use rgb)."
        )

    def _is_unread_depth(self, file: str) -> bool:
        folder, stem, suffix = split(file)
        if (parse_name(stem).kind or self._places[folder].kind) is not Kind.DEPTH:
            return False
        if file in self._sidecars.files or file in self._sidecars.lists:
            return False
        path = self._root / file
        is_text = suffix in SIDECAR_SUFFIXES
        return not is_text or (path.is_file() and path.stat().st_size > _LEAST_DEPTH_TEXT_BYTES)

    def _accounts(self, shots: list[Shot]) -> list[str]:
        """A file is used only if it is in a shot or told a loader something. All else is said."""
        used = {picture.file for shot in shots for picture in shot.pictures.values()}
        used |= self._loaders.used | self._sidecars.lists
        unfit = Reason.UNFIT_INTRINSICS if not self._loaders.intrinsics else Reason.SECOND_COPY
        reasons = dict.fromkeys(self._sidecars.files, unfit) | self._left_out
        if not self._loaders.intrinsics:
            named = {file for file in self._others if is_calibration(file.rpartition("/")[2])}
            reasons |= dict.fromkeys(named - self._sidecars.with_camera, Reason.NO_INTRINSICS)
            used -= named
        return left_out_notes(
            {
                file: reasons.get(file) or why_unread(file)
                for file in self._files
                if file not in used
            }
        )

    def _guesses(self, shots: Iterable[Shot]) -> list[str]:
        pictures = {picture for shot in shots for picture in shot.pictures.values()}
        notes = list(self._notes)
        guessed = [
            picture.file
            for picture in self._pictures
            if picture in pictures and picture.is_guess and picture.kind is Kind.DEPTH
            if not (picture.is_chosen or picture.suffix in ARRAY_SUFFIXES)
        ]
        if guessed:
            notes.append(f"16-bit grey pictures ({file_examples(guessed)}) are read as depth.")
        leaps = [(one, other) for one, other in self._pairing.leaps if other in pictures]
        for one, other in leaps[:1]:
            notes.append(f"{other.file} is taken to go with {one.file}, and so on.")
        return notes

    def _understanding(self, people: People) -> Understanding | None:
        if self._only:
            return None
        counts = Counter((picture.group, picture.kind) for picture in self._pictures)
        return Understanding(
            groups=tuple(Group(*group, count) for group, count in counts.items()),
            people=people.origin,
            levels=people.levels,
            intrinsics=examples(self._loaders.intrinsics),
            depth_unit=examples(self._loaders.units),
        )


def _with_dropped_depth(shots: list[Shot], in_video: Container[Shot]) -> set[Shot]:
    dropped: set[Shot] = set()
    for series in grouped(shots, lambda shot: shot.first.series).values():
        bare = [shot for shot in series if Kind.DEPTH not in shot.pictures]
        most = len(series) - 1 if series[0] in in_video else (1 - _MOSTLY) * len(series)
        dropped.update(bare if len(bare) <= most else ())
    return dropped


def _incomplete(shots: list[Shot], dropped: set[Shot]) -> list[str]:
    """Sentences on the frames that lack what others have."""

    def lack(shot: Shot) -> str:
        if Kind.DEPTH in shot.pictures:
            return "no picture, so depth is used alone" if shot.first.kind is Kind.DEPTH else ""
        return f"no depth, so {'nobody is named' if shot in dropped else 'liveness is not checked'}"

    lacking = grouped(shots, lack)
    return [
        f"{counted(len(own), 'frame has', 'frames have')} {what} "
        f"({file_examples([shot.first.file for shot in own])})."
        for what, own in lacking.items()
        if what and len(lacking) > 1
    ]
