import csv
from datetime import datetime
from types import SimpleNamespace

import pytest

from rgbd_app import outputs
from rgbd_app.errors import InputError
from rgbd_app.face.checks import Liveness
from rgbd_app.imaging.frame import Box
from rgbd_app.live.visit_file import VisitFile, write_visits
from rgbd_app.live.visits import VisitLog
from rgbd_app.recognition.result import FaceResult, Status
from tests.support.galleries import candidate

UNNAMED = {
    "?": {},
    "pending": {"is_pending": True},
    "poor": {"status": Status.LOW_QUALITY},
    "spoof": {"status": Status.SPOOF, "liveness": Liveness.FAILED},
}


def result(who, track=None, x=0):
    named = {"status": Status.RECOGNIZED, "name": who, "candidates": (candidate(who),)}
    return FaceResult(
        SimpleNamespace(box=Box(x, 0, 99, 99)), track=track, **UNNAMED.get(who, named)
    )


def log_of(*spans, **options):
    """Video at one frame in 0.1 s. A span is a first and a last frame, and `result`'s arguments."""
    log = VisitLog()
    for frame in range(max(span[1] for span in spans) + 1):
        results = [result(*rest) for first, last, *rest in spans if first <= frame <= last]
        log.note(results, "door", frame / 10, **options)
    return log


def rows(log):
    return [(each.name, round(each.start * 10), round(each.end * 10)) for each in log.visits]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("spans", "name"),
    [
        ([(0, 2, "pending", 1), (3, 20, "?", 1), (21, 99, "Ada", 1)], "Ada"),
        ([(0, 20, "Ada", 1), (40, 99, "Ada", 2, 900)], "Ada"),
        ([(0, 9, "Ada", 1), (20, 90, "?", 2), (91, 99, "Ada", 2)], "Ada"),
        ([(0, 9, "poor", 1), (20, 80, "Ada", 2), (90, 99, "poor", 3)], "Ada"),
        ([(0, 9, "Ada", 1), (10, 11, "spoof", 1), (12, 99, "Ada", 1)], "Ada"),
        ([(0, 20, "?", 1), (30, 60, "?", 2, 50), (70, 99, "?", 3, 100)], None),
        ([(0, 40, "Ada"), (41, 42, "?"), (43, 99, "Ada")], "Ada"),
    ],
)
def test_one_person_gives_one_visit_from_their_arrival(spans, name):
    log = log_of(*spans)
    assert rows(log) == [(name, 0, 99)]
    log.note([], "door", 60)
    assert rows(log) == [(name, 0, 99)]
    assert not log.recent
    assert log.visits[0].liveness is not Liveness.FAILED


@pytest.mark.parametrize(
    "spans",
    [
        [(0, 9, "Ada", 1), (50, 60, "Ada", 2)],
        [(0, 9, "Ada", 1), (10, 20, "Bo", 1)],
        [(0, 9, "Ada", 1), (10, 20, "?", 2)],
        [(0, 9, "?", 1), (10, 20, "Ada", 2)],
        [(0, 9, "?", 1), (10, 20, "?", 2)],
        [(0, 9, "?", 1), (20, 30, "?", 2, 500)],
        [(0, 99, "?", 1), (5, 15, "?", 2, 100)],
        [(0, 9, "Ada", 1), (10, 20, "spoof", 1)],
    ],
)
def test_another_person_or_a_return_is_another_visit(spans):
    expected = [(None if who in UNNAMED else who, first, last) for first, last, who, *_ in spans]
    assert rows(log_of(*spans)) == expected


def test_a_spoof_fails_liveness_and_a_face_not_yet_judged_has_no_row():
    (visit,) = log_of((0, 9, "?", 1), (10, 20, "spoof", 1), (0, 20, "pending", 2, 500)).visits
    assert (visit.name, visit.start, visit.liveness) == (None, 0, "failed")


def test_each_still_is_a_visit_but_judging_it_again_is_not():
    log = VisitLog()
    for who, still in [("?", "a"), ("Ada", "a"), ("Ada", "a"), ("Ada", "b")]:
        log.note([result(who)], still, None)
    assert [(v.name, v.source, v.start) for v in log.visits] == [
        ("Ada", "a", None),
        ("Ada", "b", None),
    ]


def test_a_long_run_keeps_every_row_and_few_tracks():
    log = VisitLog()
    for n in range(2000):
        log.note([result("Ada", -1 - n // 2, 900), result(f"P{n}", n)], "door", float(n))
        assert len(log.recent) < 12
    log.mark_exported(log.visits[:-1])
    assert len(log.visits) == 2001
    assert [each.name for each in log.unexported] == ["P1999"]


def test_the_file_follows_arrivals_renaming_and_deleting(tmp_path):
    log = log_of((0, 9, "Ada", 1), (0, 9, "Bo", 2, 500), (50, 60, "Bo", 3))
    file = VisitFile(tmp_path / "visits.csv", log)
    file.flush()
    assert [row[0] for row in read(file.path)] == ["name", "Ada", "Bo", "Bo"]
    log.rename("Ada", "Al")
    log.forget({"Bo"})
    log.note([result("Cy", 4)], "door", 7)
    file.close()
    assert [row[0] for row in read(file.path)] == ["name", "Al", "Cy"]
    assert not log.unexported


def test_rows_that_could_not_be_written_are_still_unexported(tmp_path):
    file = VisitFile(tmp_path / "visits.csv", log := log_of((0, 9, "Ada", 1)))
    file.path.write_text("mine")
    with pytest.raises(InputError):
        file.close()
    assert (file.path.read_text(), len(log.unexported)) == ("mine", 1)


def test_a_file_holds_no_formula_and_a_sensors_times_are_the_clocks(tmp_path):
    spans = (0, 5, "=1+1", 1), (2, 15, "?", 2, 500)
    write_visits(log_of(*spans).visits, path := tmp_path / "visits.csv")
    assert read(path) == [
        ["name", "start", "end", "score", "source", "liveness"],
        ["'=1+1", "0.000", "0.500", "0.750", "door", "not_checked"],
        ["", "0.200", "1.500", "", "door", "not_checked"],
    ]
    log = VisitLog()
    log.note([result("Ada", 1)], "azure", 1.8e9, is_clock=True)
    write_visits(log.visits, path)
    start = datetime.fromisoformat(read(path)[1][1])
    assert start.tzinfo and start.timestamp() == 1.8e9


def test_a_log_that_an_earlier_release_exported_is_still_known(tmp_path):
    (old := tmp_path / "log.csv").write_text("time,name,score,source,frame,liveness\n", "utf-8-sig")
    assert outputs.kind_of(old) is outputs.LOG
