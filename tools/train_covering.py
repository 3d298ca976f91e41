"""Train face/covering.py's network on faces with coverings drawn on them. Needs PyTorch.

python -m tools.train_covering LFW DATASET...

Of LFW it reads the people L–Z only. Some really wear sunglasses, so a first, short training
finds the faces that look most covered as they are, and the second leaves those out.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.covering import network_input
from rgbd_app.face.features.alignment import face_crop
from rgbd_app.face.finding.color_finder import ColorFinder
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.demo.script import LIT_FRAMES
from tools.coverings import Painter, through_a_camera
from tools.networks import export, minimize

DRAWINGS_EACH, BATCH, STEPS = 7, 64, 2400
LEFT_OUT = 0.04
FROM_EACH_SET = 240


def pictures(lfw: Path, datasets: list[Path]) -> Iterator[np.ndarray]:
    for person in sorted(lfw.glob("[L-Z]*"))[::3] + sorted(lfw.glob("[L-Z]*"))[1::3]:
        yield read_color(min(person.glob("*.jpg")))
    for samples in (open_dataset(path).samples for path in datasets):
        yield from (s.load(Use.RGB).color for s in samples[:: len(samples) // FROM_EACH_SET or 1])
    yield from (DemoSource().read(index, Use.RGB).frame.color for index in range(0, LIT_FRAMES, 15))


def examples(picture: np.ndarray, finder: ColorFinder, rng: np.random.Generator) -> Iterator[tuple]:
    for face in finder.find(picture)[:1]:
        crop, mesh = face_crop(picture, face.mesh)
        yield network_input(crop, mesh), (False, False)
        for _ in range(DRAWINGS_EACH):
            painter, (mask, sunglasses) = Painter(crop, mesh, rng), rng.random(2) < 0.33
            if mask:
                painter.mask()
            elif rng.random() < 0.15:
                painter.beard()
            if sunglasses:
                painter.sunglasses()
            elif rng.random() < 0.2:
                painter.spectacles()
            seen = through_a_camera(painter.picture, rng)
            if found := finder.follow(seen, mesh):
                yield network_input(seen, found.mesh), (mask, sunglasses)


def network() -> nn.Module:
    def stage(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]

    stages = [*stage(5, 16, 2), *stage(16, 24, 1), *stage(24, 32, 2), *stage(32, 32, 2)]
    return nn.Sequential(*stages, nn.Flatten(), nn.Dropout(0.3), nn.Linear(32 * 5 * 4, 2))


def trained(by_face: list[list[tuple]], steps: int) -> nn.Module:
    parts = zip(*(example for found in by_face for example in found), strict=True)
    inputs, labels = (torch.tensor(np.array(part, np.float32)) for part in parts)
    model = network()

    def loss() -> torch.Tensor:
        rows = torch.randint(len(inputs), (BATCH,))
        batch = inputs[rows].flip(3) if rows[0] % 2 else inputs[rows]
        return nn.functional.binary_cross_entropy_with_logits(model(batch), labels[rows])

    minimize(loss, model, steps=steps, rate=5e-3)
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+")
    args, finder, rng = parser.parse_args(), ColorFinder(), np.random.default_rng(0)
    faces = tqdm(pictures(args.lfw, args.datasets), desc="drawing", mininterval=30)
    made = [found for picture in faces if (found := list(examples(picture, finder, rng)))]
    torch.manual_seed(0)
    bare = torch.tensor(np.array([found[0][0] for found in made]))
    with_sunglasses = trained(made, STEPS // 6)(bare)[:, 1].detach().numpy()
    kept = np.argsort(with_sunglasses)[: round((1 - LEFT_OUT) * len(made))]
    export(trained([made[face] for face in kept], STEPS), bare.shape[1:], "covering")


if __name__ == "__main__":
    main()
