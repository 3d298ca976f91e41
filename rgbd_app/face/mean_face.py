"""The average face of the training sets, which tools/fit_mean_face.py makes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rgbd_app.paths import resource


@dataclass(frozen=True, eq=False)
class MeanFace:
    """The symmetric average face, in head coordinates (see `Pose`).

    mesh_mm: (468, 3).
    triangles: (n, 3) indices into the mesh.
    surface_mm: z on `range_image.FACE_GRID`.
    albedo: RGB in 0..1 on the same grid.
    """

    mesh_mm: np.ndarray
    triangles: np.ndarray
    surface_mm: np.ndarray
    albedo: np.ndarray


@cache
def mean_face() -> MeanFace:
    with np.load(resource("models/mean_face.npz")) as arrays:
        return MeanFace(**arrays)
