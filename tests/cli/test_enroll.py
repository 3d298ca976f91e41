from dataclasses import replace

import numpy as np

from tests.support.command import enrolled, refusal, run, still, write_frames

TURNS = (0, 1, 4, 8, 12, 16, 20, 24, 20, 12, 4, -4, -8, -12, -16, -20, -24)


def test_names_come_from_subjects_and_a_capture_is_stored_once(portraits):
    assert run("enroll", portraits).out == "Enrolled 3 captures of 3 people.\n"
    assert run("enroll", portraits).out == "Nothing new; 3 already enrolled.\n"
    assert enrolled() == {"007": 1, "Ada": 1, "Bo": 1}


def test_a_name_overrides_subjects_with_a_warning(portraits):
    assert "has 3 subjects" in run("enroll", portraits, "--name", "=Zoë <b>", "--force").err
    assert enrolled() == {"=Zoë <b>": 3}


def test_a_photograph_needs_force(tmp_path):
    flat = replace(still(0), depth_mm=np.full(still(0).shape, 780))
    manifest = write_frames(tmp_path, [("Ada", flat)])
    assert "--force" in refusal("enroll", manifest)
    assert enrolled() == {}
    run("enroll", manifest, "--force")
    assert enrolled() == {"Ada": 1}


def test_bad_stills_are_reported_and_stop_nothing(tmp_path):
    wall = replace(still(0), color=still(0).color * 0 + 150, depth_mm=still(0).depth_mm * 0)
    rows = [("Ada", still(0)), ("Bo", wall), (None, still(1)), ("Cy", still(2))]
    manifest = write_frames(tmp_path, rows)
    (tmp_path / "manifest0_depth.png").write_bytes(b"")
    outcome = run("enroll", manifest)
    assert outcome.out == "Enrolled 1 capture of Cy; 3 refused.\n"
    for cause in ("manifest0_depth.png", "1_color.png: No face", "2_color.png: It has no subject"):
        assert cause in outcome.err


def test_video_needs_a_name_and_keeps_five_views_at_most(tmp_path):
    video = write_frames(tmp_path, [(None, still(0, yaw=yaw)) for yaw in TURNS], fps=10)
    assert "--name" in refusal("enroll", video)
    run("enroll", video, "--name", "Ada")
    assert enrolled() == {"Ada": 5}
    assert "Nothing new" in run("enroll", video, "--name", "Ada").out
    assert "5 frames are among the enrolled captures" in run("identify", video).err


def test_video_with_no_usable_view_times_out_with_the_reason(tmp_path):
    flat = replace(still(0), depth_mm=np.full(still(0).shape, 780))
    video = write_frames(tmp_path, [("Ada", flat)] * 45, fps=2)
    assert "No usable view came in 20 s: The face is flat" in refusal("enroll", video)
    assert enrolled() == {}


def test_each_recording_of_a_folder_is_enrolled_as_a_video_of_its_subject(tmp_path):
    for take, (name, head) in enumerate([("Ada", 0), ("Bo", 1), (None, 2)]):
        (folder := tmp_path / str(take)).mkdir()
        write_frames(folder, [(name, still(head, yaw=yaw)) for yaw in (0, 0, 1, 12)], fps=10)
    outcome = run("enroll", tmp_path)
    assert enrolled() == {"Ada": 2, "Bo": 2}
    assert "2: It has no subject" in outcome.err


def test_a_video_of_someone_else_under_a_known_name_needs_force(tmp_path, monkeypatch):
    monkeypatch.setattr("rgbd_app.recognition.matcher.Matcher.contradiction", lambda *_: 1)
    video = write_frames(tmp_path, [("Ada", still(0, yaw=yaw)) for yaw in (0, 12)], fps=10)
    assert "--force" in refusal("enroll", video)
    assert enrolled() == {}
    run("enroll", video, "--force")
    assert enrolled() == {"Ada": 2}
