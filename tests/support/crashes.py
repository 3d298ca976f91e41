"""Kills a writer with SIGKILL at random moments, and checks what it leaves.

    python -m tests.support.crashes [--rounds 200]

Each round forks a child that enrols, deletes, imports, re-encodes, exports or saves a model, and
confirms each finished step through a pipe. Every other kill waits until a file is being written.
Afterwards everything must open, hold all that was confirmed, and hold no half of anything.
"""

import argparse
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.errors import GalleryError
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.index import Index
from rgbd_app.gallery.reencoding import reencode
from rgbd_app.gallery.transfer import export_gallery, import_gallery
from rgbd_app.model.file import load_model, save_model
from rgbd_app.model.store import open_model
from rgbd_app.sources.demo import enrolment_captures

JOBS = ("enrol", "delete", "import", "reencode", "export", "save_model")
CAPTURES_EACH = 2


class Trial:
    """The files of one round. Each job is a generator that yields what it has finished."""

    def __init__(self, root: Path) -> None:
        self.model = open_model("dense")
        self.views: dict[str, list] = {}
        self.whole = Gallery(root / "whole.db")
        enroller = Enroller(self.model, self.whole, force=True)
        for name, frame in enrolment_captures():
            if len(self.views.setdefault(name, [])) < CAPTURES_EACH:
                self.views[name].append(enroller.view(frame))
        self.bare = Gallery(root / "bare.db")
        for name, views in self.views.items():
            self.whole.add(name, views, self.model)
            self.bare.add(name, [replace(view, template=None) for view in views], self.model)
        self.export, self.folder = root / "export", root / "round"
        export_gallery(self.whole, self.export)
        self.gallery_path, self.model_path = self.folder / "gallery.db", self.folder / "model.npz"
        save_model(replace(self.model, name="0"), root / "model.npz")

    def prepare(self, job: str) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        shutil.copy(self.folder.parent / "model.npz", self.model_path)
        if start := {"delete": self.whole, "export": self.whole, "reencode": self.bare}.get(job):
            shutil.copy(start.path, self.gallery_path)

    def work(self, job: str) -> Iterator[str]:
        gallery = Gallery(self.gallery_path)
        match job:
            case "enrol":
                for name, views in self.views.items():
                    gallery.add(name, views, self.model)
                    yield name
            case "delete":
                for name in self.views:
                    gallery.delete(name)
                    yield name
            case "import":
                import_gallery(gallery, self.export, self.model)
                yield from self.views
            case "reencode":
                reencode(gallery, self.model)
                yield from self.views
            case "export":
                export_gallery(gallery, self.folder / "out")
                yield "exported"
            case "save_model":
                save_model(replace(self.model, name="1"), self.model_path)
                yield "saved"

    def is_writing(self) -> bool:
        return any(self.folder.glob("*-journal")) or any(self.folder.rglob("*.part"))

    def check(self, job: str, confirmed: set[str]) -> None:
        model = load_model(self.model_path)
        assert model.fingerprint == self.model.fingerprint
        assert model.name == "1" or "saved" not in confirmed
        gallery = Gallery(self.gallery_path)
        people = dict(gallery.people())
        assert set(people.values()) <= {CAPTURES_EACH}, "a person is half there"
        for info in gallery.captures():
            stored = gallery.capture(info.id).digests
            assert stored in [view.capture.digests for view in self.views[info.name]]
        if job == "delete":
            assert not confirmed & set(people)
            assert len(people) >= len(self.views) - len(confirmed) - 1
            left = self.gallery_path.read_bytes()
            assert not any(name.encode() in left for name in confirmed)
        elif job == "export":
            self._check_export(is_confirmed=bool(confirmed))
        elif job != "save_model":
            assert confirmed <= set(people)
            assert job != "reencode" or set(people) == set(self.views)
            assert not (confirmed and gallery.unencoded(self.model))
        assert reencode(gallery, self.model) == []  # the work can be taken up again
        index = Index(gallery, self.model.fingerprint)
        index.refresh()
        assert len(index) == sum(people.values())
        with closing(sqlite3.connect(self.gallery_path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert not database.execute("PRAGMA foreign_key_check").fetchall()

    def _check_export(self, is_confirmed: bool) -> None:
        """An export is whole, or it is refused."""
        try:
            imported = import_gallery(self.whole, self.folder / "out", self.model)
        except GalleryError:
            assert not is_confirmed
        else:
            assert imported.already_there == CAPTURES_EACH * len(self.views)


def run_child(trial: Trial, job: str, wait: Callable[[], None] | None) -> tuple[set[str], bool]:
    """What the child confirmed, and whether it was still at work when `wait` returned."""
    trial.prepare(job)
    receiver, sender = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            for step in trial.work(job):
                os.write(sender, f"{step}\n".encode())
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(sender)
    if wait:
        wait()
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the child failed by itself"
    with os.fdopen(receiver) as pipe:
        return set(pipe.read().splitlines()), status != 0


def waiting(trial: Trial, delay_s: float, limit_s: float) -> Callable[[], None]:
    """Wait for `delay_s`, and then up to `limit_s` for a file to be in the middle of a write."""

    def wait() -> None:
        time.sleep(delay_s)
        deadline = time.monotonic() + limit_s
        with suppress(FileNotFoundError):
            while time.monotonic() < deadline and not trial.is_writing():
                time.sleep(0.0002)

    return wait


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200, help="kills that land during a job")
    rounds = parser.parse_args().rounds
    rng, kills, mid_write = random.Random(0), Counter(), Counter()
    cv2.setNumThreads(0)  # a pool of threads does not survive a fork
    with tempfile.TemporaryDirectory() as root, threadpool_limits(1):
        os.environ["RGBD_APP_HOME"] = root  # deleting a person clears that folder's cache
        trial, durations = Trial(Path(root)), {}
        for job in JOBS:
            start = time.monotonic()
            run_child(trial, job, None)
            durations[job] = time.monotonic() - start
        while kills.total() < rounds:
            turn, place = divmod(kills.total(), len(JOBS))
            job = JOBS[place]
            limit_s = durations[job] * ((turn + place) % 2)
            wait = waiting(trial, rng.uniform(0, durations[job]), limit_s)
            confirmed, was_working = run_child(trial, job, wait)
            kills[job] += was_working
            mid_write[job] += trial.is_writing()
            durations[job] *= 1 if was_working else 0.8
            trial.check(job, confirmed)
    for job in JOBS:
        print(f"{job:<12}{kills[job]:4} kills, {mid_write[job]:3} of them in the middle of a write")
    print(f"Nothing was lost or damaged in {kills.total()} kills.")


if __name__ == "__main__":
    main()
