import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rgbd_app import Gallery, open_model
from rgbd_app.gallery import file
from rgbd_app.recognition.matcher import Matcher
from tests.support.galleries import all_bytes, noise_view, toy_model

RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1"


@pytest.fixture
def gallery(tmp_path):
    return Gallery(shutil.copy(RELEASED / "gallery.db", tmp_path))


def version(gallery):
    with closing(sqlite3.connect(gallery.path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def contents(gallery):
    return [(each, gallery.capture(each.id).digests) for each in gallery.captures()]


def test_reading_an_old_gallery_does_not_change_it(gallery):
    assert len(contents(gallery)) == 4
    assert gallery.path.read_bytes() == (RELEASED / "gallery.db").read_bytes()


def test_the_first_write_migrates_it_and_loses_nothing(gallery, tmp_path):
    before, view = contents(gallery), noise_view(0)
    infrared = np.random.default_rng(0).integers(65536, size=(24, 24), dtype=np.uint16)
    frame = replace(view.capture.frame, infrared=infrared)
    gallery.add("Ada", [replace(view, capture=replace(view.capture, frame=frame))], toy_model())
    assert (version(gallery), contents(gallery)[:4]) == (file.SCHEMA_VERSION, before)
    np.testing.assert_array_equal(gallery.capture(5).frame.infrared, infrared)

    with file.reading(gallery.path) as database:
        (png,) = database.execute("SELECT picture FROM infrared").fetchone()
    assert png[100:116] in all_bytes(tmp_path)
    gallery.delete("Ada")
    assert png[100:116] not in all_bytes(tmp_path)


def test_a_write_that_fails_leaves_the_old_version_whole(gallery):
    with pytest.raises(KeyboardInterrupt), file.writing(gallery.path):
        raise KeyboardInterrupt
    assert gallery.path.read_bytes() == (RELEASED / "gallery.db").read_bytes()


def test_an_index_follows_its_gallery_through_the_migration(gallery):
    matcher = Matcher(open_model(RELEASED / "model.npz"), gallery)
    matcher.refresh()
    gallery.delete("Demo Amber")
    gallery.rename("Demo Cedar", "Cy")
    matcher.refresh()
    matrices = matcher.index.matrices.values()
    assert {entry.name for matrix in matrices for entry in matrix.entries} == {"Demo Basalt", "Cy"}
