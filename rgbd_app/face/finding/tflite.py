"""Runs one of the face finder's TensorFlow Lite networks."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rgbd_app.paths import resource

_STDERR, _STDERR_LOCK = 2, threading.Lock()


class Network:
    """A network in resources/face_finder/. Each thread must make its own."""

    def __init__(self, file: str) -> None:
        from ai_edge_litert.interpreter import Interpreter

        weights = resource(f"face_finder/{file}").read_bytes()
        self._interpreter = Interpreter(model_content=weights, num_threads=1)
        with _without_banner():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, image[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


@contextmanager
def _without_banner() -> Iterator[None]:
    """LiteRT's C++ announces its delegate on standard error, and has no setting against it."""
    if sys.stderr is None:  # a program without a console
        yield
        return
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        original = os.dup(_STDERR)
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)
