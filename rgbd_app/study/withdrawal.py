"""Withdrawing a participant: finding all that is held of them, and erasing it."""

from collections.abc import Iterator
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
from rgbd_app.study.plan import PLAN_NAME, label_key
from rgbd_app.study.study import Study
from rgbd_app.study.takes import Take, erase_folder, read_takes

_DOCUMENTS = (".csv", ".html", ".json", ".md", ".tsv", ".txt")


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


def find_holdings(study: Study, name: str, progress: Progress = no_progress) -> Holdings:
    study = Study.open(study.folder)  # a command may have recorded into it
    takes = study.takes_of(name)
    quick, _ = read_takes(paths.data_home() / "recordings")
    others = [t for t in quick if t.slot.key.participant == label_key(name) and t not in takes]
    person = study.plan.participant(name)
    digests = set(person.erased_digests if person else ())
    for done, take in enumerate(everything := [*takes, *others]):
        progress("Reading their takes", done, len(everything))
        digests.update(*map(frame_digests, take.frames()))
    captures: dict[Path, int] = {}
    unchecked = list(study.problems)
    for path in {*study.folder.glob("*.db"), *paths.data_home().absolute().rglob("*.db")}:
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


def withdraw(study: Study, holdings: Holdings, *, beyond_study: bool = True) -> Study:
    """Erase the holdings, cached features and the kept evaluations that name the person.

    Their entry goes last, so a withdrawal that was interrupted can be run again.
    """
    traces.erase([holdings.name])
    for path in holdings.captures:
        if beyond_study or path.parent in (study.folder, paths.trial_galleries().absolute()):
            gallery = Gallery(path)
            gallery.delete(*_spellings(gallery, holdings.name))
    for take in holdings.other_takes if beyond_study else ():
        erase_folder(take.folder)
    for take in Study.open(study.folder).takes_of(holdings.name):
        study.discard(take.folder)
    erase_folder(study.unfinished)
    for draft in study.folder.glob("**/.*.part"):  # of a write that a crash cut short
        draft.unlink()
    return Study.open(study.with_participant(holdings.name, None).folder)


def documents_naming(study: Study, name: str) -> list[Path]:
    """Reports and notes in the study's folder that hold the name. They are the user's to erase."""
    takes, found = {take.folder for take in study.takes}, []
    for path in sorted(study.folder.rglob("*")):
        is_ours = path.name == PLAN_NAME or not takes.isdisjoint(path.parents)
        is_document = path.suffix.lower() in _DOCUMENTS and path.is_file()
        if is_document and not is_ours and name.encode() in path.read_bytes():
            found.append(path)
    return found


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
