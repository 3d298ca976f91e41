"""The live loop with the real recogniser, on the demo's generated people."""

import threading
from dataclasses import replace
from functools import cache
from time import monotonic, sleep

import numpy as np
import pytest

from rgbd_app.enrolment.enroller import Enroller
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame, Use
from rgbd_app.live.answering import Answerer, Question, Settings
from rgbd_app.live.loop import LiveLoop
from rgbd_app.model.model import Model
from rgbd_app.model.store import open_model
from rgbd_app.sources.base import Reading
from rgbd_app.sources.demo import DemoSource
from rgbd_app.sources.playback.feed import Delivery, ReplayFeed, SensorFeed
from tests.support.feeds import HandSensor, ListReplay, grey

FIRST, SECOND = 84, 90  # the demo cuts from one person to another at frame 90


@cache
def demo(index):
    return DemoSource().read(index).frame


class Screen:
    """Shows one frame of a sensor at a time, so that none is dropped."""

    def __init__(self, feed, settings):
        self._ready, self.settings = threading.Semaphore(0), settings
        self.loop = LiveLoop(feed, settings, self._ready.release)

    def next(self):
        while True:
            assert self._ready.acquire(timeout=120)
            if update := self.loop.take():
                return update

    def show(self, frame):
        self.loop.feed.source.give(frame)
        return self.next()


@pytest.fixture
def watch(monkeypatch):
    """A busy machine must not look like a fault."""
    monkeypatch.setattr("rgbd_app.live.loop._OLDEST_ANSWER_S", 1e3)
    monkeypatch.setattr("rgbd_app.sources.playback.feed._STALL_S", 1e3)
    settings = Settings(model=open_model("dense"), gallery=Gallery())
    enroller = Enroller(settings.model, settings.gallery, force=True)
    enroller.enrol("First", demo(FIRST - 1))
    enroller.enrol("Second", demo(SECOND + 1))
    threads, screens = set(threading.enumerate()), []

    def start(feed=None):
        screens.append(Screen(feed or SensorFeed(HandSensor(), Use.RGBD), settings))
        return screens[-1]

    yield start
    for screen in screens:
        screen.loop.stop()
        screen.loop.join(60)
    assert set(threading.enumerate()) == threads


def names(update):
    return [result.name for result in update.results]


def test_frames_go_on_with_their_name_while_a_recognition_is_under_way(watch, monkeypatch):
    screen = watch()
    first = screen.show(demo(FIRST))
    busy, go_on, encode = threading.Event(), threading.Event(), Model.encode

    def held(*arguments):
        busy.set()
        go_on.wait(120)
        return encode(*arguments)

    monkeypatch.setattr(Model, "encode", held)
    screen.show(demo(FIRST + 1))
    assert busy.wait(120)
    later = [screen.show(demo(FIRST + step)) for step in (2, 3, 4)]
    go_on.set()
    assert all(names(each) == ["First"] and each.answers is first.answers for each in later)
    assert len({each.results[0].face.box for each in later}) == 3
    assert all(each.pictures.canonical is not None for each in later)


def test_a_name_never_passes_to_the_next_face_in_its_place_or_outlives_the_face(watch):
    screen = watch()
    shown = [names(screen.show(demo(index))) for index in range(SECOND - 3, SECOND + 2)]
    assert shown == [["First"]] * 3 + [["Second"]] * 2
    assert names(screen.show(grey())) == []


def test_one_changed_face_loses_its_name_at_once_and_does_not_hold_up_the_other(watch):
    screen, other = watch(), demo(FIRST).color[:, ::-1]
    before, after = (Frame(np.hstack([demo(i).color, other])) for i in (SECOND, FIRST))
    first = screen.show(before)
    assert len(first.results) == 2 and "Second" in names(first)
    update = screen.show(after)
    assert update.answers is first.answers and len(update.results) == 1
    while len(update.results) == 1:
        assert "Second" not in names(update)
        update = screen.show(after)
    assert "Second" not in names(update)


@pytest.mark.parametrize("hidden", [FIRST + 1, SECOND])
def test_a_cut_among_the_frames_that_a_wait_hid_is_noticed(watch, hidden):
    screen = watch()
    first, reading = screen.show(demo(FIRST)), Reading(hidden, demo(hidden))
    screen.loop.feed.missed.append(replace(first.delivery, reading=reading, started=monotonic()))
    sleep(0.05)  # longer than a tick of Windows' clock
    assert (screen.show(demo(FIRST + 2)).answers is first.answers) == (hidden != SECOND)


@pytest.mark.parametrize("busy", [False, True])
def test_only_a_busy_machine_rests_from_a_settled_face(watch, monkeypatch, busy):
    monkeypatch.setattr("rgbd_app.live.answering._REST_S", 1e3)
    answerer, settings = Answerer(str, marks=False), watch().settings

    def is_answered(number, frame):
        delivery = Delivery(Reading(number, frame), Use.RGB, 0, 0)
        answerer.consider(Question(number, delivery, frame, settings, busy=busy))
        return answerer.latest.question.number == number

    color = demo(FIRST).color
    alone, pair = (Frame(np.hstack([color, each])) for each in (color * 0, demo(SECOND).color))
    assert [is_answered(number, alone) for number in range(7)] == [True] * 5 + [not busy] * 2
    assert is_answered(7, pair) and len(answerer.latest.results) == 2


def test_a_deleted_person_is_not_named_again_once_the_loop_is_told(watch):
    screen = watch()
    assert names(screen.show(demo(FIRST))) == ["First"]
    model, gallery = screen.settings.model, screen.settings.gallery
    gallery.delete("First")
    screen.loop.configure(Settings(model=model, gallery=gallery))
    (result,) = screen.show(demo(FIRST + 1)).results
    assert [candidate.name for candidate in result.candidates] == ["Second"]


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
    assert (failed.error, failed.frame, failed.results) == ("division by zero", demo(FIRST), [])
    screen.loop.feed.step(-1)
    assert names(screen.next()) == ["First"]
