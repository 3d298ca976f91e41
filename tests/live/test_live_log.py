import csv
from datetime import UTC, datetime, timedelta

from rgbd_app.live.log import SightingLog, write_sightings
from rgbd_app.recognition.result import FaceResult
from tests.support.galleries import candidate

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def answer(name, first=None, threshold=0.5):
    return [FaceResult(None, name=name, candidates=(candidate(first or name, threshold),))]


def log_of(*seen, still=False):
    log = SightingLog()
    for name, seconds, frame in seen:
        log.note(answer(name), NOON + timedelta(seconds=seconds), "door", frame, still=still)
    return log


def rows(log):
    return [(each.name, each.frame) for each in log.sightings]


def test_no_row_is_dropped_and_those_after_an_export_are_unexported():
    log = log_of(*(("Ann", n, n) for n in range(10_001)), still=True)
    log.mark_exported(log.sightings[:-1])
    assert len(log.sightings) == 10_001
    assert [each.frame for each in log.unexported] == [10_000]


def test_a_visit_is_one_row_and_a_return_is_another():
    log = log_of(("Ada", 0, 0), ("Ada", 2, 60), ("Bo", 3, 90), ("Ada", 4, 120), ("Ada", 9, 270))
    assert rows(log) == [("Ada", 0), ("Bo", 90), ("Ada", 270)]


def test_a_pause_is_no_absence():
    assert rows(log_of(("Ada", 0, 5), ("Ada", 60, 6))) == [("Ada", 5)]


def test_each_still_is_a_visit_but_judging_it_again_is_not():
    log = log_of(("Ada", 0, 0), ("Ada", 60, 0), ("Ada", 61, 1), still=True)
    assert rows(log) == [("Ada", 0), ("Ada", 1)]


def test_the_log_follows_renaming_and_deleting():
    log = log_of(("Ada", 0, 0), ("Bo", 1, 1))
    log.rename("Ada", "Al")
    log.forget({"Bo"})
    assert not log.note(answer("Al"), NOON, "door", 2, still=False)
    assert rows(log) == [("Al", 0)]


def test_an_export_holds_no_formula(tmp_path):
    write_sightings(log_of(("=1+1", 0, 7), ('李,"雷"', 1, 8)).sightings, tmp_path / "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["time", "name", "score", "source", "frame", "liveness"],
            ["2026-03-01T12:00:00+00:00", "'=1+1", "0.750", "door", "7", "not_checked"],
            ["2026-03-01T12:00:01+00:00", '李,"雷"', "0.750", "door", "8", "not_checked"],
        ]
