"""The cheap half of the live loop: carrying the last answers onto newer frames."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.face.face import Face
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.posing import pose_from_mesh
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.answering import Answers
from rgbd_app.recognition.result import FaceResult
from rgbd_app.recognition.tracking import face_patch, has_jumped


class _Place(NamedTuple):
    face: Face
    patch: np.ndarray


class Follower:
    """An answer stays with a face only while that face looks as it did a frame before."""

    def __init__(self) -> None:
        self._finder = FaceFinder()
        self._places: dict[int | None, _Place] = {}  # by track

    def reset(self) -> None:
        self._places = {}

    def carry(self, answers: Answers, frame: Frame) -> list[FaceResult] | None:
        """The answers's answers, where their faces are in `frame`.

        None if a face has gone or changed abruptly, so that the frame has to be judged itself.
        """
        before, self._places = self._places, {}
        results = []
        for result in answers.results:
            was = before.get(result.track) or _place(answers.question.frame, result.face)
            face = self._follow(frame, was.face)
            if face is None or face.use != was.face.use:
                return None
            now = self._places[result.track] = _place(frame, face)
            if has_jumped(face, was.patch, now.patch):
                return None
            results.append(replace(result, face=face))
        return results

    def _follow(self, frame: Frame, was: Face) -> Face | None:
        """With both modalities, it leaves out the exact pose: only recognition needs that."""
        if was.use is not Use.RGBD or frame.depth_mm is None:
            return self._finder.follow(frame, was)
        face = self._finder.follow(frame.only(Use.RGB), was)
        if face is None or face.mesh is None:
            return None
        placed = pose_from_mesh(face.mesh, frame.depth_mm, frame.camera)
        return placed and replace(face, pose=placed[0], camera=placed[1])


def _place(frame: Frame, face: Face) -> _Place:
    return _Place(face, face_patch(frame, face))
