"""How the parts of most faces differ from their skin, which tools/fit_complexion.py measures."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rgbd_app.paths import resource


@dataclass(frozen=True, eq=False)
class Complexion:
    """Images of the head model's vertices.

    albedo: the median person's, in grey, as a multiple of their skin's. 1 off the face.
    hairline: 1 where some people have skin, and others hair or a hat.
    """

    albedo: np.ndarray
    hairline: np.ndarray


@cache
def complexion() -> Complexion:
    with np.load(resource("models/complexion.npz")) as file:
        return Complexion(**{name: file[name].astype(np.float32) for name in file})
