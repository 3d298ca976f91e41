"""The enrolled people, their captures, and each model's templates of those."""

import json
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rgbd_app import erasure, paths
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.erasure import AffectedRuns
from rgbd_app.errors import GalleryError, InputError
from rgbd_app.gallery import capture_record, statements
from rgbd_app.gallery.capture import Capture, Digests, View
from rgbd_app.gallery.file import check, decoding, is_locked, reading, writing
from rgbd_app.gallery.names import clean_name, spellings, stored_name
from rgbd_app.gallery.statements import NotInGallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.calibration import Calibration, calibration_from_json, calibration_to_json
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template

LEFT_AFTER_DELETE = (
    "Recordings, exports, copies of the gallery and trained models are yours, and are not changed."
)
NO_FACE = "This model finds no face in the stored capture; enrol the person again."
_DELETE_EMPTY_PEOPLE = "DELETE FROM people WHERE id NOT IN (SELECT person FROM captures)"


class Person(NamedTuple):
    name: str
    captures: int


class CaptureInfo(NamedTuple):
    """A capture as it is listed, without its pixels.

    `created` is in Unix seconds. `problem` says why a model could not encode the capture.
    """

    id: int
    name: str
    use: Use
    created: float
    problem: str | None


class Revision(NamedTuple):
    """The state of a gallery's file, by which a reader can tell what it must read again.

    `writes` counts every change. `edition` changes only when something is removed or renamed.
    """

    edition: bytes
    writes: int


class Gallery:
    """A file of enrolled people, by default the user's own. The first write creates the file.

    There is nothing to close. Each method is one transaction, safe from any thread or process.
    With `waits` false, a file that another program has locked is not checked for damage first.
    """

    def __init__(self, path: Path | str | None = None, *, waits: bool = True) -> None:
        self.path = paths.expanded(path or paths.data_home() / "gallery.db").absolute()
        if waits or not is_locked(self.path):
            check(self.path)

    def __contains__(self, name: str) -> bool:
        return bool(self._rows("SELECT 1 FROM people WHERE name = ?", self._stored(name)))

    def revision(self) -> Revision:
        with decoding(self.path):
            return Revision(*self._rows("SELECT edition, writes FROM state")[0])

    def people(self, search: str = "") -> list[Person]:
        """Everyone whose name contains `search`, in alphabetical order. Case is ignored."""
        rows = self._rows(
            "SELECT name, (SELECT count(*) FROM captures WHERE person = people.id) FROM people"
        )
        wanted = unicodedata.normalize("NFC", search).casefold()
        found = (Person(*row) for row in rows if wanted in row[0].casefold())
        with decoding(self.path):
            return sorted(found, key=lambda person: (person.name.casefold(), person.name))

    def captures(self, name: str | None = None, model: Model | None = None) -> list[CaptureInfo]:
        """One person's captures, or everyone's, oldest first."""
        rows = self._rows(
            "SELECT captures.id, name, use, created, EXISTS (SELECT 1 FROM templates"
            "  WHERE capture = captures.id AND model = ? AND templates.use IS NULL)"
            " FROM captures JOIN people ON people.id = person"
            f" {'' if name is None else 'WHERE name = ?'} ORDER BY captures.id",
            model.fingerprint if model else None,
            *([] if name is None else [self._stored(name)]),
        )
        with decoding(self.path):
            return [
                CaptureInfo(number, owner, Use(use), created, NO_FACE if failed else None)
                for number, owner, use, created, failed in rows
            ]

    def capture(self, capture_id: int) -> Capture:
        """Raises `NotInGallery` if it has been deleted."""
        rows = self._rows(
            "SELECT details, thumbnail, color, depth, picture FROM pictures"
            " LEFT JOIN infrared USING (capture) WHERE capture = ?",
            capture_id,
        )
        if not rows:
            raise NotInGallery("That capture has been deleted from the gallery; choose another.")
        with decoding(self.path):
            return capture_record.unpack(capture_record.Record(*rows[0]))

    def thumbnail(self, capture_id: int) -> np.ndarray | None:
        return self._thumbnail("?", capture_id)

    def portrait(self, name: str) -> np.ndarray | None:
        """The thumbnail of a person's first capture."""
        first = "SELECT min(captures.id) FROM captures JOIN people ON people.id = person"
        return self._thumbnail(f"({first} WHERE name = ?)", self._stored(name))

    def samples(self) -> list[Sample]:
        """The captures as a data set to train on."""
        rows = self._rows(
            "SELECT captures.id, name, details FROM captures JOIN people ON people.id = person"
            " JOIN pictures ON capture = captures.id ORDER BY captures.id"
        )
        samples = []
        for number, name, details in rows:
            with decoding(self.path):
                tags = {tag: json.loads(details)[tag] for tag in ("condition", "session")}
            labels = Labels(file=f"capture {number}", subject=name, **tags)
            samples.append(Sample(labels, partial(self._frame, number)))
        return samples

    def owner(self, capture: Capture) -> str | None:
        """The person for whom these very pixels are stored, if anyone."""
        rows = self._rows(
            "SELECT name FROM captures JOIN people ON people.id = person"
            " WHERE color_digest = ? AND depth_digest = ?",
            *capture.digests,
        )
        return rows[0][0] if rows else None

    def is_cut_from(self, capture_id: int, frame: Frame) -> bool:
        """Whether a stored capture was taken from this very frame."""
        return self.origin_test(capture_id)(frame)

    def origin_test(self, capture_id: int) -> Callable[[Frame], bool]:
        """A function that does `is_cut_from` for any frame without reading the gallery again."""
        rows = self._rows(
            "SELECT details, color_digest, depth_digest FROM pictures"
            " JOIN captures ON id = capture WHERE id = ?",
            capture_id,
        )

        def test(frame: Frame) -> bool:
            with decoding(self.path):
                return any(capture_record.is_cut_from(frame, r[0], Digests(*r[1:])) for r in rows)

        return test

    def add(self, name: str, views: Sequence[View], model: Model) -> int:
        """Store the views under a new or known name, and return how many were not there before."""
        return self.add_all([(name, view) for view in views], model)

    def add_all(self, views: Iterable[tuple[str, View]], model: Model) -> int:
        """Do `add` for pairs of a name and a view. Either all of them are stored, or none."""
        with writing(self.path) as database:
            return sum(
                statements.insert_view(database, stored_name(name), view, model)
                for name, view in views
            )

    def rename(self, old: str, new: str) -> AffectedRuns:
        """Rename a person. Their kept evaluations hold the old name, so those are deleted."""
        old, new = self._stored(old), clean_name(new)
        found = self._affected_runs({old: [old]}) if old != new else AffectedRuns()
        with writing(self.path, edits=True) as database:
            person = statements.person_id(database, old)
            try:
                database.execute("UPDATE people SET name = ? WHERE id = ?", (new, person))
            except sqlite3.IntegrityError as error:
                raise GalleryError(
                    f"{new} is already in the gallery; choose another name, or merge the two."
                ) from error
            found.erase(features=False)
        return found

    def merge(self, name: str, into: str) -> None:
        """Give all of one person's captures to another, in a way that `unmerge` can undo."""
        name, into = self._stored(name), self._stored(into)
        with writing(self.path, edits=True) as database, decoding(self.path):
            if statements.person_id(database, name) == statements.person_id(database, into):
                raise GalleryError("A person cannot be merged into themselves; name two people.")
            for number, details in statements.capture_details(database, name).items():
                statements.move_capture(
                    database,
                    number,
                    into,
                    details,
                    [*details.get(statements.EARLIER_NAMES, []), name],
                )
            database.execute("DELETE FROM people WHERE name = ?", (name,))

    def merged_into(self, name: str) -> list[str]:
        """The people whom `unmerge` can take out of this one."""
        with reading(self.path) as database, decoding(self.path):
            details = statements.capture_details(database, self._stored(name)).values()
            return sorted(
                {earlier for each in details for earlier in each.get(statements.EARLIER_NAMES, [])}
            )

    def unmerge(self, name: str, out_of: str) -> None:
        """Undo a merge: the captures that `name` had are theirs again."""
        out_of, merged = self._stored(out_of), self.merged_into(out_of)
        name = next((each for each in spellings(name) if each in merged), name)
        if name not in merged:
            raise NotInGallery(f"Nobody called {name} was merged into {out_of}; check both names.")
        with writing(self.path, edits=True) as database, decoding(self.path):
            try:
                database.execute("INSERT INTO people (name) VALUES (?)", (name,))
            except sqlite3.IntegrityError as error:
                raise GalleryError(
                    f"Someone called {name} is in the gallery again; rename that person first."
                ) from error
            for number, details in statements.capture_details(database, out_of).items():
                if name in (earlier := details.get(statements.EARLIER_NAMES, [])):
                    statements.move_capture(
                        database, number, name, details, earlier[: earlier.index(name)]
                    )
            database.execute(_DELETE_EMPTY_PEOPLE)

    def delete(self, *names: str) -> AffectedRuns:
        """Erase people from the file's bytes, with their kept evaluations and cached features."""
        names = tuple(map(self._stored, names))
        found = self._affected_runs({name: [name, *self.merged_into(name)] for name in names})
        with writing(self.path, edits=True) as database:
            people = [(statements.person_id(database, name),) for name in names]
            database.executemany("DELETE FROM people WHERE id = ?", people)
            found.erase(features=True)
        return found

    def delete_capture(self, capture_id: int) -> AffectedRuns:
        """Erase one capture and the cached features. Erasing a person's last deletes them."""
        last = self._rows(
            "SELECT name FROM people JOIN captures ON people.id = person WHERE person ="
            " (SELECT person FROM captures WHERE id = ?) GROUP BY person HAVING count(*) = 1",
            capture_id,
        )
        found = self._affected_runs({name: [name, *self.merged_into(name)] for (name,) in last})
        with writing(self.path, edits=True) as database:
            database.execute("DELETE FROM captures WHERE id = ?", (capture_id,))
            database.execute(_DELETE_EMPTY_PEOPLE)
            found.erase(features=True)
        return found

    def count_captures(self) -> int:
        return self._rows("SELECT count(*) FROM captures")[0][0]

    def unencoded(self, model: Model) -> list[int]:
        """The captures that `model` has not tried yet."""
        rows = self._rows(
            "SELECT id FROM captures WHERE NOT EXISTS"
            " (SELECT 1 FROM templates WHERE capture = captures.id AND model = ?) ORDER BY id",
            model.fingerprint,
        )
        return [number for (number,) in rows]

    def add_templates(self, model: Model, templates: Mapping[int, Template | None]) -> None:
        """Store templates by capture. None records that the model found no face."""
        with writing(self.path) as database:
            for number, template in templates.items():
                statements.insert_template(database, number, model, template)

    def calibration(self, model: Model) -> Calibration | None:
        """The thresholds that were measured on this gallery for `model`, if any."""
        text = self.setting(f"calibration {model.fingerprint}")
        with decoding(self.path):
            return None if text is None else calibration_from_json(json.loads(text))

    def set_calibration(self, model: Model, calibration: Calibration | None) -> None:
        text = None if calibration is None else json.dumps(calibration_to_json(calibration))
        self.set_setting(f"calibration {model.fingerprint}", text)

    def setting(self, key: str) -> str | None:
        rows = self._rows("SELECT value FROM settings WHERE key = ?", key)
        return rows[0][0] if rows else None

    def set_setting(self, key: str, value: str | None) -> None:
        with writing(self.path) as database:
            database.execute("DELETE FROM settings WHERE key = ?", (key,))
            if value is not None:
                database.execute("INSERT INTO settings VALUES (?, ?)", (key, value))

    def _stored(self, text: str) -> str:
        """The name under which the person that `text` means is stored."""
        first, *others = dict.fromkeys(spellings(text))
        is_there = partial(self._rows, "SELECT 1 FROM people WHERE name = ?")
        return next(filter(is_there, [first, *others]), first) if others else first

    def _affected_runs(self, people: Mapping[str, Sequence[str]]) -> AffectedRuns:
        """The kept evaluations that concern `people`, which gives each person's names so far.

        An evaluation concerns a person if one of their captures was cut from a sample of its
        data set that has one of those names in its label or its path. The evaluation may have read
        the data with other `Corrections`, so the colour is also compared without the depth.
        """
        owners = [(_letters(name), person) for person, names in people.items() for name in names]

        def is_enrolled(sample: Sample) -> bool:
            text = _letters(f"{sample.labels.subject} {sample.labels.file}")
            named = {person for letters, person in owners if letters in text}
            for person, use in product(named, (Use.RGB, Use.RGBD)):
                with suppress(InputError):
                    frame = sample.load(use)
                    if any(self.is_cut_from(each.id, frame) for each in self.captures(person)):
                        return True
            return False

        @cache
        def is_theirs(data: Path) -> bool:
            try:
                return any(map(is_enrolled, open_dataset(data).samples))
            except InputError:  # the data has moved, so the user is told that the evaluation stays
                return False

        return erasure.affected_runs(chain(*people.values()), is_theirs)

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with reading(self.path) as database:
            return database.execute(query, values).fetchall()

    def _thumbnail(self, which: str, value: object) -> np.ndarray | None:
        rows = self._rows(f"SELECT thumbnail FROM pictures WHERE capture = {which}", value)
        with decoding(self.path):
            return capture_record.unpack_image(rows[0][0]) if rows else None

    def _frame(self, capture_id: int, use: Use) -> Frame:
        return self.capture(capture_id).frame.only(use)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
