"""Davis King's face embedding (dlib, public domain), run by OpenCV."""

import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.errors import ModelError
from rgbd_app.paths import data_home

CHIP_SIZE = 150
DIMENSIONS = 128

MEAN_RGB = np.array([122.782, 117.001, 104.298], np.float32)  # as the network was trained
_BATCH = 8  # larger batches cost memory and are no faster


def embedding_path() -> Path:
    """Where the converted network is kept. The number is the version of the conversion."""
    return data_home() / "embeddings" / "dlib-resnet-1.onnx"


def embedding_installed() -> bool:
    return embedding_path().is_file()


class Embedding:
    """The installed network. Instances are cheap, and may be used from several threads."""

    def __init__(self) -> None:
        path = embedding_path()
        if not path.is_file():
            raise ModelError(
                "The face embedding is not installed; run `rgbd-app models install deep`."
            )
        self._network, self._lock = _load(path, path.stat().st_mtime_ns)

    def embed(self, chips: np.ndarray) -> np.ndarray:
        """Float32 (n, 128) for aligned RGB uint8 faces (n, 150, 150, 3), just as dlib gives."""
        chips = np.asarray(chips)
        if chips.dtype != np.uint8 or chips.shape[1:] != (CHIP_SIZE, CHIP_SIZE, 3):
            raise ValueError(
                f"Chips must be uint8 (n, 150, 150, 3), not {chips.dtype} {chips.shape}."
            )
        vectors = np.empty((len(chips), DIMENSIONS), np.float32)
        for start in range(0, len(chips), _BATCH):
            batch = (chips[start : start + _BATCH] - MEAN_RGB) / 256
            with self._lock:
                self._network.setInput(np.ascontiguousarray(batch.transpose(0, 3, 1, 2)))
                vectors[start : start + _BATCH] = self._network.forward()
        return vectors


@lru_cache(maxsize=1)
def _load(path: Path, modified_ns: int) -> tuple[cv2.dnn.Net, threading.Lock]:
    try:
        # From bytes, because OpenCV cannot open every Unicode path on Windows.
        return cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8)), threading.Lock()
    except (OSError, cv2.error) as error:
        raise ModelError(
            f"The face embedding {path} cannot be read; run `rgbd-app models install deep` again."
        ) from error
