"""The estimated light, shown on a sphere."""

import math

import numpy as np

from rgbd_app.gui.inspect.inspection import Inspection
from rgbd_app.gui.widgets.controls import Card
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.imaging import pictures

_SPHERE_PIXELS = 200
_MARGIN_PIXELS = 14
_LAMPS_LISTED = 5


def direction_text(azimuth: float, elevation: float) -> str:
    """Describe a direction in degrees. Left and right are as they appear in the picture."""
    across, up = "left" if azimuth < 0 else "right", "below" if elevation < 0 else "above"
    return f"{abs(azimuth):.0f}° {across}, {abs(elevation):.0f}° {up}"


class LightCard(Card):
    def __init__(self) -> None:
        self.sphere, self.summary = ImageView(), Label("", "muted")
        super().__init__("Estimated light", self.sphere, self.summary)
        self.sphere.setMinimumHeight(80)
        self.sphere.setAccessibleName("A sphere under the estimated light")

    def show_inspection(self, inspection: Inspection | None) -> None:
        light = inspection.canonical.light if inspection else None
        if light is None:
            self.sphere.set_image(None, inspection.why_missing if inspection else "")
            self.sphere.setToolTip("")
            self.summary.clear()
            return
        normals, coverage = pictures.sphere_normals(_SPHERE_PIXELS)
        ball = pictures.Cutout(pictures.shading_picture(light.shade(normals)), coverage)
        margins = [(_MARGIN_PIXELS,) * 2] * 2 + [(0, 0)]
        self.sphere.set_image(np.pad(ball.against("transparent"), margins))
        self.summary.setText(f"Mostly from {_towards(light.direction)}")
        amounts = light.lamps.sum(axis=1)
        total = max(amounts.sum() + light.ambient.sum(), 1e-9)
        lines = [
            f"{amounts[lamp] / total:.0%} from {_towards(light.directions[lamp])}"
            for lamp in np.argsort(-amounts)[:_LAMPS_LISTED]
        ]
        ambient = f"{light.ambient.sum() / total:.0%} ambient"
        self.sphere.setToolTip(tooltip("\n".join([ambient, *lines])))


def _towards(direction: np.ndarray) -> str:
    x, y, z = direction.clip(-1, 1)
    return direction_text(math.degrees(math.atan2(x, z)), math.degrees(math.asin(y)))
