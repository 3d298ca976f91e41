"""Runs one of the small networks that tools/ trains."""

import threading

import cv2
import numpy as np

from rgbd_app.paths import resource


class OnnxNetwork:
    """The network in resources/models/`name`.onnx. It may be called from several threads."""

    def __init__(self, name: str) -> None:
        weights = np.fromfile(resource(f"models/{name}.onnx"), np.uint8)
        self._network, self._lock = cv2.dnn.readNetFromONNX(weights), threading.Lock()

    def __call__(self, sample: np.ndarray) -> np.ndarray:
        with self._lock:
            self._network.setInput(np.ascontiguousarray(sample[None], np.float32))
            return self._network.forward()[0].copy()
