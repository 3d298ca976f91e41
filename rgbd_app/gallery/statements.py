"""Steps on a gallery's rows that run inside a transaction which the caller has opened."""

import json
import sqlite3
import time
import zlib

from rgbd_app.errors import GalleryError
from rgbd_app.gallery import capture_record
from rgbd_app.gallery.capture import View
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template

# The key, in a capture's details, of the names that it had before merges, oldest first.
EARLIER_NAMES = "earlier_names"


class NotInGallery(GalleryError):
    """The person or capture is not in the gallery, or is there no longer."""


def person_id(database: sqlite3.Connection, name: str) -> int:
    row = database.execute("SELECT id FROM people WHERE name = ?", (name,)).fetchone()
    if row is None:
        raise NotInGallery(f"Nobody called {name} is in the gallery; check the list of people.")
    return row[0]


def capture_details(database: sqlite3.Connection, name: str) -> dict[int, dict]:
    """The stored details of each of a person's captures, by the capture's id."""
    rows = database.execute(
        "SELECT capture, details FROM pictures JOIN captures ON captures.id = capture"
        " JOIN people ON people.id = person WHERE name = ?",
        (name,),
    )
    return {number: json.loads(details) for number, details in rows}


def move_capture(
    database: sqlite3.Connection, capture_id: int, name: str, details: dict, earlier: list[str]
) -> None:
    person, text = person_id(database, name), json.dumps(details | {EARLIER_NAMES: earlier})
    database.execute("UPDATE captures SET person = ? WHERE id = ?", (person, capture_id))
    database.execute("UPDATE pictures SET details = ? WHERE capture = ?", (text, capture_id))


def insert_view(database: sqlite3.Connection, name: str, view: View, model: Model) -> bool:
    """Store a view under `name`, and return False if its capture is stored already."""
    digests = view.capture.digests
    stored = "SELECT 1 FROM captures WHERE color_digest = ? AND depth_digest = ?"
    if database.execute(stored, digests).fetchone():
        return False
    record = capture_record.pack(view.capture)
    database.execute("INSERT OR IGNORE INTO people (name) VALUES (?)", (name,))
    number = database.execute(
        "INSERT INTO captures (person, use, created, color_digest, depth_digest)"
        " VALUES (?, ?, ?, ?, ?)",
        (person_id(database, name), view.capture.use, time.time(), *digests),
    ).lastrowid
    assert number is not None
    database.execute(
        "INSERT INTO pictures (capture, details, thumbnail, color, depth) VALUES (?, ?, ?, ?, ?)",
        (number, *record[:4]),
    )
    if record.infrared:
        insert = "INSERT INTO infrared (capture, picture) VALUES (?, ?)"
        database.execute(insert, (number, record.infrared))
    if view.template is not None:
        insert_template(database, number, model, view.template)
    return True


def insert_template(
    database: sqlite3.Connection, capture_id: int, model: Model, template: Template | None
) -> None:
    """Store a template, unless another process has encoded or deleted the capture meanwhile.

    A capture's two templates, for the light and the dark, are equally long and share a row.
    """
    both = [each for each in (template, template and template.in_infrared) if each]
    vector = b"".join(each.vector.astype("<f4").tobytes() for each in both)
    uses = "+".join(each.use for each in both) or None
    database.execute(
        "INSERT OR IGNORE INTO templates (capture, model, use, checksum, vector)"
        " SELECT id, ?, ?, ?, ? FROM captures WHERE id = ?",
        (model.fingerprint, uses, zlib.crc32(vector), vector, capture_id),
    )
