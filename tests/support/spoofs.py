"""The depth that a sensor would see of a picture held up to it."""

from dataclasses import replace

import cv2
import numpy as np

from rgbd_app.imaging.camera import point_map

SHAPES = ("flat", "tilted", "cylindrical")


def on_a_sheet(frame, face, shape, rng):
    """The frame's colour at life size on a sheet, with noise, steps and holes in its depth.

    Tilts reach 45°. Cylinders have any axis and a radius of 80 to 300 mm; one in four is hollow.
    """
    starts = point_map(np.zeros(frame.shape), face.camera).astype(float)
    rays = point_map(np.ones(frame.shape), face.camera) - starts
    tilt = rng.uniform(*{"flat": (0, 0), "tilted": (10, 45), "cylindrical": (0, 20)}[shape])
    spin, towards = rng.uniform(0, 2 * np.pi, 2)
    tilted = cv2.Rodrigues(np.radians(tilt) * np.array([np.cos(towards), np.sin(towards), 0]))[0]
    axes = tilted @ cv2.Rodrigues(np.array([0, 0, spin]))[0]
    starts, rays = (starts - face.pose.translation_mm) @ axes, rays @ axes
    if shape == "cylindrical":
        radius = rng.uniform(80, 300) * rng.choice([1, 1, 1, -1])
        starts, rays = (starts - (0, 0, radius))[..., ::2], rays[..., ::2]
        a, b = np.square(rays).sum(axis=2), (starts * rays).sum(axis=2)
        gap = b * b - a * (np.square(starts).sum(axis=2) - radius**2)
        depth = np.where(gap > 0, (-b - np.sign(radius) * np.sqrt(abs(gap))) / a, 0)
    else:
        depth = -starts[..., 2] / rays[..., 2]
    return replace(frame, depth_mm=_sensed(depth, rng))


def _sensed(depth, rng):
    """Noise of 1 to 4 mm a pixel, ripples of up to 2 mm, steps of up to 8 mm, and 3% of holes."""
    ripples = cv2.GaussianBlur(rng.normal(size=depth.shape), (0, 0), 2)
    noise = rng.normal(0, rng.uniform(1, 4), depth.shape)
    noise += ripples / ripples.std() * rng.uniform(0, 2)
    step = rng.choice([1, 4, 8])
    return np.rint((depth + noise) / step) * step * (depth > 0) * (rng.random(depth.shape) > 0.03)
