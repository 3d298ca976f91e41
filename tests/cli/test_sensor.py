"""The commands' side of a live source, on a scripted sensor."""

from dataclasses import replace

import pytest

from rgbd_app.sources import opening
from rgbd_app.sources.base import Reading, Sensor
from tests.support.command import enrolled, refusal, run, still


class Scripted(Sensor):
    """Gives a face at each yaw in turn, is unplugged at each None, and then stays silent."""

    name, is_closed = "The scripted sensor", False

    def __init__(self, yaws):
        self._yaws = enumerate(yaws)

    def wait_until_streaming(self):
        pass

    def next(self, timeout_s, use, *, newest=True):
        index, yaw = next(self._yaws, (0, None))
        self.problem = "It is unplugged." if yaw is None else None
        if yaw is None:
            return None
        return Reading(index, replace(still(0, yaw=yaw).only(use), timestamp=index / 10))

    def close(self):
        self.is_closed = True


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*yaws):
        sensor = Scripted(yaws)
        monkeypatch.setattr(opening, "open_source", lambda *_: sensor)
        return sensor

    return plug


def test_identify_outlasts_an_unplugging_and_says_so_once(plug_in):
    sensor = plug_in(4, None, None, 6, 8)
    outcome = run("identify", "azure", "--json", "--frames", 2)
    assert [line["frame"] for line in outcome.lines] == [0, 3]
    assert outcome.err.count("It is unplugged.") == 1
    assert sensor.is_closed


def test_enrolment_says_how_to_move(plug_in):
    plug_in(0, 1, 4, 8, 12)
    assert "Turn your head" in run("enroll", "azure", "--name", "Ada", "--frames", 5).err
    assert enrolled()["Ada"] >= 2


def test_a_sensor_that_falls_silent_ends_the_enrolment_with_the_views_it_gave(plug_in, monkeypatch):
    monkeypatch.setattr("rgbd_app.enrolment.session.PATIENCE_S", 0.05)
    plug_in()
    assert "gave no frame" in refusal("enroll", "azure", "--name", "Ada")
    plug_in(0)
    assert "sent nothing" in run("enroll", "azure", "--name", "Ada").err
    assert enrolled() == {"Ada": 1}
