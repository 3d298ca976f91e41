from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.errors import InputError
from rgbd_app.face.canonical.relit import relight
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.imaging.relighting import direction
from tests.support.heads import draw_head

SIDE_LIGHTS = [(35, 10), (-35, 10), (0, 30), (0, -30)]


def as_in(relit, image):
    """A whole-frame image cut and scaled like the images of `relit`."""
    x, y, width, height = relit.box
    crop = image[y : y + height, x : x + width].astype(np.float32)
    return cv2.resize(crop, relit.shape[::-1])


def relit_head(light=(0, 0, 1), **options):
    head = draw_head(light, noise_mm=1.5, holes=0.05, **options)
    relit = relight(head.frame, head.face)
    return head, relit, as_in(relit, head.inner) == 1


@pytest.mark.parametrize("pixel_mm", [0.5, 2, 3.3])
def test_a_head_gives_back_its_normals_at_any_resolution(pixel_mm):
    head, relit, inner = relit_head(pixel_mm=pixel_mm)
    cosines = np.sum(relit.normals * as_in(relit, head.normals), axis=2)[inner]
    assert np.degrees(np.arccos(cosines.clip(-1, 1))).mean() < 6


@pytest.mark.parametrize("angles", SIDE_LIGHTS)
def test_a_head_gives_back_its_albedo(angles):
    head, relit, inner = relit_head(direction(*angles))
    ratio = (relit.albedo[..., 1][inner] / 255) ** 2.2 / as_in(relit, head.albedo)[inner]
    assert np.median(abs(ratio / np.median(ratio) - 1)) < 0.1


@pytest.mark.parametrize("angles", SIDE_LIGHTS)
def test_the_canonical_face_hardly_depends_on_the_light(angles):
    _, frontal, inner = relit_head()
    _, sideways, _ = relit_head(direction(*angles))
    before = cv2.absdiff(frontal.color, sideways.color)[inner].mean()
    after = cv2.absdiff(frontal.canonical, sideways.canonical)[inner].mean()
    assert after < before / 2


def test_the_pixels_are_those_that_the_first_recipes_were_trained_on():
    head, relit, _ = relit_head(direction(35, 10))
    released = [[91, 217, 209, 199, 173], [44, 223, 205, 202, 169], [42, 196, 210, 190, 138]]
    along = relit.relit_frame(head.frame).color[80:121:20, 55:116:15, 0]
    assert along == pytest.approx(np.array(released), abs=1)


def test_registration_shadows_leave_no_black_holes():
    head = draw_head()
    color = head.frame.color.copy()
    color[70:100, 95:99] = 0
    relit = relight(replace(head.frame, color=color), head.face)
    assert relit.canonical[as_in(relit, head.inner) == 1].min() > 60


def test_the_relit_frame_changes_only_the_colour_of_the_crop():
    head, relit, _ = relit_head(direction(40, 0))
    frame = relit.relit_frame(head.frame)
    assert np.array_equal(frame.depth_mm, head.frame.depth_mm)
    assert np.array_equal(frame.color[: relit.box.y], head.frame.color[: relit.box.y])
    assert abs(as_in(relit, frame.color) - relit.canonical).mean() < 2


def test_without_colour_there_is_still_shape():
    head = draw_head()
    relit = relight(head.frame.only(Use.DEPTH), replace(head.face, mesh=None))
    assert relit.canonical is None and relit.normals.shape == (*relit.shape, 3)


def test_without_depth_the_refusal_says_why():
    head = draw_head()
    with pytest.raises(InputError, match="no depth"):
        relight(head.frame.only(Use.RGB), replace(head.face, pose=None, camera=None))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spoilt", ["black", "no readings", "out of the frame"])
def test_a_hopeless_capture_still_gives_pictures(spoilt):
    head = draw_head()
    color, depth = head.frame.color, head.frame.depth_mm
    frame = Frame(color * (spoilt != "black"), depth * (spoilt != "no readings"))
    box = Box(-200, 40, 70, 90) if spoilt == "out of the frame" else head.face.box
    relit = relight(frame, replace(head.face, box=box))
    assert relit.canonical.shape == (*relit.shape, 3)


def test_a_shiny_forehead_does_not_burn_out():
    head = draw_head()
    color = (head.frame.color * 0.8).astype(np.uint8)
    color[52:62, 75:95] = 220
    relit = relight(replace(head.frame, color=color), head.face)
    assert np.mean(relit.canonical[as_in(relit, head.inner) == 1] == 255) < 0.002


def test_dark_skin_stays_darker_than_light_skin():
    head = draw_head()
    dark = replace(head.frame, color=head.frame.color // 2)
    light, dark = (relight(frame, head.face) for frame in (head.frame, dark))
    assert dark.canonical[dark.mask].mean() < 0.7 * light.canonical[light.mask].mean()
