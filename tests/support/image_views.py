"""Reading what an `ImageView` shows."""

import numpy as np
from PySide6.QtCore import QPointF


def pixels(view):
    image = view.image
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1]


def spot(view, x, y):
    """The place in a view that lies at these shares of its picture."""
    area = view.image_rect()
    return (area.topLeft() + QPointF(x * area.width(), y * area.height())).toPoint()
