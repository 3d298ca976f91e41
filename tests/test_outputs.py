"""What is written for the user replaces only its own kind, arrives whole, and stays private."""

import os
import shutil
import sys
import tempfile
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rgbd_app import outputs
from rgbd_app.cli.main import main
from rgbd_app.errors import RgbdError
from rgbd_app.evaluation import runs
from rgbd_app.evaluation.export import write_answers, write_scores
from rgbd_app.evaluation.protocols import evaluate
from rgbd_app.evaluation.report import write_report
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.surface_mesh import SurfaceMesh
from rgbd_app.live.probes import write_probes
from rgbd_app.live.visit_file import write_visits
from rgbd_app.model.file import load_model, save_model
from tests.support.command import refusal, run, still, write_frames
from tests.support.replays import record

OLD = Path(__file__).parent / "fixtures" / "0.2"
MESH = SurfaceMesh.of(np.ones((2, 2, 3)), np.ones((2, 2, 3), np.uint8), np.ones((2, 2), bool))
old_model, old_run = (
    cache(lambda: load_model(OLD / "model.npz")),
    cache(lambda: runs.open_run(OLD / "run.npz")),
)
WRITERS = {
    "report": lambda path: write_report(old_run(), path),
    "scores": lambda path: write_scores(old_run(), path),
    "answers": lambda path: write_answers(old_run(), path),
    "visits": lambda path: write_visits([], path),
    "probes": lambda path: write_probes([], path),
    "model": lambda path: save_model(old_model(), path),
    "mesh": MESH.write_ply,
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One output of each kind, and some files that are none."""
    folder = tmp_path_factory.mktemp("files")
    for kind, write in WRITERS.items():
        write(folder / kind)
    shutil.copy(OLD / "gallery.db", folder)
    (folder / "own.csv").write_text("time,name\n9:00,Ann\n", "utf-8-sig")
    (folder / "own.html").write_text("<!doctype html><footer>Mine</footer>")
    np.savez(folder / "own.npz", header=np.arange(3))
    return folder


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """Manifests of the same two people: as enrolled, and as a spreadsheet saves them again."""
    folder = tmp_path_factory.mktemp("people")
    names = {"gallery": ("007", "12"), "probes": ("7", "12")}
    return [
        write_frames(folder, [(who, still(i, view)) for i, who in enumerate(both)], name=name)
        for view, (name, both) in enumerate(names.items())
    ]


@pytest.mark.parametrize("kind", WRITERS)
def test_an_output_knows_its_own_kind_and_replaces_no_other(files, kind):
    for path in set(files.iterdir()) - {files / kind}:
        before = path.read_bytes()
        with pytest.raises(RgbdError, match="exists and is not"):
            WRITERS[kind](path)
        assert path.read_bytes() == before
    assert outputs.kind_of(files / kind) is getattr(outputs, kind.upper())


def test_an_empty_file_and_an_earlier_output_are_replaced(tmp_path):
    (tmp_path / "log").touch()
    for _ in range(2):
        WRITERS["visits"](tmp_path / "log")
    assert outputs.MODEL.holds(OLD.with_name("0.1") / "model.npz")


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        ("evaluate", "--report", "gallery.db"),
        ("evaluate", "--scores", "own.csv"),
        ("evaluate", "--answers", "scores"),
        ("train", "--out", "own.npz"),
    ],
)
def test_a_command_refuses_before_it_works(files, people, command, option, name):
    too_little = people[0]  # the work itself would fail for another reason
    assert "exists and is not" in refusal(command, too_little, option, files / name)


@contextmanager
def closed_pipes():
    """As after `2>&1 | head -0`."""
    streams = []
    for _ in range(2):
        reader, writer = os.pipe()
        os.close(reader)
        streams.append(os.fdopen(writer, "w"))
    with streams[0], streams[1], pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", streams[0])
        patch.setattr(sys, "stderr", streams[1])
        yield


def test_files_are_written_although_nobody_reads_the_output(people, tmp_path):
    scores, faces = tmp_path / "scores.csv", tmp_path / "faces"
    for words in (
        ["evaluate", people[0], "--probes", people[1], "--scores", scores],
        ["inspect", people[0], "--size", "32", "--out", faces],
    ):
        with closed_pipes():
            assert main(list(map(str, words))) == 0
    assert scores.exists() and len(list(faces.glob("*.json"))) == 2


def test_an_evaluation_has_no_file_to_leave_if_it_is_killed(people, tmp_path, monkeypatch, home):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    found = {}

    def look(stage, done, total):
        found[stage] = [*tmp_path.iterdir(), *home.rglob("*.db")]

    evaluate(people[0], probes=people[1], progress=look)
    assert any("identifying" in stage for stage in found) and not any(found.values())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_recording_in_an_existing_folder_is_private(tmp_path):
    (tmp_path / "shared").mkdir()
    written = list(record(tmp_path / "shared", [still(0)]).rglob("*"))
    assert len(written) > 3 and not any(path.stat().st_mode & 0o077 for path in written)


def test_subjects_that_lost_their_zeros_get_a_message_with_the_cause(people, tmp_path):
    cause = '"007" and the subject "7" are taken for different people. A spreadsheet'
    assert cause in run("evaluate", people[0], "--probes", people[1]).err
    assert cause in refusal(
        "evaluate", people[0], "--probes", write_frames(tmp_path, [("7", still(0, 1))])
    )
    assert "spreadsheet" not in run("enroll", people[0]).err
    assert cause in run("identify", people[1]).err
    assert cause in run("enroll", people[1]).err


def test_reading_an_image_leaves_the_warnings_of_other_threads_alone(tmp_path, monkeypatch):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    really_open = Image.open

    def open_while_another_warns(*arguments, **options):
        warnings.warn("from elsewhere", stacklevel=1)
        return really_open(*arguments, **options)

    monkeypatch.setattr(Image, "open", open_while_another_warns)
    with pytest.warns(UserWarning, match="from elsewhere"):
        read_color(tmp_path / "a.png")
