import numpy as np
import pytest

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Orthographic, Pinhole, point_map
from rgbd_app.imaging.frame import RGBD_USES, Box, Frame, Use

CAMERAS = [Pinhole(300, 310, 19.5, 14), Orthographic(0.32, 19.5, 14)]


def frame(camera=CAMERAS[0]):
    depth = np.random.default_rng(0).uniform(500, 900, (30, 40))
    return Frame(np.zeros((30, 40, 3), np.uint8), depth, camera, color_jpeg=b"jpeg")


def test_a_frame_cannot_be_written_to():
    with pytest.raises(ValueError, match="read-only"):
        frame().depth_mm[0, 0] = 1


def test_depth_alone_keeps_no_trace_of_the_colour():
    depth_only = frame().only(Use.DEPTH)
    assert (depth_only.color, depth_only.color_jpeg, depth_only.use) == (None, None, Use.DEPTH)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({}, "needs a colour image"),
        ({"color": np.zeros((4, 4, 3))}, "uint8"),
        ({"color": np.zeros((4, 4, 3), np.uint8), "depth_mm": np.zeros((2, 2))}, "register"),
    ],
)
def test_an_impossible_frame_is_refused(parts, cause):
    with pytest.raises(InputError, match=cause):
        Frame(**parts)


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_crop_sees_the_same_points(camera):
    whole = frame(camera)
    part = whole.cropped(Box(5, 7, 10.5, 8.5))
    expected = point_map(whole.depth_mm, camera)[7:16, 5:16]
    np.testing.assert_allclose(point_map(part.depth_mm, part.camera), expected, atol=1e-3)


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_scaled_camera_keeps_the_corner_of_the_image(camera):
    corner = camera.unproject(-0.5, -0.5, 700.0)
    np.testing.assert_allclose(camera.scaled(3).project(corner), -0.5)


def test_a_modality_may_be_named_by_its_word():
    assert [frame().only(word).use for word in ("rgb", "depth", "rgbd")] == list(RGBD_USES)


@pytest.mark.parametrize("unusable", [np.nan, np.inf, -np.inf, -5])
def test_unusable_depth_is_no_reading(unusable):
    assert Frame(depth_mm=np.array([[unusable, 800]])).depth_mm.tolist() == [[0, 800]]


def test_a_frame_does_not_change_when_the_caller_reuses_its_buffers():
    buffers = np.ones((4, 4, 3), np.uint8), np.ones((4, 4), "f4"), np.ones((4, 4), np.uint16)
    views = [buffer.view() for buffer in buffers]
    for view in views:
        view.flags.writeable = False
    frames = [Frame(color, depth, infrared=ir) for color, depth, ir in (buffers, views)]
    for buffer in buffers:
        buffer[:] = 9
    assert {each.max() for f in frames for each in (f.color, f.depth_mm, f.infrared)} == {1}


def test_dropping_a_modality_copies_nothing():
    whole = frame()
    assert whole.only(Use.RGB).color is whole.color


def test_infrared_is_kept_only_by_the_uses_that_read_it():
    whole = Frame(frame().color, frame().depth_mm, infrared=np.ones((30, 40), np.uint8))
    assert whole.use is Use.RGBD
    assert [use for use in Use if whole.only(use).infrared is not None] == ["rgbd", "ir", "ird"]
    assert whole.only(Use.IRD).color is None
