"""The Azure Kinect's modes, and its factory calibration (calibration.json) in each of them."""

import json
from typing import Any, NamedTuple

import numpy as np

from rgbd_app.errors import SourceError
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens
from rgbd_app.imaging.registration import Registration


class Mode(NamedTuple):
    """One mode of the depth camera or the colour camera.

    The whole sensor is scaled to the size `scaled`, and an image of `size` is cropped from that,
    with its top left at `corner`.
    """

    sdk_name: str
    size: tuple[int, int]
    scaled: tuple[int, int]
    corner: tuple[int, int] = (0, 0)


DEPTH_MODES = {
    "nfov": Mode("NFOV_UNBINNED", (640, 576), (1024, 1024), (192, 180)),
    "nfov-binned": Mode("NFOV_2X2BINNED", (320, 288), (512, 512), (96, 90)),
    "wfov": Mode("WFOV_UNBINNED", (1024, 1024), (1024, 1024)),
    "wfov-binned": Mode("WFOV_2X2BINNED", (512, 512), (512, 512)),
}
COLOR_MODES = {
    "720p": Mode("RES_720P", (1280, 720), (1280, 960), (0, 120)),
    "1080p": Mode("RES_1080P", (1920, 1080), (1920, 1440), (0, 180)),
    "1440p": Mode("RES_1440P", (2560, 1440), (2560, 1920), (0, 240)),
    "1536p": Mode("RES_1536P", (2048, 1536), (2048, 1536)),
    "2160p": Mode("RES_2160P", (3840, 2160), (3840, 2880), (0, 360)),
    "3072p": Mode("RES_3072P", (4096, 3072), (4096, 3072)),
}
_DEFAULT_RADIUS = 1.7  # what the SDK takes a MetricRadius of 0 to mean


def read_calibration(text: str | bytes, depth: Mode, color: Mode | None) -> Registration:
    """Return the registration that calibration.json gives for a depth mode and a colour mode.

    If `color` is None, depth is registered to its own lens with the distortion removed.
    """
    try:
        cameras = json.loads(text)["CalibrationInformation"]["Cameras"]
        by_place = {
            camera["Location"].removeprefix("CALIBRATION_CameraLocation"): camera
            for camera in cameras
        }
        depth_lens = _lens(by_place["D0"], depth)
        if color is None:
            return Registration(depth_lens, depth_lens.straightened())
        motion = by_place["PV0"]["Rt"]
        return Registration(
            depth_lens,
            _lens(by_place["PV0"], color),
            np.array(motion["Rotation"], float).reshape(3, 3),
            np.array(motion["Translation"], float).reshape(3) * 1000,
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SourceError("The Azure Kinect's factory calibration is damaged.") from error


def _lens(camera: dict[str, Any], mode: Mode) -> Lens:
    model = camera["Intrinsics"]
    parameters = map(float, model["ModelParameters"][:14])  # early devices add the radius
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, codx, cody, p2, p1 = parameters
    if not (0 < fx < 2 and 0 < fy < 2 and 0 < cx < 1 and 0 < cy < 1):
        raise ValueError("not fractions of the sensor's size")
    # An old calibration describes only the 16:9 middle of the 4:3 sensor.
    if camera["SensorWidth"] * 9 == camera["SensorHeight"] * 16:
        cy, fy = 0.75 * cy + 0.125, 0.75 * fy
    (width, height), (left, top) = mode.scaled, mode.corner
    return Lens(
        Pinhole(fx * width, fy * height, cx * width - left - 0.5, cy * height - top - 0.5),
        *mode.size,
        distortion=(k1, k2, p1, p2, k3, k4, k5, k6),
        max_radius=float(camera["MetricRadius"]) or _DEFAULT_RADIUS,
        cross_factor=1.0 if model["ModelType"].endswith("Rational6KT") else 2.0,
        centre=(codx, cody),
    )
