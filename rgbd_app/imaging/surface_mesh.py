"""A depth image's surface as coloured triangles, and as a PLY file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbd_app.outputs import MESH

_CLIFF_MM = 12.0  # a deeper triangle joins two surfaces, and would show as a spike


@dataclass(frozen=True, eq=False)
class SurfaceMesh:
    """A mesh of coloured triangles.

    points_mm: (n, 3), x right, y up, z towards the camera.
    colors: (n, 3) RGB uint8.
    triangles: (m, 3) indices, anticlockwise as the camera sees them.
    """

    points_mm: np.ndarray
    colors: np.ndarray
    triangles: np.ndarray

    @staticmethod
    def of(points_mm: np.ndarray, colors: np.ndarray, mask: np.ndarray) -> "SurfaceMesh":
        """Triangulate the pixels in `mask`, from images of camera points and of colours."""
        index = np.where(mask, np.cumsum(mask).reshape(mask.shape) - 1, -1)
        top_left, top_right = index[:-1, :-1], index[:-1, 1:]
        bottom_left, bottom_right = index[1:, :-1], index[1:, 1:]
        corners = [top_left, bottom_left, top_right, top_right, bottom_left, bottom_right]
        triangles = np.dstack(corners).reshape(-1, 3)
        triangles = triangles[(triangles >= 0).all(axis=1)]
        points = points_mm[mask] * np.array([1, -1, -1], np.float32)
        triangles = triangles[np.ptp(points[triangles, 2], axis=1) < _CLIFF_MM]
        return SurfaceMesh(points, colors[mask], triangles.astype(np.int32))

    def write_ply(self, path: Path, *, as_points: bool = False) -> None:
        """Write a binary PLY with colours and normals. It replaces no file but an earlier mesh.

        Open3D's writer is not used, because on a full disk it reports success for half a file.
        """
        vertices = np.empty(len(self.points_mm), "(3,)<f4, (3,)<f4, (3,)u1")
        vertices["f0"] = self.points_mm
        vertices["f1"] = self._normals()
        vertices["f2"] = self.colors
        header = [
            "ply",
            "format binary_little_endian 1.0",
            "comment millimetres; x right, y up, z towards the camera",
            f"element vertex {len(vertices)}",
            *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
            *(f"property uchar {name}" for name in ("red", "green", "blue")),
        ]
        body = vertices.tobytes()
        if not as_points:
            faces = np.empty(len(self.triangles), "u1, (3,)<i4")
            faces["f0"], faces["f1"] = 3, self.triangles
            header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
            body += faces.tobytes()
        with MESH.writing(path) as stream:
            stream.write("\n".join([*header, "end_header", ""]).encode() + body)

    def _normals(self) -> np.ndarray:
        a, b, c = self.points_mm[self.triangles.T]
        normals = np.full(self.points_mm.shape, (0, 0, 1e-9))  # for a point in no triangle
        np.add.at(normals, self.triangles, np.cross(b - a, c - a)[:, None])
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)
