"""Comparing with libk4a. It is asked in a process of its own, which runs this file."""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

DEPTH_MM, GRID = 1000.0, 15


def disagreements(path, binding):
    """For each depth and colour mode, our largest error in mm and in px, and the points compared.

    A grid of pixels goes to 3-D points in the other camera, and the SDK's points back to pixels.
    `binding` is the folder of pyk4a.
    """
    from rgbd_app.sources.sensors.azure_calibration import (
        COLOR_MODES,
        DEPTH_MODES,
        read_calibration,
    )

    modes = {**DEPTH_MODES, **COLOR_MODES}
    asked = subprocess.run(
        [sys.executable, "-P", __file__, path],
        input=json.dumps([(m.sdk_name, m.size) for m in modes.values()]),
        env={**os.environ, "PYTHONPATH": str(binding), "K4A_ENABLE_LOG_TO_STDOUT": "0"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    errors = {}
    for (name, mode), rows in zip(modes.items(), json.loads(asked.stdout), strict=True):
        if name in DEPTH_MODES:
            rig = read_calibration(path.read_bytes(), mode, COLOR_MODES["720p"])
            lens, there, back = rig.depth_lens, rig.to_color, rig.to_depth
        else:
            rig = read_calibration(path.read_bytes(), DEPTH_MODES["nfov"], mode)
            lens, there, back = rig.color_lens, rig.to_depth, rig.to_color
        pixels, points, again = np.split(np.array(rows), [2, 5], axis=1)
        error_mm = abs(there(lens.unproject(*pixels.T, DEPTH_MM)) - points).max()
        errors[name] = error_mm, abs(lens.project(back(points)) - again).max(), len(rows)
    return errors


def share_of_holes(registered, sdk_720p):
    """Of the pixels of a larger 16:9 image that lie well inside the SDK's surfaces."""
    from scipy import ndimage

    solid = ndimage.binary_erosion(sdk_720p > 0, np.ones((5, 5)))
    rows, columns = (np.arange(size) * 720 // len(registered) for size in registered.shape)
    return (registered[solid[rows[:, None], columns]] == 0).mean()


def _answers(text, name, size):
    from pyk4a import Calibration, CalibrationType, ColorResolution, DepthMode

    own, other = CalibrationType.DEPTH, CalibrationType.COLOR
    if name in DepthMode.__members__:
        sdk = Calibration.from_raw(text, DepthMode[name], ColorResolution.RES_720P)
    else:
        sdk = Calibration.from_raw(text, DepthMode.NFOV_UNBINNED, ColorResolution[name])
        own, other = other, own
    for pixel in product(*(np.linspace(0, side - 1, GRID).round().tolist() for side in size)):
        try:
            point = sdk.convert_2d_to_3d(pixel, DEPTH_MM, own, other)
            yield [*pixel, *point, *sdk.convert_3d_to_2d(point, other, own)]
        except ValueError:  # a corner of the wide field, outside the lens model
            continue


if __name__ == "__main__":
    calibration = Path(sys.argv[1]).read_text("utf-8-sig")
    print(json.dumps([list(_answers(calibration, *mode)) for mode in json.load(sys.stdin)]))
