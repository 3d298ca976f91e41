"""Generates any number of people, each a reshaped blend of the demo's five."""

from functools import partial

import cv2
import numpy as np

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.sources.demo import assets, script
from rgbd_app.sources.demo.noise import noisy_color, noisy_depth
from rgbd_app.sources.demo.rendering import Canvas, Lamp, Stance

_RESHAPING_MM = 2.5
_RESHAPING_KNOTS = (9, 6)  # down the head, and round one side of it


def blended_people(count: int) -> list[Sample]:
    """Return one frontal capture of each of `count` people, who are the same every time."""
    return [
        Sample(Labels(subject=f"Head {number + 1:02}"), partial(_capture, number))
        for number in range(count)
    ]


def _capture(seed: int, use: Use) -> Frame:
    random, room = np.random.default_rng(seed), assets.room()
    figures = [assets.figure(name) for name in (*script.ENROLLED, script.STRANGER)]
    shares = random.dirichlet(np.full(len(figures), 0.4)).astype(np.float32)
    shape = np.tensordot(shares, [each.head.shape_mm for each in figures], 1)
    skin = np.tensordot(shares, [each.head.lit(0, (1, 1, 1)) for each in figures], 1)
    side = random.normal(0, _RESHAPING_MM, _RESHAPING_KNOTS).astype(np.float32)
    both_sides = np.hstack([side, side[:, ::-1]])
    shape += cv2.resize(both_sides, shape.shape[::-1], interpolation=cv2.INTER_CUBIC)
    head = assets.BodyPart(shape, np.stack([cv2.convertScaleAbs(skin)] * 2))
    canvas = Canvas(room.lit(0, (1, 1, 1)), room.shape_mm.copy(), assets.CAMERA)
    canvas.draw(assets.Figure(head, figures[0].torso), Stance((0, 100, 760)), Lamp())
    color, depth_mm = noisy_color(canvas.color, seed), noisy_depth(canvas.depth_mm, seed)
    return Frame(color=color, depth_mm=depth_mm, camera=assets.CAMERA).only(use)
