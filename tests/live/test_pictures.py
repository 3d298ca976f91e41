from concurrent.futures import Executor, Future
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame
from rgbd_app.live import pictures
from rgbd_app.live.pictures import PictureMaker
from tests.support.portraits import seen


def make(maker, each, **options):
    return maker.make(*each, scene_depth=False, **options)


@pytest.fixture
def fits(monkeypatch):
    made, fit = [], pictures.canonical_face
    monkeypatch.setattr(pictures, "canonical_face", lambda *a, **k: made.append(a) or fit(*a, **k))
    return made


@pytest.mark.parametrize("use", ["rgbd", "rgb"])
@pytest.mark.parametrize("frontal", [False, True])
def test_between_fits_the_picture_follows_the_face(fits, use, frontal):
    maker, (frame, face) = PictureMaker(), seen(lamp=50, use=use)
    make(maker, (frame, face), frontal=frontal)
    images = {n: getattr(frame, n) for n in ("color", "depth_mm") if getattr(frame, n) is not None}
    moved = replace(frame, **{name: np.roll(image, 5, axis=1) for name, image in images.items()})
    now = moved, FaceFinder().follow(moved, face)
    followed = make(maker, now, frontal=frontal)
    assert len(fits) == 1 and followed.estimated == (use == "rgb")
    fresh = make(PictureMaker(), now, frontal=frontal)
    assert cv2.absdiff(followed.canonical, fresh.canonical).mean() < 4


def test_another_person_in_the_same_place_is_fitted_at_once():
    maker = PictureMaker()
    make(maker, seen(0))
    assert np.array_equal(make(maker, seen(1)).canonical, make(PictureMaker(), seen(1)).canonical)


def test_a_still_face_is_fitted_again_now_and_then(fits):
    maker = PictureMaker()
    for _ in range(32):
        make(maker, seen())
    assert len(fits) == 2


class HeldFitter(Executor):
    def __init__(self):
        self.jobs = []

    def submit(self, job):
        self.jobs.append((job, Future()))
        return self.jobs[-1][1]

    def finish(self):
        job, future = self.jobs.pop()
        future.set_result(job())


def test_frames_do_not_wait_for_a_later_fit_and_one_of_someone_who_has_gone_is_dropped(fits):
    fitter = HeldFitter()
    maker = PictureMaker(fitter)
    for _ in range(70):
        make(maker, seen(0))
    assert len(fits) == len(fitter.jobs) == 1
    newcomer = make(maker, seen(1))
    fitter.finish()
    assert cv2.absdiff(make(maker, seen(1)).canonical, newcomer.canonical).mean() < 1


def test_the_frontal_switch_turns_the_face():
    turned, frontal = (make(PictureMaker(), seen(yaw=30), frontal=on) for on in (False, True))
    yaws = [FaceFinder().find(Frame(each.canonical))[0].angles.yaw for each in (turned, frontal)]
    assert abs(yaws[1]) < 8 < 20 < abs(yaws[0])
