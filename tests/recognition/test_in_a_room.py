"""Real faces composited into a real room, as a 720p Azure Kinect recording."""

from dataclasses import replace

import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.store import open_model
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.sources.opening import open_source
from tests.support.composite import real_face, write_moving_face


@pytest.fixture(scope="module")
def recognizer(data, tmp_path_factory):
    model, gallery = open_model("dense"), Gallery(tmp_path_factory.mktemp("room") / "gallery.db")
    samples = open_dataset(data / "kinect-dev" / "gallery.csv").samples[:12]
    Enroller(model, gallery, force=True).enrol_samples(samples)
    return Recognizer(model, gallery)


@pytest.fixture(scope="module", params=["d03", "d08"])
def visit(request, data, tmp_path_factory):
    path = tmp_path_factory.mktemp("room") / "visit.mkv"
    write_moving_face(path, data, 2, real_face(data, request.param), step=20)
    with open_source(str(path)) as source:
        return request.param, source.read(1).frame


@pytest.mark.parametrize("use", list(RGBD_USES))
def test_the_one_face_is_found_and_named(recognizer, visit, use):
    name, frame = visit
    assert [(r.name, r.face.use) for r in recognizer.identify(frame.only(use))] == [(name, use)]


def test_in_the_dark_it_is_named_from_depth(recognizer, visit):
    name, frame = visit
    results = recognizer.identify(replace(frame, color=frame.color // 50))
    assert [(result.name, result.face.use) for result in results] == [(name, Use.DEPTH)]
