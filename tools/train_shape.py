"""Train the network that reads a face's shape from depth, in about half an hour.

python -m tools.train_shape ICT_FACEKIT.npz RAP3DF_V2

Its people are all generated. The real set only shows how a sensor bends a face as it turns.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import trange

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.features.alignment import frontal_depth
from rgbd_app.face.features.shape import HALF_FACE, SHAPE_SIZE, shape_input
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Use
from rgbd_app.model.augmented_set import MOST_TURN_DEGREES
from tools.networks import export, minimize
from tools.rendered_shapes import ShapeRenderer

N_PEOPLE, N_BENDS, STEPS, BATCH = 60_000, 40, 8000, 64
GRAIN = 0.08, 0.25  # the most noise that is added to the offset and to the detail


def _layer(n_in: int, n_out: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(n_in, n_out, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU())


class ShapeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 16, 4, 2, 1)
        self.place = nn.Parameter(torch.zeros(1, 16, 48, 20))
        self.down = nn.ModuleList([_layer(16, 48, 2), _layer(48, 96, 2)])
        self.within = nn.ModuleList([_layer(48, 48), _layer(96, 96)])
        self.last = nn.Sequential(
            nn.Conv2d(96, 32, 1), nn.Flatten(), nn.Dropout(0.05), nn.Linear(32 * 60, SHAPE_SIZE)
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        maps = torch.relu(self.first(maps) + self.place)
        for down, within in zip(self.down, self.within, strict=True):
            maps = down(maps)
            maps = maps + within(maps)
        return self.last(maps)


def real_bends(dataset: Path) -> torch.Tensor:
    """Return the main ways in which one person's inputs vary, as (N_BENDS, 2, 96, 40)."""
    finder, people = FaceFinder(), defaultdict(list)
    for sample in open_dataset(dataset).samples:
        frame = sample.load(Use.DEPTH)
        for face in finder.find(frame)[:1]:
            if np.hypot(face.angles.yaw, face.angles.pitch) < MOST_TURN_DEGREES:
                surface = frontal_depth(frame.depth_mm, face.camera, face.pose)
                people[sample.labels.subject].append(shape_input(surface)[:2])
    x, y = (each[HALF_FACE] for each in FACE_GRID.coordinates_mm())
    on_face = np.clip((1 - np.hypot(x / 72, (y - 5) / 88)) * 5, 0, 1)
    changes = np.vstack([own - np.mean(own, axis=0) for own in people.values()]) * on_face
    _, spreads, axes = np.linalg.svd(changes.reshape(len(changes), -1), full_matrices=False)
    bends = (axes * spreads[:, None])[:N_BENDS] / np.sqrt(len(changes) - len(people))
    return torch.tensor(bends.reshape(N_BENDS, *changes.shape[1:]), dtype=torch.float32)


def train(inputs: torch.Tensor, measures: torch.Tensor, bends: torch.Tensor) -> nn.Module:
    network = ShapeNetwork().to(memory_format=torch.channels_last)

    def loss() -> torch.Tensor:
        rows = torch.randint(len(inputs), (BATCH,))
        maps = inputs[rows].float()
        grain = torch.randn_like(maps[:, :1]) * torch.rand(BATCH, 1, 1, 1)
        bent = torch.tensordot(torch.randn(BATCH, N_BENDS) * torch.rand(BATCH, 1) * 1.3, bends, 1)
        maps[:, :2] += (grain * torch.tensor(GRAIN)[:, None, None] + bent) * (maps[:, 2:] > 0.1)
        with torch.autocast("cpu", torch.bfloat16):
            found = network(maps.contiguous(memory_format=torch.channels_last))
        return nn.functional.mse_loss(found.float(), measures[rows])

    minimize(loss, network, steps=STEPS, rate=3e-3, decay=0.15)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("face_kit", type=Path)
    parser.add_argument("dataset", type=Path)
    args = parser.parse_args()
    torch.manual_seed(0)
    renderer, inputs, measures = ShapeRenderer(args.face_kit, np.random.default_rng(0)), [], []
    for _ in trange(N_PEOPLE, desc="rendering", mininterval=10):
        surface, own = renderer.sample()
        inputs.append(shape_input(surface).astype(np.float16))
        measures.append(own)
    samples = (torch.from_numpy(np.array(each)) for each in (inputs, measures))
    export(train(*samples, real_bends(args.dataset)), inputs[0].shape, "shape")


if __name__ == "__main__":
    main()
