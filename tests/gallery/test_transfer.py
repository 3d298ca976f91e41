import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import Cancelled, GalleryError, RgbdError
from rgbd_app.gallery.capture import View
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.gallery.transfer import erase_unfinished_exports, export_gallery, import_gallery
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.frame import RGBD_USES
from tests.support.galleries import AWKWARD_NAMES, all_bytes, full_disk, noise_view, toy_model

MODEL = toy_model()
FIRST = "captures/000001_color.png"


@pytest.fixture
def gallery():
    gallery = Gallery()
    for seed, name in enumerate(AWKWARD_NAMES):
        gallery.add(name, [noise_view(seed, list(RGBD_USES)[seed % 3])], MODEL)
    capture = noise_view(99).capture
    whole_mm = replace(capture.frame, depth_mm=np.rint(capture.frame.depth_mm))
    gallery.add("007", [View(replace(capture, frame=whole_mm))], MODEL)
    return gallery


@pytest.fixture
def export(gallery, tmp_path):
    export_gallery(gallery, tmp_path / "export")
    return tmp_path / "export"


def contents(gallery):
    captures = [(info.name, gallery.capture(info.id)) for info in gallery.captures()]
    return {c.digests: (name, c.box, c.corner, c.frame.camera, c.session) for name, c in captures}


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_export_and_import_lose_nothing_even_where_no_face_is_found(gallery, export, tmp_path):
    other = Gallery(tmp_path / "other.db")
    imported = import_gallery(other, export, MODEL)
    assert contents(other) == contents(gallery)
    assert imported.added == len(imported.problems) == 10


def test_infrared_is_exported_too_and_only_then_needs_a_newer_version(gallery, export, tmp_path):
    assert json.loads((export / "export.json").read_text())["version"] == 1
    capture = noise_view(97).capture  # some noise looks like a bystander, and would be blanked
    infrared = capture.frame.color[..., 0] * np.uint16(9)
    for color in (capture.frame.color, None):
        frame = replace(capture.frame, color=color, infrared=infrared)
        gallery.add("Night", [View(replace(capture, frame=frame))], MODEL)
    export_gallery(gallery, tmp_path / "night", names=["Night"])
    assert json.loads((tmp_path / "night/export.json").read_text())["version"] == 2
    other = Gallery(tmp_path / "other.db")
    import_gallery(other, tmp_path / "night", MODEL)
    stored = [other.capture(info.id).frame.infrared for info in other.captures()]
    assert np.array_equal(stored, [infrared] * 2)


def test_importing_twice_adds_nothing(gallery, export):
    imported = import_gallery(gallery, export / "manifest.csv", MODEL)
    assert (imported.added, imported.already_there) == (0, 10)


def test_a_capture_held_under_another_name_is_reported(gallery, export):
    gallery.rename("O'Brien", "Brian")
    problems = import_gallery(gallery, export, MODEL).problems
    assert "A capture of O'Brien is already enrolled as Brian." in problems


def test_an_export_is_a_data_set_of_stills_with_no_formula_or_name_in_a_path(export):
    dataset = open_dataset(export)
    assert {sample.labels.subject for sample in dataset.samples} == set(AWKWARD_NAMES)
    assert not dataset.is_video
    assert "\n=" not in (export / "manifest.csv").read_text("utf-8")
    assert all(path.name[:6].isdigit() for path in (export / "captures").iterdir())
    assert list(export.parent.iterdir()) == [export]


def test_chosen_people_can_be_exported_alone(gallery, tmp_path):
    assert export_gallery(gallery, tmp_path, names=["007"]) == 2
    assert b"Brien" not in all_bytes(tmp_path)


def test_exporting_never_overwrites(gallery, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    with pytest.raises(GalleryError, match="not an empty folder"):
        export_gallery(gallery, tmp_path)
    assert all_bytes(tmp_path) == b"mine"


def test_a_cancelled_or_failed_export_leaves_no_faces(gallery, tmp_path):
    def cancel(stage, done, total):
        if done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        export_gallery(gallery, tmp_path, cancel)
    with pytest.raises(GalleryError, match="free space"), full_disk(2000):
        export_gallery(gallery, tmp_path)
    assert not any(tmp_path.iterdir())


KILLED_EXPORT = """
import os, sys
from pathlib import Path
from rgbd_app.gallery import transfer

def progress(stage, done, total):
    if done == 3 and sys.argv[2] == "early":
        os._exit(9)

replacing = transfer.replacing
transfer.replacing = lambda path: os._exit(9) if path.name == "export.json" else replacing(path)
transfer.export_gallery(transfer.Gallery(), Path(sys.argv[1]), progress)
"""


@pytest.mark.parametrize("when", ["early", "late"])
def test_a_killed_export_leaves_no_faces_beyond_the_next_run(gallery, tmp_path, when):
    assert subprocess.run([sys.executable, "-c", KILLED_EXPORT, tmp_path, when]).returncode == 9
    assert erase_unfinished_exports() == [tmp_path] * (when == "late")
    assert not any(tmp_path.iterdir())


def cut(path, keep):
    path.write_bytes(path.read_bytes()[:keep])


def point_outside(export):
    (export / FIRST).rename(export.parent / "outside.png")
    for name in ("manifest.csv", "export.json"):
        edit(export / name, FIRST, "../outside.png")


def spoil_a_box(export):
    listed = json.loads((export / "export.json").read_text())
    listed["captures"][FIRST]["box"] = [0, 0, 1e9, 1e9]
    (export / "export.json").write_text(json.dumps(listed))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda at: (at / "export.json").unlink(), "not a finished export"),
        (lambda at: cut(at / "export.json", 100), "export.json cannot be read"),
        (lambda at: (at / "export.json").write_text("[]"), "export.json cannot be read"),
        (lambda at: edit(at / "export.json", "rgbd-app", "other"), "another program's"),
        (lambda at: edit(at / "export.json", '"version": 1', '"version": 3'), "newer version"),
        (lambda at: cut(at / "manifest.csv", 400), "does not list"),
        (lambda at: cut(at / "captures/000010_depth.png", 200), "cannot be read"),
        (lambda at: write_color(at / FIRST, np.zeros((24, 24, 3), np.uint8)), "has been changed"),
        (spoil_a_box, "has been changed"),
        (point_outside, "lies outside"),
    ],
)
def test_a_bad_export_is_refused_before_anything_is_written(export, tmp_path, spoil, cause):
    spoil(export)
    before = all_bytes(tmp_path)
    with pytest.raises(RgbdError, match=cause):
        import_gallery(Gallery(tmp_path / "other.db"), export, MODEL)
    assert all_bytes(tmp_path) == before


def test_an_import_that_is_stopped_imports_nobody(export, tmp_path):
    other = Gallery(tmp_path / "other.db")
    other.add("Bo", [noise_view(50)], MODEL)
    room_bytes = other.path.stat().st_size + 30_000
    with full_disk(room_bytes), pytest.raises(GalleryError, match="Nothing was imported"):
        import_gallery(other, export, MODEL)

    def cancel(stage, done, total):
        if (stage, done) == ("Importing", 3):
            raise Cancelled

    with pytest.raises(Cancelled):
        import_gallery(other, export, MODEL, cancel)
    assert other.people() == [("Bo", 1)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_an_export_into_an_existing_folder_is_for_its_owner_only(gallery, tmp_path):
    (folder := tmp_path / "open").mkdir(mode=0o755)
    export_gallery(gallery, folder, names=["007"])
    assert {path.stat().st_mode & 0o077 for path in folder.rglob("*")} == {0}
