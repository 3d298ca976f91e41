"""Work for a child process, which has to import it by name."""

import os
import subprocess
import sys
import time

import cv2
from threadpoolctl import threadpool_info

from rgbd_app.errors import ModelError


def add(parent, first, second):
    parent.progress("Adding", 1, 1)
    parent.report("half way")
    return first + second


def refuse(parent):
    raise ModelError("Too few people; add more.")


def stumble(parent, name):
    return {}[name]


def crash(parent):
    os._exit(9)


def hang_with_a_helper(parent):
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
    parent.report(helper.pid)
    time.sleep(200)


def count_threads(parent):
    return {pool["num_threads"] for pool in threadpool_info()} | {cv2.getNumThreads()}
