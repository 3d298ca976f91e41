"""Work for a child process, which has to import it by name."""

import os
import subprocess
import sys
import time

import cv2
from threadpoolctl import threadpool_info

from rgbd_app.errors import ModelError


def add(task, first, second):
    task.progress("Adding", 1, 1)
    task.report("half way")
    return first + second


def refuse(task):
    raise ModelError("Too few people; add more.")


def stumble(task, name):
    return {}[name]


def crash(task):
    os._exit(9)


def hang_with_a_helper(task):
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
    task.report(helper.pid)
    time.sleep(200)


def count_threads(task):
    return {pool["num_threads"] for pool in threadpool_info()} | {cv2.getNumThreads()}
