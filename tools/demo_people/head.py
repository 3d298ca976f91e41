"""Draws a new head from the ICT-FaceKit shape model, and resamples it on the capsule map."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import open3d as o3d

from rgbd_app.sources.demo import capsule
from tools.demo_people.brushes import ramp, unit
from tools.demo_people.cast import Traits

MAP_SHAPE = (864, 1024)
FIRST_EYE_VERTEX = 14062
OUTSIDE_MM = 250.0


@dataclass(frozen=True, eq=False)
class HeadMaps:
    """Maps of the bald head. Paint goes by `average_mm`, the same spot on the average head."""

    radius_mm: np.ndarray
    normals: np.ndarray
    average_mm: np.ndarray
    is_eye: np.ndarray


def draw_head(model: Mapping[str, np.ndarray], traits: Traits) -> HeadMaps:
    vertices, triangles = _vertices(model, traits), model["triangles"]
    origins, directions = capsule.rays(MAP_SHAPE)
    inward = np.dstack([origins + OUTSIDE_MM * directions, -directions])
    hits = {
        key: value.numpy() for key, value in scene(vertices, triangles).cast_rays(inward).items()
    }
    corners = triangles[np.minimum(hits["primitive_ids"], len(triangles) - 1)]
    weights = np.dstack([1 - hits["primitive_uvs"].sum(axis=-1), hits["primitive_uvs"]])

    def interpolated(values: np.ndarray) -> np.ndarray:
        return np.einsum("rck,rckd->rcd", weights, values[corners].astype(np.float32))

    mesh = o3d.geometry.TriangleMesh(
        o3d.utility.Vector3dVector(vertices), o3d.utility.Vector3iVector(triangles)
    )
    normals = unit(interpolated(np.asarray(mesh.compute_vertex_normals().vertex_normals)))
    radius, average = OUTSIDE_MM - hits["t_hit"], interpolated(model["neutral"])
    # The neck goes straight down into the shirt, where the model spreads into shoulders.
    height = origins[..., 1]
    collar = np.searchsorted(-height[:, 0], 112)
    straight = ramp(height, -104, -120)
    radius = np.where(radius > 0, radius, radius[collar])
    radius = radius * (1 - straight) + radius[collar] * straight
    normals[collar:], average[collar:] = normals[collar], average[collar]
    return HeadMaps(radius, normals, average, (corners[..., 0] >= FIRST_EYE_VERTEX) & (height > 0))


def scene(vertices: np.ndarray, triangles: np.ndarray) -> o3d.t.geometry.RaycastingScene:
    world = o3d.t.geometry.RaycastingScene(nthreads=1)
    world.add_triangles(vertices.astype(np.float32), triangles.astype(np.uint32))
    return world


def _vertices(model: Mapping[str, np.ndarray], traits: Traits) -> np.ndarray:
    modes, marks = model["identity"].astype(np.float32), model["landmarks68"]
    x, y, z = modes[:, marks].transpose(2, 1, 0)
    jaw, chin, nose, brow = x[12] - x[4], y[57] - y[8], x[35] - x[31], z[22] - z[43]
    build = unit(unit(jaw) + unit(chin) + unit(nose) + unit(brow))
    own, *others = (
        0.9 * np.random.default_rng(seed).standard_normal(len(modes)).clip(-1.8, 1.8)
        for seed in (traits.seed, *traits.unlike)
    )
    weights = (own - sum(others)) / np.sqrt(1 + len(others))
    weights += (traits.build - weights @ build) * build
    expression = dict(zip(model["expression_names"], model["expression"], strict=True))
    smile = expression["mouthSmile_L"] + expression["mouthSmile_R"]
    blink = expression["eyeBlink_L"] + expression["eyeBlink_R"]
    vertices = model["neutral"] + np.tensordot(weights, modes, 1)
    return vertices + traits.smile * smile - 0.04 * blink
