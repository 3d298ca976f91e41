"""A tracked face that has not changed is not described again, and a change is seen at once."""

from dataclasses import replace

import numpy as np
import pytest

from rgbd_app import Enroller, Gallery, Recognizer, open_model
from tests.support.command import still


@pytest.fixture
def settled():
    model, gallery = open_model(), Gallery()
    for person, name in enumerate(("Ada", "Bo")):
        Enroller(model, gallery).enrol(name, still(person, 1))
    recognizer = Recognizer(model, gallery, tracking=True)
    results = [recognizer.identify(still(0))[0] for _ in range(4)]
    assert [(r.name, r.is_repeated) for r in results] == [("Ada", False)] + [("Ada", True)] * 3
    return recognizer


def test_a_still_face_is_described_once_a_second(settled):
    results = [settled.identify(still(0))[0] for _ in range(60)]
    assert sum(not each.is_repeated for each in results) == 2
    assert {(each.name, each.liveness) for each in results} == {("Ada", "passed")}


@pytest.mark.parametrize(("person", "name"), [(1, "Bo"), (4, None)])
def test_a_swap_of_faces_is_caught_in_the_next_frame(settled, person, name):
    assert settled.identify(still(person))[0].name == name


def test_so_is_a_print_of_the_same_face(settled):
    flat = replace(still(0), depth_mm=np.full(still(0).shape, 780))
    assert settled.identify(flat)[0].status == "spoof"


def test_so_is_a_deletion(settled):
    settled.gallery.delete("Ada")
    assert settled.identify(still(0))[0].name is None


def test_stills_are_always_described(settled):
    settled.tracking = False
    assert not any(settled.identify(still(0))[0].is_repeated for _ in range(5))
