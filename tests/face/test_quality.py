from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.face.face import Angles
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.imaging.frame import RGBD_USES, Use
from tests.support.portraits import portrait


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
