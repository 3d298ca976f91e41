from types import SimpleNamespace

import pytest

from rgbd_app.enrolment.demo_gallery import demo_gallery_path
from rgbd_app.imaging.frame import Box
from rgbd_app.live import visit_file
from rgbd_app.live.gallery_logs import GalleryLogs
from rgbd_app.recognition.result import FaceResult, Status


@pytest.fixture
def failures():
    return []


@pytest.fixture
def logs(failures):
    made = GalleryLogs(failures.append)
    yield made
    made.stop_writing()


def see(log, name):
    face = SimpleNamespace(box=Box(0, 0, 99, 99))
    log.note([FaceResult(face, status=Status.RECOGNIZED, name=name)], name, None)


def test_only_the_rows_of_real_people_who_are_not_forgotten_would_be_lost(logs, tmp_path):
    see(logs[demo_gallery_path().absolute()], "Demo Amber")
    see(logs[tmp_path / "a.db"], "Ada")
    see(logs[tmp_path / "b.db"], "Bo")
    logs.forget({"Ada"})
    assert logs.unexported() == [logs[tmp_path / "b.db"]]


def test_clearing_a_log_leaves_its_rows_in_the_file(logs, tmp_path):
    gallery, path = tmp_path / "a.db", tmp_path / "visits.csv"
    logs.start_writing(path, gallery)
    see(logs[gallery], "Ada")
    logs.clear(gallery)
    assert (logs.file, logs[gallery].visits) == (None, [])
    assert b"Ada" in path.read_bytes()


def test_a_failed_write_is_reported_once_and_tried_again(logs, failures, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("A spreadsheet holds the file.")

    gallery, path = tmp_path / "a.db", tmp_path / "visits.csv"
    logs.start_writing(path, gallery)
    see(logs[gallery], "Ada")
    with monkeypatch.context() as patch:
        patch.setattr(visit_file, "write_visits", refuse)
        assert logs.unexported() == logs.unexported() == [logs[gallery]]
    assert len(failures) == 1
    assert logs.unexported() == []
    assert b"Ada" in path.read_bytes()
