"""Withdrawing a participant: finding all their personal data, and erasing it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rgbd_app import erasure, paths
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
class PersonalData:
    """Everything that the app has stored about one participant.

    other_takes: recordings under their name in the user's data folder, which may be a namesake's.
    captures: the number of captures under their name in each gallery file. Galleries in the user's
        data folder are included, and may also hold a namesake.
    models: the models that were trained on a frame of theirs. A model that does not list its frames
        is included if it was trained on the study.
    unchecked: a message for each recording or gallery that could not be searched.
    """

    name: str
    takes: tuple[Take, ...]
    other_takes: tuple[Take, ...]
    captures: dict[Path, int]
    models: tuple[str, ...]
    unchecked: tuple[str, ...]
    former_names: tuple[str, ...]


def find_personal_data(
    study: Study, name: str, progress: Progress = no_progress, *, mislabelled: Sequence[Take] = ()
) -> PersonalData:
    """Search the study and the user's data folder for a participant's data.

    `mislabelled` are takes under other names that may show this person. Models that were trained on
    those takes are reported too.
    """
    study = Study.open(study.folder)  # a command may have recorded into it
    takes = study.takes_of(name)
    recordings, _ = read_takes(paths.data_home() / "recordings")
    others = [t for t in recordings if t.slot.key.participant == label_key(name) and t not in takes]
    person = study.plan.participant(name)
    digests = set(person.erased_digests if person else ())
    everything = [*takes, *others, *mislabelled]
    for done, take in enumerate(everything):
        progress("Reading their takes", done, len(everything))
        digests.update(*map(frame_digests, take.frames()))
    captures: dict[Path, int] = {}
    unchecked = list(study.problems)
    galleries = {*study.folder.rglob("*.db"), *paths.data_home().absolute().rglob("*.db")}
    for path in galleries - {study.faces_path}:
        try:
            gallery = Gallery(path)
            for spelling in _spellings(gallery, name):
                for capture in gallery.captures(spelling):
                    captures[path] = captures.get(path, 0) + 1
                    digests |= frame_digests(gallery.capture(capture.id).frame)
        except GalleryError as error:
            unchecked.append(str(error))
    models = tuple(_models_trained_on(study, digests))
    former = person.former_names if person else ()
    return PersonalData(
        name, tuple(takes), tuple(others), captures, models, tuple(unchecked), former
    )


def withdraw(
    study: Study, data: PersonalData, *, beyond_study: bool = True, mislabelled: Sequence[Take] = ()
) -> Study:
    """Erase a participant's data, the cached features, and the results that name the person.

    Their entry in the plan is removed last, so an interrupted withdrawal can be run again.

    beyond_study: whether to erase their data in the user's data folder too.
    mislabelled: takes of this person under other names, which are erased too.
    """
    study = Study.open(study.folder)
    places = [study.folder, *([paths.data_home().absolute()] if beyond_study else [])]
    erasure.erase([data.name], lambda source: any(map(source.is_relative_to, places)))
    erase_outputs(study, data.name, [take.slot.participant for take in mislabelled])
    for name in data.former_names:
        if not study.plan.participant(name):  # or else the files may be of whoever has it now
            erase_outputs(study, name)
    for take in set(mislabelled) & set(study.takes):
        study = study.erase_take(take)
    for path in data.captures:
        is_trial = path.parent == paths.trial_galleries().absolute()
        if beyond_study or is_trial or path.is_relative_to(study.folder):
            gallery = Gallery(path)
            gallery.delete(*_spellings(gallery, data.name))
    for take in data.other_takes if beyond_study else ():
        erase_folder(take.folder)
    for take in study.takes_of(data.name):
        study.set_aside(take)
    Study.open(study.folder).prune_faces()
    erase_folder(study.unfinished)
    for draft in study.folder.glob("**/.*.part"):  # left by a write that a crash cut short
        draft.unlink()
    return Study.open(study.record_withdrawal(data.name).folder)


def _spellings(gallery: Gallery, name: str) -> list[str]:
    return [each.name for each in gallery.people() if label_key(each.name) == label_key(name)]


def _models_trained_on(study: Study, digests: set[str]) -> Iterator[str]:
    """Search the installed models, and those saved in the study, for these frames."""
    files = [entry.path for entry in list_models()] + sorted(study.folder.rglob("*.npz"))
    for path in dict.fromkeys(file.absolute() for file in files):
        with suppress(ModelError):
            info = load_model(path).info
            if "capture_digests" in info:
                if not digests.isdisjoint(info["capture_digests"]):
                    yield path.stem
            elif study.folder.name in info.get("training_sets", ()):
                yield path.stem
