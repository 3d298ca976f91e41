import numpy as np
import pytest

from rgbd_app.imaging import relighting
from rgbd_app.imaging.pictures import sphere_normals

_normals, _coverage = sphere_normals(48)
NORMALS = _normals[_coverage == 1]


def test_azimuth_turns_right_and_elevation_turns_up():
    assert relighting.direction(90, 0) == pytest.approx((1, 0, 0), abs=1e-6)
    assert relighting.direction(0, 90) == pytest.approx((0, 1, 0), abs=1e-6)


def test_a_sphere_gives_back_the_weights_that_lit_it():
    weights = np.array([0.5, 0, 0.3, 0, 0, 0.2, 0, 0.1, 0])
    image = np.maximum(NORMALS @ relighting.NINE_LIGHTS.T, 0) @ weights
    assert relighting.fit_light(image, NORMALS) == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("angles", [(35, 0), (-35, 0), (0, 30), (0, -30)])
def test_a_light_between_the_nine_is_found_with_no_negative_weight(angles):
    light = relighting.direction(*angles)
    weights = relighting.fit_light(np.maximum(NORMALS @ light, 0), NORMALS)
    assert weights.min() >= 0
    assert abs(relighting.shade(NORMALS, weights) - np.maximum(NORMALS @ light, 0)).mean() < 0.12


def test_a_highlight_is_not_taken_for_a_light():
    shine = NORMALS @ relighting.direction(45, 0) > 0.97
    weights = relighting.fit_light(NORMALS[:, 2] + 4 * shine, NORMALS)
    assert weights[1:].sum() < 0.05 * weights[0]
