"""The estimated light, shown on a sphere."""

import math

import numpy as np

from rgbd_app.gui.inspect.study import Study
from rgbd_app.gui.widgets.controls import Card
from rgbd_app.gui.widgets.image_view import ImageView
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.imaging import pictures, relighting

_SPHERE_PIXELS = 200
_MARGIN_PIXELS = 14


def direction_text(azimuth: float, elevation: float) -> str:
    """Left and right are the picture's."""
    across, up = "left" if azimuth < 0 else "right", "below" if elevation < 0 else "above"
    return f"{abs(azimuth):.0f}° {across}, {abs(elevation):.0f}° {up}"


class LightCard(Card):
    def __init__(self) -> None:
        self.sphere, self.summary = ImageView(), Label("", "muted")
        super().__init__("Estimated light", self.sphere, self.summary)
        self.sphere.setAccessibleName("A sphere under the estimated light")

    def show_study(self, study: Study | None) -> None:
        weights = study.relit.light_weights if study and study.relit else None
        if weights is None:
            self.sphere.set_image(None, study.lack if study else "")
            self.sphere.setToolTip("")
            self.summary.clear()
            return
        normals, coverage = pictures.sphere_normals(_SPHERE_PIXELS)
        grey = pictures.shading_picture(relighting.shade(normals, weights))
        sphere = np.dstack([grey, (255 * coverage).astype(np.uint8)])
        self.sphere.set_image(np.pad(sphere, [(_MARGIN_PIXELS,) * 2] * 2 + [(0, 0)]))
        x, y, z = relighting.main_direction(weights).clip(-1, 1)
        angles = math.degrees(math.atan2(x, z)), math.degrees(math.asin(y))
        self.summary.setText(f"Mostly from {direction_text(*angles)}")
        lines = [
            f"{weight:.3f}  at {direction_text(*each)}"
            for weight, each in zip(weights, relighting.NINE_ANGLES, strict=True)
        ]
        self.sphere.setToolTip(tooltip("\n".join(["The weights of the nine lights", *lines])))
