from concurrent.futures import Executor, Future
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame
from rgbd_app.imaging.pictures import BACKDROP
from rgbd_app.live import pictures
from rgbd_app.live.pictures import PictureMaker
from rgbd_app.sources.demo import DemoSource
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
    make(maker, (frame, face), frontal=frontal, time_s=0)
    images = {n: getattr(frame, n) for n in ("color", "depth_mm") if getattr(frame, n) is not None}
    moved = replace(frame, **{name: np.roll(image, 5, axis=1) for name, image in images.items()})
    now = moved, FaceFinder().follow(moved, face)
    followed = make(maker, now, frontal=frontal, time_s=0.1)
    assert len(fits) == 1 and followed.estimated == (use == "rgb")
    fresh = make(PictureMaker(), now, frontal=frontal)
    assert cv2.absdiff(followed.canonical, fresh.canonical).mean() < 4


def shown(picture):
    return cv2.absdiff(picture, np.full_like(picture, BACKDROP)).max(axis=2) > 12


@pytest.mark.parametrize("use", ["rgbd", "rgb"])
def test_the_tiles_of_a_head_that_has_turned_since_its_fit_agree_with_the_frame(fits, use):
    frames = [DemoSource().read(index).frame.only(use) for index in (110, 124)]
    before, now = ((frame, FaceFinder().find(frame)[0]) for frame in frames)
    maker = PictureMaker()
    stale, carried = make(maker, before, time_s=0), make(maker, now, time_s=0.1)
    assert len(fits) == 1
    fresh = make(PictureMaker(), now)

    def wall(tiles):
        """It is the one thing in view that is both pale and bluish."""
        red, _, blue = cv2.split(tiles.canonical)
        return np.count_nonzero((blue > 110) & (blue > red))

    assert wall(carried) < wall(fresh) + 25
    head = shown(fresh.normals) & shown(carried.normals)
    assert head.sum() > 0.9 * shown(fresh.normals).sum() > 0.25 * head.size
    errors = [cv2.absdiff(each.normals, fresh.normals)[head].mean() for each in (carried, stale)]
    assert errors[0] < errors[1]
    if use == "rgbd":
        (near, far), distance = carried.depth.range_mm, now[1].pose.translation_mm[2]
        assert distance - 80 < near < distance < far
        assert cv2.absdiff(carried.depth.pixels, fresh.depth.pixels)[head].mean() < 25
        assert carried.depth.pixels[head].std(axis=0).min() > 20


@pytest.mark.parametrize("fps", [4, 16])
def test_a_still_face_is_fitted_again_each_second_at_any_frame_rate(fits, fps):
    maker = PictureMaker()
    for index in range(2 * fps):
        make(maker, seen(), time_s=index / fps)
    assert len(fits) == 2


class HeldFitter(Executor):
    def __init__(self):
        self.jobs = []

    def submit(self, job):
        self.jobs.append((job, Future()))
        return self.jobs[-1][1]

    def finish(self):
        job, future = self.jobs.pop(0)
        if future.set_running_or_notify_cancel():
            future.set_result(job())


def test_video_never_waits_for_a_fit_and_one_of_someone_who_has_gone_is_dropped(fits):
    fitter = HeldFitter()
    maker = PictureMaker(fitter)
    for track in (0, 0, 1):
        plain = make(maker, seen(track), track=track, time_s=0)
        assert plain.is_fitting and plain.canonical is None and shown(plain.depth.pixels).any()
    assert (len(fits), len(fitter.jobs)) == (0, 2)
    fitter.finish()
    assert make(maker, seen(1), track=1, time_s=0.1).is_fitting
    fitter.finish()
    fitted, still = make(maker, seen(1), track=1, time_s=0.2), make(PictureMaker(fitter), seen(1))
    assert cv2.absdiff(fitted.canonical, still.canonical).mean() < 1
    assert make(maker, seen(1), track=1, time_s=5).canonical is not None and len(fitter.jobs) == 1


def test_a_fit_is_not_shown_on_a_head_that_has_turned_far_from_it():
    fitter = HeldFitter()
    maker = PictureMaker(fitter)
    make(maker, seen(), time_s=0)
    fitter.finish()
    assert make(maker, seen(yaw=30), time_s=0.1).normals is None
    fitter.finish()
    assert make(maker, seen(yaw=30), time_s=0.2).normals is not None


def test_the_frontal_switch_turns_the_face():
    turned, frontal = (make(PictureMaker(), seen(yaw=30), frontal=on) for on in (False, True))
    yaws = [FaceFinder().find(Frame(each.canonical))[0].angles.yaw for each in (turned, frontal)]
    assert abs(yaws[1]) < 8 < 20 < abs(yaws[0])
