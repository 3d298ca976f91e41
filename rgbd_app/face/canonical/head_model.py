"""The deformable head that is fitted to faces, which tools/make_head_model.py derives."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rgbd_app.imaging.arrays import linear_step
from rgbd_app.imaging.grid_surface import grid_normals
from rgbd_app.paths import resource


@dataclass(frozen=True, eq=False)
class HeadModel:
    """A 3-D morphable model: a head is `mean_mm` + Σ weight · mode, in the axes of `Pose`.

    Its vertices form a grid: rows from the crown to the neck, and columns once around from the
    back. A vertex's mirror image is in the same row, counted from the other end.

    mean_mm: (rows, columns, 3).
    modes_mm: (modes, rows, columns, 3), each one standard deviation. Expressions come last.
    expressions: how many of the modes are expressions.
    mesh_points: (n,) the points of the colour mesh that guide a fit.
    mesh_mm, mesh_modes_mm: (n, 3) and (modes, n, 3), those points' mean and modes on the head.
    mesh_error_mm: (n,) the typical distance between each such point and the colour mesh.
    skin: (rows, columns), 1 where nearly everyone has bare skin; 0 on eyes, brows, lips and hair.
    features: (rows, columns), 1 on the eyes and the mouth, which may be brighter than skin.
    """

    mean_mm: np.ndarray
    modes_mm: np.ndarray
    expressions: int
    mesh_points: np.ndarray
    mesh_mm: np.ndarray
    mesh_modes_mm: np.ndarray
    mesh_error_mm: np.ndarray
    skin: np.ndarray
    features: np.ndarray

    def shape_mm(self, weights: np.ndarray) -> np.ndarray:
        return self.mean_mm + np.tensordot(weights.astype(np.float32), self.modes_mm, 1)

    @cached_property
    def normals(self) -> np.ndarray:
        return grid_normals(self.mean_mm)

    @cached_property
    def face(self) -> np.ndarray:
        """1 from the forehead to the chin and from cheek to cheek, fading to 0 around that."""
        _, y, z = np.moveaxis(self.mean_mm, 2, 0)
        return (
            linear_step(y, -85, -65) * linear_step(z, 75, 55) * linear_step(y + 0.55 * z, 122, 108)
        )

    @cached_property
    def depth_vertices(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat indices (n,) of the vertices fitted to depth, and their modes (3, n, modes)."""
        chosen = np.flatnonzero((self.face > 0.5) & (np.indices(self.face.shape).sum(0) % 2 == 0))
        return chosen, self.modes_mm.reshape(len(self.modes_mm), -1, 3)[:, chosen].T.copy()

    @cached_property
    def scalp(self) -> np.ndarray:
        """1 where hair may stand off the head."""
        _, y, z = np.moveaxis(self.mean_mm, 2, 0)
        return np.maximum(
            linear_step(y + 0.45 * -z, -62, -88), linear_step(z, 105, 125)
        ) * linear_step(y, 70, 30)

    @cached_property
    def shadowed(self) -> np.ndarray:
        """1 in the middle of the face, where a dark patch is more likely a shadow than hair."""
        x, y, _ = np.moveaxis(self.mean_mm, 2, 0)
        return self.face * linear_step(y, -50, -30) * linear_step(abs(x), 62, 48)

    @cached_property
    def hollows(self) -> np.ndarray:
        """1 on the eyes, the nostrils and the mouth, which light from above leaves dark."""
        y = self.mean_mm[..., 1]
        nose = (
            self.shadowed
            * linear_step(self.skin, 0.3, 0)
            * linear_step(y, -10, 0)
            * linear_step(y, 35, 25)
        )
        return np.maximum(self.features, nose)

    @cached_property
    def jaw(self) -> np.ndarray:
        """1 where a beard may grow."""
        _, y, z = np.moveaxis(self.mean_mm, 2, 0)
        return linear_step(y + 0.25 * z, 12, 26)

    @cached_property
    def shiny(self) -> np.ndarray:
        """1 where a bright patch is more likely shine than a hat, or a white beard."""
        y = self.mean_mm[..., 1]
        return self.face * linear_step(y, -80, -65) * linear_step(y, 28, 14)

    @cached_property
    def bust(self) -> np.ndarray:
        """1 on the head, fading to 0 down the neck."""
        x, y, _ = np.moveaxis(self.mean_mm, 2, 0)
        return linear_step(y + np.maximum(abs(x) - 50, 0), 126, 108)


@cache
def head_model() -> HeadModel:
    with np.load(resource("models/head.npz")) as file:
        arrays = {name: file[name] for name in file}
    arrays["modes_mm"] = arrays["modes_mm"] * arrays.pop("mode_steps_mm")[:, None, None, None]
    return HeadModel(expressions=int(arrays.pop("expressions")), **arrays)
