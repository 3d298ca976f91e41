"""The files that make up one frame, and how they are put together."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Camera, Orthographic, Pinhole
from rgbd_app.imaging.files.checks import reading
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.files.header import read_header
from rgbd_app.imaging.files.infrared import read_infrared
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.imaging.regridding import Size, have_one_shape, off_centre, regridded, resized_camera

MAX_LANDMARKS_MB = 1
_FACE_RANGE_MM = (256, 10_000)  # 8-bit values that were saved in a wider file all lie below this
_MIN_SHARE_IN_RANGE = 0.01
_CENTRED = 0.1  # how far a principal point may lie from the middle, as a share of the side


@dataclass(frozen=True, kw_only=True, slots=True)
class FrameFiles:
    """The files of one frame. Calling it loads them, and scales the depth to the picture.

    depth_camera: the depth's own intrinsics, where they are known and are not the colour's.
    infrared_is_apart: the infrared is not on the colour's pixels, so it is read only without
        colour.
    expects_depth: the frames around this one have depth.
    """

    color: Path | None = None
    depth: Path | None = None
    infrared: Path | None = None
    landmarks: Path | None = None
    camera: Camera | None = None
    depth_camera: Pinhole | None = None
    timestamp: float | None = None
    color_reader: Callable[[Path], np.ndarray] = read_color
    depth_reader: Callable[[Path], np.ndarray] = read_depth
    infrared_reader: Callable[[Path], np.ndarray] = read_infrared
    infrared_is_apart: bool = False
    expects_depth: bool = False

    def __call__(self, use: Use = Use.RGBD) -> Frame:
        color = self.color_reader(self.color) if self.color and use.has_color else None
        try:
            depth = self.depth_reader(self.depth) if self.depth and use.has_depth else None
        except InputError as error:
            if color is None:
                raise
            raise InputError(f"{error} To do without depth, choose colour (--use rgb).") from error
        infrared = None
        if self.infrared and use.reads_infrared and (color is None or not self.infrared_is_apart):
            infrared = self.infrared_reader(self.infrared)
        picture = infrared if color is None else color
        if picture is None and depth is None:
            files = {Use.RGB: self.color, Use.DEPTH: self.depth, Use.IR: self.infrared}
            held = next(filter(files.get, files), Use.IR)
            raise InputError(
                f"{files[held]} comes with no {use.label} image; use its {held.label} instead."
            )
        if color is not None and infrared is not None and _size(infrared) != _size(color):
            raise InputError(
                f"{self.infrared} is {_shown(infrared)} but {self.color} is {_shown(color)}; "
                "register the infrared to the colour image's pixels first."
            )
        camera = self.camera if color is not None else self.depth_camera or self.camera
        if depth is not None:
            if not isinstance(camera, Orthographic):
                self._check_units(depth)
            if picture is None:
                camera = self.depth_camera or self._camera_of_depth_alone(depth)
            else:
                depth, camera = self._depth_on_picture(
                    picture, depth, camera, is_color=color is not None
                )
        landmarks = read_landmarks(self.landmarks) if self.landmarks else None
        return Frame(
            color,
            depth,
            camera,
            self.timestamp,
            landmarks,
            infrared=infrared,
            depth_dropped=self.expects_depth and use.has_depth and depth is None,
        )

    def _depth_on_picture(
        self, picture: np.ndarray, depth: np.ndarray, camera: Camera | None, *, is_color: bool
    ) -> tuple[np.ndarray, Camera | None]:
        """The depth on the picture's pixels, and their camera."""
        size, own_size = _size(picture), _size(depth)
        if is_color and self.depth_camera and isinstance(camera, Pinhole):
            return regridded(depth, size, (self.depth_camera, camera)), camera
        if size == own_size:
            return depth, camera
        if not have_one_shape(size, own_size):
            remedy = "register the depth to that image's pixels first, or choose one (--use)"
            if have_one_shape(size, own_size[::-1]):
                remedy = "turn both the same way, and mind that an EXIF rotation counts"
            other = self.color if is_color else self.infrared
            raise InputError(
                f"{self.depth} is {_shown(depth)} but {other} is {_shown(picture)}; {remedy}."
            )
        if isinstance(camera, Pinhole) and off_centre(camera, own_size) < off_centre(camera, size):
            camera = resized_camera(camera, own_size, size)
        return regridded(depth, size), camera

    def _camera_of_depth_alone(self, depth: np.ndarray) -> Camera | None:
        """The camera for depth that is read alone, scaled if it was meant for the colour's size."""
        camera, own_size = self.camera, _size(depth)
        if isinstance(camera, Pinhole) and self.color and off_centre(camera, own_size) > _CENTRED:
            with suppress(InputError):
                size = read_header(self.color).size
                is_colours = off_centre(camera, size) < off_centre(camera, own_size)
                if is_colours and have_one_shape(size, own_size):
                    return resized_camera(camera, size, own_size)
        return camera

    def _check_units(self, depth_mm: np.ndarray) -> None:
        some = depth_mm[::4, ::4]
        readings, (near, far) = some[some > 0], _FACE_RANGE_MM
        if np.sum((readings >= near) & (readings <= far)) < _MIN_SHARE_IN_RANGE * readings.size:
            raise InputError(
                f"{self.depth} gives distances of about {np.median(readings):g} mm, where no "
                "sensor sees a face. Give the millimetres per unit with --depth-scale or a "
                "manifest's depth_scale column or, if this is disparity, convert it to distances."
            )


def read_landmarks(path: Path) -> np.ndarray:
    """(n, 2) pixel positions, from a text file with an `x y` line for each."""
    with reading(path, MAX_LANDMARKS_MB):
        lines = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    try:
        points = np.array([line for line in lines if line], float)
    except ValueError:
        points = np.empty(0)
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise InputError(f"{path} is not a list of landmarks; put one `x y` pair on each line.")
    return points


def _size(image: np.ndarray) -> Size:
    return image.shape[1], image.shape[0]


def _shown(image: np.ndarray) -> str:
    return f"{image.shape[1]}×{image.shape[0]}"
