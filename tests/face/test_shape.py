import numpy as np
import pytest

from rgbd_app.face.features.alignment import frontal_depth
from rgbd_app.face.features.shape import shape_measures
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model import augmentation
from tests.support.portraits import NAMES, seen


def surface(person, view):
    frame, face = seen(person, view, use="depth")
    return frontal_depth(frame.depth_mm, face.camera, face.pose)


@pytest.mark.parametrize(
    "change", [augmentation.with_sensor_noise, augmentation.with_cap, augmentation.with_glasses]
)
def test_a_turned_and_altered_face_has_the_shape_of_its_own_person(change):
    people, random = range(len(NAMES)), np.random.default_rng(0)
    plain = np.array([shape_measures(surface(person, 0)) for person in people])
    altered = np.array([shape_measures(change(surface(person, 1), random)) for person in people])
    scores = unit_rows(altered - plain.mean(axis=0)) @ unit_rows(plain - plain.mean(axis=0)).T
    assert scores.argmax(axis=1).tolist() == list(people)
