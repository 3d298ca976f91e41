"""A study's folder: its plan, its takes and its gallery."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import product
from pathlib import Path

from rgbd_app import erasure
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Enroller, Summary
from rgbd_app.enrolment.session import enrol_all
from rgbd_app.errors import InputError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.names import clean_name
from rgbd_app.imaging.digests import frame_digests
from rgbd_app.model.model import Model
from rgbd_app.progress import Progress, no_progress
from rgbd_app.sources.base import Reading
from rgbd_app.sources.recordings.dataset_replay import DatasetReplay
from rgbd_app.sources.recordings.recorder import Recorder
from rgbd_app.study.plan import (
    PRINT_TEXT,
    Consent,
    Participant,
    Plan,
    label_key,
    read_plan,
    write_plan,
)
from rgbd_app.study.takes import (
    PlannedTake,
    Take,
    erase_folder,
    read_take,
    read_takes,
    relabel_take,
)


@dataclass(frozen=True)
class Study:
    """A snapshot of a study's folder. Each change is written at once, and returns a new `Study`.

    A take is recorded in the folder `unfinished`, which readers skip, and is moved out when it is
    complete.

    problems: a message for each recording in the folder that is not a valid take.
    was_interrupted: whether an incomplete take was found when the study was opened.
    """

    folder: Path
    plan: Plan
    takes: tuple[Take, ...] = ()
    problems: tuple[str, ...] = ()
    was_interrupted: bool = False

    @staticmethod
    def create(folder: Path, plan: Plan) -> "Study":
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(not each.name.startswith(".") for each in folder.iterdir()):
            raise InputError(f"{folder} is not empty; make the study in a new or empty folder.")
        write_plan(folder, plan)
        return Study.open(folder)

    @staticmethod
    def open(folder: Path) -> "Study":
        study = Study(folder.absolute(), read_plan(folder))
        takes, problems = read_takes(study.folder)
        return replace(
            study,
            takes=tuple(takes),
            problems=tuple(problems),
            was_interrupted=any(study.unfinished.glob("*")),
        )

    @property
    def gallery_path(self) -> Path:
        return self.folder / "gallery.db"

    @property
    def faces_path(self) -> Path:
        """A gallery of one face from each take, against which new takes are checked."""
        return self.folder / ".faces.db"

    @property
    def unfinished(self) -> Path:
        return self.folder / ".unfinished"

    @cached_property
    def names(self) -> list[str]:
        """The names of the participants, then of anyone else who has a recording in the study."""
        names = {label_key(each.name): each.name for each in self.plan.participants}
        for key, takes in self._by_person.items():
            names.setdefault(key, takes[0].slot.participant)
        return list(names.values())

    def takes_of(self, name: str) -> list[Take]:
        return self._by_person.get(label_key(name), [])

    def slots(self, name: str) -> list[PlannedTake]:
        """Return the takes that the plan asks of one participant, in the order of capture."""
        pairs = product(self.plan.sessions, self.plan.conditions)
        return [PlannedTake(name, session, condition.name) for session, condition in pairs]

    def missing(self, name: str) -> list[PlannedTake]:
        filled = {take.slot.key for take in self.takes_of(name)}
        return [slot for slot in self.slots(name) if slot.key not in filled]

    def checklist(self, name: str) -> list[tuple[PlannedTake, Take | None]]:
        """Pair a participant's slots with their takes, or with None where the take is missing.

        A slot appears once for each of its takes. Takes that the plan does not ask for come last.
        """
        takes, slots = self.takes_of(name), self.slots(name)
        rows: list[tuple[PlannedTake, Take | None]] = []
        for slot in slots:
            filled = [(slot, take) for take in takes if take.slot.key == slot.key]
            rows += filled or [(slot, None)]
        planned = {slot.key for slot in slots}
        return rows + [(take.slot, take) for take in takes if take.slot.key not in planned]

    def next_slot(self, after: PlannedTake) -> PlannedTake | None:
        """Return the next empty slot of the same session, preferring the same participant."""
        gaps = (slot for name in [after.participant, *self.names] for slot in self.missing(name))
        return next((slot for slot in gaps if slot.key.session == after.key.session), None)

    def with_plan(self, plan: Plan) -> "Study":
        """Replace the plan, but keep the participants, the withdrawals and the takes."""
        old = read_plan(self.folder)
        return self._saved(
            replace(plan, participants=old.participants, withdrawals=old.withdrawals)
        )

    def add_participant(self, name: str) -> "Study":
        """Add a new participant, and record that they agree to the consent text now."""
        if read_plan(self.folder).participant(name := clean_name(name)):
            raise InputError(f"{name} is in the study already; give another name or code.")
        return self.record_consent(name)

    def record_consent(self, name: str) -> "Study":
        person = self._participant(name)
        consents = (*person.consents, Consent(_now(), self.plan.consent_text))
        return self._with_participant(name, replace(person, consents=consents))

    def set_print_consent(self, name: str, agrees: bool) -> "Study":
        """Record or revoke consent to print a face. An existing consent keeps its time."""
        person = self._participant(name)
        consent = (person.print_consent or Consent(_now(), PRINT_TEXT)) if agrees else None
        return self._with_participant(name, replace(person, print_consent=consent))

    def record_withdrawal(self, name: str) -> "Study":
        """Remove a participant's entry and record the time, without the name, in one write."""
        plan = read_plan(self.folder)
        others = tuple(each for each in plan.participants if each is not plan.participant(name))
        times = (*plan.withdrawals, _now())
        return self._saved(replace(plan, participants=others, withdrawals=times))

    def rename(self, old: str, new: str, *, keeps_old_name: bool = False) -> "Study":
        """Correct a participant's name in the plan, the takes and the gallery.

        The plan lists both names until every take is relabelled, so that no take is left without
        its consent if this is interrupted.
        """
        is_respelt = label_key(old) == label_key(new)
        new = clean_name(new)
        if not is_respelt and label_key(new) in map(label_key, self.names):
            raise InputError(f"{new} is in the study already; correct each take's label instead.")
        person = self._participant(old)
        former = person.former_names + ((old,) if keeps_old_name and not is_respelt else ())
        study = self._with_participant(new, replace(person, name=new, former_names=former))
        erasure.erase([old], lambda source: source.is_relative_to(self.folder))
        if old != new and old in (gallery := Gallery(self.gallery_path)):
            gallery.rename(old, new)
        for take in self.takes_of(old):
            study = study._relabelled(take, take.slot._replace(participant=new))
        return study if is_respelt else study._with_participant(old, None)

    def begin_take(self, slot: PlannedTake) -> Recorder:
        """Return a recorder for a new take. Add frames to it, close it, and call `keep_take`."""
        self._check_consent(slot.participant)
        erase_folder(self.unfinished)
        name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
        return Recorder(
            self.unfinished / name,
            subject=slot.participant,
            session=slot.session,
            condition=slot.condition,
            limit=self.plan.frames,
        )

    def keep_take(self, recorder: Recorder, *, replacing: Sequence[Take] = ()) -> "Study":
        """Move a recorded take into the study, and only then erase the takes that it replaces."""
        if recorder.error or not recorder.written:
            erase_folder(recorder.folder)
            raise InputError(f"The take was not kept. {recorder.error or 'No frame arrived.'}")
        kept = self.folder / "recordings" / recorder.folder.name
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        recorder.folder.rename(kept)
        study = replace(self, takes=(*self.takes, read_take(kept)))
        for take in replacing:
            study = study.erase_take(take)
        return study

    def file_take(self, recorder: Recorder, name: str, earlier: Take | None = None) -> "Study":
        """Keep a recorded take under `name`, who need not be the person it was recorded for.

        It replaces the take `earlier` only if it is complete and keeps its participant.
        """
        if not recorder.error and recorder.written:
            take = read_take(recorder.folder)
            if label_key(name) != take.slot.key.participant:
                relabel_take(take, take.slot._replace(participant=name))
                return self.keep_take(recorder)
        is_complete = recorder.written == self.plan.frames
        return self.keep_take(recorder, replacing=[earlier] if earlier and is_complete else [])

    def relabel(self, take: Take, slot: PlannedTake) -> "Study":
        if slot.key.participant == take.slot.key.participant:
            return self._relabelled(take, slot)
        self._check_consent(slot.participant)
        self._unenrol(take)
        return self._relabelled(take, slot)

    def erase_take(self, take: Take) -> "Study":
        study, name = self, take.slot.participant
        digests = self._unenrol(take).union(*map(frame_digests, take.frames()))
        if person := read_plan(self.folder).participant(name):
            erased = person.erased_digests | digests
            study = self._with_participant(name, replace(person, erased_digests=erased))
        erase_folder(self.set_aside(take))  # moved first, so a crash leaves no partial take
        study = replace(study, takes=tuple(each for each in self.takes if each != take))
        study.prune_faces()
        return study

    def set_aside(self, take: Take) -> Path:
        """Move a take into `unfinished`, where it does not count and the next capture erases it."""
        self.unfinished.mkdir(mode=0o700, exist_ok=True)
        return take.folder.rename(self.unfinished / secrets.token_hex(8))

    def face_labels(self, take: Take) -> tuple[str, str]:
        """Return the name and the session label under which `faces_path` holds a take's face."""
        return take.slot.key.participant, take.folder.relative_to(self.folder).as_posix()

    def prune_faces(self) -> set[tuple[str, str]]:
        """Erase the faces of erased or relabelled takes, and return the labels of the rest."""
        gallery, wanted = Gallery(self.faces_path), set(map(self.face_labels, self.takes))
        kept = set()
        for capture, sample in zip(gallery.captures(), gallery.samples(), strict=True):
            if (labels := (capture.name, sample.labels.session)) in wanted:
                kept.add(labels)
            else:
                gallery.delete_capture(capture.id)
        return kept

    def enrol(self, model: Model, session: str, progress: Progress = no_progress) -> Summary:
        """Add one session's takes to the study's gallery."""
        replay = DatasetReplay(open_dataset(self.folder, session=session))

        def readings() -> Iterator[Reading]:
            for reading in replay:
                progress("Enrolling", reading.index, len(replay))
                yield reading

        return enrol_all(Enroller(model, Gallery(self.gallery_path)), readings())

    @cached_property
    def _by_person(self) -> dict[str, list[Take]]:
        people: dict[str, list[Take]] = {}
        for take in self.takes:
            people.setdefault(label_key(take.slot.participant), []).append(take)
        return people

    def _participant(self, name: str) -> Participant:
        return read_plan(self.folder).participant(name) or Participant(clean_name(name))

    def _with_participant(self, name: str, person: Participant | None) -> "Study":
        """Replace the entry of `name` with `person`, or append it. None removes the entry."""
        plan = read_plan(self.folder)
        people = {label_key(each.name): each for each in plan.participants}
        changed = people | {label_key(name): person}
        return self._saved(replace(plan, participants=tuple(filter(None, changed.values()))))

    def _check_consent(self, name: str) -> None:
        if not read_plan(self.folder).has_consent(name):
            raise InputError(f"{name} has not agreed to the consent text; record that first.")

    def _saved(self, plan: Plan) -> "Study":
        write_plan(self.folder, plan)
        return replace(self, plan=plan)

    def _relabelled(self, take: Take, slot: PlannedTake) -> "Study":
        changed = relabel_take(take, slot)
        study = replace(self, takes=tuple(changed if each == take else each for each in self.takes))
        study.prune_faces()
        return study

    def _unenrol(self, take: Take) -> set[str]:
        """Delete the gallery's captures that were cut from a take, and return their digests."""
        gallery, digests = Gallery(self.gallery_path), set[str]()
        captures = {each.id for each in gallery.captures(take.slot.participant)}
        for frame in take.frames() if captures else ():
            for capture in [each for each in captures if gallery.is_cut_from(each, frame)]:
                digests |= frame_digests(gallery.capture(capture).frame)
                gallery.delete_capture(capture)
                captures.remove(capture)
        return digests


def _now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)
