from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from rgbd_app.enrolment.collector import Collector
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.store import open_model
from rgbd_app.recognition.recognizer import Recognizer
from tests.support.command import still

EMPTY = Frame(np.full_like(still(0).color, 150))


@pytest.fixture
def collect():
    model = open_model()
    recognizer = Recognizer(model, Gallery(), tracking=True)

    def offer_all(frames, **options):
        collector = Collector(model, **options)
        for frame in frames:
            collector.offer(frame, recognizer.identify(frame))
        return collector

    return offer_all


def test_views_differ_and_stop_at_the_number_wanted(collect):
    collector = collect([still(0, yaw=yaw) for yaw in (0, 1, 4, 8, 12, 16, 20, 24)], wanted=3)
    assert (len(collector.views), collector.done, collector.problem) == (3, True, None)
    for first, second in combinations(collector.views, 2):
        assert np.hypot(*np.subtract(first.angles, second.angles)[:2]) >= 6
    collector.discard(1)
    assert not collector.done


@pytest.mark.parametrize("frames", [1, 3])
def test_someone_who_holds_still_is_asked_to_turn(collect, frames):
    collector = collect([still(0)] * frames)
    assert len(collector.views) == 1
    assert collector.problem.startswith("Turn your head")


@pytest.mark.parametrize("force", [False, True])
def test_a_second_person_is_never_taken(collect, force):
    collector = collect([still(0), still(1, yaw=12), still(1, yaw=16)], force=force)
    assert len(collector.views) == 1
    assert "does not look like" in collector.problem


def test_two_people_in_view_are_refused(collect):
    collector = collect([Frame(np.hstack([still(0).color, still(1).color]))])
    assert collector.views == []
    assert "several faces" in collector.problem


def test_time_is_the_frames_own_and_a_stall_does_not_count(collect):
    def empty_at(*times):
        return [replace(EMPTY, timestamp=time) for time in times]

    assert not collect(empty_at(0, 100), timeout_s=1).timed_out
    collector = collect(empty_at(0, 0.4, 0.8, 1.2), timeout_s=1)
    assert collector.timed_out
    assert collector.problem.startswith("No face")
