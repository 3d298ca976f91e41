"""The typical albedo of each part of a face, as measured by tools/fit_complexion.py."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rgbd_app.paths import resource


@dataclass(frozen=True, eq=False)
class Complexion:
    """Typical values for each vertex of the head model, as (rows, columns).

    albedo: the median person's grey albedo, as a multiple of their skin's. It is 1 off the face.
    hairline: 1 where some people have skin, and others have hair or a hat.
    """

    albedo: np.ndarray
    hairline: np.ndarray


@cache
def complexion() -> Complexion:
    with np.load(resource("models/complexion.npz")) as file:
        return Complexion(**{name: file[name].astype(np.float32) for name in file})
