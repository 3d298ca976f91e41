"""On a child's PYTHONPATH, this stands in for Kinect20.dll under the real kinect-next.

Each COM object is a table of callbacks, numbered as in Kinect.h after IUnknown's three. They play
the mirrored images in STAND_IN_FILE.
"""

import ctypes
import threading
import time
from ctypes import c_longlong, c_ubyte, c_ushort, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from control import FILE, FRAME_S, fault, log_call

NOT_IMPLEMENTED = 0x80004001 - (1 << 32)
TICKS = 333_333  # of 100 ns, in a frame's time
Method = ctypes.WINFUNCTYPE(ctypes.c_long, *[c_void_p] * 5)  # spare arguments are ignored

kernel = ctypes.WinDLL("kernel32")
kernel.CreateEventW.restype = c_void_p
arrival = c_void_p(kernel.CreateEventW(None, False, False, None))
kept, number = [], 0


def saved(name):
    return np.load(Path(FILE, f"{name}.npy"), "r")


def com_object(methods):
    def entry(slot):
        method = methods.get(slot - 3, lambda *_: NOT_IMPLEMENTED if slot > 2 else 0)
        return Method(lambda this, *arguments: method(*arguments) or 0)

    callbacks = [entry(slot) for slot in range(21)]
    table = (c_void_p * len(callbacks))(*(ctypes.cast(each, c_void_p) for each in callbacks))
    instance = c_void_p(ctypes.addressof(table))
    kept.append((callbacks, table, instance))
    return ctypes.addressof(instance)


def gives(value, kind=c_void_p, argument=0):
    """A method that writes `value`, or the result of calling it, where an argument points."""

    def method(*arguments):
        kind.from_address(arguments[argument]).value = value() if callable(value) else value

    return method


def write(address, array):
    array = np.ascontiguousarray(array)
    ctypes.memmove(address, array.ctypes.data, array.nbytes)


def frame_reference(name, copying, timing, others=()):
    images = saved(name)
    methods = {
        copying: lambda size, buffer, *_: write(buffer, images[number % len(images)]),
        timing: gives(lambda: number * TICKS, c_longlong),
    }
    return gives(com_object({0: gives(com_object(methods | dict(others)))}))


def maps(table):
    def method(count, depth, size, answers):
        depth_mm = np.ctypeslib.as_array((c_ushort * 512 * 424).from_address(depth))[..., None]
        write(answers, np.float32(table(depth_mm) if number else table(depth_mm) - np.inf))

    return method


def in_metres(depth_mm):
    return np.dstack([saved("rays") * (1, -1), np.ones(depth_mm.shape)]) * depth_mm / 1000


def in_color(depth_mm):
    return saved("far_pixels") + saved("parallax") / depth_mm


def acquire_latest(answer, *_):
    global number
    number += 1
    c_void_p.from_address(answer).value = frames


def signal_frames():
    while True:
        time.sleep(FRAME_S)
        if not (fault("stall") or fault("unplug")):
            kernel.SetEvent(arrival)


def open_reader(streams, answer, *_):
    log_call("streams", streams & 0xFF)
    threading.Thread(target=signal_frames, daemon=True).start()
    c_void_p.from_address(answer).value = reader


reliable_mm = {5: gives(500, c_ushort), 6: gives(4500, c_ushort)}
frames = com_object(
    {
        0: frame_reference("color", 4, 7),
        1: frame_reference("depth", 0, 3, reliable_mm),
        4: frame_reference("infrared", 0, 3),
    }
)
reader = com_object(
    {0: gives(arrival.value), 2: gives(com_object({}), argument=1), 3: acquire_latest}
)
sensor = com_object(
    {
        3: lambda *_: 0,
        6: gives(lambda: not fault("unplug"), c_ubyte),
        14: open_reader,
        15: gives(com_object({11: maps(in_metres), 12: maps(in_color)})),
    }
)
load_library = ctypes.WinDLL


def load(name, *arguments, **options):
    if name != "Kinect20":
        return load_library(name, *arguments, **options)
    if fault("no-runtime"):
        raise FileNotFoundError(name)
    entry = ctypes.WINFUNCTYPE(ctypes.c_long, c_void_p)(lambda answer: gives(sensor)(answer) or 0)
    kept.append(entry)
    address = ctypes.cast(entry, c_void_p).value
    return SimpleNamespace(GetDefaultKinectSensor=ctypes.WINFUNCTYPE(ctypes.c_long)(address))


ctypes.WinDLL = load
