"""A test steers a stand-in by making files in the folder that STAND_IN_CONTROL names."""

import os
from pathlib import Path

FOLDER, FILE = Path(os.environ["STAND_IN_CONTROL"]), os.environ["STAND_IN_FILE"]
FRAME_S = 0.1  # slower than the devices, which spares the tests' CPU


def fault(name):
    return (FOLDER / name).exists()


def log_call(*words):
    with (FOLDER / "calls").open("a") as calls:
        print(*words, file=calls)
