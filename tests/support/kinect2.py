"""A Kinect v2's two cameras, as libfreenect2 models them: mirrored, and colour by a polynomial.

The numbers are the factory calibration of one real device.
"""

import json
from types import SimpleNamespace

import numpy as np

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens

IR = {"fx": 365.1502, "fy": 365.1502, "cx": 253.9832, "cy": 211.094}
IR |= {"k1": 0.0922872, "k2": -0.2667973, "p1": 0, "p2": 0, "k3": 0.0901915}
COLOR = {"fx": 1081.372, "fy": 1081.372, "cx": 959.5, "cy": 539.5, "shift_d": 863, "shift_m": 52}
# By the powers of x and y: the coefficients for colour's x and y.
CUBIC = {
    (0, 0): (0.1527663, 0.0355917),
    (1, 0): (0.6407075, -4.69533e-3),
    (0, 1): (4.62981e-3, 0.6404629),
    (2, 0): (-8.80248e-5, -9.42075e-5),
    (1, 1): (2.60630e-4, 6.66988e-5),
    (0, 2): (-8.62425e-5, 2.11565e-4),
    (3, 0): (5.23260e-4, 1.64137e-5),
    (2, 1): (7.26421e-5, 4.68306e-4),
    (1, 2): (3.86020e-4, 3.74625e-5),
    (0, 3): (2.66473e-5, 7.05449e-4),
}
PARALLAX = np.array([COLOR["fx"] * COLOR["shift_m"], 0])
MIRRORED_DEPTH = Lens(Pinhole(*list(IR.values())[:4]), 512, 424, tuple(IR.values())[4:])


def far_pixels(rays):
    """Where the mirrored colour image shows infinity along rays (..., 2) of the mirrored world."""
    x, y = np.moveaxis(rays[..., None] * IR["fx"] * 0.01, -2, 0)
    cubic = sum(x**i * y**j * pair for (i, j), pair in CUBIC.items())
    return cubic / 0.002199 + (COLOR["cx"], COLOR["cy"]) - PARALLAX / COLOR["shift_d"]


def _in_color(points_mm):
    return far_pixels(points_mm[:, :2] * (-1, 1) / points_mm[:, 2:]) + PARALLAX / points_mm[:, 2:]


# These take points of the true world, and give the device's mirrored pixels.
COLOR_VIEW = SimpleNamespace(width=1920, height=1080, project=_in_color)
DEPTH_VIEW = SimpleNamespace(
    width=512, height=424, project=lambda points: MIRRORED_DEPTH.project(points * (-1, 1, 1))
)


def write_device(folder, captures):
    """What the two stand-ins play. captures: (RGB, depth, infrared) through the views above."""
    colors, depths, infrareds = map(np.array, zip(*captures, strict=True))
    rays = MIRRORED_DEPTH.rays()
    arrays = {"color": colors.take([2, 1, 0, 0], axis=3), "depth": depths, "infrared": infrareds}
    arrays |= {"rays": rays, "far_pixels": far_pixels(rays), "parallax": PARALLAX}
    for name, array in arrays.items():
        np.save(folder / name, array)
    terms = {
        f"m{axis}_x{i}y{j}": coefficient
        for (i, j), pair in CUBIC.items()
        for axis, coefficient in zip("xy", pair, strict=True)
    }
    (folder / "calibration.json").write_text(json.dumps([IR, COLOR | terms]))
    return folder
