"""Withdrawing a participant: finding all that is held of them, and erasing it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rgbd_app import paths, traces
from rgbd_app.errors import GalleryError, ModelError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.model.file import load_model
from rgbd_app.model.store import list_models
from rgbd_app.progress import Progress, no_progress
from rgbd_app.study.documents import erase_outputs
from rgbd_app.study.plan import label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import Take, erase_folder, read_takes


@dataclass(frozen=True)
class Holdings:
    """What is held of one participant.

    captures: for each gallery file, how many it has under their name. Those that are not in the
        study, and `other_takes`, are in the user's data folder, and might be a namesake's.
    models: those trained on a frame of theirs, or on the study where a model cannot tell.
    unchecked: why a recording or a gallery could not be searched for them.
    """

    name: str
    takes: tuple[Take, ...]
    other_takes: tuple[Take, ...]
    captures: dict[Path, int]
    models: tuple[str, ...]
    unchecked: tuple[str, ...]


def find_holdings(
    study: Study, name: str, progress: Progress = no_progress, *, misfiled: Sequence[Take] = ()
) -> Holdings:
    """`misfiled` are takes under other names that may be theirs; models are searched for those."""
    study = Study.open(study.folder)  # a command may have recorded into it
    takes = study.takes_of(name)
    quick, _ = read_takes(paths.data_home() / "recordings")
    others = [t for t in quick if t.slot.key.participant == label_key(name) and t not in takes]
    person = study.plan.participant(name)
    digests = set(person.erased_digests if person else ())
    for done, take in enumerate(everything := [*takes, *others, *misfiled]):
        progress("Reading their takes", done, len(everything))
        digests.update(*map(frame_digests, take.frames()))
    captures: dict[Path, int] = {}
    unchecked = list(study.problems)
    galleries = {*study.folder.rglob("*.db"), *paths.data_home().absolute().rglob("*.db")}
    for path in galleries - {study.faces_path}:
        try:
            gallery = Gallery(path)
            for capture in (
                c for each in _spellings(gallery, name) for c in gallery.captures(each)
            ):
                captures[path] = captures.get(path, 0) + 1
                digests |= frame_digests(gallery.capture(capture.id).frame)
        except GalleryError as error:
            unchecked.append(str(error))
    models = tuple(_models(study, digests))
    return Holdings(name, tuple(takes), tuple(others), captures, models, tuple(unchecked))


def withdraw(
    study: Study, holdings: Holdings, *, beyond_study: bool = True, misfiled: Sequence[Take] = ()
) -> Study:
    """Erase the holdings, cached features, and the kept evaluations and outputs of the person.

    `misfiled` are takes of theirs under other names, which go too. Their entry goes last, so a
    withdrawal that was interrupted can be run again.
    """
    study = Study.open(study.folder)
    places = [study.folder, *([paths.data_home().absolute()] if beyond_study else [])]
    traces.erase([holdings.name], lambda source: any(map(source.is_relative_to, places)))
    erase_outputs(study, holdings.name, [take.slot.participant for take in misfiled])
    for take in set(misfiled) & set(study.takes):
        study = study.erase_take(take)
    for path in holdings.captures:
        is_trial = path.parent == paths.trial_galleries().absolute()
        if beyond_study or is_trial or path.is_relative_to(study.folder):
            gallery = Gallery(path)
            gallery.delete(*_spellings(gallery, holdings.name))
    for take in holdings.other_takes if beyond_study else ():
        erase_folder(take.folder)
    for take in study.takes_of(holdings.name):
        study.set_aside(take)
    Study.open(study.folder).prune_faces()
    erase_folder(study.unfinished)
    for draft in study.folder.glob("**/.*.part"):  # of a write that a crash cut short
        draft.unlink()
    return Study.open(study.record_withdrawal(holdings.name).folder)


def _spellings(gallery: Gallery, name: str) -> list[str]:
    return [each.name for each in gallery.people() if label_key(each.name) == label_key(name)]


def _models(study: Study, digests: set[str]) -> Iterator[str]:
    """Among the listed models and those saved in the study."""
    files = [entry.path for entry in list_models()] + sorted(study.folder.rglob("*.npz"))
    for path in dict.fromkeys(file.absolute() for file in files):
        with suppress(ModelError):
            info = load_model(path).info
            if "capture_digests" in info:
                if not digests.isdisjoint(info["capture_digests"]):
                    yield path.stem
            elif study.folder.name in info.get("training_sets", ()):
                yield path.stem
