"""The intrinsics and units that a user gives, and the ranges that they must lie in."""

import re

from rgbd_app.datasets.table import parse_number
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Pinhole

# These are wider than any camera needs, but catch a focal length in millimetres or image widths.
RANGES = {
    **dict.fromkeys(("fx", "fy", "depth_fx", "depth_fy"), (20, 100_000, "pixels")),
    **dict.fromkeys(("cx", "cy", "depth_cx", "depth_cy"), (-100_000, 100_000, "pixels")),
    "mm_per_pixel": (0.01, 20, "millimetres"),
    "depth_scale": (0.0001, 1000, "millimetres per stored unit"),
}


def parse_depth_scale(text: str) -> float:
    return _number("depth_scale", text)


def parse_intrinsics(text: str) -> Pinhole:
    """Parse fx, fy, cx and cy. Numbers with decimal commas need spaces or `;` between them."""
    parts = re.split(r",?[\s;]+", text.strip())
    parts = parts if len(parts) == 4 else text.split(",")
    if len(parts) != 4:
        raise InputError("Give the intrinsics as fx, fy, cx and cy, such as 525,525,319.5,239.5.")
    return Pinhole(*map(_number, ("fx", "fy", "cx", "cy"), parts))


def _number(name: str, text: str) -> float:
    low, high, unit = RANGES[name]
    try:
        number = parse_number(text, ".")
    except ValueError as error:
        raise InputError(f'The {name} "{text}" {error.args[0].partition(";")[0]}.') from None
    if not low <= number <= high:
        raise InputError(f"The {name} {text} is out of range; give {unit}, from {low} to {high}.")
    return number
