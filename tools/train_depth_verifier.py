"""Train the depth finder's verifier on the pose networks' mistakes. It needs PyTorch.

python -m tools.train_depth_verifier ict_facekit.npz DATASET...
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from tqdm import tqdm, trange

from rgbd_app.face.face import Pose
from rgbd_app.face.finding import depth_finder
from rgbd_app.face.finding.depth_finder import VERIFIER_GRID
from rgbd_app.face.posing import line_of_sight
from rgbd_app.face.range_image import Cloud, cloud_around
from tools.head_labels import DepthScene, real_scenes
from tools.networks import export, minimize
from tools.rendered_heads import HeadRenderer
from tools.train_depth_finder import BATCH, network

STEPS, PEOPLE, STARTS_EACH = 1600, 600, 8
WRONG_FROM_MM = 35.0


def surface_at(scene: DepthScene, pose: Pose) -> np.ndarray:
    reach, pitch = depth_finder.CLOUD_REACH_MM, depth_finder.CLOUD_PITCH_MM
    cloud = cloud_around(scene.depth_mm, scene.camera, pose.translation_mm, reach, pitch)
    return pose.to_head(cloud.points_mm).astype(np.float32)


def mistakes(
    scene: DepthScene, finder: depth_finder.DepthFinder, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """The surfaces, other than the face, at which the corrections end from random starts."""
    rows, columns = np.nonzero(scene.depth_mm)
    for pick in random.integers(len(rows), size=STARTS_EACH) if len(rows) else []:
        row, column = rows[pick], columns[pick]
        start = scene.camera.unproject(column, row, scene.depth_mm[row, column])
        guess = Pose(line_of_sight(scene.camera, start), start)
        if found := finder.converge(scene.depth_mm, scene.camera, guess):
            offset = scene.pose.to_head(found.pose.translation_mm) if scene.pose else np.inf
            if np.linalg.norm(offset) > WRONG_FROM_MM:
                yield surface_at(scene, found.pose)


def draw(points_mm: np.ndarray, random: np.random.Generator) -> np.ndarray:
    stretch = np.exp(random.normal(0, 0.04, 3) + random.normal(0, 0.05))
    cloud = Cloud(points_mm * stretch, depth_finder.CLOUD_PITCH_MM)
    pose = Pose(cv2.Rodrigues(random.normal(0, 0.06, 3))[0], random.normal(0, 3, 3))
    image = depth_finder.network_input(cloud, pose, VERIFIER_GRID)
    if random.random() < 0.15:  # the frame's edge cuts it
        np.rot90(image, random.integers(4), (1, 2))[:, : random.integers(image.shape[1] // 3)] = 0
    return image[..., ::-1] if random.random() < 0.5 else image


def train(pools: list[tuple[list[np.ndarray], bool]], random: np.random.Generator) -> None:
    """Train on pools of surfaces, each marked as faces or not. Batches draw equally from all."""
    model = network(VERIFIER_GRID, outputs=1)

    def loss() -> torch.Tensor:
        batch = pools * (BATCH // len(pools))
        images = [draw(pool[random.integers(len(pool))], random) for pool, _ in batch]
        inputs = torch.from_numpy(np.stack(images))
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(inputs.contiguous(memory_format=torch.channels_last)).float()
        targets = torch.tensor([[float(is_face)] for _, is_face in batch])
        return nn.functional.binary_cross_entropy_with_logits(logits, targets)

    minimize(loss, model, steps=STEPS, rate=2e-3)
    export(model, (3, VERIFIER_GRID.height, VERIFIER_GRID.width), "depth_verifier")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("face_kit", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+")
    arguments = parser.parse_args()
    random, finder = np.random.default_rng(1), depth_finder.DepthFinder()
    torch.manual_seed(1)
    renderer = HeadRenderer(arguments.face_kit, random)
    real = [scene for dataset in arguments.datasets for scene in real_scenes(dataset)]
    rendered = []
    for index in trange(PEOPLE, desc="rendering", mininterval=10):
        head = renderer.person()
        rendered += [
            renderer.scene(head),
            renderer.scene(None if index % 3 else head, facing=False),
        ]
    pools = []
    for scenes in (real, rendered):
        progress = tqdm(scenes, desc="finding mistakes", mininterval=10)
        wrong = [surface for scene in progress for surface in mistakes(scene, finder, random)]
        right = [surface_at(scene, scene.pose) for scene in scenes if scene.pose]
        print(f"{len(right)} faces, {len(wrong)} mistakes")
        pools += [(right, True), (wrong, False)]
    train(pools, random)


if __name__ == "__main__":
    main()
