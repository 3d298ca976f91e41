"""The live loop with the real recogniser, on the demo's generated people."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.face.face import Face
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.live.frame_recognition import LiveSettings
from rgbd_app.live.loop import LiveLoop
from rgbd_app.live.recognising import chosen_first
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.recognition.result import FaceResult
from rgbd_app.recognition.scheduling import Scheduler
from rgbd_app.recognition.tracking import Tracker
from rgbd_app.sources.base import SensorState
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.playback.feed import ReplayFeed, SensorFeed
from tests.support.feeds import HandSensor, ListReplay, grey

FIRST, SECOND = 84, 90  # the demo cuts from one person to another at frame 90


@cache
def demo(index):
    return DemoSource().read(index).frame


class Screen:
    """Shows one frame of a sensor at a time, so that none is dropped."""

    def __init__(self, feed, settings):
        self._ready, self.settings = threading.Semaphore(0), settings
        self._time, self.logged = 0.0, []
        self.loop = LiveLoop(feed, settings, self._ready.release, self._explain)

    def _explain(self, error):
        self.logged.append(error)
        return str(error)

    def next(self):
        while True:
            assert self._ready.acquire(timeout=120)
            if update := self.loop.take():
                return update

    def show(self, frame):
        """The first update with this frame, whose time is set to follow the last one's."""
        self._time += 1 / 30
        self.loop.feed.source.give(replace(frame, timestamp=self._time))
        return self.until(lambda update: update.frame and update.frame.timestamp == self._time)

    def until(self, is_wanted):
        while not is_wanted(update := self.next()):
            pass
        return update

    def settled(self, frame):
        """The names in this frame once the worker has judged its faces."""
        update = self.show(frame)
        while any(result.is_pending for result in update.results):
            update = self.next()
        return names(update)


class PatientSensor(HandSensor):
    """Always counts as connecting, so that a pause on a busy machine is not taken for a stall."""

    def give(self, frame):
        super().give(frame)
        self.state = SensorState.CONNECTING


@pytest.fixture
def watch():
    settings = LiveSettings(model=open_model("dense"), gallery=Gallery())
    enroller = Enroller(settings.model, settings.gallery, force=True)
    enroller.enrol("First", demo(FIRST - 1))
    enroller.enrol("Second", demo(SECOND + 1))
    threads, screens = set(threading.enumerate()), []

    def start(feed=None):
        screens.append(Screen(feed or SensorFeed(PatientSensor(), Use.RGBD), settings))
        return screens[-1]

    yield start
    for screen in screens:
        screen.loop.stop()
        screen.loop.join(60)
    assert set(threading.enumerate()) == threads


def names(update):
    return [result.name for result in update.results]


@contextmanager
def worker_held(monkeypatch):
    """Yields an event that is set once the worker is stuck in a job."""
    busy, go_on, encode = threading.Event(), threading.Event(), Model.encode

    def held(*arguments):
        busy.set()
        go_on.wait(120)
        return encode(*arguments)

    monkeypatch.setattr(Model, "encode", held)
    try:
        yield busy
    finally:
        go_on.set()


def test_frames_go_on_with_their_name_while_a_recognition_is_under_way(watch, monkeypatch):
    screen = watch()
    screen.loop.configure(replace(screen.settings, enrolling=True))  # every frame is then due
    first = screen.show(demo(FIRST))
    with worker_held(monkeypatch) as busy:
        screen.show(demo(FIRST + 1))
        assert busy.wait(120)
        later = [screen.show(demo(FIRST + step)) for step in (2, 3, 4)]
    assert all(names(each) == ["First"] and each.recognition is first.recognition for each in later)
    assert len({each.results[0].face.box for each in later}) == 3


def test_a_name_never_passes_to_the_next_face_in_its_place_or_outlives_the_face(watch, monkeypatch):
    screen = watch()
    assert [names(screen.show(demo(index))) for index in (SECOND - 2, SECOND - 1)] == [
        ["First"]
    ] * 2
    with worker_held(monkeypatch):
        cut = screen.show(demo(SECOND))
        assert names(cut) == [None] and cut.recognition and not cut.chosen_recognition
    assert names(screen.until(lambda update: any(names(update)))) == ["Second"]  # with no new frame
    assert names(screen.show(grey())) == []


def test_one_changed_face_does_not_hold_up_the_other(watch, monkeypatch):
    screen, stays = watch(), demo(SECOND).color
    before, after = (Frame(np.hstack([demo(i).color, stays])) for i in (FIRST, 200))
    assert set(screen.settled(before)) == {"First", "Second"}
    with worker_held(monkeypatch):
        assert set(names(screen.show(after))) == {None, "Second"}


def test_the_worker_finishes_its_job_while_the_next_frame_is_being_tracked(watch, monkeypatch):
    screen, tracking, judged = watch(), threading.Event(), threading.Event()
    update, accept, in_time = Tracker.update, Scheduler.accept, []

    def slow(*arguments, **options):
        tracking.set()
        in_time.append(judged.wait(20))
        return update(*arguments, **options)

    screen.show(demo(SECOND - 1))
    with worker_held(monkeypatch) as busy:
        screen.show(demo(SECOND))
        assert busy.wait(120)
        monkeypatch.setattr(Tracker, "update", slow)
        monkeypatch.setattr(Scheduler, "accept", lambda *given: (accept(*given), judged.set())[0])
        screen.loop.feed.source.give(replace(demo(SECOND + 1), timestamp=0.1))
        assert tracking.wait(120)
    screen.until(lambda update: update.frame.timestamp == 0.1)
    assert in_time == [True]


def test_a_deleted_person_is_not_named_again_once_the_loop_is_told(watch):
    screen = watch()
    assert names(screen.show(demo(FIRST))) == ["First"]
    screen.settings.gallery.delete("First")
    screen.loop.configure(replace(screen.settings, gallery_changes=1))
    assert screen.settled(demo(FIRST + 1)) == [None]


def test_a_change_of_view_keeps_the_tracks_and_their_answers(watch, monkeypatch):
    screen = watch()
    (before,) = screen.show(demo(FIRST)).results
    screen.loop.configure(replace(screen.settings, frontal=True))
    with worker_held(monkeypatch):
        (after,) = screen.show(demo(FIRST + 1)).results
    assert (after.track, after.name) == (before.track, "First")


def test_a_failure_in_the_worker_is_shown_and_it_carries_on(watch, monkeypatch):
    screen = watch()
    screen.show(demo(SECOND - 1))
    with monkeypatch.context() as patch:
        patch.setattr(Model, "encode", lambda *_: 1 / 0)
        update = screen.show(demo(SECOND))
        update = update if update.error else screen.until(lambda update: update.error)
        assert all(screen.show(demo(SECOND + step)).error for step in (1, 2))
    assert (update.error, names(update)) == ("division by zero", [None])
    assert names(screen.until(lambda update: not update.error)) == ["Second"]


def test_a_failure_in_every_frame_is_logged_once(watch, monkeypatch):
    monkeypatch.setattr("rgbd_app.live.loop.PictureMaker.make", lambda *_, **__: 1 / 0)
    screen = watch()
    assert [screen.show(grey()).error for _ in range(3)] == ["division by zero"] * 3
    assert len(screen.logged) == 1


def test_pausing_shows_the_present_frame_whole_though_it_was_shown_while_playing(watch):
    screen = watch()
    assert screen.show(demo(FIRST)).pictures.is_fitting
    screen.loop.feed.pause()
    paused = screen.until(lambda update: update.delivery.alone)
    assert paused.pictures.canonical is not None and names(paused) == ["First"]


def test_a_paused_replay_delivers_its_frame_as_a_seek_to_it_would():
    """The seek bar asks for nothing when it is set to where the replay has just got to."""
    feed = ReplayFeed(ListReplay([grey()] * 3), Use.RGBD)
    with ThreadPoolExecutor(2) as threads:
        threads.submit(feed.run, str)
        try:
            assert not threads.submit(feed.out.take).result(120).alone
            feed.pause()
            paused = threads.submit(feed.out.take).result(120)
        finally:
            feed.stop()
    assert paused and (paused.reading.index, paused.alone) == (0, True)


def test_a_locked_gallery_holds_up_neither_the_launch_nor_the_first_frame(watch):
    screen = watch()
    with closing(sqlite3.connect(screen.settings.gallery.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        Gallery(waits=False)
        first = screen.show(demo(FIRST))
        assert first.results[0].is_pending and not first.error
    assert names(screen.until(lambda update: any(names(update)))) == ["First"]


@pytest.mark.parametrize(("side", "tracks"), [(105, [1, 2]), (130, [2, 1])])
def test_the_chosen_face_gives_way_only_to_a_clearly_larger_one(side, tracks):
    results = [
        FaceResult(Face(Box(0, 0, size, size), 1, None, None), track=track)
        for track, size in ((2, side), (1, 100))
    ]
    assert [each.track for each in chosen_first(results, 1)] == tracks


def test_a_stepped_frame_has_the_same_answer_whatever_came_before(watch):
    source = ListReplay([demo(FIRST), demo(FIRST + 1), demo(FIRST + 2)])
    screen = watch(ReplayFeed(source, Use.RGBD, playing=False))
    for frames in (1, 1, -1):
        screen.loop.feed.step(frames)
    _, forwards, _, backwards = (screen.next() for _ in range(4))
    assert forwards.results[0].candidates == backwards.results[0].candidates


def test_colour_is_not_read_when_matching_with_depth(watch):
    source = ListReplay([demo(FIRST)])
    update = watch(ReplayFeed(source, Use.DEPTH, playing=False)).next()
    assert source.uses == [Use.DEPTH]
    assert update.frame.color is None
    assert update.pictures.scene is not None


def test_an_unexpected_error_is_told_with_the_picture_and_the_loop_recovers(watch, monkeypatch):
    screen = watch(ReplayFeed(ListReplay([demo(FIRST)] * 2), Use.RGBD, playing=False))
    screen.next()
    with monkeypatch.context() as patch:
        patch.setattr(Model, "encode", lambda *_: 1 / 0)
        screen.loop.feed.step(1)
        failed = screen.next()
    assert (failed.error, failed.frame, names(failed)) == ("division by zero", demo(FIRST), [None])
    screen.loop.feed.step(-1)
    assert names(screen.next()) == ["First"]
