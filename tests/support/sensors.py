"""Sensors with no hardware: each real binding, over a stand-in for USB that plays a moving face.

The stand-ins are set up through the environment, which only the SDK's child process acts on.
installers/sensor_test_setup.sh installs what they need.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from tests.support import composite, realsense_writer

STAND_INS = Path(__file__).with_name("stand_ins")
PYK4A = Path(sys.prefix, "pyk4a-bundle")
FAKENECT = Path("/usr/lib/x86_64-linux-gnu/fakenect")
FRAMES = 9
STEP = composite.CYCLE // FRAMES
PLACE_MM = (0, 0, 800)
WALL_MM = 2000

_environments = {}


def require(kind):
    """Skip the test when the binding is not set up, but in CI only if it cannot be."""
    if kind == "azure" and sys.version_info[:2] != (3, 11):
        pytest.skip("the build of pyk4a that the tests use is for Python 3.11")
    present = {
        "azure": PYK4A.is_dir() and shutil.which("gcc"),
        "kinect": FAKENECT.is_dir() and shutil.which("gcc") and find_spec("freenect"),
        "realsense": find_spec("pyrealsense2"),
    }
    if not present[kind]:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"the {kind} binding is not set up: run installers/sensor_test_setup.sh")


class StandIn:
    """Attaches a sensor of `kind` for the length of a test. Its files are made once a session."""

    def __init__(self, kind, data, monkeypatch, tmp_path_factory):
        require(kind)
        if kind not in _environments:
            prepare = {"azure": _azure, "kinect": _kinect, "realsense": _realsense}[kind]
            _environments[kind] = prepare(tmp_path_factory.mktemp(kind), data)
        self.kind, self.environment = kind, _environments[kind]
        self._control = tmp_path_factory.mktemp("control")
        (self._control / "calls").touch()
        for name, value in {**self.environment, "STAND_IN_CONTROL": self._control}.items():
            monkeypatch.setenv(name, str(value))

    def cause(self, fault):
        """stall, unplug or kill; for either Kinect, busy; for the Azure Kinect, no-opengl.

        Each lasts until `mend`: the process that follows a killed one gets no frame until then.
        """
        self._fault = self._control / ("stall" if fault == "kill" else fault)
        self._fault.touch()
        if fault == "kill":
            (child,) = sdk_processes()
            child.kill()

    def mend(self):
        self._fault.unlink()

    def calls(self):
        return (self._control / "calls").read_text().splitlines()


def sdk_processes():
    """The SDK processes that this test process has started and not yet collected."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "rgbd_app.sources.sensors.sdk_process" in child.cmdline():
                found.append(child)
    return found


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def _compiled(name, folder):
    library = folder / f"{name}.so"
    source = STAND_INS / f"{name}.c"
    subprocess.run(["gcc", "-std=gnu17", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def _azure(folder, data):
    return {
        "STAND_IN_FILE": composite.write_moving_face(folder / "face.mkv", data, FRAMES, step=STEP),
        "STAND_IN_K4ARECORD": next(PYK4A.glob("pyk4a_bundle.libs/libk4arecord*")),
        "LD_PRELOAD": _compiled("azure", folder),
        "PYTHONPATH": PYK4A,
    }


def _before_a_wall(data, pinhole, baseline_mm=0.0):
    bust, lens = composite.Bust(composite.real_face(data)), Lens(pinhole, 640, 480)
    grey, wall = np.full((480, 640, 3), 150, np.uint8), np.full((480, 640), WALL_MM, np.uint16)
    for number in range(FRAMES):
        points = bust.posed(number * STEP, PLACE_MM)
        depth = composite.paint(wall, lens, points - (baseline_mm, 0, 0), np.rint(points[:, 2]))
        yield composite.paint(grey, lens, points, bust.colors), depth


def _kinect(folder, data):
    """fakenect takes its pace, ten frames a second, from the index. Links make it last."""
    for number, (color, depth) in enumerate(_before_a_wall(data, Pinhole(525, 525, 319.5, 239.5))):
        (folder / f"{number}.ppm").write_bytes(b"P6 640 480 255\n" + color.tobytes())
        (folder / f"{number}.pgm").write_bytes(b"P5 640 480 65535\n" + depth.tobytes())
    with (folder / "INDEX.txt").open("w") as index:
        for number in range(1800):
            ticks = (number - 5) * 2_000_000 % (1 << 32)  # the device's clock soon wraps round
            for stream, suffix in (("r", "ppm"), ("d", "pgm")):
                name = f"{stream}-{1 + number / 10:.6f}-{ticks}.{suffix}"
                (folder / name).hardlink_to(folder / f"{number % FRAMES}.{suffix}")
                print(name, file=index)
    return {
        "FAKENECT_PATH": folder,
        "LD_LIBRARY_PATH": FAKENECT,
        "LD_PRELOAD": _compiled("kinect", folder),
    }


def _realsense(folder, data):
    pinhole = Pinhole(realsense_writer.FOCAL_PX, realsense_writer.FOCAL_PX, 320, 240)
    images = zip(*_before_a_wall(data, pinhole, realsense_writer.BASELINE_MM), strict=True)
    path = realsense_writer.write_db3(folder / "face.db3", *images)
    return {"STAND_IN_FILE": path, "PYTHONPATH": STAND_INS}
