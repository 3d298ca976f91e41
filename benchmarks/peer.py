"""OpenCV's own face recognition, as its model zoo publishes it, for benchmarks to compare with."""

from pathlib import Path

import cv2
import numpy as np


class Peer:
    """YuNet finds the faces, and SFace describes them. It reads colour alone.

    `folder` holds the two networks under their published names. Pictures are BGR, as in OpenCV.
    """

    name = "OpenCV"
    THRESHOLD = 0.363  # the least cosine of one person's two faces
    SEARCH_WIDTH = 640  # a wider picture is searched on a smaller copy

    def __init__(self, folder: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(
            str(folder / "face_detection_yunet_2023mar.onnx"), "", (320, 320)
        )
        self._recognizer = cv2.FaceRecognizerSF.create(
            str(folder / "face_recognition_sface_2021dec.onnx"), ""
        )

    def find(self, bgr: np.ndarray) -> list[np.ndarray]:
        """Each face's box and five landmarks in the picture's pixels, the largest face first."""
        scale = min(self.SEARCH_WIDTH / bgr.shape[1], 1)
        small = cv2.resize(bgr, None, fx=scale, fy=scale)
        self._detector.setInputSize(small.shape[1::-1])
        found = self._detector.detect(small)[1]
        faces = [] if found is None else found[:, :14] / scale
        return sorted(faces, key=lambda face: -face[2] * face[3])

    def describe(self, bgr: np.ndarray, face: np.ndarray) -> np.ndarray:
        """An embedding of unit length, so that the dot product of two is their cosine."""
        embedding = self._recognizer.feature(self._recognizer.alignCrop(bgr, face))[0]
        return embedding / np.linalg.norm(embedding)

    def name_of(self, cosines: np.ndarray) -> np.ndarray:
        """The index of the best cosine along the last axis, or -1 if it is under the threshold."""
        return np.where(cosines.max(axis=-1) >= self.THRESHOLD, cosines.argmax(axis=-1), -1)
