import threading
import time
from contextlib import contextmanager

import pytest

from rgbd_app.imaging.frame import Use
from rgbd_app.sources.playback.feed import ReplayFeed, SensorFeed
from rgbd_app.sources.playback.mailbox import Mailbox
from tests.support.feeds import HandSensor, ListReplay, grey


class EverySlot(Mailbox):
    """Replaces nothing, so that a test sees all that the feed sends."""

    def put(self, item, *, keep=False):
        return super().put(item, keep=True)


@contextmanager
def running(feed, *, every=True):
    if every:
        feed.out = EverySlot()
    feed.warm_up()
    thread = threading.Thread(target=feed.run, args=[str])
    thread.start()
    try:
        yield feed
    finally:
        feed.stop()
        thread.join()


def indices(feed, count):
    return [feed.out.take().reading.index for _ in range(count)]


def replay(length=10, **options):
    return ReplayFeed(ListReplay([grey()] * length), Use.RGBD, **options)


def test_a_newer_item_replaces_a_waiting_one():
    slot = Mailbox()
    assert [slot.put(1), slot.put(2), slot.take(), slot.take(wait=False)] == [None, 1, 2, None]


def test_a_video_plays_to_its_end_in_one_run_and_its_source_is_closed():
    with running(replay(4)) as feed:
        sent = [feed.out.take() for _ in range(4)]
        assert not feed.playing
    assert [each.reading.index for each in sent] == [0, 1, 2, 3]
    assert len({each.run for each in sent}) == 1
    assert feed.source.closed


def test_a_video_that_nobody_keeps_up_with_is_not_all_decoded():
    with running(replay(40), every=False) as feed:
        assert indices(feed, 1) == [0]
        while not feed.at_end:
            time.sleep(0.01)
        while feed.out.take().reading.index != 39:
            pass
    assert len(feed.source.uses) < 40 and feed.dropped


def test_nothing_is_tracked_across_a_loop():
    feed = replay(3)
    feed.loop = True
    with running(feed):
        sent = [feed.out.take() for _ in range(5)]
    assert [each.reading.index for each in sent] == [0, 1, 2, 0, 1]
    assert sent[1].run == sent[2].run != sent[3].run


def test_fast_replay_strides_and_still_shows_the_last_frame():
    feed = replay(10)
    feed.speed = 4
    with running(feed):
        assert indices(feed, 4) == [0, 4, 8, 9]


def test_steps_are_all_shown_however_slow_the_reader_is_and_stop_at_the_ends():
    with running(replay(4, playing=False), every=False) as feed:
        for frames in (1, 1, 1, 1, -1, -9):
            feed.step(frames)
        sent = [feed.out.take() for _ in range(7)]
    assert [each.reading.index for each in sent] == [0, 1, 2, 3, 3, 2, 0]
    assert all(each.alone for each in sent)


def test_stills_play_without_loss():
    feed = ReplayFeed(ListReplay([grey()] * 20, is_video=False), Use.RGBD)
    with running(feed, every=False):
        assert indices(feed, 20) == list(range(20))


def test_stepping_and_playing_keep_to_a_selection():
    with running(replay(playing=False)) as feed:
        assert indices(feed, 1) == [0]
        feed.keep_to([2, 5, 7])
        for frames in (1, 1, -1):
            feed.step(frames)
        assert indices(feed, 3) == [2, 5, 2]
        feed.play()
        assert indices(feed, 2) == [5, 7]
        feed.play()
        assert indices(feed, 1) == [2]


def test_a_change_made_just_before_a_pause_still_reaches_the_screen():
    feed = ReplayFeed(ListReplay([grey()] * 9, fps=0.001), Use.RGBD)
    with running(feed):
        feed.out.take()
        feed.use = Use.DEPTH
        feed.repeat()
        feed.pause()
        assert feed.out.take().reading.frame.use is Use.DEPTH


@pytest.mark.parametrize("lapse", ["Damaged.", grey().only(Use.DEPTH)])
def test_a_brief_lapse_is_skipped_and_a_lasting_one_is_shown(lapse):
    frames = [grey(), lapse, grey(), *[lapse] * 7, grey()]
    with running(ReplayFeed(ListReplay(frames), Use.RGBD)) as feed:
        assert indices(feed, 5) == [0, 2, 8, 9, 10]
        assert feed.dropped == 6


def test_a_crash_in_a_source_is_told_and_the_feed_goes_on():
    source = ListReplay([KeyError("broken"), grey()])
    with running(ReplayFeed(source, Use.RGBD, playing=False)) as feed:
        assert "broken" in feed.out.take().reading.error
        feed.step(1)
        assert feed.out.take().reading.frame


def test_a_lost_sensor_is_told_and_nothing_is_tracked_across_the_gap():
    sensor = HandSensor()
    sensor.give(grey())
    with running(SensorFeed(sensor, Use.RGBD)) as feed:
        before = feed.out.take()
        sensor.fail("Unplugged.")
        while (lost := feed.out.take()).reading.error != "Unplugged.":
            assert "stopped sending" in lost.reading.error
        sensor.give(grey())
        while not (after := feed.out.take()).reading.frame:
            pass
    assert after.run != before.run
    assert sensor.closed.is_set()


def test_a_silent_sensor_is_told_before_it_admits_a_fault():
    sensor = HandSensor()
    sensor.give(grey())
    with running(SensorFeed(sensor, Use.RGBD)) as feed:
        assert feed.out.take().reading.frame
        assert "stopped sending" in feed.out.take().reading.error
