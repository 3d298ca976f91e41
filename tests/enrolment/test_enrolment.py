from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.enrolment.enroller import Enroller, Refused
from rgbd_app.errors import Cancelled, InputError
from rgbd_app.gallery import reencoding
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.recognizer import Recognizer
from tests.support.command import still
from tests.support.galleries import noise_view, toy_model


@pytest.fixture
def enroller():
    return Enroller(open_model(), Gallery())


def test_a_capture_cannot_be_enrolled_as_two_people(enroller):
    assert (enroller.enrol("Ada", still(0)), enroller.enrol("Ada ", still(0))) == (1, 0)
    with pytest.raises(Refused, match="already enrolled as Ada"):
        enroller.enrol("Bo", still(0))
    assert enroller.gallery.people() == [("Ada", 1)]


def test_a_frame_is_stored_once_even_if_its_face_is_now_found_a_little_aside(enroller):
    view = enroller.view(still(0))
    (x, y), (height, width) = view.capture.corner, view.capture.frame.shape
    aside = still(0).cropped(Box(x + 2, y + 2, width - 5, height - 5))
    enroller.save(
        "Ada", [replace(view, capture=replace(view.capture, frame=aside, corner=(x + 2, y + 2)))]
    )
    assert enroller.enrol("Ada", still(0)) == 0


def test_a_known_name_and_a_known_face_are_warned_of(enroller):
    enroller.enrol("Ada", still(0))
    views = [enroller.view(still(0, 1))]
    (known_name,), (known_face,) = (enroller.warnings(name, views) for name in ("Ada", "Bo"))
    assert "Ada is already enrolled" in known_name
    assert "matches Ada" in known_face


def test_two_faces_need_force_which_takes_the_larger(enroller):
    pair = Frame(np.hstack([still(0, distance_mm=1100).color, still(1).color]))
    with pytest.raises(Refused, match="several faces") as refusal:
        enroller.view(pair)
    assert refusal.value.can_force
    enroller.force = True
    capture = enroller.view(pair).capture
    assert capture.corner[0] + capture.box.x > 160


def test_reencoding_resumes_and_keeps_a_capture_with_no_face(enroller, monkeypatch):
    def cancel(stage, done, total):
        if done == 2:
            raise Cancelled

    monkeypatch.setattr(reencoding, "_CAPTURES_PER_COMMIT", 2)
    gallery, model = enroller.gallery, enroller.model
    views = [enroller.view(still(0)), enroller.view(still(0, 1)), noise_view(0, Use.RGB)]
    gallery.add("Ada", views, toy_model())
    with pytest.raises(Cancelled):
        reencoding.reencode(gallery, model, cancel)
    assert gallery.unencoded(model) == [3]
    assert [(each.id, each.name) for each in reencoding.reencode(gallery, model)] == [(3, "Ada")]
    assert (gallery.people(), gallery.unencoded(model)) == ([("Ada", 3)], [])


@pytest.mark.parametrize(("reencodes", "name"), [(True, "Ada"), (False, None)])
def test_a_recognizer_catches_up_with_another_models_enrolments(enroller, reencodes, name):
    recognizer = Recognizer(enroller.model, Gallery(), reencodes=reencodes)
    assert recognizer.identify(still(0, 1))[0].name is None
    Gallery().add("Ada", [enroller.view(still(0))], toy_model())
    assert recognizer.identify(still(0, 1))[0].name == name


@pytest.mark.parametrize("option", [{"top": 0}, {"false_accept_rate": 1}])
def test_a_recognizer_refuses_a_senseless_option(option):
    with pytest.raises(InputError, match=next(iter(option))):
        Recognizer(toy_model(), Gallery(), **option)
