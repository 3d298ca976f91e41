"""Train the depth finder's pose networks. It needs PyTorch, and 25 minutes on one core.

python -m tools.train_depth_finder ict_facekit.npz DATASET...
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from tqdm import trange

from rgbd_app.face.face import Pose
from rgbd_app.face.finding import depth_finder
from rgbd_app.face.posing import line_of_sight
from rgbd_app.face.range_image import Cloud, Grid, cloud_around
from tools.head_labels import DepthScene, real_scenes
from tools.networks import export, minimize
from tools.rendered_heads import HeadRenderer

BATCH = 64
PEOPLE, VIEWS_EACH, CLUTTER_SCENES = 3000, 3, 2000
SHARES = {"rendered": 0.55, "real": 0.3, "clutter": 0.15}


@dataclass(frozen=True)
class CorrectorSettings:
    """A network, and how wrong the guesses are that it learns to correct (standard deviations)."""

    name: str
    grid: Grid
    steps: int
    turn_degrees: float
    shift_mm: float
    from_scratch: float  # the share of guesses that know only a point on the head


STAGES = [
    CorrectorSettings("coarse", depth_finder.COARSE_GRID, 4000, 18, 22, 0.5),
    CorrectorSettings("fine", depth_finder.FINE_GRID, 9000, 9, 8, 0.0),
]


@dataclass(frozen=True)
class PoseExample:
    points_mm: np.ndarray
    pose: Pose | None
    sight: Pose


def example_of(scene: DepthScene, random: np.random.Generator) -> PoseExample:
    if scene.pose is None:
        rows, columns = np.nonzero(scene.depth_mm)
        off_centre = np.hypot(rows - scene.camera.cy, columns - scene.camera.cx)
        pick = np.argmin(off_centre + random.uniform(0, 40, len(rows)))
        row, column = rows[pick], columns[pick]
        centre = scene.camera.unproject(column, row, scene.depth_mm[row, column])
    else:
        centre = scene.pose.translation_mm
    reach, pitch = depth_finder.CLOUD_REACH_MM, depth_finder.CLOUD_PITCH_MM
    cloud = cloud_around(scene.depth_mm, scene.camera, centre, reach + 20, pitch)
    return PoseExample(
        cloud.points_mm, scene.pose, Pose(line_of_sight(scene.camera, centre), centre)
    )


def draw(
    example: PoseExample, stage: CorrectorSettings, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """A network input and its target: the correction, then 1 for a face or 0."""
    truth = example.pose or example.sight
    local = truth.to_head(example.points_mm)
    # Stretching makes more people of the few real ones.
    stretch = np.exp(random.normal(0, 0.035, 3) + random.normal(0, 0.04))
    cloud = Cloud(local * stretch, depth_finder.CLOUD_PITCH_MM)
    is_face = example.pose is not None
    if random.random() < stage.from_scratch and len(local):
        rotation = truth.rotation.T @ example.sight.rotation
        some = cloud.points_mm[random.integers(len(local), size=40)]
        off_centre = np.linalg.norm(((some - (0, -10, 50 * is_face)) @ rotation)[:, :2], axis=1)
        guess = Pose(rotation, some[np.argmin(np.maximum(off_centre, 70))])
    else:
        size = random.uniform(0.1, 1.2)
        turn = random.normal(0, np.radians(stage.turn_degrees) * size, 3)
        shift = random.normal(0, stage.shift_mm * size, 3)
        if not stage.from_scratch and random.random() < 0.08:  # so far off that it is no face
            turn, is_face = random.normal(0, 0.6, 3), False
            shift = shift / np.linalg.norm(shift) * random.uniform(45, 110)
        guess = Pose(cv2.Rodrigues(turn)[0], shift)
    image = depth_finder.network_input(cloud, guess, stage.grid)
    if random.random() < 0.1:  # the frame's edge cuts the head
        np.rot90(image, random.integers(4), (1, 2))[:, : random.integers(stage.grid.width // 3)] = 0
    rotation, origin = guess.rotation.T, guess.to_head(np.zeros(3))
    if random.random() < 0.5:
        mirror = np.array([-1, 1, 1])
        image, origin = image[..., ::-1], origin * mirror
        rotation = rotation * np.outer(mirror, mirror)
    target = [*(rotation - np.eye(3)).ravel(), *origin / depth_finder.OUTPUT_UNIT_MM, is_face]
    return image, np.array(target, np.float32)


def network(grid: Grid, outputs: int = 13) -> nn.Sequential:
    layers: list[nn.Module] = []
    side = grid.width
    widths = [(3, 0), (16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (96, 2)]
    for (before, _), (after, stride) in itertools.pairwise(widths):
        convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU()]
        side = -(-side // stride)
    head = [nn.Flatten(), nn.Linear(96 * side**2, 160), nn.ReLU(), nn.Linear(160, outputs)]
    return nn.Sequential(*layers, *head).to(memory_format=torch.channels_last)


def train(
    stage: CorrectorSettings, pools: dict[str, list[PoseExample]], random: np.random.Generator
) -> None:
    model = network(stage.grid)

    def loss() -> torch.Tensor:
        kinds = random.choice(list(SHARES), BATCH, p=list(SHARES.values()))
        pairs = [draw(pools[k][random.integers(len(pools[k]))], stage, random) for k in kinds]
        images, targets = (torch.from_numpy(np.stack(part)) for part in zip(*pairs, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            output = model(images.contiguous(memory_format=torch.channels_last)).float()
        is_face = targets[:, 12]
        errors = (output - targets)[is_face > 0]
        # How far the origin moves, and the tips of three axes 50 mm long.
        distance = errors[:, 9:12].norm(dim=1).mean() + errors[:, :9].norm(dim=1).mean() / 1.5
        face_loss = nn.functional.binary_cross_entropy_with_logits(output[:, 12], is_face)
        return distance + 0.2 * face_loss

    minimize(loss, model, steps=stage.steps, rate=3e-3)
    export(model, (3, stage.grid.height, stage.grid.width), f"depth_{stage.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("face_kit", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    renderer = HeadRenderer(arguments.face_kit, random)
    pools: dict[str, list[PoseExample]] = {kind: [] for kind in SHARES}
    for dataset in arguments.datasets:
        pools["real"] += [example_of(scene, random) for scene in real_scenes(dataset)]
    for index in trange(PEOPLE, desc="rendering", mininterval=10):
        head = renderer.person()
        pools["rendered"] += [example_of(renderer.scene(head), random) for _ in range(VIEWS_EACH)]
        if index < CLUTTER_SCENES:
            scene = renderer.scene(None if index % 3 else head, facing=False)
            pools["clutter"].append(example_of(scene, random))
    for stage in STAGES:
        train(stage, pools, random)


if __name__ == "__main__":
    main()
