"""Train the portrait network. It needs PyTorch and dlib's embedding.

python -m tools.train_portrait DATASET

The embedding stays as it is. The network learns to paint, from a warped depth face, a picture whose
embedding is nearer to that of the equally warped photograph than to anyone else's.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from rgbd_app.face.features import cross_modal
from rgbd_app.face.features.embedding import EMBEDDINGS_BY_NAME, PREPROCESSING
from rgbd_app.face.features.embedding_network import aligned_crop, infer, landmarks
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.warping import Similarity
from rgbd_app.model import augmentation
from tools import face_pairs
from tools.face_pairs import Pair
from tools.networks import export, minimize

STEPS, BATCH, WIDTH = 1000, 16, 24
IDENTITIES_EACH, WARP_CELLS = 20, 1.7
TEMPERATURE = 0.1
N_MAPS = 11
DLIB = EMBEDDINGS_BY_NAME["deep"]  # the portrait network is trained against this one alone

CHIP_TO_GRID = Similarity.fit(
    np.array(DLIB.crop.places), landmarks(DLIB.crop, FACE_GRID.to_cells(mean_face().mesh_mm))
)
CHIP_CELLS = CHIP_TO_GRID.apply(augmentation.cells_of((DLIB.crop.side,) * 2))


class PortraitNetwork(nn.Module):
    """Plain shading in the mean skin colour, plus a learned local correction."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Conv2d(N_MAPS, 3, 3, padding=1)
        self.far = nn.Sequential(
            *(nn.Conv2d(N_MAPS, WIDTH, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(WIDTH, WIDTH, 3, padding=2, dilation=2), nn.ReLU()),
            *(nn.Conv2d(WIDTH, 12, 1), nn.PixelShuffle(2)),
        )
        for parameter in (*self.near.parameters(), *self.far[-2].parameters()):
            nn.init.zeros_(parameter)
        skin = mean_face().albedo[40:70, 30:66].mean(axis=(0, 1))
        self.skin = torch.tensor(1.15 * skin, dtype=torch.float32).reshape(1, 3, 1, 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        plain = maps[:, :1].sqrt() * (1 - 0.5 * maps[:, 1:2]) * self.skin
        return plain + 0.3 * (self.near(maps) + self.far(maps))


class DifferentiableEmbedding:
    """The installed ONNX graph, run by PyTorch on images (n, 3, 150, 150) in 0..1."""

    def __init__(self) -> None:
        self._graph = onnx.load(DLIB.path).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in self._graph.initializer}
        self._constants = {
            name: array.tolist() if array.dtype == np.int64 else _fast(torch.tensor(array))
            for name, array in arrays.items()
        }

    def __call__(self, chips: torch.Tensor) -> torch.Tensor:
        centred = chips - (torch.tensor(PREPROCESSING[DLIB.input].mean) / 256)[:, None, None]
        values = self._constants | {"chips": _fast(centred)}
        for node in self._graph.node:
            options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            result = _OPERATORS[node.op_type](*(values[name] for name in node.input), **options)
            values[node.output[0]] = result
        return result.float()


_OPERATORS = {
    "Conv": lambda *args, kernel_shape, strides, pads: functional.conv2d(*args, strides, pads[:2]),
    "MaxPool": lambda x, kernel_shape, strides: functional.max_pool2d(x, kernel_shape, strides),
    "AveragePool": lambda x, kernel_shape, strides: functional.avg_pool2d(x, kernel_shape, strides),
    "Pad": lambda x, pads: functional.pad(x, (0, pads[7], 0, pads[6], 0, pads[5])),
    "GlobalAveragePool": lambda x: x.mean((2, 3)),
    "Flatten": lambda x: x,
    "Relu": functional.relu,
    "Add": torch.add,
    "MatMul": torch.matmul,
}


def _fast(tensor: torch.Tensor) -> torch.Tensor:
    layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
    return tensor.bfloat16().contiguous(memory_format=layout)


def embeddings_of(pairs: list[Pair], warps: list[np.ndarray]) -> np.ndarray:
    """Return the target embedding of each warp of a person.

    It is their mean embedding, plus the change that the warp makes to that of their most frontal
    picture.
    """
    weights = np.array([pair.weight for pair in pairs]) ** 2
    chips = np.array([aligned_crop(DLIB.crop, pair.crop, pair.points) for pair in pairs])
    own, best = np.array([infer(DLIB, chip) for chip in chips]), weights.argmax()
    places = [CHIP_CELLS + augmentation.sampled(warp, CHIP_CELLS) for warp in warps]
    moved = np.array(
        [infer(DLIB, augmentation.sampled(chips[best], CHIP_TO_GRID.invert(p))) for p in places]
    )
    return np.average(own, axis=0, weights=weights) + moved - own[best]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    people = face_pairs.people_of(parser.parse_args().dataset)
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    identities, vectors = [], []
    for pairs in people:
        warps = [augmentation.random_warp(random, WARP_CELLS) for _ in range(IDENTITIES_EACH)]
        warps[0] *= 0
        identities += [(pairs, warp) for warp in warps]
        vectors += list(embeddings_of(pairs, warps))
    targets = functional.normalize(torch.tensor(vectors - np.mean(vectors, axis=0)).float())
    network, embed = PortraitNetwork(), DifferentiableEmbedding()
    to_chip = torch.tensor((CHIP_CELLS + 0.5) / (FACE_GRID.width, FACE_GRID.height) * 2 - 1).float()

    def loss() -> torch.Tensor:
        chosen = random.choice(len(identities), BATCH, replace=False)
        surfaces = [
            augmentation.jittered_surface(face_pairs.any_of(pairs, random).surface, warp, random)
            for pairs, warp in (identities[index] for index in chosen)
        ]
        images = network(
            torch.from_numpy(np.stack([cross_modal.portrait_input(s) for s in surfaces]))
        )
        images = ((images + images.flip(3)) / 2).clamp(0, 1)
        grid = to_chip.expand(BATCH, -1, -1, -1)
        found = embed(functional.grid_sample(images, grid, align_corners=False))
        similarity = functional.normalize(found - found.mean(0)) @ targets.T
        return functional.cross_entropy(similarity / TEMPERATURE, torch.from_numpy(chosen))

    minimize(loss, network, steps=STEPS, rate=6e-3, max_gradient=1)
    export(network, (N_MAPS, FACE_GRID.height, FACE_GRID.width), "portrait")


if __name__ == "__main__":
    main()
