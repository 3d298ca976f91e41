import numpy as np

from rgbd_app.imaging.pictures import BACKDROP, depth_picture


def test_near_is_red_far_is_blue_and_no_reading_is_the_backdrop():
    near, far, none = depth_picture(np.array([[600, 900, 0]], np.float32), 600, 900)[0]
    assert (near.argmax(), far.argmax(), tuple(none)) == (0, 2, BACKDROP)
    assert min(near.max(), far.max()) > 150
