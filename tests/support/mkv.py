"""Writes Matroska files as k4arecorder does, one capture at a time. PyAV's muxer cannot."""

import json
import struct
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES

SEGMENT, SEEK_HEAD, INFO, TRACKS = 0x18538067, 0x114D9B74, 0x1549A966, 0x1654AE6B
ATTACHMENTS, TAGS, CLUSTER, CUES = 0x1941A469, 0x1254C367, 0x1F43B675, 0x1C53BB6B
UNKNOWN_SIZE = (1 << 56) - 1
CUE_EVERY_US = 300_000


class Shot(NamedTuple):
    """One capture. Any image may be None. Depth is stamped `depth_lag_us` after colour."""

    usec: int
    jpeg: bytes | None
    depth: np.ndarray | None
    depth_lag_us: int = 0
    infrared: np.ndarray | None = None


def jpeg(rgb):
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]
    return cv2.imencode(".jpg", rgb[..., ::-1], sampling)[1].tobytes()


def made_up_calibration():
    """Plausible lenses 32 mm apart, for tests that run without the real data."""

    def camera(place, parameters, translation, size):
        return {
            "Location": f"CALIBRATION_CameraLocation{place}",
            "Intrinsics": {"ModelParameters": parameters + [0] * 9, "ModelType": "BrownConrady"},
            "Rt": {"Rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "Translation": translation},
            "MetricRadius": 0,
            "SensorWidth": size[0],
            "SensorHeight": size[1],
        }

    cameras = [
        camera("D0", [0.5, 0.5, 0.49, 0.49, -0.05], [0, 0, 0], (1024, 1024)),
        camera("PV0", [0.5, 0.5, 0.48, 0.64, 0.02], [-0.032, 0, 0], (4096, 3072)),
    ]
    return json.dumps({"CalibrationInformation": {"Cameras": cameras}}).encode()


def write_mkv(
    path, shots, calibration, *, color="720p", depth="nfov", fps=30, delay_us=0, finished=True
):
    """`shots` may be a generator. A mode of None leaves its track out.

    Unless `finished`, the file is as a killed recorder leaves it: no size, duration or index.
    """
    tracks, tags = {}, {"K4A_DEPTH_DELAY_NS": str(delay_us * 1000)}
    if color:
        tracks["COLOR"] = b"MJPG", COLOR_MODES[color].size, 24
        tags["K4A_COLOR_MODE"] = f"MJPG_{color.upper()}"
    if depth:
        tracks["DEPTH"] = b"b16g", DEPTH_MODES[depth].size, 16
        tags["K4A_DEPTH_MODE"] = DEPTH_MODES[depth].sdk_name
        tracks["IR"] = tracks["DEPTH"]
        tags["K4A_IR_MODE"] = "ACTIVE"
    numbers = {title: number for number, title in enumerate(tracks, 1)}
    parts = {
        TRACKS: b"".join(_track(numbers[title], title, *tracks[title], fps) for title in tracks),
        TAGS: b"".join(map(_tag, tags.items())),
    }
    if calibration:
        names = {0x466E: "calibration.json", 0x4660: "application/octet-stream"}
        parts[ATTACHMENTS] = _element(0x61A7, {**names, 0x465C: calibration, 0x46AE: 1})

    with path.open("wb") as file:
        file.write(_element(0x1A45DFA3, {0x4282: "matroska", 0x4287: 2, 0x4285: 2}))
        file.write(_start(SEGMENT, UNKNOWN_SIZE))
        origin = file.tell()
        file.write(_head(parts, None, None))
        cues, cued_us, last_us = [], -CUE_EVERY_US, 0
        for shot in shots:
            blocks = []
            if shot.jpeg is not None:
                blocks.append((numbers["COLOR"], 0, shot.jpeg))
            for title, plane in {"DEPTH": shot.depth, "IR": shot.infrared}.items():
                if plane is not None:
                    pixels = plane.astype(">u2").tobytes()
                    blocks.append((numbers[title], shot.depth_lag_us, pixels))
            if blocks and blocks[0][0] == 1 and shot.usec >= cued_us + CUE_EVERY_US:
                place = {0xF7: 1, 0xF1: file.tell() - origin}
                cues.append(_element(0xBB, {0xB3: shot.usec, 0xB7: place}))
                cued_us = shot.usec
            file.write(_cluster(shot.usec, blocks))
            last_us = shot.usec + shot.depth_lag_us
        if finished:
            cues_at = file.tell() - origin
            file.write(_element(CUES, b"".join(cues)))
            size = file.tell() - origin
            file.seek(origin - len(_start(SEGMENT, 0)))
            file.write(_start(SEGMENT, size) + _head(parts, max(last_us, 1), cues_at))
    return path


def _head(parts, duration_us, cues_at):
    """All before the clusters. It is as long with the last two unknown as with them known."""
    duration = _element(0x4489, struct.pack(">d", duration_us or 0))
    info = _element(0x2AD7B1, 1000) + (duration if duration_us else _void(duration))
    elements = {name: _element(name, body) for name, body in {INFO: info, **parts}.items()}

    def entry(name, position):
        return _element(0x4DBB, {0x53AB: name.to_bytes(4), 0x53AC: position})

    entries = entry(CUES, cues_at) if cues_at else _void(entry(CUES, 0))
    position = len(_element(SEEK_HEAD, entries * (len(elements) + 1)))
    for name, element in elements.items():
        entries += entry(name, position)
        position += len(element)
    return _element(SEEK_HEAD, entries) + b"".join(elements.values())


def _track(number, title, fourcc, size, bits, fps):
    bitmap_header = struct.pack("<IiiHH4s20x", 40, *size, 1, bits, fourcc)
    fields = {0xD7: number, 0x73C5: number, 0x83: 1, 0x536E: title, 0x86: "V_MS/VFW/FOURCC"}
    video = {0x63A2: bitmap_header, 0x23E383: 10**9 // fps, 0xE0: {0xB0: size[0], 0xBA: size[1]}}
    return _element(0xAE, fields | video)


def _tag(item):
    return _element(0x7373, {0x63C0: b"", 0x67C8: {0x45A3: item[0], 0x4487: item[1]}})


def _cluster(usec, blocks):
    body = b"".join(
        _element(0xA3, struct.pack(">BhB", 0x80 | track, lag_us, 0x80) + data)
        for track, lag_us, data in blocks
    )
    return _element(CLUSTER, _element(0xE7, usec) + body) if blocks else b""


def _void(like):
    return _element(0xEC, bytes(len(like) - len(_start(0xEC, 0))))


def _start(name, size):
    return name.to_bytes((name.bit_length() + 7) // 8) + (1 << 56 | size).to_bytes(8)


def _element(name, value):
    match value:
        case dict():
            value = b"".join(_element(*child) for child in value.items())
        case int():
            value = value.to_bytes(8)
        case str():
            value = value.encode()
    return _start(name, len(value)) + value
