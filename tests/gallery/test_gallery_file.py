import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import pytest

from rgbd_app.errors import GalleryError
from rgbd_app.gallery import capture_record
from rgbd_app.gallery.file import writing
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.index import Index
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.template import PAIRINGS
from tests.support.galleries import (
    all_bytes,
    full_disk,
    noise_view,
    public_folder,
    read_only,
    toy_model,
)

MODEL = toy_model()


def filled(path):
    gallery = Gallery(path)
    gallery.add("Ada", [noise_view(seed) for seed in range(3)], MODEL)
    return gallery


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_only_its_owner_can_read_a_gallery(tmp_path):
    assert filled(tmp_path / "odd ?#% name.db").path.stat().st_mode & 0o777 == 0o600


def test_deleting_leaves_no_bytes_behind(home):
    """Enough people come and go for SQLite to split, merge and reuse its pages."""
    gallery, rng, traces = Gallery(), np.random.default_rng(0), {}
    for seed in rng.permutation(150):
        name, view = f"Person number {seed:03} " + "x" * (seed % 40 + 1), noise_view(seed, side=8)
        gallery.add(name, [view], MODEL)
        record = capture_record.pack(view.capture)
        traces[name] = [name[:17].encode(), view.template.vector.tobytes()[:16]]
        traces[name] += [png[60:76] for png in (record.color, record.depth)]
    stored = all_bytes(home)
    assert np.mean([trace in stored for each in traces.values() for trace in each]) > 0.95
    for name in rng.permutation(list(traces))[:120]:
        gallery.delete(name)
        stored = all_bytes(home)
        assert not any(trace in stored for trace in traces[name])


def test_renaming_leaves_no_trace_of_the_old_name(home):
    filled(None).rename("Ada", "B")
    assert b"Ada" not in all_bytes(home)


def foreign_database(path):
    path.unlink()
    run_sql(path, "CREATE TABLE people (name); INSERT INTO people VALUES ('x')")


def overwrite_the_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * 8192 + data[4096 + 8192 :])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("name,captures\n" * 50), "not an rgbd-app gallery"),
        (lambda path: path.write_text("x"), "not an rgbd-app gallery"),
        (foreign_database, "not an rgbd-app gallery"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer version"),
        (lambda path: path.write_bytes(path.read_bytes()[:-10240]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "damaged"),
        (overwrite_the_middle, "damaged"),
    ],
)
def test_a_bad_file_is_refused_and_left_untouched(tmp_path, spoil, cause):
    gallery = filled(tmp_path / "gallery.db")
    spoil(gallery.path)
    before = all_bytes(tmp_path)
    with pytest.raises(GalleryError, match=cause):
        Gallery(gallery.path)
    with pytest.raises(GalleryError, match=cause):
        gallery.add("Bo", [noise_view(9)], MODEL)  # opened before it was spoilt
    assert all_bytes(tmp_path) == before


def test_a_template_that_has_rotted_is_never_matched(tmp_path):
    gallery = filled(tmp_path / "gallery.db")
    run_sql(gallery.path, "UPDATE templates SET vector = randomblob(length(vector))")
    with pytest.raises(GalleryError, match="damaged"):
        Index(gallery, MODEL.fingerprint).refresh()


def test_an_emptied_picture_is_damage(tmp_path):
    gallery = filled(tmp_path / "gallery.db")
    run_sql(gallery.path, "UPDATE pictures SET color = x''")
    with pytest.raises(GalleryError, match="damaged"):
        gallery.capture(1)


def test_any_one_spoilt_byte_gives_a_gallery_error_or_goes_unnoticed(tmp_path):
    gallery, rng = Gallery(tmp_path / "gallery.db"), np.random.default_rng(0)
    gallery.add("Ada", [noise_view(0, side=4)], MODEL)
    gallery.set_calibration(MODEL, {PAIRINGS[0]: ScoreStatistics(0, 0.2, 0, 1)})
    whole, unnoticed = np.fromfile(gallery.path, np.uint8), 0
    for place in rng.choice(np.flatnonzero((whole > 0) & (whole < 128)), 400):
        spoilt = whole.copy()
        spoilt[place] = rng.integers(256)
        spoilt.tofile(gallery.path)
        with suppress(GalleryError):
            Gallery(gallery.path).revision()
            Index(gallery, MODEL.fingerprint).refresh()
            gallery.people(), gallery.samples(), gallery.calibration(MODEL)
            [(gallery.capture(each.id), gallery.thumbnail(each.id)) for each in gallery.captures()]
            unnoticed += 1
        assert gallery.path.read_bytes() == spoilt.tobytes()
    assert 0 < unnoticed < 200


def test_a_folder_is_not_a_gallery(tmp_path):
    with pytest.raises(GalleryError, match="folder"):
        Gallery(tmp_path)


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    gallery = filled(tmp_path / "gallery.db")
    with pytest.raises(GalleryError, match="disk is full"), full_disk(200_000):
        gallery.add("Bo", [noise_view(9, side=300)], MODEL)
    assert Gallery(gallery.path).people() == [("Ada", 3)]


def test_a_read_only_folder_can_be_read_and_explains_a_write():
    with public_folder() as folder:
        gallery = filled(folder / "gallery.db")
        with read_only(folder):
            assert Gallery(gallery.path).people() == [("Ada", 3)]
            with pytest.raises(GalleryError, match="read-only"):
                gallery.delete("Ada")
            with pytest.raises(GalleryError, match="a folder that you can write to"):
                filled(folder / "new.db")


WRITER = """
import sys
from rgbd_app.gallery.gallery import Gallery
from tests.support.galleries import noise_view, toy_model
print(flush=True)
first = int(sys.stdin.read())
for seed in range(first, first + 40):
    Gallery().add(f"p{seed % 4}", [noise_view(seed)], toy_model())
"""


def test_two_processes_make_and_fill_one_gallery_while_a_third_reads(pytestconfig):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": pytestconfig.rootpath}
    index = Index(Gallery(), MODEL.fingerprint)
    with (
        subprocess.Popen([sys.executable, "-c", WRITER], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", WRITER], **pipes) as second,
    ):
        for writer, seed in ((first, b"0"), (second, b"100")):
            writer.stdout.readline()
            writer.stdin.write(seed)
        first.stdin.close()
        second.stdin.close()
        while None in (first.poll(), second.poll()):
            index.refresh()
            time.sleep(0.01)
    assert (first.returncode, second.returncode) == (0, 0)
    index.refresh()
    assert len(index) == 80
    assert Gallery().people() == [(f"p{number}", 20) for number in range(4)]


def test_a_commit_syncs_the_deletion_of_its_journal(tmp_path):
    with writing(tmp_path / "gallery.db") as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        assert database.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA
