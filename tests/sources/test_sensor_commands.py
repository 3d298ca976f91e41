"""`enroll`, `identify` and `record` on each real binding."""

import signal

import numpy as np
import pytest

from rgbd_app.sources.opening import open_source
from rgbd_app.sources.recordings import recorder
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, SENSOR_KINDS
from tests.support.command import refusal, run, start, write_frames
from tests.support.composite import real_face
from tests.support.embedding import install_test_embedding
from tests.support.sensors import until


def frames(source):
    with open_source(str(source)) as replay:
        return [replay.read(index).frame for index in range(len(replay))]


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_a_face_enrolled_from_a_sensor_is_told_from_another(
    attach, data, embedding_file, tmp_path, kind
):
    install_test_embedding(embedding_file)
    attach(kind)
    run("enroll", write_frames(tmp_path, [("Bo", real_face(data, "d01"))]), "--force")
    assert "of Ada" in run("enroll", kind, "--name", "Ada", "--frames", 5).out
    lines = run("identify", kind, "--frames", 4, "--stills", "--json").lines
    faces = [face for line in lines for face in line["faces"]]
    assert [[each["name"] for each in face["candidates"]] for face in faces] == [["Ada", "Bo"]] * 4
    assert "Ada" in [face["name"] for face in faces]


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_no_device_is_named(attach, kind):
    attach(kind).cause("unplug")
    message = refusal("identify", kind)
    assert message.startswith(f"No {BACK_ENDS[kind].label} is connected")
    assert message.endswith("; run `rgbd-app doctor` for the remedy.")


@pytest.mark.parametrize("kind", SENSOR_KINDS)
def test_no_package_is_named(uninstall, kind):
    uninstall(package := BACK_ENDS[kind].package)
    message = refusal("identify", kind)
    assert f"needs the package {package}" in message and "`rgbd-app doctor`" in message


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("ImportError('Cannot import') from ImportError('DLL load failed')", "(DLL load failed)"),
        ("UnboundLocalError('dll')", "cannot load its SDK"),  # pyk4a on Windows with no SDK
        ("__import__('os').abort()", "SDK crashed"),
    ],
)
def test_an_sdk_that_does_not_load_is_named(uninstall, error, cause):
    uninstall("pyk4a", error)
    assert cause in refusal("identify", "azure")


def test_a_recording_of_a_sensor_has_its_jpegs_and_its_depth_bit_for_bit(attach, tmp_path):
    sent = {f.color_jpeg: f for f in frames(attach("azure").environment["STAND_IN_FILE"])}
    outcome = run("record", "azure", "--out", tmp_path, "--frames", 4, "--name", "Ada")
    assert outcome.out.startswith(f"Recorded 4 frames to {tmp_path};")
    for copy, file in zip(frames(tmp_path), sorted(tmp_path.glob("color/*")), strict=True):
        original = sent[file.read_bytes()]
        assert np.array_equal(copy.depth_mm, original.depth_mm)
        assert np.array_equal(copy.infrared, original.infrared) and copy.infrared.any()
        assert copy.camera == original.camera


@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 0), ("SIGKILL", -9)])
def test_an_interrupted_or_killed_recording_of_a_sensor_plays(attach, tmp_path, ending, status):
    attach("kinect")
    with start("record", "kinect", "--out", tmp_path) as program:
        try:
            until(lambda: (tmp_path / "depth" / "000003.png").exists())
        finally:
            program.send_signal(getattr(signal, ending))
        assert program.wait() == status
    played = frames(tmp_path)
    assert len(played) >= max(3, len(list(tmp_path.glob("depth/*"))) - 1)
    assert all(frame.depth_mm.any() and frame.color.any() for frame in played)


def test_converting_keeps_only_the_modality_asked_for(tmp_path):
    outcome = run("record", "demo", "--out", tmp_path, "--frames", 2, "--use", "depth")
    assert outcome.out == f"Recorded 2 frames to {tmp_path}; 0 dropped.\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["depth", "manifest.csv"]


def test_record_fails_when_the_disk_fills_and_says_what_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder.Recorder, "_is_nearly_full", lambda self: self.written == 2)
    message = refusal("record", "demo", "--out", tmp_path)
    assert "the disk is full; 2 frames can be played" in message
    assert len(frames(tmp_path)) == 2


def test_record_makes_no_folder_for_a_sensor_that_does_not_start(uninstall, tmp_path):
    uninstall("pyk4a")
    assert "pyk4a" in refusal("record", "azure", "--out", tmp_path / "new")
    assert not (tmp_path / "new").exists()
