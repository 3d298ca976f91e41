"""Fit resources/models/mean_face.npz on a training set: python -m tools.fit_mean_face DATASET"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.face import FIDUCIALS
from rgbd_app.face.finding.color_finder import ColorFinder
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.posing import pose_from_mesh
from rgbd_app.face.range_image import FACE_GRID, cloud_around, render
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.holes import fill_holes
from rgbd_app.imaging.warping import Similarity
from rgbd_app.paths import resource

MIRROR = np.array([-1, 1, 1])


def mean_mesh(frames: list[Frame], meshes: list[np.ndarray]) -> np.ndarray:
    """The symmetric mean of the meshes in millimetres, facing as the average capture does."""
    metric = []
    for frame, mesh in zip(frames, meshes, strict=True):
        columns, rows = np.rint(mesh[FIDUCIALS, :2]).astype(int).T
        size = frame.camera.pixel_size_mm(np.median(frame.depth_mm[rows, columns]))
        metric.append((mesh - mesh[FIDUCIALS].mean(axis=0)) * size)
    rough = np.mean(metric, axis=0)
    mean = np.mean([mesh @ Similarity.fit(mesh, rough).rotation.T for mesh in metric], axis=0)
    for _ in range(10):
        _, twin = linear_sum_assignment(cdist(mean, mean * MIRROR, "sqeuclidean"))
        symmetric = (mean + mean[twin] * MIRROR) / 2
        mean = mean @ Similarity.fit(mean, symmetric).rotation.T
    return symmetric - symmetric[FIDUCIALS].mean(axis=0)


def symmetric_mean(images: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    stack, weight = np.array(images), np.array(weights)
    weight = weight.reshape(weight.shape + (1,) * (stack.ndim - 3))
    total, count = (stack * weight).sum(axis=0), weight.sum(axis=0)
    count = count + count[:, ::-1]
    mean = (total + total[:, ::-1]) / np.maximum(count, 1e-6)
    return fill_holes(mean, count.reshape(count.shape[:2]) > 0.1 * len(images))


def mean_maps(frames: list[Frame], meshes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The mean surface and the mean colour on the face grid."""
    surfaces, colours, weights = [], [], []
    for frame, mesh in zip(frames, meshes, strict=True):
        pose, camera = pose_from_mesh(mesh, frame.depth_mm, frame.camera)
        cloud = cloud_around(frame.depth_mm, camera, pose.translation_mm, 150, 1.5)
        image = render(cloud, pose, FACE_GRID)
        points = np.stack([*FACE_GRID.coordinates_mm(), image.z_mm], axis=-1)
        pixels = camera.project(pose.to_camera(points)).astype(np.float32)
        colour = cv2.remap(frame.color, pixels, None, cv2.INTER_CUBIC)
        surfaces.append(image.z_mm)
        colours.append(colour / colour[40:70, 28:68].mean() / 2)
        weights.append(image.weight)
    return symmetric_mean(surfaces, weights), symmetric_mean(colours, weights).clip(0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    samples = open_dataset(parser.parse_args().dataset, condition="neutral").samples
    frames, finder = [sample.load(Use.RGBD) for sample in samples], ColorFinder()
    meshes = [finder.find(frame.color)[0].mesh for frame in frames]
    mesh = mean_mesh(frames, meshes)
    arrays = {"mesh_mm": mesh, "triangles": Delaunay(mesh[:, :2]).simplices}
    path = resource("models/mean_face.npz")
    # Posing the captures needs the mean mesh, so that is saved first.
    np.savez(path, **arrays, surface_mm=[], albedo=[])
    mean_face.cache_clear()
    surface, albedo = mean_maps(frames, meshes)
    np.savez_compressed(path, **arrays, surface_mm=surface, albedo=albedo)


if __name__ == "__main__":
    main()
