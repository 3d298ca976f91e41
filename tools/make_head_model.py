"""Derive resources/models/head.npz: python -m tools.make_head_model ict_facekit.npz KINECT_TRAIN

ICT-FaceKit's head is resampled as one closed skin on a small grid, with its strongest modes. The
captures then show where the colour mesh's points lie on it, and how reliably.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import open3d
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.canonical.fitting import fit_head
from rgbd_app.face.canonical.head_model import HeadModel
from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.mean_face import mean_face
from rgbd_app.imaging.arrays import linear_step
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.warping import Similarity
from rgbd_app.paths import resource

ROWS, COLUMNS, RAYS = 80, 81, 3  # RAYS² are averaged for each vertex
IDENTITIES = 40
SIZE_SPREAD = 0.05  # one more mode, for children and for intrinsics that are a little wrong
EXPRESSION_SPREAD = 0.35
SKIN_VERTICES, EYEBALLS_FROM = 11248, 14062  # between them are the mouth's and the eyes' sockets
# The colour mesh's points for the last 51 of the usual 68: brows, nose, eyes and mouth.
MESH_OF_51 = [
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300, 168, 197, 5, 4, 75, 97, 2, 326, 305,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87,
]  # fmt: skip
CHIN_OF_68, CHIN_OF_MESH = 8, 152
BROWS = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283]
EYES = [33, 160, 158, 133, 153, 144], [362, 385, 387, 263, 373, 380]
LIPS = [61, 39, 37, 267, 269, 291, 405, 314, 17, 84, 181]
NOSTRILS = [98, 97, 2, 326, 327, 19]


def resampling(neutral: np.ndarray, triangles: np.ndarray) -> sparse.csr_array:
    """The grid's vertices as mixtures of the kit's, from rays aimed at the head's axis."""
    outer = triangles[((triangles < SKIN_VERTICES) | (triangles >= EYEBALLS_FROM)).all(axis=1)]
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(neutral.astype(np.float32), outer.astype(np.uint32))
    within = (np.arange(RAYS) - (RAYS - 1) / 2) / RAYS
    row = (np.arange(ROWS)[:, None, None, None] + within[:, None]) / (ROWS - 1)
    turn = (np.arange(COLUMNS)[:, None, None] + within) / (COLUMNS - 1) * 2 - 1
    azimuth = np.pi * (0.36 * turn + 0.64 * turn**5)  # closer together on the face
    elevation = np.radians(np.interp(row, [0, 0.16, 0.28, 0.8, 0.9, 1], [90, 32, 12, -30, -36, 0]))
    height = np.interp(row, [0, 0.28, 0.8, 0.9, 1], [-30, -30, 38, 62, 122])
    behind = np.interp(row, [0.8, 1], [88, 100])
    level = np.cos(elevation)
    out = [level * np.sin(azimuth), -np.sin(elevation), -level * np.cos(azimuth)]
    outward = np.stack(np.broadcast_arrays(*out), axis=-1)
    axis = np.stack([0 * row, height, behind], axis=-1)
    rays = np.concatenate([axis + 200 * outward, -outward], axis=-1).astype(np.float32)
    hits = {k: v.numpy() for k, v in scene.cast_rays(rays.reshape(-1, RAYS**2, 6)).items()}
    reach = np.where(hits["t_hit"] < 200, hits["t_hit"], np.inf)  # not through a gap in the skin
    vertex, ray = np.nonzero(reach < np.sort(reach)[:, [1]] + 12)
    u, v = hits["primitive_uvs"][vertex, ray].T
    shares = np.column_stack([1 - u - v, u, v]) / np.bincount(vertex)[vertex, None]
    corners = outer[hits["primitive_ids"][vertex, ray]]
    mixing = sparse.csr_array(
        (shares.ravel(), (vertex.repeat(3), corners.ravel())), (ROWS * COLUMNS, len(neutral))
    )
    found = np.unique(vertex)  # a ray that passes below the neck takes the vertex above it
    cells = np.indices((ROWS, COLUMNS)).reshape(2, -1).T * (1, ROWS)
    return mixing[found[KDTree(cells[found]).query(cells)[1]]]


def regions(mean_mm: np.ndarray, mesh_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`HeadModel.skin` and `features`."""
    x, y, z = np.moveaxis(mean_mm, 2, 0)

    def near(points: list[int], margin_mm: float) -> np.ndarray:
        hull = cv2.convexHull(mesh_mm[points, :2].astype(np.float32))
        inside = [cv2.pointPolygonTest(hull, p, True) for p in mean_mm[..., :2].reshape(-1, 2)]
        return linear_step(np.reshape(inside, x.shape), -margin_mm - 3, -margin_mm) * (z < 60)

    features = np.max([near(points, 2) for points in (*EYES, LIPS)], axis=0)
    others = np.max([near(points, 1) for points in (*BROWS, NOSTRILS)], axis=0)
    face = linear_step(y, -88, -68) * linear_step(z, 72, 52) * linear_step(y + 0.55 * z, 122, 108)
    beard = linear_step(y + 0.25 * z, 15, 35)
    skin = face * (1 - features) * (1 - others) * (1 - 0.7 * beard)
    return tuple(np.minimum(m, m[:, ::-1]).astype(np.float32) for m in (skin, features))


def from_kit(path: Path) -> HeadModel:
    with np.load(path) as kit:
        neutral, triangles, points68 = kit["neutral"], kit["triangles"], kit["landmarks68"]
        moves = ["Blink" not in name for name in kit["expression_names"]]  # the eyes are sealed
        expressions = kit["expression"][moves] * EXPRESSION_SPREAD
        modes = np.concatenate([kit["identity"][:IDENTITIES], expressions]).astype(float)
    mesh = mean_face().mesh_mm
    known, of_mesh = np.r_[points68[17:], points68[CHIN_OF_68]], [*MESH_OF_51, CHIN_OF_MESH]
    to_head = Similarity.fit(neutral[known], mesh[of_mesh])
    neutral, modes = neutral @ to_head.rotation.T, modes @ to_head.rotation.T
    neutral += mesh[of_mesh].mean(axis=0) - neutral[known].mean(axis=0)
    modes = np.concatenate([[SIZE_SPREAD * neutral], modes])

    moved = mesh + RBFInterpolator(mesh[of_mesh], neutral[known] - mesh[of_mesh], smoothing=50)(
        mesh
    )
    vertices = KDTree(neutral[:SKIN_VERTICES]).query(moved)[1]
    vertices[of_mesh] = known
    # Near the lips and the lids, the nearest vertex may be on the wrong side of the opening.
    clear = KDTree(mesh[MESH_OF_51[19:]]).query(mesh)[0] > 7
    spread = list(of_mesh)
    for point in np.flatnonzero(clear):
        if np.linalg.norm(abs(mesh[spread]) - abs(mesh[point]), axis=1).min() > 8:
            spread += {point, KDTree(mesh).query(mesh[point] * (-1, 1, 1))[1]}
    points = np.unique(spread)

    mixing = resampling(neutral, triangles)
    mean = (mixing @ neutral).reshape(ROWS, COLUMNS, 3)
    mean = ((mean + mean[:, ::-1] * (-1, 1, 1)) / 2).astype(np.float32)
    return HeadModel(
        mean,
        np.array([(mixing @ mode).reshape(mean.shape) for mode in modes], np.float32),
        len(expressions),
        points,
        neutral[vertices[points]].astype(np.float32),
        modes[:, vertices[points]].astype(np.float32),
        np.where(np.isin(points, of_mesh), 1.5, 4).astype(np.float32),
        *regions(mean, neutral[vertices]),
    )


def calibrated(model: HeadModel, captures: list[tuple[Frame, Face]]) -> HeadModel:
    """With each mesh point moved to where the captures' rays through it meet best."""
    across, misses, shifts = [], [], []
    for frame, face in captures:
        head = fit_head(frame, face, model=model)
        own = model.mesh_mm + np.tensordot(head.weights, model.mesh_modes_mm, 1)
        x, y, _ = face.mesh[model.mesh_points].T
        found = head.camera.unproject(x, y, head.pose.to_camera(own)[:, 2])
        shifts.append(np.append(head.depth_shift_mm, 0) @ head.pose.rotation)
        misses.append(head.pose.to_head(found) - own)
        sight = head.sight @ head.pose.rotation
        across.append(np.eye(3) - np.outer(sight, sight))
    across, misses = np.array(across), np.array(misses)
    move = np.linalg.solve(across.mean(axis=0) + 0.05 * np.eye(3), misses.mean(axis=0).T).T
    error = np.sqrt(np.mean(np.square((misses - move) @ across).sum(axis=2), axis=0) / 2)
    move -= np.mean(shifts, axis=0)  # on average, this sensor's colour and depth agree
    mesh = mean_face().mesh_mm[model.mesh_points]
    twin = KDTree(mesh).query(mesh * (-1, 1, 1))[1]
    move, error = (move + move[twin] * (-1, 1, 1)) / 2, (error + error[twin]) / 2
    return replace(
        model,
        mesh_mm=(model.mesh_mm + move).astype(np.float32),
        mesh_error_mm=np.maximum(error, 1).astype(np.float32),
    )


def save(model: HeadModel) -> None:
    steps = abs(model.modes_mm).max(axis=(1, 2, 3)) / 127
    arrays = {name: getattr(model, name) for name in model.__dataclass_fields__}
    arrays["modes_mm"] = np.rint(model.modes_mm / steps[:, None, None, None]).astype(np.int8)
    np.savez_compressed(resource("models/head.npz"), **arrays, mode_steps_mm=steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("face_kit", type=Path)
    parser.add_argument("dataset", type=Path)
    args = parser.parse_args()
    finder = FaceFinder()
    frames = [sample.load(Use.RGBD) for sample in open_dataset(args.dataset).samples]
    captures = [
        (frame, face)
        for frame in frames
        for face in finder.find(frame)[:1]
        if face.use is Use.RGBD and abs(face.angles.yaw) < 45
    ]
    model = from_kit(args.face_kit)
    for _ in range(3):
        model = calibrated(model, captures)
    save(model)


if __name__ == "__main__":
    main()
