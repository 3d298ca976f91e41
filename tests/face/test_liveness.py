import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.checks import check_faces
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.imaging.frame import RGBD_USES, Use
from tests.support.portraits import WALL_MM, portrait
from tests.support.spoofs import SHAPES, on_a_sheet


def spoof_reason(frame, face):
    return check_faces(frame, [face])[0].spoof


@pytest.fixture(scope="module")
def find():
    finder = FaceFinder()
    return lambda frame: finder.find(frame)[0]


@pytest.mark.parametrize("use", RGBD_USES)
@pytest.mark.parametrize("yaw", [-35, 0, 20])
def test_a_head_is_no_spoof(find, use, yaw):
    for person in range(3):
        frame = portrait(person, yaw=yaw).only(use)
        assert spoof_reason(frame, find(frame)) is None


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("has_camera", [True, False])
def test_a_picture_on_a_sheet_is_a_spoof(find, shape, has_camera):
    rng = np.random.default_rng(0)
    for person in range(3):
        frame = portrait(person, 1)
        fake = on_a_sheet(frame, find(frame), shape, rng)
        fake = fake if has_camera else replace(fake, camera=None)
        assert "like a photograph" in spoof_reason(fake, find(fake))


def checked_with(find, depth_of, *, has_camera=True, **pose):
    frame = portrait(2, **pose)
    frame = replace(frame, depth_mm=depth_of(frame.depth_mm))
    frame = frame if has_camera else replace(frame, camera=None)
    return check_faces(frame, [find(frame)])[0]


@pytest.mark.parametrize("factor", [0.1, 0.25, 0.5, 1.6, 2, 4, 8, 10])
def test_depth_in_the_wrong_unit_is_told_as_that_with_its_factor(find, factor):
    checked = checked_with(find, lambda depth: depth * factor)
    assert (checked.liveness, checked.flaw) == ("not_checked", Flaw.DEPTH_SCALE)
    assert "--depth-scale" in checked.advice
    assert float(re.search(r"about (\S+) times", checked.advice)[1]) == pytest.approx(factor, 0.2)


@pytest.mark.parametrize("factor", [0.1, 4, 8])
def test_the_relief_shows_a_wrong_unit_without_intrinsics(find, factor):
    checked = checked_with(find, lambda depth: depth * factor, has_camera=False)
    assert (checked.liveness, checked.flaw) == ("not_checked", Flaw.DEPTH_SCALE)


def test_a_child_passes(find):
    assert checked_with(find, lambda depth: depth * 0.82).liveness == "passed"


@pytest.mark.parametrize("factor", [0.4, 3])
def test_a_picture_of_the_wrong_size_is_still_a_spoof(find, factor):
    frame = portrait(2)
    flat = on_a_sheet(frame, find(frame), "flat", np.random.default_rng(0)).depth_mm
    assert "of life size" in checked_with(find, lambda _: flat * factor).spoof


@pytest.mark.parametrize("yaw", [0, 35])
@pytest.mark.parametrize("has_camera", [True, False])
def test_disparity_is_told_as_that_and_never_passes(find, yaw, has_camera):
    def inverse(depth):
        return np.divide(1e6, depth, out=np.zeros_like(depth), where=depth > 0)

    checked = checked_with(find, inverse, has_camera=has_camera, yaw=yaw)
    assert (checked.liveness, checked.flaw) == ("not_checked", Flaw.DISPARITY)


@pytest.mark.parametrize("yaw", [-25, 25])
@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("gap_mm", [60, 250])
def test_a_hand_before_one_side_is_not_taken_for_another_coding(find, yaw, side, gap_mm):
    frame = portrait(2, yaw=yaw)
    face = find(frame)
    is_hidden = side * (np.arange(frame.shape[1]) - face.box.centre[0]) > 0.1 * face.box.width
    depth = np.where(is_hidden, face.pose.translation_mm[2] - gap_mm, frame.depth_mm)
    (checked,) = check_faces(replace(frame, depth_mm=depth), [face])
    assert not (checked.flaw and checked.flaw.is_in_the_coding)


def test_without_intrinsics_the_size_is_not_judged(find):
    frame = portrait(2)
    frame = replace(frame, depth_mm=frame.depth_mm * 0.6, camera=None)
    assert spoof_reason(frame, find(frame)) is None


@pytest.mark.parametrize("lost", [0.3, 0.5, 0.65, 0.8, 0.97, 1])
def test_a_glossy_picture_that_returns_little_depth_is_still_refused(find, lost):
    rng, frame = np.random.default_rng(0), portrait(0)
    fake = on_a_sheet(frame, find(frame), "flat", rng)
    fake = replace(fake, depth_mm=fake.depth_mm * (rng.random(fake.shape) >= lost))
    face = find(fake)
    assert spoof_reason(fake, face) or find_flaw(fake, face)


@pytest.mark.parametrize("has_camera", [True, False])
@pytest.mark.parametrize(("scale", "shift_px"), [(0.55, 0), (1, 45), (1, 110)])
def test_depth_that_is_not_registered_is_said_to_be(find, scale, shift_px, has_camera):
    frame = portrait(1, size=(400, 300))
    moved = cv2.getRotationMatrix2D((200, 150), 0, scale) + np.array([[0, 0, shift_px], [0, 0, 0]])
    depth = cv2.warpAffine(
        frame.depth_mm, moved, (400, 300), flags=cv2.INTER_NEAREST, borderValue=WALL_MM
    )
    frame = replace(frame, depth_mm=depth, camera=frame.camera if has_camera else None)
    (checked,) = check_faces(frame, [find(frame)])
    assert (checked.liveness, checked.flaw, checked.spoof) == ("not_checked", Flaw.MISALIGNED, None)


@pytest.mark.parametrize("use", [Use.RGBD, Use.DEPTH])
@pytest.mark.parametrize("name", ["video", "robot", "backs"])
def test_people_before_other_cameras_are_no_spoofs_and_have_one_face(data, name, use):
    finder = FaceFinder()
    for sample in open_dataset(data / "other-sensors" / name).samples:
        frame = sample.load(use)
        checks = check_faces(frame, finder.find(frame))
        assert [each.spoof for each in checks] in ([None], [] if name != "video" else [None])


def test_real_captures_pass_and_their_photographs_do_not(find, data):
    rng, spoofs, flaws, missed = np.random.default_rng(0), 0, 0, 0
    samples = open_dataset(data / "kinect-dev").samples
    for number, sample in enumerate(samples):
        frame = sample.load(Use.RGBD)
        face = find(frame)
        spoofs += bool(spoof_reason(frame, face))
        flaws += bool(find_flaw(frame, face))
        fake = on_a_sheet(frame, face, SHAPES[number % len(SHAPES)], rng)
        missed += not spoof_reason(fake, find(fake))
    assert len(samples) == 150
    assert max(spoofs, missed) <= 1 and flaws <= 3
