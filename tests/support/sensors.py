"""Sensors with no hardware: each real binding, over a stand-in for USB that plays a moving face.

The stand-ins are set up through the environment, which only the SDK's child process acts on.
installers/sensor_test_setup.sh installs what they need. Only libfreenect2's binding is a fake.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from tests.support import composite, femto_writer, kinect2, realsense_writer
from tests.support.mkv import jpeg

STAND_INS = Path(__file__).with_name("stand_ins")
PYK4A = Path(sys.prefix, "pyk4a-bundle")
FAKENECT = Path("/usr/lib/x86_64-linux-gnu/fakenect")
FRAMES = 9
STEP = composite.CYCLE // FRAMES
WALL_MM = 2000
VGA = Lens(Pinhole(525, 525, 319.5, 239.5), 640, 480)
ON_LINUX = sys.platform == "linux"

_environments = {}


def require(kind):
    """Skip the test when the binding is not set up, but in CI only if it cannot be."""
    possible = {
        "azure": ON_LINUX and sys.version_info < (3, 12),
        "kinect": ON_LINUX,
        "femto": sys.version_info < (3, 14),
    }
    if not possible.get(kind, True):
        pytest.skip(f"the tests have no {kind} binding for this system and Python")
    present = {
        "azure": PYK4A.is_dir(),
        "kinect": FAKENECT.is_dir() and find_spec("freenect"),
        "kinect2": os.name != "nt" or find_spec("kinect_next"),
    }
    has_compiler = shutil.which("gcc") or not ON_LINUX
    if not (has_compiler and present.get(kind, find_spec(BACK_ENDS[kind].package))):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"the {kind} binding is not set up: run installers/sensor_test_setup.sh")


def put_first_on_path(monkeypatch, *folders):
    """For child processes only."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)


class Watch:
    """On Linux, denies child processes the network, and notes whether any wanted it."""

    def __init__(self, monkeypatch, tmp_path_factory):
        self._control = tmp_path_factory.mktemp("control")
        monkeypatch.setenv("STAND_IN_CONTROL", str(self._control))
        if ON_LINUX:
            monkeypatch.setenv("LD_PRELOAD", str(_compiled("offline", self._control)))

    def saw_the_network_used(self):
        sockets = [each for process in sdk_processes() for each in process.net_connections()]
        in_use = (each.raddr or each.status == psutil.CONN_LISTEN for each in sockets)
        return (self._control / "network").exists() or any(in_use)


class StandIn(Watch):
    """Attaches a sensor of `kind` for the length of a test. Its files are made once a session."""

    def __init__(self, kind, data, monkeypatch, tmp_path_factory):
        require(kind)
        if kind not in _environments:
            _environments[kind] = _PREPARE[kind](tmp_path_factory.mktemp(kind), data)
        super().__init__(monkeypatch, tmp_path_factory)
        self.kind, self.environment = kind, _environments[kind]
        (self._control / "calls").touch()
        for name, value in self.environment.items():
            if name == "PYTHONPATH":
                put_first_on_path(monkeypatch, value, STAND_INS)
            else:
                monkeypatch.setenv(name, str(value), prepend=":" if name == "LD_PRELOAD" else None)

    def cause(self, fault):
        """stall, unplug, kill, or another that the kind's stand-in knows, such as busy.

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


def _compiled(name, folder, *options):
    library = folder / f"{name}.so"
    command = ["gcc", "-std=gnu17", "-shared", "-fPIC", *options, "-o", library]
    subprocess.run([*command, STAND_INS / f"{name}.c"], check=True)
    return library


def _azure(folder, data):
    path = composite.write_moving_face(folder / "face.mkv", data, FRAMES, step=STEP, infrared=True)
    return {
        "STAND_IN_FILE": path,
        "STAND_IN_K4ARECORD": next(PYK4A.glob("pyk4a_bundle.libs/libk4arecord*")),
        "LD_PRELOAD": _compiled("azure", folder),
        "PYTHONPATH": PYK4A,
    }


def _before_a_wall(data, color_lens, depth_lens=None, translation_mm=(0, 0, 0)):
    """Colour, depth and infrared of each frame."""
    bust, depth_lens = composite.Bust(composite.real_face(data)), depth_lens or color_lens
    grey = np.full((color_lens.height, color_lens.width, 3), 150, np.uint8)
    wall = np.full((depth_lens.height, depth_lens.width), WALL_MM, np.uint16)
    for number in range(FRAMES):
        points = bust.posed(number * STEP)
        seen = points - translation_mm
        yield (
            composite.paint(grey, color_lens, points, bust.colors),
            composite.paint(wall, depth_lens, seen, np.rint(seen[:, 2])),
            composite.lit(depth_lens, seen, bust),
        )


def _kinect(folder, data):
    """fakenect takes its pace, ten frames a second, from the index. Links make it last."""
    for number, (color, depth, _) in enumerate(_before_a_wall(data, VGA)):
        (folder / f"{number}.ppm").write_bytes(b"P6 640 480 255\n" + color.tobytes())
        (folder / f"{number}.pgm").write_bytes(b"P5 640 480 65535\n" + depth.tobytes())
    with (folder / "INDEX.txt").open("w") as index:
        for number in range(1800):
            ticks = (number - 5) * 2_000_000 % (1 << 32)  # the device's clock soon wraps round
            for stream, suffix in (("r", "ppm"), ("d", "pgm")):
                name = f"{stream}-{1 + number / 10:.6f}-{ticks}.{suffix}"
                (folder / name).hardlink_to(folder / f"{number % FRAMES}.{suffix}")
                print(name, file=index)
    in_front = _compiled("kinect", folder, "-Wl,-soname,libfreenect.so.0.5")
    return {"FAKENECT_PATH": folder, "LD_PRELOAD": f"{in_front}:{FAKENECT}/libfreenect.so.0.5"}


def _kinect2(folder, data):
    kinect2.write_device(folder, _before_a_wall(data, kinect2.COLOR_VIEW, kinect2.DEPTH_VIEW))
    return {"STAND_IN_FILE": folder, "PYTHONPATH": STAND_INS / BACK_ENDS["kinect2"].package}


def _femto(folder, data):
    cameras = femto_writer.COLOR_LENS, femto_writer.DEPTH_LENS, femto_writer.TRANSLATION_MM
    captures = [(jpeg(color), *planes) for color, *planes in _before_a_wall(data, *cameras)]
    path = femto_writer.write_bag(folder / "face.bag", captures * 3)
    return {"STAND_IN_FILE": path, "PYTHONPATH": STAND_INS / "femto"}


def _realsense(folder, data):
    lens = Lens(Pinhole(realsense_writer.FOCAL_PX, realsense_writer.FOCAL_PX, 320, 240), 640, 480)
    captures = _before_a_wall(data, lens, lens, (realsense_writer.BASELINE_MM, 0, 0))
    colors, depths, _ = zip(*captures, strict=True)
    path = realsense_writer.write_db3(folder / "face.db3", colors, depths)
    return {"STAND_IN_FILE": path, "PYTHONPATH": STAND_INS / "realsense"}


def _webcam(folder, data):
    with av.open(folder / "face.avi", "w") as video:
        stream = video.add_stream("rawvideo", 30, width=640, height=480, pix_fmt="yuyv422")
        for color, _, _ in _before_a_wall(data, VGA):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(color, "rgb24")))
    return {"STAND_IN_FILE": folder / "face.avi", "PYTHONPATH": STAND_INS / "webcam"}


_PREPARE = {
    "azure": _azure,
    "kinect": _kinect,
    "kinect2": _kinect2,
    "femto": _femto,
    "realsense": _realsense,
    "webcam": _webcam,
}
