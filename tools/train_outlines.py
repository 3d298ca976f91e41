"""Train the two outline networks of face/features/cross_modal.py. Needs PyTorch.

python -m tools.train_outlines DATASET

A person's colour and the depth of another of their captures are warped alike, and their outlines
must then agree better than those of different people.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rgbd_app.face.features import cross_modal
from rgbd_app.model import augmentation
from tools import face_pairs
from tools.networks import export, minimize

STEPS, BATCH, WIDTH = 400, 32, 16
WARP_CELLS = 2.0
TEMPERATURE = 0.1


class Outliner(nn.Module):
    """Reads each side of the face, and averages them by how well they were seen."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, stride in (
            (6, WIDTH, 1),
            (WIDTH, 2 * WIDTH, 2),
            (2 * WIDTH, 2 * WIDTH, 1),
        ):
            convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
            layers += [convolution, nn.BatchNorm2d(after), nn.ReLU()]
        head = nn.Conv2d(2 * WIDTH, cross_modal.OUTLINE_SHAPE[0], 1)
        self.local = nn.Sequential(*layers, head, nn.AvgPool2d(3, 2, 1))
        self.scale = nn.BatchNorm1d(cross_modal.OUTLINE_SIZE)

    def forward(self, sides: torch.Tensor) -> torch.Tensor:
        maps = sides.flatten(0, 1)
        weight = functional.avg_pool2d(maps.narrow(1, cross_modal.WEIGHT_CHANNEL, 1), 4) + 0.05
        total, weight = (
            part.reshape(-1, 2, *part.shape[1:]).sum(1)
            for part in (self.local(maps) * weight, weight)
        )
        return self.scale((total / weight)[..., : cross_modal.OUTLINE_SHAPE[2]].flatten(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    people = face_pairs.people_of(parser.parse_args().dataset)
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    networks = nn.ModuleDict({"color": Outliner(), "depth": Outliner()})

    def inputs(pairs: list[face_pairs.Pair]) -> list[np.ndarray]:
        shifts = augmentation.random_warp(random, WARP_CELLS)
        picture = augmentation.jittered_picture(
            face_pairs.any_of(pairs, random).picture, shifts, random
        )
        surface = augmentation.jittered_surface(
            face_pairs.any_of(pairs, random).surface, shifts, random
        )
        return [cross_modal.color_input(picture), cross_modal.depth_input(surface)]

    def loss() -> torch.Tensor:
        chosen = random.choice(len(people), BATCH, replace=False)
        batch = torch.from_numpy(np.array([inputs(people[index]) for index in chosen]))
        color, depth = (
            functional.normalize(network(batch[:, index]))
            for index, network in enumerate(networks.values())
        )
        similarity, own = color @ depth.T / TEMPERATURE, torch.arange(BATCH)
        return sum(functional.cross_entropy(each, own) for each in (similarity, similarity.T)) / 2

    minimize(loss, networks, steps=STEPS, rate=8e-3, decay=0.1)
    for modality, network in networks.items():
        export(network, inputs(people[0])[0].shape, f"outline_{modality}")


if __name__ == "__main__":
    main()
