"""Registration's inner loops, compiled.

Every 2 × 2 block of readings is a quad, drawn as a plane over the pixels of its bounding box.
The work goes row by row, and the loops with the arithmetic have no branches, so they become vector
instructions. For that the compiler must see that they do not overwrite their own input, which is
why they share one scratch array, `lanes`, in which each quantity starts at a constant offset.
"""

import numba
import numpy as np
from numpy import float32 as f32

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

_STRIP = 1024  # quads of a row that are handled at once
(
    _UPPER_X, _UPPER_Y, _UPPER_Z, _X, _Y, _Z,  # the previous row of points, and this one
    _LEFT, _TOP, _WIDTH, _HEIGHT, _START, _SLOPE_X, _SLOPE_Y, _NEAR, _FAR,
    _PIXEL_00, _PIXEL_01, _PIXEL_10, _PIXEL_11, _SCRATCH_SIZE,
) = (lane * (_STRIP + 16) for lane in range(20))  # fmt: skip

_ZERO, _QUARTER, _HALF, _ONE, _TWO = map(f32, (0, 0.25, 0.5, 1, 2))
_NO_SURFACE = f32(65535)  # farther than any reading
_SATURATED = f32(65535)
_OCCLUDING = f32(0.8)  # a surface at less than this share of a point's distance is another one
_SLIVER_PX2 = f32(1e-3)  # a quad with less area than this has no usable slope


@_compiled
def draw_depth(
    depth_mm: np.ndarray,
    rays: np.ndarray,
    translation_mm: np.ndarray,
    lens: np.ndarray,
    largest_step: f32,
    width: int,
    height: int,
) -> np.ndarray:
    """Draw the depth image as a mesh from the other camera, and return uint16 (height, width).

    A quad is left out if its depth varies by more than `largest_step` times its distance.
    """
    # The extra row and pixel let `_fill_quads` write 2 × 2 pixels at the edges.
    pixels = np.full((height + 1) * width + 1, _NO_SURFACE, np.uint16)
    rows, columns = depth_mm.shape
    for first in range(0, columns - 1, _STRIP):
        end = min(first + _STRIP + 1, columns)
        lanes = np.zeros(_SCRATCH_SIZE, f32)
        for row in range(rows):
            for i in range(_X):
                lanes[i] = lanes[_X + i]
            x, y, z = rays[0, row, first:end], rays[1, row, first:end], rays[2, row, first:end]
            _project(depth_mm[row, first:end], x, y, z, translation_mm, lens, lanes)
            _fit_planes(lanes, end - first - 1, largest_step, f32(width - 1), f32(height - 1))
            _fill_quads(lanes, end - first - 1, pixels, np.uint64(width))
    for i in range(len(pixels)):
        pixels[i] = 0 if pixels[i] == _NO_SURFACE else pixels[i]
    return pixels[: height * width].reshape(height, width)


@_compiled
def fetch_pixels(
    image: np.ndarray,
    image_mm: np.ndarray,
    depth_mm: np.ndarray,
    coarse_mm: np.ndarray,
    cell: int,
    rays: np.ndarray,
    translation_mm: np.ndarray,
    lens: np.ndarray,
) -> np.ndarray:
    """Sample the other camera's `image` at the 3-D point of each pixel of `depth_mm`.

    image_mm: that camera's own depth, which shows where something nearer hides the point.
    coarse_mm: depth on a grid `cell` times as coarse, which is used where there is no reading.
    """
    rows, columns = depth_mm.shape
    pixels = np.zeros((rows, columns), np.uint16)
    lanes, filled = np.zeros(_SCRATCH_SIZE, f32), np.zeros(columns, f32)
    cells = np.arange(columns) // cell
    for row in range(rows):
        readings, guesses = depth_mm[row], coarse_mm[row // cell]
        for i in range(columns):
            filled[i] = f32(readings[i]) if readings[i] else guesses[cells[i]]
        for first in range(0, columns, _STRIP):
            end = min(first + _STRIP, columns)
            x, y, z = rays[0, row, first:end], rays[1, row, first:end], rays[2, row, first:end]
            _project(filled[first:end], x, y, z, translation_mm, lens, lanes)
            _sample(image, image_mm, lanes, pixels[row, first:end])
    return pixels


@_compiled
def _sample(image: np.ndarray, image_mm: np.ndarray, lanes: np.ndarray, pixels: np.ndarray) -> None:
    """Interpolate bilinearly. Beside a saturated pixel, the result is saturated too."""
    last_x, last_y, one = f32(image.shape[1] - 1), f32(image.shape[0] - 1), np.uint32(1)
    for i in range(len(pixels)):
        x, y = lanes[_X + i], lanes[_Y + i]
        if lanes[_Z + i] > _ZERO and _ZERO <= x < last_x and _ZERO <= y < last_y:
            left, top = np.uint32(x), np.uint32(y)
            if _ZERO < image_mm[top, left] < _OCCLUDING * lanes[_Z + i]:
                continue
            a, b = f32(image[top, left]), f32(image[top, left + one])
            c, d = f32(image[top + one, left]), f32(image[top + one, left + one])
            upper, lower = a + (b - a) * (x - f32(left)), c + (d - c) * (x - f32(left))
            value = upper + (lower - upper) * (y - f32(top)) + _HALF
            pixels[i] = np.uint16(_SATURATED if max(a, b, c, d) == _SATURATED else value)


@_compiled
def _project(
    depth_mm: np.ndarray,
    ray_x: np.ndarray,
    ray_y: np.ndarray,
    ray_z: np.ndarray,
    translation_mm: np.ndarray,
    lens: np.ndarray,
    lanes: np.ndarray,
) -> None:
    """`Lens.project` for one row of readings. z is 0 where there is no point."""
    fx, fy, cx, cy, max_radius, cross_factor, x0, y0, k1, k2, p1, p2, k3, k4, k5, k6 = lens
    tx, ty, tz = translation_mm
    for i in range(len(depth_mm)):
        reading = depth_mm[i]
        z = ray_z[i] * reading + tz
        x, y = (ray_x[i] * reading + tx) / z - x0, (ray_y[i] * reading + ty) / z - y0
        r2, cross = x * x + y * y, cross_factor * x * y
        scale = _ONE + r2 * (k1 + r2 * (k2 + r2 * k3))
        scale /= _ONE + r2 * (k4 + r2 * (k5 + r2 * k6))
        lanes[_X + i] = fx * (x * scale + p1 * cross + p2 * (r2 + _TWO * x * x)) + cx
        lanes[_Y + i] = fy * (y * scale + p2 * cross + p1 * (r2 + _TWO * y * y)) + cy
        in_range = (reading > _ZERO) & (z >= _ONE) & (z < _NO_SURFACE)
        lanes[_Z + i] = z if in_range & (r2 <= max_radius * max_radius) else _ZERO


@_compiled
def _fit_planes(lanes: np.ndarray, count: int, largest_step: f32, last_x: f32, last_y: f32) -> None:
    """Work out each quad's bounding box, plane, depth range and first 2 × 2 pixels.

    A quad that is not to be drawn gets a width of 0.
    """
    for i in range(count):
        a = lanes[_UPPER_X + i], lanes[_UPPER_Y + i], lanes[_UPPER_Z + i]
        b = lanes[_UPPER_X + i + 1], lanes[_UPPER_Y + i + 1], lanes[_UPPER_Z + i + 1]
        c = lanes[_X + i], lanes[_Y + i], lanes[_Z + i]
        d = lanes[_X + i + 1], lanes[_Y + i + 1], lanes[_Z + i + 1]
        has_a, has_b, has_c, has_d = a[2] > _ZERO, b[2] > _ZERO, c[2] > _ZERO, d[2] > _ZERO
        has_three = (has_a & has_b & (has_c | has_d)) | (has_c & has_d & (has_a | has_b))
        # A missing corner takes the place of the one beside it, which leaves a triangle.
        ax, ay, az = a if has_a else b
        bx, by, bz = b if has_b else a
        cx, cy, cz = c if has_c else d
        dx, dy, dz = d if has_d else c

        near, far = min(az, bz, cz, dz), max(az, bz, cz, dz)
        left = np.ceil(max(min(ax, bx, cx, dx), _ZERO))
        top = np.ceil(max(min(ay, by, cy, dy), _ZERO))
        width = np.floor(min(max(ax, bx, cx, dx), last_x)) - left + _ONE
        height = np.floor(min(max(ay, by, cy, dy), last_y)) - top + _ONE
        drawn = has_three & (far - near <= largest_step * near) & (width > _ZERO) & (height > _ZERO)

        # The box is larger than the quad. If the plane were clipped at `far`, that margin would
        # hide the neighbouring quad, so the limit is moved back.
        far = min(far + (far - near), _NO_SURFACE)
        area = (dx - ax) * (cy - by) - (dy - ay) * (cx - bx)  # from the two diagonals
        per_area = _ONE / area if abs(area) > _SLIVER_PX2 else _ZERO
        slope_x = ((dz - az) * (cy - by) - (dy - ay) * (cz - bz)) * per_area
        slope_y = ((dx - ax) * (cz - bz) - (dz - az) * (cx - bx)) * per_area
        start = _QUARTER * (az + bz + cz + dz)
        start += slope_x * (left - _QUARTER * (ax + bx + cx + dx))
        start += slope_y * (top - _QUARTER * (ay + by + cy + dy))

        lanes[_LEFT + i], lanes[_TOP + i] = left, top
        lanes[_WIDTH + i], lanes[_HEIGHT + i] = width if drawn else _ZERO, height
        lanes[_START + i], lanes[_SLOPE_X + i], lanes[_SLOPE_Y + i] = start, slope_x, slope_y
        lanes[_NEAR + i], lanes[_FAR + i] = near, far
        wide, tall = width > _ONE, height > _ONE
        lanes[_PIXEL_00 + i] = _pixel_depth(start, near, far, True)
        lanes[_PIXEL_01 + i] = _pixel_depth(start + slope_x, near, far, wide)
        lanes[_PIXEL_10 + i] = _pixel_depth(start + slope_y, near, far, tall)
        lanes[_PIXEL_11 + i] = _pixel_depth(start + slope_x + slope_y, near, far, wide & tall)


@_compiled
def _fill_quads(lanes: np.ndarray, count: int, pixels: np.ndarray, stride: np.uint64) -> None:
    """Draw the quads into `pixels`, keeping the nearest depth.

    Most quads fit in 2 × 2 pixels, and writing all four is quicker than testing each.
    """
    one = np.uint64(1)  # unsigned indices need no test for counting from the end
    for i in range(count):
        width, height = lanes[_WIDTH + i], lanes[_HEIGHT + i]
        if width == _ZERO:
            continue
        at = np.uint32(lanes[_TOP + i]) * stride + np.uint32(lanes[_LEFT + i])
        if max(width, height) <= _TWO:
            below = at + stride
            pixels[at] = min(pixels[at], np.uint16(lanes[_PIXEL_00 + i]))
            pixels[at + one] = min(pixels[at + one], np.uint16(lanes[_PIXEL_01 + i]))
            pixels[below] = min(pixels[below], np.uint16(lanes[_PIXEL_10 + i]))
            pixels[below + one] = min(pixels[below + one], np.uint16(lanes[_PIXEL_11 + i]))
            continue
        start, near, far = lanes[_START + i], lanes[_NEAR + i], lanes[_FAR + i]
        for _ in range(int(height)):
            z = start
            for pixel in range(at, at + np.uint32(width)):
                pixels[pixel] = min(pixels[pixel], np.uint16(_pixel_depth(z, near, far, True)))
                z += lanes[_SLOPE_X + i]
            start += lanes[_SLOPE_Y + i]
            at += stride


@_compiled
def _pixel_depth(z: f32, near: f32, far: f32, covered: bool) -> f32:
    """A pixel's depth, ready to be cut to a whole number."""
    return min(max(z, near), far) + _HALF if covered else _NO_SURFACE
