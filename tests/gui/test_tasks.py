import threading
import time

import cv2
import psutil
import pytest

from rgbd_app.gui.work.log import log_path, logger, start_log
from rgbd_app.gui.work.process import in_process
from rgbd_app.gui.work.tasks import Tasks
from tests.support import work


@pytest.fixture
def tasks():
    made = Tasks()
    yield made
    made.shutdown()


def endless(task):
    while True:
        task.progress("Waiting", 0, 0)
        time.sleep(0.01)


def test_work_runs_elsewhere_and_its_result_arrives_on_the_qt_thread(tasks, user):
    seen = []
    tasks.start(
        lambda task: threading.current_thread(),
        done=lambda worker: seen.extend([worker, threading.current_thread()]),
    )
    user.wait(lambda: not tasks.running)
    assert seen[0] is not threading.main_thread()
    assert seen[1] is threading.main_thread()


def test_cancel_stops_the_work_and_is_no_failure(tasks, user):
    seen = []
    task = tasks.start(endless, done=seen.append, failed=seen.append)
    task.cancelled.connect(lambda: seen.append("cancelled"))
    task.cancel()
    user.wait(lambda: not tasks.running)
    assert seen == ["cancelled"]
    task.cancel()  # harmless once it is over


def test_an_unexpected_error_is_a_message_and_is_logged_without_its_text(tasks, user):
    handler, messages, name = start_log(), [], "Ada" + " Lovelace"
    tasks.start(lambda task: {}[name], failed=messages.append)
    user.wait(lambda: messages)
    logger.removeHandler(handler)
    handler.close()
    assert "unexpected" in messages[0]
    assert "KeyError" in log_path().read_text()
    assert name not in log_path().read_text()


def test_nothing_is_delivered_after_shutdown(tasks, qapp):
    seen = []
    tasks.start(lambda task: 1, done=seen.append)
    tasks.shutdown(30)
    qapp.processEvents()
    assert not seen


def test_a_process_sends_progress_reports_and_its_result(tasks, user):
    seen = []
    task = tasks.start(in_process(work.add, 2, 3), done=seen.append)
    task.progressed.connect(lambda *progress: seen.append(progress))
    task.reported.connect(seen.append)
    user.wait(lambda: not tasks.running)
    assert seen == [("Adding", 1, 1), "half way", 5]


def test_a_process_is_not_held_to_the_windows_one_thread(tasks, user, monkeypatch):
    for limit in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        monkeypatch.setenv(limit, "1")
    seen = []
    tasks.start(in_process(work.count_threads), done=seen.append)
    assert min(user.wait(lambda: seen)[0]) >= min(cv2.getNumberOfCPUs(), 2)


@pytest.mark.parametrize(("job", "words"), [(work.refuse, "Too few"), (work.crash, "suddenly")])
def test_a_failed_process_is_a_message(tasks, user, job, words):
    messages = []
    tasks.start(in_process(job), failed=messages.append)
    assert words in user.wait(lambda: messages)[0]


def test_a_crash_in_a_process_reaches_the_log_without_its_text(tasks, user):
    handler, messages, name = start_log(), [], "Ada Lovelace"
    tasks.start(in_process(work.stumble, name), failed=messages.append)
    tasks.start(in_process(work.crash), failed=messages.append)
    user.wait(lambda: len(messages) == 2)
    logger.removeHandler(handler)
    handler.close()
    log = log_path().read_text()
    assert "KeyError" in log and "stumble" in log and "exit code 9" in log
    assert name not in log


def test_cancel_ends_a_hung_process_and_its_helpers(tasks, user):
    reports = []
    task = tasks.start(in_process(work.hang_with_a_helper))
    task.reported.connect(reports.append)
    helper = psutil.Process(user.wait(lambda: reports)[0])
    task.cancel()
    user.wait(lambda: not tasks.running)
    user.wait(lambda: not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE)
