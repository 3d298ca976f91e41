"""What the Live workspace shows beside the colour image, made off the Qt thread."""

from dataclasses import dataclass

import numpy as np

from rgbd_app.face.canonical.relit import Step, relight
from rgbd_app.face.face import Face
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import depth_picture, depth_range

_SCENE_WIDTH = 640  # no depth sensor resolves much more, whatever grid it is registered to
_TILE_WIDTH = 240


@dataclass(frozen=True, eq=False)
class DepthPicture:
    """RGB uint8, with the distances at the two ends of its colour scale."""

    pixels: np.ndarray
    range_mm: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Pictures:
    """`scene` is the whole frame's depth. `depth` is the face's, or with no face the frame's."""

    scene: DepthPicture | None = None
    depth: DepthPicture | None = None
    normals: np.ndarray | None = None
    canonical: np.ndarray | None = None
    estimated: bool = False


class PictureMaker:
    """Makes the pictures of one source's frames, in order. Not thread-safe."""

    def make(
        self, frame: Frame, face: Face | None, *, scene_depth: bool, frontal: bool = False
    ) -> Pictures:
        return make_pictures(frame, face, scene_depth=scene_depth)


def make_pictures(frame: Frame, face: Face | None, *, scene_depth: bool) -> Pictures:
    """The whole frame's depth is drawn only if it is asked for, or there is no colour."""
    if frame.depth_mm is None:
        return Pictures()
    scene = _whole(frame.depth_mm, _SCENE_WIDTH) if scene_depth or frame.color is None else None
    if face is None or face.pose is None:
        return Pictures(scene, scene or _whole(frame.depth_mm, _TILE_WIDTH))
    relit = relight(frame, face)
    depth = relit.picture(Step.DEPTH)
    assert depth is not None
    return Pictures(
        scene,
        DepthPicture(depth, relit.depth_range_mm),
        relit.picture(Step.NORMALS),
        relit.picture(Step.CANONICAL),
    )


def _whole(depth_mm: np.ndarray, width: int) -> DepthPicture:
    step = max(depth_mm.shape[1] // width, 1)
    depth_mm = np.ascontiguousarray(depth_mm[::step, ::step])
    range_mm = depth_range(depth_mm)
    return DepthPicture(depth_picture(depth_mm, *range_mm), range_mm)
