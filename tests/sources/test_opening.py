from pathlib import Path

import pytest

from rgbd_app.errors import InputError
from rgbd_app.sources.base import SourceOptions
from rgbd_app.sources.opening import open_source
from rgbd_app.sources.sensors import discovery
from tests.support.feeds import HandSensor, grey
from tests.support.trees import write_manifest_tree


def test_a_bad_frame_is_reported_and_the_rest_are_read(tmp_path):
    (write_manifest_tree(tmp_path, people=1) / "p0/1_depth.png").write_text("not an image")
    source = open_source(str(tmp_path))
    readings = [source.read(index) for index in range(len(source))]
    assert [reading.frame is None for reading in readings] == [False, True, False]
    assert "1_depth.png" in readings[1].error
    assert readings[1].labels.subject == "p0"


def test_options_pick_from_a_data_set(tmp_path):
    folder = write_manifest_tree(tmp_path, people=2, views=2)
    source = open_source(str(folder), SourceOptions(condition="neutral"))
    assert [source.labels(index).subject for index in range(len(source))] == ["p0", "p1"]


def test_video_plays_at_the_pace_of_its_timestamps(tmp_path):
    (tmp_path / "manifest.csv").write_text("color,timestamp\na,0\nb,0.2\nc,0.4\nd,9\n")
    assert open_source(str(tmp_path)).fps == pytest.approx(5)


def test_a_rotated_sensor_ends_its_readings_and_says_so_when_it_is_closed(monkeypatch):
    sensor = HandSensor()
    sensor.wait_until_streaming = lambda: None
    sensor.give(grey())
    monkeypatch.setattr(discovery, "open_sensor", lambda *_: sensor)
    source = open_source("azure", SourceOptions(rotate=90))
    readings = iter(source)
    assert next(readings).frame and not source.is_closed
    sensor.is_closed = True
    assert source.is_closed and list(readings) == []


def test_the_word_demo_wins_over_a_folder_of_that_name(tmp_path, monkeypatch):
    write_manifest_tree(tmp_path / "demo", people=1, views=1)
    monkeypatch.chdir(tmp_path)
    assert open_source("demo").is_synthetic
    assert not open_source("./demo").is_synthetic
    assert not open_source(Path("demo")).is_synthetic


@pytest.mark.parametrize("spec", ["", "nowhere", "azure:x", "~nobody-at-all/x", "x" * 5000])
def test_an_unknown_source_lists_what_can_be_opened(spec):
    with pytest.raises(InputError, match=r"give a path, demo, azure, .* or "):
        open_source(spec)
