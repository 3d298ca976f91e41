"""Running an embedding's network with OpenCV. The functions may be called from several threads."""

import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.errors import ModelError
from rgbd_app.face.features.alignment import chip
from rgbd_app.face.features.embedding import PREPROCESSING, Alignment, Embedding
from rgbd_app.learning.arrays import unit_rows


def embed_face(embedding: Embedding, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Return the float32 vector (length,) of the face that has `mesh` in an RGB uint8 picture."""
    vector = infer(embedding, aligned_crop(embedding.crop, picture, mesh))
    return vector if embedding.population else unit_rows(vector)


def aligned_crop(alignment: Alignment, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    return chip(picture, landmarks(alignment, mesh), np.array(alignment.places), alignment.side)[0]


def landmarks(alignment: Alignment, mesh: np.ndarray) -> np.ndarray:
    """Return the points (n, 2) of a face that the alignment moves to its `places`."""
    return np.array([mesh[list(group), :2].mean(axis=0) for group in alignment.mesh_points])


def infer(embedding: Embedding, crop: np.ndarray) -> np.ndarray:
    """Return the network's raw output for an aligned RGB uint8 face."""
    channels, mean, scale = PREPROCESSING[embedding.input]
    blob = ((crop[..., channels] - np.array(mean)) / scale).transpose(2, 0, 1)
    try:
        network, lock = _load(embedding.path, embedding.path.stat().st_mtime_ns)
    except (OSError, cv2.error) as error:
        raise ModelError(
            f"{embedding.title} is missing from {embedding.path} or cannot be read; "
            f"{embedding.remedy} again."
        ) from error
    with lock:
        network.setInput(np.ascontiguousarray(blob[None], np.float32))
        outputs = network.forward(network.getUnconnectedOutLayersNames())
        vector = next(output for output in outputs if output.size == embedding.length).flatten()
    if not np.isfinite(vector).all():
        raise ModelError(
            f"{embedding.title} gives NaN or infinity for a face; "
            "check the network and its input convention."
        )
    return vector


@lru_cache(maxsize=3)
def _load(path: Path, modified_ns: int) -> tuple[cv2.dnn.Net, threading.Lock]:
    """`modified_ns` is part of the cache's key, so that a reinstalled file is read again."""
    # OpenCV is given bytes, because it cannot open every Unicode path on Windows.
    return cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8)), threading.Lock()
