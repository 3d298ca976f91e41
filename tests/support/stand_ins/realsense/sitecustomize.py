"""On a child's PYTHONPATH, this makes the real pyrealsense2 see STAND_IN_FILE as a camera."""

import json
import time

import pyrealsense2 as rs
from control import FILE, fault, log_call


class Context(rs.context):
    def __init__(self, settings):
        assert json.loads(settings) == {"dds": {"enabled": False}}
        super().__init__(settings)

    def query_devices(self):
        return [] if fault("unplug") else [self.load_device(FILE)]


class Config(rs.config):
    def enable_device(self, serial):
        self.enable_device_from_file(FILE, repeat_playback=True)


class Pipeline(rs.pipeline):
    def start(self, config):
        log_call("open")
        return super().start(config)

    def try_wait_for_frames(self, timeout_ms):
        if fault("unplug"):
            raise RuntimeError("Device disconnected")
        if fault("stall"):
            time.sleep(timeout_ms / 1000)
            return False, None
        time.sleep(0.07)  # ten frames a second spare the tests' CPU
        return super().try_wait_for_frames(timeout_ms)


rs.context, rs.config, rs.pipeline = Context, Config, Pipeline
