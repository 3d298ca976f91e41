import csv
import shutil
import signal
from dataclasses import replace

import av
import numpy as np
import pytest

from rgbd_app.cli import console
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from tests.support.command import attempt, enrolled, run, still, write_frames


def first_names(lines):
    return [line["faces"] and line["faces"][0]["candidates"][0]["name"] for line in lines]


def test_json_is_a_line_for_each_frame_in_the_agreed_shape(three_enrolled, probes):
    lines = run("identify", probes, "--json").lines
    assert [(line["frame"], line["subject"]) for line in lines] == [*enumerate(first_names(lines))]
    assert list(lines[2]) == ["frame", "time", "file", "subject", "faces"]
    assert (lines[2]["file"], lines[2]["subject"]) == ("manifest2_color.png", "007")
    (face,) = lines[2]["faces"]
    assert " ".join(face) == "box track pose status reason name liveness threshold candidates"
    assert (lines[2]["time"], face["track"]) == (None, None)
    assert list(face["pose"]) == ["yaw", "pitch", "roll"]
    assert 0 < face["threshold"] < face["candidates"][0]["score"]
    assert (face["status"], face["reason"], face["name"]) == ("recognized", None, "007")
    x, y, width, height = face["box"]
    assert x < 80 < x + width and y < 96 < y + height
    scores = [candidate["score"] for candidate in face["candidates"]]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)


def test_text_gives_the_file_the_name_and_the_top_candidates(three_enrolled, probes):
    line = run("identify", probes, "--frames", 1, "--top", 1).out
    assert line.startswith("manifest0_color.png: Ada  [Ada 0.")
    assert "," not in line
    assert line.count("\n") == 1


def test_a_session_picks_rows(probes):
    lines = run("identify", probes, "--json", "--session", "s1").lines
    assert [line["subject"] for line in lines] == ["Bo"]


def test_an_empty_gallery_is_said_to_be_empty(probes):
    outcome = run("identify", probes, "--json", "--frames", 1)
    (face,) = outcome.lines[0]["faces"]
    assert (face["status"], face["name"], face["candidates"]) == ("unknown", None, [])
    assert "Nobody is enrolled" in outcome.err


def test_an_enrolled_capture_is_flagged(three_enrolled, portraits):
    for use in ("rgbd", "rgb"):
        outcome = run("identify", portraits, "--json", "--use", use)
        assert all(line["faces"][0]["enrolled_capture"] for line in outcome.lines)
        assert "3 frames are among the enrolled captures" in outcome.err


def test_faces_come_largest_first(three_enrolled, tmp_path):
    far, near = still(0, 1, distance_mm=1100), still(1, 1)
    both = Frame(np.hstack([far.color, near.color]), np.hstack([far.depth_mm, near.depth_mm]))
    (line,) = run("identify", write_frames(tmp_path, [(None, both)]), "--json").lines
    assert [face["candidates"][0]["name"] for face in line["faces"]] == ["Bo", "Ada"]


def test_refused_faces_have_a_reason_and_candidates_but_no_name(three_enrolled, tmp_path):
    face = still(0, 1)
    flat = replace(face, depth_mm=np.full(face.shape, 780))
    gap = replace(face, depth_mm=np.zeros(face.shape))
    lines = run("identify", write_frames(tmp_path, [(None, flat), (None, gap)]), "--json").lines
    faces = [face for line in lines for face in line["faces"]]
    assert [face["status"] for face in faces] == ["spoof", "low_quality"]
    assert all(face["reason"] and face["candidates"] and face["name"] is None for face in faces)


def test_an_unreadable_frame_has_an_error_and_stops_nothing(three_enrolled, probes, tmp_path):
    folder = shutil.copytree(probes.parent, tmp_path / "probes")
    (folder / "manifest1_color.png").write_text("not a picture")
    outcome = run("identify", folder, "--json")
    assert first_names(outcome.lines) == ["Ada", [], "007"]
    assert "manifest1_color.png" in outcome.lines[1]["error"]
    assert "1 of 3 frames could not be read" in outcome.err
    assert attempt("identify", folder, "--session", "s1").status == 1


@pytest.mark.parametrize(("use", "left_out"), [("rgb", "depth"), ("depth", "color")])
def test_a_modality_left_out_is_never_read_or_kept(use, left_out, portraits, probes, tmp_path):
    run("enroll", portraits, "--use", use, "--force", "--gallery", tmp_path / "whole.db")
    expected = run("identify", probes, "--use", use, "--json", "--gallery", tmp_path / "whole.db")
    spoilt = [shutil.copytree(m.parent, tmp_path / m.parent.name) for m in (portraits, probes)]
    for file in tmp_path.glob(f"*/*_{left_out}.png"):
        file.write_text("not a picture")
    run("enroll", spoilt[0], "--use", use, "--force")
    assert run("identify", spoilt[1], "--use", use, "--json").lines == expected.lines
    assert all(line["faces"] for line in expected.lines)
    assert [Gallery().capture(each.id).use for each in Gallery().captures()] == [Use(use)] * 3


def test_a_depth_probe_is_matched_against_people_enrolled_in_colour(portraits, probes):
    run("enroll", portraits, "--use", "rgb")
    lines = run("identify", probes, "--use", "depth", "--json").lines
    assert [len(line["faces"][0]["candidates"]) for line in lines] == [3, 3, 3]


def test_video_is_tracked_unless_stills_are_asked_for(three_enrolled, tmp_path):
    rows = [("Ada", still(0, yaw=yaw)) for yaw in (4, 6, 8)]
    video, stills = write_frames(tmp_path, rows, fps=30), write_frames(tmp_path / "stills", rows)
    one_by_one, untracked, tracked = (
        [line["faces"][0] for line in run("identify", *words, "--json").lines]
        for words in ([stills], [video, "--stills"], [video])
    )
    assert untracked == one_by_one
    assert [face.pop("track") for face in tracked + one_by_one] == [1] * 3 + [None] * 3
    assert tracked[0] == one_by_one[0]
    assert tracked[2] != one_by_one[2]
    assert run("identify", video, "--frames", 1).out.startswith("frame 0: Ada")


@pytest.fixture
def videos(tmp_path):
    """Half a second of Ada, a broken file, and half a second of Bo."""
    (folder := tmp_path / "videos").mkdir()
    (folder / "2.mp4").write_text("not a video")
    for name, person in (("1.mp4", 0), ("10.mp4", 1)):
        picture = av.VideoFrame.from_ndarray(still(person, 1).color.copy(), format="rgb24")
        with av.open(folder / name, "w") as video:
            stream = video.add_stream("mpeg4", rate=4, bit_rate=4_000_000)
            stream.width, stream.height = picture.width, picture.height
            for picture.pts in range(3):
                video.mux(stream.encode(picture))
            video.mux(stream.encode())
    return folder


def visits(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [(r["name"], r["start"], r["end"], r["source"]) for r in csv.DictReader(file)]


def test_a_folder_of_videos_gives_visits_and_outlasts_a_bad_file(three_enrolled, videos, tmp_path):
    first, broken, last = (str(videos / name) for name in ("1.mp4", "2.mp4", "10.mp4"))
    outcome = run("identify", videos, "--json", "--visits", out := tmp_path / "visits.csv")
    assert [
        (each["source"], each["time"], each["faces"][0]["track"]) for each in outcome.lines
    ] == [
        (source, time, track)
        for source, track in ((first, 1), (last, 2))
        for time in (0, 0.25, 0.5)
    ]
    assert f"Skipped {broken}" in outcome.err
    assert attempt("identify", broken, "missing.mp4", "--visits", out).status == 1
    assert visits(out) == [("Ada", "0.000", "0.500", first), ("Bo", "0.000", "0.500", last)]
    assert run("identify", last, first, "--frames", 1).out.startswith(f"{last}: frame 0: Bo")
    assert "is not a table of visits" in attempt("identify", first, "--visits", last).err


@pytest.mark.parametrize(
    ("interrupts", "ends"), [(0, ["0.500", "0.500"]), (1, ["0.000"]), (2, ["0.000"])]
)
def test_visits_outlast_a_closed_pipe_and_ctrl_c(interrupts, ends, videos, tmp_path, monkeypatch):
    def show(_):
        for _ in range(interrupts):
            signal.raise_signal(signal.SIGINT)
        return bool(interrupts)

    monkeypatch.setattr(console, "show", show)
    attempt("identify", videos, "--visits", tmp_path / "visits.csv")
    assert [(row[0], row[2]) for row in visits(tmp_path / "visits.csv")] == [("", e) for e in ends]


def test_the_demo_repeats_exactly_against_its_own_gallery(three_enrolled):
    first, second = (run("identify", "demo", "--json", "--frames", 2).lines for _ in range(2))
    assert first == second
    assert [line["faces"][0]["name"] for line in first] == ["Demo Amber"] * 2
    assert set(enrolled()) == {"Ada", "Bo", "007"}
    own = run("identify", "demo", "--json", "--frames", 1, "--gallery", Gallery().path).lines
    assert first_names(own) == ["Ada"]


@pytest.mark.parametrize(("options", "least"), [([], 0.94), (["--use", "rgb"], 0.90)])
def test_real_kinect_probes_put_the_right_person_first(data, options, least):
    run("enroll", data / "kinect-dev" / "gallery.csv", "--force")
    lines = run("identify", data / "kinect-dev" / "probes.csv", "--json", *options).lines
    assert len(lines) == 115
    right = [line["subject"] == name for line, name in zip(lines, first_names(lines), strict=True)]
    assert np.mean(right) >= least
