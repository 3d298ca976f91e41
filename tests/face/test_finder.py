from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.finding.detection_scheduler import DetectionScheduler
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import RGBD_USES, Frame, Use
from rgbd_app.sources.demo import ENROLLED, assets
from rgbd_app.sources.demo.noise import noisy_depth
from rgbd_app.sources.demo.rendering import Canvas, Lamp, Stance
from rgbd_app.sources.opening import open_source
from tests.support.covered import masked
from tests.support.portraits import portrait, seen


@pytest.fixture(scope="module")
def finder():
    return FaceFinder()


def scene(*stances, size=(1280, 720), focal=610):
    width, height = size
    canvas = Canvas(
        np.full((height, width, 3), 150, np.uint8),
        np.full((height, width), 2500, np.float32),
        Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2),
    )
    for name, stance in zip(ENROLLED, stances, strict=False):
        canvas.draw(assets.figure(name), stance, Lamp(0))
    return Frame(canvas.color, noisy_depth(canvas.depth_mm, 0), canvas.camera)


@pytest.mark.parametrize("use", list(RGBD_USES))
def test_every_face_in_a_720p_frame_is_found_largest_first(finder, use):
    places = [(0, 110, 800), (-600, 110, 1200), (1200, 110, 1900)]
    frame = scene(*(Stance(place, 0, 0, 0) for place in places))
    faces = finder.find(frame.only(use))
    assert [face.use for face in faces] == [use] * 3
    for face, place in zip(faces, places, strict=True):
        assert face.box.x < frame.camera.project(np.array(place))[0] < face.box.x + face.box.width
    assert faces[-1].box.width < 63


@pytest.mark.parametrize("use", list(RGBD_USES))
def test_a_bare_wall_has_no_face(finder, use):
    assert finder.find(scene(size=(320, 240)).only(use)) == []


@pytest.mark.parametrize("use", [Use.RGB, Use.DEPTH])
@pytest.mark.parametrize("yaw", [-25, 25])
def test_yaw_is_positive_when_the_nose_points_to_the_right(finder, use, yaw):
    frame = portrait(0, yaw=yaw)
    in_color = finder.find(frame.only(Use.RGB))[0]
    side = np.sign(in_color.fiducials[4, 0] - in_color.box.centre[0])
    assert finder.find(frame.only(use))[0].angles.yaw == pytest.approx(25 * side, abs=9)


def test_in_the_dark_a_frame_falls_back_to_depth(finder):
    lit = portrait(1)
    (face,) = finder.find(replace(lit, color=lit.color // 40))
    assert face.use is Use.DEPTH
    assert face.box.overlap(finder.find(lit)[0].box) > 0.7


def test_a_face_without_depth_readings_is_described_by_colour(finder):
    frame = portrait(1)
    (face,) = finder.find(replace(frame, depth_mm=np.zeros(frame.shape)))
    assert face.use is Use.RGB


@pytest.mark.parametrize("use", list(RGBD_USES))
def test_a_face_is_followed_until_it_leaves(finder, use):
    before, after = (scene(Stance((x, 110, 900), 0, 0, 0), size=(400, 400)) for x in (0, 20))
    (face,) = finder.find(before.only(use))
    moved = finder.follow(after.only(use), face)
    assert moved.box.overlap(finder.find(after.only(use))[0].box) > 0.85
    assert moved.box.centre[0] > face.box.centre[0] + 8
    assert finder.follow(scene(size=(400, 400)).only(use), face) is None


def crowd(height_px, change=lambda frame, face: frame.color, size=(1280, 720)):
    """A frame with twelve small faces in three rows."""
    room = np.full((*size[::-1], 3), 150, np.uint8)
    for number in range(12):
        frame, face = seen(number % 4, use="rgb")
        scale = height_px / face.box.height
        small = cv2.resize(change(frame, face), None, None, scale, scale, cv2.INTER_AREA)
        x, y = number % 4 * size[0] // 4 + 70, number // 4 * size[1] // 3 + 50
        room[y : y + small.shape[0], x : x + small.shape[1]] = small
    return Frame(room)


def test_most_small_faces_behind_masks_are_found(finder):
    rng = np.random.default_rng(0)
    frame = crowd(60, lambda frame, face: masked(frame, face.mesh, rng).color)
    assert len(finder.find(frame)) >= 8  # 4 without re-detection


def test_a_face_is_followed_through_motion_blur(finder):
    blurred = crowd(80, lambda frame, _: cv2.blur(frame.color, (31, 1)))
    assert sum(bool(finder.follow(blurred, face)) for face in finder.find(crowd(80))) >= 11


@pytest.mark.parametrize("rate", [1, 30])
def test_a_second_of_1080p_video_finds_every_small_face_once(finder, rate):
    frame, search, faces = crowd(48, size=(1920, 1080)), DetectionScheduler(finder), []
    for _ in range(rate):
        faces += search.new_faces(frame, faces, 1 / rate)
    assert len(faces) == 12


@pytest.mark.parametrize("use", [Use.DEPTH, Use.RGBD])
def test_unknown_intrinsics_are_estimated_from_the_face(finder, use):
    (face,) = finder.find(replace(portrait(0, focal=420), camera=None).only(use))
    assert face.camera.fx == pytest.approx(420, rel=0.15)


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (40_000, 1)])
def test_a_sliver_of_an_image_has_no_face(finder, shape):
    assert finder.find(Frame(np.zeros((*shape, 3), np.uint8), np.full(shape, 800.0))) == []


def test_real_faces_are_posed_from_depth_as_with_the_colour(finder, data):
    gaps_mm = []
    for sample in open_dataset(data / "kinect-dev" / "probes.csv").samples[::3]:
        frame = sample.load(Use.RGBD)
        guided, alone = finder.find(frame)[0], finder.find(frame.only(Use.DEPTH))[:1]
        gaps_mm += [
            np.linalg.norm(guided.pose.translation_mm - f.pose.translation_mm) for f in alone
        ]
    assert np.sum(np.array(gaps_mm) < 3) >= 37  # of 39


@pytest.mark.parametrize("use", list(RGBD_USES))
def test_a_real_room_has_no_face(finder, data, use):
    with open_source(data / "azure-kinect" / "recording.mkv") as source:
        assert finder.find(source.read(0, use).frame) == []
