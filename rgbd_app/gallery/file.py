"""A gallery's SQLite file: its schema, its transactions, and what its errors mean to a user.

Each transaction has a connection of its own, so threads and processes share a gallery freely.
The journal is SQLite's rollback journal, which is gone after each commit; a write-ahead log would
keep deleted people until a checkpoint.
"""

import re
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rgbd_app.atomic import private_file, private_folder
from rgbd_app.errors import GalleryError

APPLICATION_ID = int.from_bytes(b"RGBD")
PAGE_BYTES = 1024

# When SQLite rebalances a table it leaves stale copies of rows in the pages' unused space, which
# `secure_delete` never clears. It moves at most a page's worth of each row, so personal data goes
# after a page of zeros: it then lies in overflow pages, which stay put and are wiped on deletion.
_PADDING = f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES}))"

_VERSION_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE state (identity BLOB NOT NULL, edition BLOB NOT NULL, writes INTEGER NOT NULL);
INSERT INTO state VALUES (randomblob(8), randomblob(8), 0);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, {_PADDING}, name TEXT NOT NULL UNIQUE);
CREATE TABLE captures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    use TEXT NOT NULL, created REAL NOT NULL,
    color_digest BLOB NOT NULL, depth_digest BLOB NOT NULL, UNIQUE (color_digest, depth_digest));
CREATE INDEX captures_by_person ON captures (person);
CREATE TABLE pictures (
    capture INTEGER PRIMARY KEY REFERENCES captures ON DELETE CASCADE, {_PADDING},
    details TEXT NOT NULL, thumbnail BLOB NOT NULL, color BLOB, depth BLOB);
CREATE TABLE templates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    capture INTEGER NOT NULL REFERENCES captures ON DELETE CASCADE,
    model TEXT NOT NULL, use TEXT, checksum INTEGER, {_PADDING}, vector BLOB,
    UNIQUE (capture, model))
"""
# Version 2 adds infrared, and lists removed and renamed captures so that an index can catch up.
_VERSION_2 = f"""
CREATE TABLE infrared (
    capture INTEGER PRIMARY KEY REFERENCES captures ON DELETE CASCADE, {_PADDING}, picture BLOB);
CREATE TABLE edits (id INTEGER PRIMARY KEY AUTOINCREMENT, capture INTEGER NOT NULL);
CREATE TRIGGER removed AFTER DELETE ON captures
    BEGIN INSERT INTO edits (capture) VALUES (old.id); END;
CREATE TRIGGER moved AFTER UPDATE ON captures
    BEGIN INSERT INTO edits (capture) VALUES (old.id); END;
CREATE TRIGGER renamed AFTER UPDATE ON people
    BEGIN INSERT INTO edits (capture) SELECT id FROM captures WHERE person = old.id; END
"""
# Each script takes a file to the next version. A semicolon at a line's end separates statements.
_MIGRATIONS = (_VERSION_1, _VERSION_2)
SCHEMA_VERSION = len(_MIGRATIONS)

_WAIT_FOR_LOCK_S = 30
_LARGEST_CHECKED_BYTES = 100e6  # checking reads every page; past this, damage is found on use
_TEMPORARY_IN_MEMORY_KB = 256_000
_temporary: dict[Path, tuple[sqlite3.Connection, threading.RLock]] = {}


@contextmanager
def temporary() -> Iterator[Path]:
    """Give the path of a gallery that vanishes when the block ends or the process is killed.

    No file has that path. The gallery is kept in memory, and spills into a file that has no name.
    """
    path = Path(f"temporary-{uuid.uuid4().hex}").absolute()
    with closing(sqlite3.connect("", isolation_level=None, check_same_thread=False)) as database:
        database.executescript(
            f"PRAGMA cache_size = -{_TEMPORARY_IN_MEMORY_KB}; PRAGMA foreign_keys = ON"
        )
        _migrate(database, 0)
        _temporary[path] = database, threading.RLock()
        try:
            yield path
        finally:
            del _temporary[path]


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees one consistent state. A file that is not there yet reads as empty."""
    with _explained(path):
        if path in _temporary:
            database, lock = _temporary[path]
            with lock:
                yield database
            return
        if path.exists():
            with closing(_connect(path)) as database:
                database.executescript("PRAGMA temp_store = MEMORY; BEGIN")
                if version := _version(database, path):
                    _pretend_migrated(database, version)
                    yield database
                    return
        with closing(sqlite3.connect(":memory:")) as database:
            _migrate(database, 0)
            database.execute("UPDATE state SET identity = x'', edition = x''")
            yield database


@contextmanager
def writing(path: Path, *, edits: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection in one transaction, which is on the disk when the block ends.

    Set `edits` if the transaction removes or renames something. That changes the file's edition,
    which tells readers that fetching the new rows is not enough.
    """
    with _explained(path), _transaction(path) as database:
        yield database
        database.execute("UPDATE state SET writes = writes + 1")
        if edits:
            database.execute("UPDATE state SET edition = randomblob(8)")
            database.execute("REINDEX people")  # the index of names cannot be padded


@contextmanager
def _transaction(path: Path) -> Iterator[sqlite3.Connection]:
    if path in _temporary:
        database, lock = _temporary[path]
        with lock, database:
            database.execute("BEGIN")
            yield database
        return
    private_folder(path.parent)
    with suppress(FileExistsError):
        private_file(path)
    with closing(_connect(path)) as database:
        # Deleting the journal is the commit. Only EXTRA syncs that, so no power cut can undo it.
        database.executescript(
            f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA foreign_keys = ON;"
            "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
            "BEGIN IMMEDIATE"
        )
        _migrate(database, _version(database, path))
        yield database
        database.commit()


def is_locked(path: Path) -> bool:
    """Whether reading would have to wait for another program. Other faults are left to `check`."""
    try:
        with closing(_connect(path, wait_s=0)) as database:
            database.execute("PRAGMA schema_version")
    except sqlite3.DatabaseError as error:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
    return False


def check(path: Path) -> None:
    """Refuse a file that is foreign, newer or damaged, before anything is written to it."""
    with reading(path) as database:
        if path.exists() and path.stat().st_size <= _LARGEST_CHECKED_BYTES:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise damaged(path)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Report a stored value that the block cannot decode as damage. SQLite cannot see that."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> GalleryError:
    return GalleryError(
        f"The gallery {path} is damaged or cut short; restore it from a copy, "
        "or import an export into a new one."
    )


def _connect(path: Path, wait_s: float | None = None) -> sqlite3.Connection:
    # SQLite refuses a Windows share's file://server/..., and takes file:////server/... for it.
    address = re.sub(r"^file://(?!/)", "file:////", path.absolute().as_uri()) + "?mode=rw"
    timeout = _WAIT_FOR_LOCK_S if wait_s is None else wait_s
    return sqlite3.connect(address, uri=True, timeout=timeout, isolation_level=None)


def _statements(version: int) -> list[str]:
    """The statements that migrate a file of `version`, singly, as `executescript` would commit."""
    return [each.strip() for step in _MIGRATIONS[version:] for each in step.split(";\n")]


def _migrate(database: sqlite3.Connection, version: int) -> None:
    """Migrate within the caller's transaction, so that a crash leaves the old version whole."""
    if version < SCHEMA_VERSION:
        for statement in [*_statements(version), f"PRAGMA user_version = {SCHEMA_VERSION}"]:
            database.execute(statement)


def _pretend_migrated(database: sqlite3.Connection, version: int) -> None:
    """Make the tables that an older file lacks read as empty, without changing the file."""
    for statement in _statements(version):
        if statement.startswith("CREATE TABLE"):
            database.execute(statement.replace("CREATE", "CREATE TEMP", 1))


def _version(database: sqlite3.Connection, path: Path) -> int:
    """The gallery's schema version, or 0 for an empty file. Any other file is refused."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    size = path.stat().st_size
    if size == 0:
        return 0
    if application != APPLICATION_ID:
        raise _foreign(path)
    if version > SCHEMA_VERSION:
        raise GalleryError(
            f"The gallery {path} was written by a newer version of rgbd-app; upgrade to open it."
        )
    if size % PAGE_BYTES or version < 1:
        raise damaged(path)
    return version


def _foreign(path: Path) -> GalleryError:
    return GalleryError(f"{path} is not an rgbd-app gallery; choose another file, or a new name.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GalleryError(
            f"Cannot use the gallery {path} ({error.strerror}); "
            "choose a folder that you can write to and that has free space."
        ) from error
    except UnicodeDecodeError as error:  # SQLite's own message quotes a damaged schema
        raise damaged(path) from error
    except sqlite3.DatabaseError as error:
        raise _explain(getattr(error, "sqlite_errorcode", 0) & 0xFF, path) from error


def _explain(code: int, path: Path) -> GalleryError:
    match code:
        case sqlite3.SQLITE_NOTADB:
            return _foreign(path)
        case sqlite3.SQLITE_BUSY:
            cause = "another program keeps it locked; close that program and try again"
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            cause = "the disk is full or failing; free some space and try again"
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            cause = "it or its folder is read-only; change the permissions, or work on a copy"
        case sqlite3.SQLITE_CANTOPEN:
            cause = "it is a folder, or is read-only or unreadable; check the path and permissions"
        case _:
            return damaged(path)
    return GalleryError(f"Cannot use the gallery {path}: {cause}.")
