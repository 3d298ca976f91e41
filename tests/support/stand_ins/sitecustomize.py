"""On a child's PYTHONPATH, this makes the real pyrealsense2 see STAND_IN_FILE as a camera."""

import json
import os
import time
from pathlib import Path

import pyrealsense2 as rs

CONTROL, FILE = Path(os.environ["STAND_IN_CONTROL"]), os.environ["STAND_IN_FILE"]


class Context(rs.context):
    def __init__(self, settings):
        assert json.loads(settings) == {"dds": {"enabled": False}}
        super().__init__(settings)

    def query_devices(self):
        return [] if (CONTROL / "unplug").exists() else [self.load_device(FILE)]


class Config(rs.config):
    def enable_device(self, serial):
        self.enable_device_from_file(FILE, repeat_playback=True)


class Pipeline(rs.pipeline):
    def start(self, config):
        with (CONTROL / "calls").open("a") as calls:
            print("open", file=calls)
        return super().start(config)

    def try_wait_for_frames(self, timeout_ms):
        if (CONTROL / "unplug").exists():
            raise RuntimeError("Device disconnected")
        if (CONTROL / "stall").exists():
            time.sleep(timeout_ms / 1000)
            return False, None
        time.sleep(0.07)  # ten frames a second spare the tests' CPU
        return super().try_wait_for_frames(timeout_ms)


rs.context, rs.config, rs.pipeline = Context, Config, Pipeline
