"""The rules of tracking, on real face finding. Scores are scripted, so they hold for any model."""

from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS, Template
from rgbd_app.recognition import tracking
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.tracking import DETECTION_INTERVAL, Tracker
from rgbd_app.sources.demo import DemoSource
from tests.support.command import still
from tests.support.galleries import noise_view, toy_model

FACE = still(0).only(Use.RGB)
EMPTY = Frame(np.full_like(FACE.color, 150))


# With two people enrolled, a name is given at 0.47 and kept down to 0.32.
CALIBRATION = dict.fromkeys(PAIRINGS, ScoreStatistics(0, 0.184, 0, 1))


@pytest.fixture(autouse=True)
def every_frame_is_described(monkeypatch):
    """These frames are all alike, and only their scripted scores differ."""
    monkeypatch.setattr(tracking, "MOST_REPEATS", 0)


class Scene:
    """Ada and Bo are enrolled. `show` says how like each of them the face in a frame is."""

    def __init__(self, tracking=True):
        model = toy_model("scripted", CALIBRATION)
        model.encode = lambda frame, face: Template(face.use, self._vector)
        gallery = Gallery()
        for seed, name in enumerate(("Ada", "Bo")):
            gallery.add(name, [noise_view(seed, vector=np.eye(4)[seed])], model)
        self.recognizer = Recognizer(model, gallery, tracking=tracking)

    def show(self, ada, bo=0.0, *, other=0.0, frame=FACE):
        rest = np.sqrt(1 - ada**2 - bo**2 - other**2)
        self._vector = np.array([ada, bo, other, rest], np.float32)
        return next(iter(self.recognizer.identify(frame)), None)

    def names(self, *scores):
        return [self.show(score).name for score in scores]


def test_one_poor_frame_does_not_lose_a_name():
    assert Scene().names(0.7, 0.7, 0.25, 0.7) == ["Ada"] * 4
    assert Scene(tracking=False).names(0.7, 0.7, 0.25, 0.7) == ["Ada", "Ada", None, "Ada"]


def test_one_lucky_frame_does_not_name_a_stranger():
    assert Scene().names(0.1, 0.1, 0.6, 0.1) == [None] * 4
    assert Scene(tracking=False).names(0.1, 0.1, 0.6, 0.1) == [None, None, "Ada", None]


def test_evidence_adds_up_until_a_name_is_given():
    assert Scene().names(0.3, 0.55, 0.55, 0.55) == [None, None, None, "Ada"]


def test_a_score_at_the_threshold_does_not_flicker():
    assert set(Scene().names(*[0.5, 0.4] * 6)) == {"Ada"}
    assert set(Scene().names(*[0.45, 0.4] * 6)) == {None}


def test_a_name_goes_once_the_evidence_has():
    assert Scene().names(0.6, *[0.25] * 8)[-1] is None


@pytest.mark.parametrize(("newcomer", "name"), [({"other": 0.9}, None), ({"bo": 0.9}, "Bo")])
def test_a_name_never_passes_to_the_next_person_in_that_spot(newcomer, name):
    scene = Scene()
    first = [scene.show(0.8) for _ in range(8)][-1]
    second = scene.show(0.1, **newcomer)
    assert (first.name, second.name) == ("Ada", name)
    assert second.track != first.track


@pytest.mark.parametrize("followed", [False, True])
def test_a_change_that_the_caller_saw_to_be_gradual_is_no_cut(followed):
    scene = Scene()
    track, changed = scene.show(0.8).track, still(1).only(Use.RGB)
    scene._vector = np.array([0.4, 0, 0.55, 0.733], np.float32)
    (result,) = scene.recognizer.identify(changed, followed_up_to=followed)
    assert (result.track == track) == followed


def test_a_pause_in_which_the_caller_followed_the_face_is_no_break():
    scene = Scene()
    track = scene.show(0.8, frame=replace(FACE, timestamp=0)).track
    (result,) = scene.recognizer.identify(replace(FACE, timestamp=3), followed_up_to=True)
    assert result.track == track


def test_nor_to_a_lookalike_after_a_cut():
    scene = Scene()
    scene.names(0.8, 0.8)
    cut = still(1).only(Use.RGB)
    assert scene.show(0.4, other=0.55, frame=cut).name is None  # 0.76 like the frame before


def test_nor_to_a_lookalike_who_slides_into_view_with_no_cut():
    scene = Scene()
    scene.names(*[0.8] * 8)
    assert scene.show(0.1).name is None  # 0.68 like the frame before, and nothing like Ada


@pytest.mark.parametrize("pause", ["absence", "gap", "seek", "reset"])
def test_nothing_is_remembered_across_a_break(pause):
    scene = Scene()
    scene.show(0.8, frame=replace(FACE, timestamp=10.0))
    if pause == "absence":
        assert scene.show(0.8, frame=EMPTY) is None
    if pause == "reset":
        scene.recognizer.reset()
    timestamp = {"gap": 12.0, "seek": 9.9}.get(pause, 10.1)
    assert scene.show(0.4, frame=replace(FACE, timestamp=timestamp)).name is None


def test_a_deleted_or_renamed_person_changes_at_the_next_frame():
    scene = Scene()
    scene.names(0.8, 0.8)
    scene.recognizer.gallery.rename("Ada", "Cy")
    assert scene.names(0.8) == ["Cy"]
    scene.recognizer.gallery.delete("Cy")
    assert scene.names(0.8) == [None]


def test_a_photograph_is_not_named_for_one_frame_that_passes():
    scene, real = Scene(), still(0)
    flat = replace(real, depth_mm=np.full(real.shape, 780))
    statuses = [scene.show(0.8, frame=frame).status for frame in (flat, flat, flat, real)]
    assert statuses == ["spoof"] * 4


def test_a_long_visit_gives_a_stranger_no_more_chances_than_a_glance():
    scene = Scene()
    assert set(scene.names(*[0.4] * 40, *[0.52] * 8)) == {None}
    assert scene.names(*[0.8] * 4)[-1] == "Ada"


def test_a_frame_without_depth_keeps_a_name_and_gives_none():
    known, new = Scene(), Scene()
    assert known.show(0.8, frame=still(0)).liveness == "passed"
    kept = known.show(0.8)
    assert (kept.name, kept.liveness) == ("Ada", "not_checked")
    refused = new.show(0.8, frame=replace(FACE, depth_dropped=True))
    assert (refused.name, refused.status) == (None, "low_quality")
    assert "without its depth" in refused.reason


@pytest.mark.parametrize("is_looked_for", [False, True])
def test_a_second_face_is_picked_up_and_the_first_keeps_its_track(is_looked_for):
    scene = Scene()
    alone, pair = (Frame(np.hstack([FACE.color, each.color])) for each in (EMPTY, still(1)))
    track = scene.show(0.8, frame=alone).track
    if is_looked_for:
        assert [scene.recognizer.glimpses_newcomer(each) for each in (alone, pair)] == [False, True]
    for _ in range(1 if is_looked_for else DETECTION_INTERVAL):
        results = scene.recognizer.identify(pair)
    left, right = sorted(results, key=lambda result: result.face.box.x)
    assert (left.track, left.name, right.track > track) == (track, "Ada", True)


def test_depth_noise_is_seldom_taken_for_a_cut():
    tracker, demo, jumps = Tracker(FaceFinder()), DemoSource(), []
    for index in range(168, 181):  # the last frame is the next person's first
        tracker.update(demo.read(index, Use.DEPTH).frame)
        jumps.append(tracker.tracks[0].jumped)
        tracker.tracks[0].jumped = False
    assert sum(jumps[1:-1]) <= 3
    assert jumps[-1]


def test_the_built_in_model_follows_people_who_swap_places():
    model, gallery = open_model(), Gallery()
    for person, name in enumerate(("Ada", "Bo")):
        Enroller(model, gallery).enrol(name, still(person))
    recognizer = Recognizer(model, gallery, tracking=True)
    video = [still(person, yaw=yaw) for person in (0, 1, 0) for yaw in (4, 6, 8)]
    names = [recognizer.identify(frame)[0].name for frame in video]
    assert names == ["Ada"] * 3 + ["Bo"] * 3 + ["Ada"] * 3
