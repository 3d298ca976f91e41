from itertools import groupby

import numpy as np
import pytest

from rgbd_app.enrolment.demo_gallery import demo_gallery
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.store import open_model
from rgbd_app.paths import resource
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.result import Status
from rgbd_app.sources.demo import ENROLLED, STRANGER, DemoSource, assets, enrolment_captures, script
from rgbd_app.sources.demo.noise import noisy_depth
from rgbd_app.sources.demo.rendering import Canvas, Lamp, Stance
from rgbd_app.sources.demo.source import photograph
from tests.support.embedding import install_test_embedding

TWICE_A_SCENE = range(10, script.LIT_FRAMES, script.SCENE_FRAMES // 2)


def names(index):
    """From the image's left to its right."""
    return [name for name, _ in script.shot(index).people]


def alone(stance, azimuth=0.0):
    return photograph(script.ScriptedScene([(ENROLLED[1], stance)], Lamp(azimuth)), 0)


def test_a_frame_is_the_same_whenever_it_is_read():
    source = DemoSource()
    first, between, again = (source.read(index).frame for index in (300, 301, 300))
    assert np.array_equal(first.color, again.color)
    assert np.array_equal(first.depth_mm, again.depth_mm)
    assert not np.array_equal(first.depth_mm, between.depth_mm)
    assert between.timestamp - first.timestamp == pytest.approx(1 / source.fps)


def test_one_modality_is_that_part_of_the_whole_frame():
    color, depth, both = (DemoSource().read(7, use).frame for use in (Use.RGB, Use.DEPTH, Use.RGBD))
    assert (color.use, depth.use) == (Use.RGB, Use.DEPTH)
    assert np.array_equal(color.color, both.color)
    assert np.array_equal(depth.depth_mm, both.depth_mm)


def test_it_is_labelled_synthetic_and_names_whoever_is_alone():
    source = DemoSource()
    assert source.is_synthetic
    assert "synthetic" in source.name
    subjects = {source.labels(index).subject for index in range(len(source))}
    assert subjects == {*ENROLLED, STRANGER, None}


def test_depth_has_a_sensors_noise_and_a_shadow_on_one_side():
    exact = np.full((200, 200), 2000, np.float32)
    exact[:, 50:150] = 800
    measured = noisy_depth(exact, 1)
    near = measured[:, 50:150]
    assert np.array_equal(measured, np.rint(measured))
    assert 0.5 < (near[near > 0] - 800).std() < 1.5
    assert 0 < np.mean(near == 0) < 0.01
    assert np.mean(measured[:, 45:49] == 0) > 0.5 > np.mean(measured[:, 151:155] == 0)


def test_the_lamp_lights_the_side_that_it_is_on():
    def right_over_left(azimuth):
        face = alone(Stance((0, 100, 800)), azimuth).color[200:280].astype(float)
        return face[:, 340:370].mean() / face[:, 270:300].mean()

    assert right_over_left(-50) < 0.9 < 1.1 < right_over_left(50)


@pytest.mark.parametrize("neck_mm", [(-350, 100, 800), (0, -300, 800), (2000, 100, 800)])
def test_a_person_past_the_edge_is_cut_off_there(neck_mm):
    def drawn(margin):
        size = (assets.HEIGHT + 2 * margin, assets.WIDTH + 2 * margin)
        camera = assets.CAMERA.cropped(-margin, -margin)
        canvas = Canvas(np.zeros((*size, 3), np.uint8), np.zeros(size, np.float32), camera)
        canvas.draw(assets.figure(STRANGER), Stance(neck_mm), Lamp())
        return canvas.depth_mm[margin : margin + assets.HEIGHT, margin : margin + assets.WIDTH]

    assert np.mean(abs(drawn(0) - drawn(300)) > 1) < 0.001


@pytest.mark.parametrize("model_name", ["dense", "deep"])
def test_the_enrolled_are_named_and_the_stranger_is_not(model_name, embedding_file):
    if model_name == "deep":
        install_test_embedding(embedding_file)
    model = open_model(model_name)
    recognizer = Recognizer(model, demo_gallery(model))
    for index in TWICE_A_SCENE:
        expected = [
            (Status.UNKNOWN, None) if name == STRANGER else (Status.RECOGNIZED, name)
            for name in names(index)
        ]
        for use in (Use.RGB, Use.RGBD):
            results = recognizer.identify(DemoSource().read(index, use).frame)
            results.sort(key=lambda result: result.face.box.x)
            assert [(result.status, result.name) for result in results] == expected, (index, use)
            assert not any(result.is_enrolled_capture for result in results)


@pytest.mark.parametrize(("index", "name"), [(45, "Demo Amber"), (400, "Demo Dune")])
def test_someone_who_is_deleted_gets_nobody_elses_name(index, name):
    model = open_model("dense")
    gallery = demo_gallery(model)
    gallery.delete(name)
    for use in RGBD_USES:
        (result,) = Recognizer(model, gallery).identify(DemoSource().read(index, use).frame)
        assert result.status is Status.UNKNOWN


def test_a_name_and_its_track_last_through_the_blackout():
    model, source = open_model("dense"), DemoSource()
    recognizer = Recognizer(model, demo_gallery(model), tracking=True)
    frames = (source.read(index).frame for index in range(script.LIT_FRAMES + 30, len(source), 4))
    results = [recognizer.identify(frame)[0] for frame in frames]
    assert {(each.name, each.track) for each in results} == {(ENROLLED[0], 1)}
    assert [use for use, _ in groupby(each.face.use for each in results)] == ["rgbd", "ird", "rgbd"]


def test_the_enrolment_captures_pass_the_checks_that_real_ones_must():
    model = open_model("dense")
    gallery = demo_gallery(model)
    for name, frame in enrolment_captures():
        Enroller(model, gallery).enrol(name, frame)
    assert [tuple(person) for person in gallery.people()] == [(name, 3) for name in ENROLLED]


def test_depth_alone_finds_the_faces_that_colour_finds():
    finder = FaceFinder()
    for index in TWICE_A_SCENE[::2]:
        frame = DemoSource().read(index).frame
        in_color, in_depth = (
            sorted(face.box for face in finder.find(frame.only(use)))
            for use in (Use.RGB, Use.DEPTH)
        )
        assert len(in_color) == len(in_depth) == len(names(index))
        assert all(a.overlap(b) > 0.6 for a, b in zip(in_color, in_depth, strict=True))


def test_the_stored_stranger_is_what_the_tool_makes(data, tmp_path, monkeypatch):
    from tools.demo_people import __main__ as tool

    (tmp_path / "demo").mkdir()
    monkeypatch.setattr(tool, "resource", tmp_path.joinpath)
    shapes = dict(np.load(data / "face-shapes" / "ict_facekit.npz"))
    tool.make_person(shapes, "stranger", tool.CAST["stranger"])
    for part in ("head", "torso"):
        for suffix, read in ((".jpg", read_color), (".png", read_depth)):
            name = f"demo/stranger_{part}{suffix}"
            assert abs(read(tmp_path / name).astype(float) - read(resource(name))).mean() < 1
