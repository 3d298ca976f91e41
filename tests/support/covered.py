"""Masks and sunglasses for tests, drawn otherwise than those that the network learnt from."""

from dataclasses import replace

import cv2
import numpy as np

_MASK_OUTLINES = (  # mesh points: over the bridge of the nose, over its tip, and a small one
    [234, 117, 6, 346, 454, 361, 365, 378, 152, 149, 136, 132],
    [93, 50, 195, 280, 323, 288, 379, 152, 150, 58],
    [207, 142, 5, 371, 427, 430, 199, 210],
)
_EYES = ([33, 133], [362, 263])


def masked(frame, mesh, rng):
    picture, color = frame.color.copy(), rng.integers(10, 250, 3)
    cv2.fillPoly(picture, [np.int32(mesh[_MASK_OUTLINES[rng.integers(3)], :2])], color.tolist())
    for left, right in [(205, 425), (214, 434)][: rng.integers(3)]:
        cv2.line(picture, *np.int32(mesh[[left, right], :2]), (color * 0.8).tolist())
    return replace(frame, color=picture)


def in_sunglasses(frame, mesh, rng):
    picture, color = frame.color.copy(), rng.integers(5, rng.choice([40, 200]), 3).tolist()
    eyes = np.array([mesh[corners, :2].mean(axis=0) for corners in _EYES])
    half = np.linalg.norm(eyes[1] - eyes[0]) * rng.uniform((0.33, 0.22), (0.48, 0.38))
    is_round = rng.random() < 0.6
    for eye in eyes:
        if is_round:
            cv2.ellipse(picture, np.int32(eye), np.int32(half), 0, 0, 360, color, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(picture, np.int32(eye - half), np.int32(eye + half), color, -1)
    cv2.line(picture, *np.int32(eyes), color, 2)
    return replace(frame, color=picture)
