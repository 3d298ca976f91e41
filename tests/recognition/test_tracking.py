"""The rules of tracking, on real face finding. Scores are scripted, so they hold for any model."""

from collections import Counter
from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face import checks
from rgbd_app.face.finding.appearance import AppearancePatch
from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.face.finding.tflite import Network
from rgbd_app.face.quality import Flaw
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.store import open_model
from rgbd_app.model.template import PAIRINGS, Template
from rgbd_app.recognition import scheduling
from rgbd_app.recognition.recognizer import Recognizer
from rgbd_app.recognition.tracking import Tracker
from rgbd_app.sources.demo import DemoSource
from tests.support.command import still
from tests.support.galleries import noise_view, toy_model

REAL = still(0)
FLAT = replace(REAL, depth_mm=np.full(REAL.shape, 780))
FACE, OTHER = REAL.only(Use.RGB), still(1).only(Use.RGB)
EMPTY = Frame(np.full_like(FACE.color, 150))


# With two people enrolled, a name is first given at 0.47 and kept down to 0.30.
CALIBRATION = dict.fromkeys(PAIRINGS, ScoreStatistics(0, 0.184, 0, 1))


@pytest.fixture
def eager(monkeypatch):
    """Every frame is judged. They are all alike, and only their scripted scores differ."""
    for name in "_NAMED_S", "_LEAST_UNNAMED_S":
        monkeypatch.setattr(scheduling, name, 0)


@pytest.fixture
def calls(monkeypatch):
    """How often each of the face finder's networks is run, by its name."""
    counts, run = Counter(), Network.__call__

    def counted(network, image):
        outputs = run(network, image)
        counts["mesh" if outputs[0].size == 468 * 3 else "detector"] += 1
        return outputs

    monkeypatch.setattr(Network, "__call__", counted)
    return counts


class Scene:
    """Ada and Bo are enrolled. `show` says how like each of them the face in a frame is."""

    def __init__(self, tracking=True):
        model = toy_model("scripted", CALIBRATION)
        model.encode, self.described = self._encode, 0
        gallery = Gallery()
        for seed, name in enumerate(("Ada", "Bo")):
            gallery.add(name, [noise_view(seed, vector=np.eye(4)[seed])], model)
        self.recognizer = Recognizer(model, gallery, tracking=tracking)

    def _encode(self, frame, face):
        self.described += 1
        return Template(face.use, self._vector)

    def show(self, ada, bo=0.0, *, other=0.0, frame=FACE):
        rest = np.sqrt(1 - ada**2 - bo**2 - other**2)
        self._vector = np.array([ada, bo, other, rest], np.float32)
        return next(iter(self.recognizer.identify(frame)), None)

    def names(self, *scores):
        return [self.show(score).name for score in scores]


def test_one_poor_frame_does_not_lose_a_name(eager):
    assert Scene().names(0.7, 0.7, 0.25, 0.7) == ["Ada"] * 4
    assert Scene(tracking=False).names(0.7, 0.7, 0.25, 0.7) == ["Ada", "Ada", None, "Ada"]


def test_one_lucky_frame_does_not_name_a_stranger(eager):
    assert Scene().names(0.1, 0.1, 0.6, 0.1) == [None] * 4
    assert Scene(tracking=False).names(0.1, 0.1, 0.6, 0.1) == [None, None, "Ada", None]


def test_evidence_adds_up_until_a_name_is_given(eager):
    assert Scene().names(0.3, 0.6, 0.6, 0.6) == [None, None, None, "Ada"]


def test_a_score_at_the_threshold_does_not_flicker(eager):
    assert set(Scene().names(*[0.5, 0.4] * 6)) == {"Ada"}
    assert set(Scene().names(*[0.45, 0.4] * 6)) == {None}


def test_a_name_goes_once_the_evidence_has(eager):
    assert Scene().names(0.6, *[0.25] * 8)[-1] is None


@pytest.mark.parametrize(("newcomer", "name"), [({"other": 0.9}, None), ({"bo": 0.9}, "Bo")])
def test_a_name_never_passes_to_the_next_person_in_that_spot(newcomer, name):
    scene = Scene()
    first = [scene.show(0.8) for _ in range(8)][-1]
    second = scene.show(0.1, **newcomer, frame=OTHER)
    assert (first.name, second.name) == ("Ada", name)
    assert second.track != first.track


def test_nor_to_a_lookalike_after_a_cut():
    scene = Scene()
    scene.names(0.8, 0.8)
    assert scene.show(0.4, other=0.55, frame=OTHER).name is None  # 0.76 like the frame before


def test_nor_to_someone_who_fades_in_with_no_cut():
    scene = Scene()
    scene.show(0.8)
    for share in np.linspace(0.1, 1, 10):
        frame = Frame(cv2.addWeighted(FACE.color, 1 - share, OTHER.color, share, 0))
        result = scene.show(0.1, other=0.9, frame=frame)
    assert result.name is None


@pytest.mark.parametrize("pause", ["absence", "gap", "seek", "reset"])
def test_no_name_is_carried_across_a_break(pause):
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


def test_a_photograph_is_not_named_for_one_check_that_passes():
    scene = Scene()
    statuses = [scene.show(0.8, frame=frame).status for frame in [FLAT] * 3 + [REAL] * 2]
    assert statuses == ["spoof"] * 5


def test_a_photograph_is_not_named_between_two_checks():
    scene = Scene()
    names = [scene.show(0.8, frame=frame).name for frame in (REAL, REAL, FLAT, FLAT)]
    assert names == ["Ada", "Ada", None, None]


def test_a_photograph_is_not_named_however_long_the_depth_stays_away():
    scene, frames = Scene(), [FLAT, *[FACE] * 12]
    shown = [scene.show(0.8, frame=replace(f, timestamp=n / 2)) for n, f in enumerate(frames)]
    assert {result.name for result in shown} == {None}


def test_a_moment_without_depth_keeps_a_name_and_gives_none():
    known, new = Scene(), Scene()
    assert known.show(0.8, frame=REAL).liveness == "passed"
    kept, *_, lost = (known.show(0.8) for _ in range(10))
    assert (kept.name, kept.liveness, lost.name) == ("Ada", "not_checked", None)
    refused = new.show(0.8, frame=replace(FACE, depth_dropped=True))
    assert (refused.name, refused.status) == (None, "low_quality")
    assert "without its depth" in refused.reason


def test_a_long_visit_is_judged_more_strictly_but_can_always_end_in_a_name(eager):
    scene = Scene()
    assert set(scene.names(*[0.4] * 80, *[0.52] * 8)) == {None}
    assert scene.names(*[0.8] * 8)[-1] == "Ada"


@pytest.mark.parametrize(("rate", "frames"), [(30, 5), (1, 1)])
def test_a_second_face_is_soon_found_at_any_rate_and_the_first_keeps_its_track(rate, frames):
    scene = Scene()
    alone, pair = (np.hstack([FACE.color, each.color]) for each in (EMPTY, OTHER))
    track = scene.show(0.8, frame=Frame(alone, timestamp=0)).track
    for number in range(frames):
        results = scene.recognizer.identify(Frame(pair, timestamp=(number + 1) / rate))
    left, right = sorted(results, key=lambda result: result.face.box.x)
    assert (left.track, left.name, right.track > track) == (track, "Ada", True)


def test_a_small_newcomer_to_a_large_picture_is_found_within_half_a_second():
    scene, room = Scene(), np.full((1080, 1920, 3), 150, np.uint8)
    scene.show(0.8, frame=Frame(room))
    (height,) = (face.box.height for face in FaceFinder().find(FACE))
    small = cv2.resize(
        FACE.color, None, fx=52 / height, fy=52 / height, interpolation=cv2.INTER_AREA
    )
    room[800 : 800 + small.shape[0], 1500 : 1500 + small.shape[1]] = small
    assert [scene.show(0.8, frame=Frame(room)) for _ in range(15)][-1].name == "Ada"


def test_the_work_in_a_second_of_video_is_bounded(calls):
    scene, room = Scene(), np.full((720, 1280, 3), 150, np.uint8)
    room[200 : 200 + FACE.shape[0], 300 : 300 + FACE.shape[1]] = FACE.color
    scene.show(0.8, frame=Frame(room))
    each_frame = []
    for number in range(1, 31):
        calls.clear()
        result = scene.show(0.8, frame=Frame(np.roll(room, 3 * number, axis=1)))
        each_frame.append(calls.copy())
        assert result.name == "Ada"
    in_all = sum(each_frame, Counter())
    assert max(each["detector"] for each in each_frame) <= 2
    assert (in_all["detector"] <= 16, in_all["mesh"] <= 12, scene.described <= 2) == (True,) * 3


def test_a_face_that_cannot_be_named_is_not_described_again_until_it_can(eager, monkeypatch):
    scene = Scene()
    with monkeypatch.context() as patched:
        patched.setattr(checks, "find_flaw", lambda *_, **__: Flaw.TURNED_AWAY)
        turned = [scene.show(0.8) for _ in range(10)]
    assert {(each.status, each.candidates[0].name) for each in turned} == {("low_quality", "Ada")}
    assert scene.described == 1
    assert scene.show(0.8).name == "Ada"


def test_a_name_is_confirmed_without_the_depth_unless_the_picture_is_not_enough(eager):
    scene = Scene()
    results = [scene.show(score, frame=REAL) for score in (0.8, 0.8)]
    assert [each.template.use for each in results] == [Use.RGBD, Use.RGB]
    assert scene.show(0, 0.8, frame=REAL).template.use is Use.RGBD


def test_a_face_that_pulls_a_grimace_is_not_taken_for_someone_else():
    (face,) = FaceFinder().find(FACE)
    rows, columns = np.indices(FACE.shape, np.float32)
    reach = np.float32(face.box.width / 30)
    across, down = (reach * np.sin(each / (3 * reach)) for each in (rows, columns))
    grimace = Frame(cv2.remap(FACE.color, columns + across, rows + down, cv2.INTER_LINEAR))
    tracker = Tracker(FaceFinder())
    (before,), (after,) = (tracker.update(frame).tracks for frame in (FACE, grimace))
    assert not after.patch.is_like(before.patch)
    assert (after.key, after.breaks) == (before.key, 0)


def test_every_cut_between_real_people_in_one_room_is_noticed(data):
    finder, samples = FaceFinder(), open_dataset(data / "kinect-dev" / "gallery.csv").samples
    frames = [each.load(Use.RGB) for each in samples]
    patches = [AppearancePatch.of(frame, finder.find(frame)[0]) for frame in frames]
    assert len(patches) == 35
    assert not any(one.follows(other) for one, other in permutations(patches, 2))


def test_depth_noise_is_seldom_taken_for_a_cut():
    tracker, demo, breaks = Tracker(FaceFinder()), DemoSource(), []
    for index in range(168, 181):  # the last frame is the next person's first
        (track,) = tracker.update(demo.read(index, Use.DEPTH).frame).tracks
        breaks.append((track.key, track.breaks))
    assert breaks[-2][1] <= 3
    assert breaks[-1] != breaks[-2]


def test_the_built_in_model_follows_people_who_swap_places():
    model, gallery = open_model(), Gallery()
    for person, name in enumerate(("Ada", "Bo")):
        Enroller(model, gallery).enrol(name, still(person))
    recognizer = Recognizer(model, gallery, tracking=True)
    video = [still(person, yaw=yaw) for person in (0, 1, 0) for yaw in (4, 6, 8)]
    names = [recognizer.identify(frame)[0].name for frame in video]
    assert names == ["Ada"] * 3 + ["Bo"] * 3 + ["Ada"] * 3
