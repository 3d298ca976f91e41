"""dlib's own detector, landmarks and embedding: the yardstick for accuracy and speed.

python -m benchmarks.dlib_pipeline FOLDER      rank-1 on the folder's gallery.csv and probes.csv
"""

import argparse
import importlib.util
from pathlib import Path

import dlib
import numpy as np

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.learning.error_rates import ranks, share

MODELS = Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models"


class Dlib:
    def __init__(self) -> None:
        self.detect = dlib.get_frontal_face_detector()
        self._landmarks = dlib.shape_predictor(str(MODELS / "shape_predictor_5_face_landmarks.dat"))
        self._network = dlib.face_recognition_model_v1(
            str(MODELS / "dlib_face_recognition_resnet_model_v1.dat")
        )

    def embed(self, color: np.ndarray, box: dlib.rectangle) -> np.ndarray:
        return np.array(self._network.compute_face_descriptor(color, self._landmarks(color, box)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    enrolled, probes = (open_dataset(folder / f"{n}.csv").samples for n in ("gallery", "probes"))
    people = [sample.labels.subject for sample in enrolled]
    truth = np.array([people.index(sample.labels.subject) for sample in probes])
    pipeline, finder = Dlib(), FaceFinder()

    def describe(frame: Frame) -> tuple[np.ndarray, bool]:
        """The embedding, and whether dlib found the face; where it does not, our box is lent."""
        color = frame.color.copy()
        boxes = pipeline.detect(color, 2)  # enlarged twice, since its detector needs 80 px
        if boxes:
            return pipeline.embed(color, max(boxes, key=dlib.rectangle.area)), True
        x, y, width, height = map(round, finder.find(frame)[0].box)
        return pipeline.embed(color, dlib.rectangle(x, y, x + width, y + height)), False

    (known, known_found), (seen, seen_found) = (
        map(np.array, zip(*(describe(sample.load(Use.RGB)) for sample in part), strict=True))
        for part in (enrolled, probes)
    )
    scores = -np.linalg.norm(seen[:, None] - known, axis=2)
    unaided = np.where(np.outer(seen_found, known_found), scores, -np.inf)
    print(f"dlib found {seen_found.sum()} of {len(seen)} probes' faces. Rank-1 % (95% interval):")
    for label, each in (("dlib alone", unaided), ("lent our box where it finds none", scores)):
        print(f"  {label}: {share(ranks(each, truth) == 1, truth, len(truth))}")


if __name__ == "__main__":
    main()
