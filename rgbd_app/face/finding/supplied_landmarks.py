"""Bringing a data set's own landmarks into the face mesh."""

import numpy as np

from rgbd_app.face.face import FIDUCIALS
from rgbd_app.face.mean_face import mean_face
from rgbd_app.imaging.warping import Similarity

# A scheme is known by its number of landmarks, and gives each as the mean of two mesh points.
# EURECOM has six (eye centres, nose tip, mouth corners, chin), and the paper has nine.
SCHEMES = {
    6: [(33, 133), (362, 263), (1, 1), (61, 61), (291, 291), (152, 152)],
    9: [(index, index) for index in FIDUCIALS],
}


def with_supplied_landmarks(mesh: np.ndarray | None, landmarks: np.ndarray) -> np.ndarray | None:
    """`mesh`, or the mean mesh if none was found, moved onto the landmarks (n, 2).

    Landmarks in an unknown scheme leave `mesh` as it is.
    """
    if len(landmarks) not in SCHEMES:
        return mesh
    pairs = np.array(SCHEMES[len(landmarks)])
    start = mean_face().mesh_mm if mesh is None else mesh
    fit = Similarity.fit(start[pairs, :2].mean(axis=1), landmarks)
    moved = np.column_stack([fit.apply(start[:, :2]), start[:, 2] * fit.scale])
    moved[pairs, :2] += (landmarks - moved[pairs, :2].mean(axis=1))[:, None]
    return moved
