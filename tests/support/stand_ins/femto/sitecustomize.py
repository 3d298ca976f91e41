"""On a child's PYTHONPATH, this makes the real pyorbbecsdk see STAND_IN_FILE as a camera."""

import os
import time
from importlib import import_module
from types import SimpleNamespace
from xml.etree import ElementTree

from control import FILE, FRAME_S, fault, log_call

answers = os.dup(1)  # the import prints, and the child has not yet moved its output aside
os.dup2(2, 1)
ob = import_module("pyorbbecsdk")
os.dup2(answers, 1)
os.close(answers)


class Device(ob.PlaybackDevice):
    """A recording has no controls, so these only note what is asked of them."""

    def is_property_supported(self, control, permission):
        return True

    def get_int_property_range(self, control):
        return SimpleNamespace(min=1, max=300)

    def set_int_property(self, control, value):
        log_call(control.name, value)

    set_bool_property = set_int_property


class Context(ob.Context):
    def __init__(self, settings):
        assert ElementTree.parse(settings).findtext("Device/EnumerateNetDevice") == "false"
        super().__init__(settings)

    def query_devices(self):
        """A camera of another family comes first."""
        return SimpleNamespace(
            get_count=lambda: 1 if fault("unplug") else 2,
            get_device_pid_by_index=[0x0670, 0x066B].__getitem__,
            get_device_name_by_index=["Orbbec Gemini 2", "Orbbec Femto Bolt"].__getitem__,
            get_device_serial_number_by_index=str,
            get_device_by_index=lambda index: index == 1 and Device(FILE),
        )


class Pipeline(ob.Pipeline):
    def __init__(self, device):
        super().__init__(device)
        self.device = device
        device.set_playback_rate(1 / 30 / FRAME_S)

    def start(self, config):
        if fault("no-opengl"):  # the depth engine throws in a thread of its own
            os._exit(134)
        self.config = config
        super().start(config)

    def wait_for_frames(self, timeout_ms):
        if fault("unplug") or fault("stall"):  # the SDK answers both with silence
            return time.sleep(timeout_ms / 1000)
        frames = super().wait_for_frames(timeout_ms)
        if frames is None and self.device.get_playback_status() == ob.OBPlaybackStatus.STOPPED:
            self.stop()
            self.start(self.config)
        return frames


ob.Context, ob.Pipeline = Context, Pipeline
