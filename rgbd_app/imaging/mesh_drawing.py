"""Registration's inner loops, compiled.

Every 2 × 2 block of readings is a quad, drawn as a plane over the pixels of its bounding box.
The work goes row by row in three loops, so that the two with the arithmetic have no branches and
become vector instructions.
"""

import numba
import numpy as np
from numpy import float32 as f32

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

_NEAREST_MM, _FARTHEST_MM = f32(1), f32(65535)
_NONE, _HALF, _ONE, _TWO = f32(0), f32(0.5), f32(1), f32(2)
_SLIVER_PX2 = f32(1e-3)  # a quad with less area than this has no usable slope


@_compiled
def draw_depth(
    depth_mm: np.ndarray,
    rays: np.ndarray,
    translation_mm: np.ndarray,
    optics: np.ndarray,
    largest_step: f32,
    image: np.ndarray,
) -> None:
    """Draw into `image`, leaving out quads whose depth varies by more than `largest_step` of it."""
    rows, columns = depth_mm.shape
    upper, lower = np.zeros((3, columns), f32), np.zeros((3, columns), f32)
    quads = np.zeros((9, columns - 1), f32)
    for row in range(rows):
        upper, lower = lower, upper
        x, y, z = rays[0, row], rays[1, row], rays[2, row]
        _project(depth_mm[row], x, y, z, translation_mm, optics, lower[0], lower[1], lower[2])
        _fit(upper, lower, largest_step, f32(image.shape[1] - 1), f32(image.shape[0] - 1), quads)
        _fill(quads, image)


@_compiled
def _project(
    depth_mm: np.ndarray,
    ray_x: np.ndarray,
    ray_y: np.ndarray,
    ray_z: np.ndarray,
    translation_mm: np.ndarray,
    optics: np.ndarray,
    out_x: np.ndarray,
    out_y: np.ndarray,
    out_z: np.ndarray,
) -> None:
    """`Lens.project` for one row of readings. z is 0 where there is no point."""
    fx, fy, cx, cy, max_radius, cross_factor, k1, k2, p1, p2, k3, k4, k5, k6 = optics
    tx, ty, tz = translation_mm
    for i in range(len(depth_mm)):
        reading = depth_mm[i]
        z = ray_z[i] * reading + tz
        x, y = (ray_x[i] * reading + tx) / z, (ray_y[i] * reading + ty) / z
        r2, cross = x * x + y * y, cross_factor * x * y
        scale = _ONE + r2 * (k1 + r2 * (k2 + r2 * k3))
        scale /= _ONE + r2 * (k4 + r2 * (k5 + r2 * k6))
        out_x[i] = fx * (x * scale + p1 * cross + p2 * (r2 + _TWO * x * x)) + cx
        out_y[i] = fy * (y * scale + p2 * cross + p1 * (r2 + _TWO * y * y)) + cy
        in_range = (reading > _NONE) & (z >= _NEAREST_MM) & (z <= _FARTHEST_MM)
        out_z[i] = z if in_range & (r2 <= max_radius * max_radius) else _NONE


@_compiled
def _fit(
    upper: np.ndarray,
    lower: np.ndarray,
    largest_step: f32,
    last_column: f32,
    last_row: f32,
    quads: np.ndarray,
) -> None:
    """Each quad's pixel box, plane and depth range. The box is empty for one not to be drawn."""
    for i in range(quads.shape[1]):
        a = upper[0, i], upper[1, i], upper[2, i]
        b = upper[0, i + 1], upper[1, i + 1], upper[2, i + 1]
        c = lower[0, i], lower[1, i], lower[2, i]
        d = lower[0, i + 1], lower[1, i + 1], lower[2, i + 1]
        corners = (a[2] > _NONE) + (b[2] > _NONE) + (c[2] > _NONE) + (d[2] > _NONE)
        # A missing corner takes the place of the one beside it, which leaves a triangle.
        ax, ay, az = a if a[2] > _NONE else b
        bx, by, bz = b if b[2] > _NONE else a
        cx, cy, cz = c if c[2] > _NONE else d
        dx, dy, dz = d if d[2] > _NONE else c

        near, far = min(az, bz, cz, dz), max(az, bz, cz, dz)
        left = np.ceil(max(min(ax, bx, cx, dx), _NONE))
        top = np.ceil(max(min(ay, by, cy, dy), _NONE))
        right = np.floor(min(max(ax, bx, cx, dx), last_column))
        bottom = np.floor(min(max(ay, by, cy, dy), last_row))
        drawn = (corners >= 3) & (far - near <= largest_step * near)
        drawn &= (left <= right) & (top <= bottom)

        area = (dx - ax) * (cy - by) - (dy - ay) * (cx - bx)  # from the two diagonals
        per_area = _ONE / area if abs(area) > _SLIVER_PX2 else _NONE
        slope_x = ((dz - az) * (cy - by) - (dy - ay) * (cz - bz)) * per_area
        slope_y = ((dx - ax) * (cz - bz) - (dz - az) * (cx - bx)) * per_area
        quarter = _HALF * _HALF
        start = quarter * (az + bz + cz + dz)
        start += slope_x * (left - quarter * (ax + bx + cx + dx))
        start += slope_y * (top - quarter * (ay + by + cy + dy))

        quads[0, i], quads[1, i] = left, top
        quads[2, i], quads[3, i] = right - left + _ONE if drawn else _NONE, bottom - top + _ONE
        quads[4, i], quads[5, i], quads[6, i] = start, slope_x, slope_y
        quads[7, i], quads[8, i] = near, far


@_compiled
def _fill(quads: np.ndarray, image: np.ndarray) -> None:
    for i in range(quads.shape[1]):
        if quads[2, i] == _NONE:
            continue
        left, top = np.uint32(quads[0, i]), np.uint32(quads[1, i])
        width, height = quads[2, i], quads[3, i]
        start, slope_x, slope_y = quads[4, i], quads[5, i], quads[6, i]
        near, far = quads[7, i], quads[8, i]
        down = _NONE
        while down < height:
            across = _NONE
            while across < width:
                z = min(max(start + slope_x * across + slope_y * down, near), far)
                pixel = top + np.uint32(down), left + np.uint32(across)
                new, old = np.uint16(z + _HALF), image[pixel]
                image[pixel] = min(new, np.uint16(old - 1) + 1)  # 0 wraps round to the farthest
                across += _ONE
            down += _ONE
