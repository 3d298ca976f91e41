import numpy as np
import pytest

from rgbd_app.imaging.camera import Orthographic, Pinhole
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.scene import Scene, cloud_centre, cloud_picture, infrared_scene

RED, GREEN = (255, 0, 0), (0, 255, 0)


@pytest.mark.parametrize("camera", [Pinhole(60, 60, 40, 30), Orthographic(10, 40, 30), None])
def test_near_points_hide_far_ones_and_move_the_way_that_the_cloud_is_turned(camera):
    color, depth = np.full((60, 80, 3), GREEN, np.uint8), np.full((60, 80), 1000.0)
    color[25:35, 35:45], depth[25:35, 35:45] = RED, 800
    frame = Frame(color, depth, camera)

    def card(yaw):
        picture = cloud_picture(frame, cloud_centre(frame), yaw=yaw, pitch=0)
        y, x = np.argwhere((picture == RED).all(axis=2)).mean(axis=0).astype(int)
        assert (picture[y - 3 : y + 3, x - 3 : x + 3] == RED).all()
        return x / picture.shape[1]

    assert card(-30) < 0.45 < card(0) < 0.55 < card(30)


def test_a_cloud_of_no_readings_is_empty():
    frame = Frame(depth_mm=np.zeros((60, 80)))
    assert not np.ptp(cloud_picture(frame, cloud_centre(frame), yaw=30, pitch=0), axis=(0, 1)).any()


def test_infrared_is_shown_when_it_is_asked_for_or_stands_in_for_colour():
    infrared, depth = np.ones((6, 8), np.uint16), np.ones((6, 8))
    lit = Frame(np.zeros((6, 8, 3), np.uint8), depth, infrared=infrared)
    dark = Frame(None, depth, infrared=infrared)
    assert infrared_scene(lit, Scene.COLOUR, is_in_use=False) is None
    assert infrared_scene(dark, Scene.DEPTH, is_in_use=True) is None
    assert infrared_scene(lit, Scene.INFRARED, is_in_use=False) is not None
    assert infrared_scene(lit, Scene.COLOUR, is_in_use=True) is not None
    assert infrared_scene(dark, Scene.COLOUR, is_in_use=False) is not None
