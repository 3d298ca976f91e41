"""A depth image's surface as coloured triangles, and as a PLY file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False)
class SurfaceMesh:
    """points_mm: (n, 3), x right, y up, z towards the camera, which is at the origin.
    colors: (n, 3) RGB uint8.
    triangles: (m, 3) indices, anticlockwise as the camera sees them.
    """

    points_mm: np.ndarray
    colors: np.ndarray
    triangles: np.ndarray

    @staticmethod
    def of(points_mm: np.ndarray, colors: np.ndarray, mask: np.ndarray) -> "SurfaceMesh":
        """From images of points in the camera's axes and of their colours, where `mask` is set."""
        index = np.where(mask, np.cumsum(mask).reshape(mask.shape) - 1, -1)
        top_left, top_right = index[:-1, :-1], index[:-1, 1:]
        bottom_left, bottom_right = index[1:, :-1], index[1:, 1:]
        corners = [top_left, bottom_left, top_right, top_right, bottom_left, bottom_right]
        triangles = np.dstack(corners).reshape(-1, 3)
        triangles = triangles[(triangles >= 0).all(axis=1)]
        points = points_mm[mask] * np.array([1, -1, -1], np.float32)
        return SurfaceMesh(points, colors[mask], triangles.astype(np.int32))

    def write_ply(self, path: Path, *, as_points: bool = False) -> None:
        """Binary PLY with colours and normals. Raises `OSError` if it cannot be written."""
        import open3d

        mesh = open3d.geometry.TriangleMesh(
            open3d.utility.Vector3dVector(self.points_mm.astype(float)),
            open3d.utility.Vector3iVector(self.triangles),
        )
        mesh.vertex_colors = open3d.utility.Vector3dVector(self.colors / 255)
        mesh.compute_vertex_normals()
        with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
            if as_points:
                cloud = open3d.geometry.PointCloud(mesh.vertices)
                cloud.colors, cloud.normals = mesh.vertex_colors, mesh.vertex_normals
                written = open3d.io.write_point_cloud(path, cloud)
            else:
                written = open3d.io.write_triangle_mesh(path, mesh)
        if not written:
            raise OSError(f"{path} cannot be written")
