from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.face.face import Angles
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.imaging.frame import RGBD_USES, Frame, Use
from tests.support.covered import in_sunglasses, masked
from tests.support.portraits import portrait, seen


@pytest.fixture(scope="module")
def find():
    finder = FaceFinder()
    return lambda frame: finder.find(frame)[0]


@pytest.fixture(scope="module")
def verdicts(find):
    """A frame's flaw for recognition, and for enrolment."""

    def both(frame, face=None):
        face = face or find(frame)
        return find_flaw(frame, face), find_flaw(frame, face, enrolling=True)

    return both


def at(distance_mm):
    """The face is as large in the image at any distance."""
    return portrait(0, distance_mm=distance_mm, focal=0.3 * distance_mm, size=(240, 300))


def recoloured(change):
    frame = portrait(0)
    return replace(frame, color=change(frame.color).astype(np.uint8))


def without_depth(frame, share):
    lost = np.random.default_rng(0).random(frame.shape) < share
    return replace(frame, depth_mm=frame.depth_mm * ~lost)


def cropped(use, left=-1, top=-1, right=-1, bottom=-1):
    """A portrait that has lost these shares of the face's box."""
    frame, face = seen()
    x, y, width, height = face.box
    x0, x1 = max(int(x + left * width), 0), int(x + (1 - right) * width)
    y0, y1 = max(int(y + top * height), 0), int(y + (1 - bottom) * height)
    camera = replace(frame.camera, cx=frame.camera.cx - x0, cy=frame.camera.cy - y0)
    return Frame(frame.color[y0:y1, x0:x1], frame.depth_mm[y0:y1, x0:x1], camera).only(use)


def covered(cover):
    frame, face = seen(use="rgb")
    return cover(frame, face.mesh, np.random.default_rng(1))


@pytest.mark.parametrize("use", RGBD_USES)
@pytest.mark.parametrize("person", range(5))
def test_a_good_capture_has_no_flaw(verdicts, person, use):
    assert verdicts(portrait(person, 1).only(use)) == (None, None)


@pytest.mark.parametrize(
    ("distance_mm", "flaws"),
    [
        (240, (Flaw.TOO_NEAR, Flaw.TOO_NEAR)),
        (350, (None, Flaw.TOO_NEAR)),
        (1500, (None, None)),
        (2200, (None, Flaw.TOO_FAR)),
        (3400, (Flaw.TOO_FAR, Flaw.TOO_FAR)),
    ],
)
def test_distance(verdicts, distance_mm, flaws):
    assert verdicts(at(distance_mm)) == flaws


def test_a_face_of_few_pixels_is_too_far_without_any_depth(verdicts):
    frame = portrait(0, focal=90, size=(40, 48)).only(Use.RGB)
    assert verdicts(frame) == (Flaw.TOO_FAR, Flaw.TOO_FAR)


@pytest.mark.parametrize("yaw", [-50, 50])
def test_a_turned_face_may_be_named_but_not_enrolled(verdicts, yaw):
    assert verdicts(portrait(0, yaw=yaw)) == (None, Flaw.TURNED_AWAY)


@pytest.mark.parametrize("angles", [Angles(-80, 0, 0), Angles(0, 60, 0), Angles(0, -60, 0)])
def test_a_face_turned_far_away_is_not_named(verdicts, find, angles):
    frame = portrait(0)
    assert verdicts(frame, replace(find(frame), angles=angles))[0] is Flaw.TURNED_AWAY


@pytest.mark.parametrize(
    ("exposure", "flaws"),
    [(0.4, (None, None)), (0.15, (None, Flaw.TOO_DARK)), (0.06, (Flaw.TOO_DARK, Flaw.TOO_DARK))],
)
def test_darkness(verdicts, find, exposure, flaws):
    frame = recoloured(lambda color: color * exposure).only(Use.RGB)
    assert verdicts(frame, find(portrait(0).only(Use.RGB))) == flaws


def test_in_the_dark_depth_takes_over_and_nothing_is_wrong(verdicts):
    assert verdicts(recoloured(lambda color: color * 0.01)) == (None, None)


@pytest.mark.parametrize(("sigma", "flaw"), [(1, None), (6, Flaw.BLURRED)])
def test_blur(verdicts, sigma, flaw):
    assert verdicts(recoloured(lambda color: cv2.GaussianBlur(color, (0, 0), sigma)))[0] is flaw


@pytest.mark.parametrize("degrees", [0, 35, 90, 135])
def test_a_face_blurred_by_motion_may_be_named_but_is_not_enrolled(verdicts, degrees):
    reach = 5 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    path = cv2.line(np.zeros((11, 11)), *np.int32(np.rint([5 - reach, 5 + reach])), 1)
    frame = recoloured(lambda color: cv2.filter2D(color, -1, path / path.sum()))
    assert verdicts(frame) == (None, Flaw.BLURRED)


def test_an_enlarged_thumbnail_is_not_enrolled(verdicts):
    def enlarged(color):
        return cv2.resize(cv2.resize(color, (40, 48), interpolation=cv2.INTER_AREA), (160, 192))

    assert verdicts(recoloured(enlarged)) == (None, Flaw.BLURRED)


@pytest.mark.parametrize("use", RGBD_USES)
@pytest.mark.parametrize("side", ["left", "top", "right", "bottom"])
def test_a_face_cut_by_the_edge_is_told_so(verdicts, side, use):
    assert verdicts(cropped(use, **{side: 0.4})) == (Flaw.CUT_OFF, Flaw.CUT_OFF)


def test_a_turned_face_is_cut_off_once_an_eye_is_outside(verdicts):
    frame, face = seen(use="rgb", yaw=-20)
    assert verdicts(Frame(frame.color[:, int(face.fiducials[1, 0]) :]))[1] is Flaw.CUT_OFF


def test_a_tight_crop_from_brows_to_chin_is_enrolled(verdicts):
    assert verdicts(cropped(Use.RGB, 0.05, 0.12, 0.05, 0)) == (None, None)


def test_being_cut_does_not_let_a_face_without_depth_be_named(verdicts):
    frame = without_depth(cropped(Use.RGBD, left=0.4), 0.6)
    assert verdicts(frame) == (Flaw.DEPTH_MISSING, Flaw.CUT_OFF)


@pytest.mark.parametrize(("cover", "flaw"), [(masked, Flaw.MASK), (in_sunglasses, Flaw.SUNGLASSES)])
def test_a_mask_and_sunglasses_are_told_apart(verdicts, cover, flaw):
    assert verdicts(covered(cover)) == (flaw, flaw)


def test_something_before_one_side_of_the_face_is_no_mask(verdicts):
    frame, face = seen(use="rgb")
    middle = int(face.fiducials[4, 0]) + 6
    color = np.hstack([covered(masked).color[:, :middle], frame.color[:, middle:]])
    assert verdicts(Frame(color), face) == (Flaw.COVERED, Flaw.COVERED)


def test_no_covering_is_judged_in_a_view_too_poor_to_enrol(verdicts):
    frame, face = covered(in_sunglasses), seen(use="rgb").face
    assert verdicts(frame, replace(face, angles=Angles(0, -40, 0))) == (None, Flaw.TURNED_AWAY)
    assert verdicts(Frame(cv2.GaussianBlur(frame.color, (0, 0), 3)), face) == (None, Flaw.BLURRED)


@pytest.mark.parametrize(
    ("share", "flaws"),
    [
        (0.1, (None, None)),
        (0.35, (None, Flaw.DEPTH_MISSING)),
        (0.6, (Flaw.DEPTH_MISSING, Flaw.DEPTH_MISSING)),
        (1, (Flaw.DEPTH_MISSING, Flaw.DEPTH_MISSING)),
    ],
)
def test_missing_depth(verdicts, share, flaws):
    assert verdicts(without_depth(portrait(0), share)) == flaws


def test_a_face_that_has_no_depth_because_it_is_so_near_is_told_to_move_back(verdicts):
    assert verdicts(without_depth(at(400), 1))[0] is Flaw.TOO_NEAR


def test_every_flaw_has_its_own_advice():
    assert len({flaw.advice for flaw in Flaw}) == len(Flaw)
