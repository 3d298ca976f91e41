"""Writes a .db3 with the real SDK's recorder, in a process of its own."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

FOCAL_PX, BASELINE_MM, FPS = 600.0, 15.0, 30


def write_db3(path, colors, depths, *, unit_mm=1.0, color_clock_s=0.0):
    """The colour camera sees a point `BASELINE_MM` further right than the depth camera does."""
    images = path.with_suffix(".npz")
    np.savez(images, colors=colors, depths=depths)
    command = [sys.executable, "-P", __file__, path, str(unit_mm), str(color_clock_s)]
    subprocess.run(command, check=True, timeout=120)
    images.unlink()
    return path


def _record(path, unit_mm, color_clock_s):
    import pyrealsense2 as rs

    images = np.load(path.with_suffix(".npz"))
    colors, depths = images["colors"], images["depths"]
    height, width = depths.shape[1:]
    lens = rs.intrinsics()
    lens.width, lens.height, lens.ppx, lens.ppy = width, height, width / 2, height / 2
    lens.fx = lens.fy = FOCAL_PX
    device = rs.software_device()
    device.register_info(rs.camera_info.name, "Generated")
    device.register_info(rs.camera_info.serial_number, "0001")

    def camera(name, kind, pixel_format, pixel_bytes):
        stream = rs.video_stream()
        stream.type, stream.uid, stream.fmt, stream.bpp = kind, int(kind), pixel_format, pixel_bytes
        stream.width, stream.height, stream.fps, stream.intrinsics = width, height, FPS, lens
        sensor = device.add_sensor(name)
        return sensor, sensor.add_video_stream(stream, True)

    def deliver(sensor, profile, pixels, number, clock_s):
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp = pixels, pixels.strides[0], pixels.strides[1]
        frame.frame_number, frame.timestamp = number + 1, 1000 * (clock_s + number / FPS)
        frame.profile, frame.depth_units = profile.as_video_stream_profile(), unit_mm / 1000
        frame.domain = rs.timestamp_domain.hardware_clock
        sensor.on_video_frame(frame)

    depth = camera("Depth", rs.stream.depth, rs.format.z16, 2)
    color = camera("Color", rs.stream.color, rs.format.rgb8, 3)
    depth[0].add_read_only_option(rs.option.depth_units, unit_mm / 1000)
    motion = rs.extrinsics()
    motion.rotation, motion.translation = np.eye(3).ravel(), [BASELINE_MM / 1000, 0, 0]
    depth[1].register_extrinsics_to(color[1], motion)

    recorder = rs.recorder(str(path), device)
    for sensor, profile in (depth, color):
        sensor.open(profile)
        sensor.start(rs.frame_queue(1))
    began = time.monotonic()
    for number in range(len(depths)):  # the file is indexed by time of arrival
        deliver(*depth, depths[number], number, 100)
        deliver(*color, colors[number], number, 100 + color_clock_s)
        time.sleep(max(began + (number + 1) / FPS - time.monotonic(), 0.005))
    recorder.pause()
    for sensor, _ in (depth, color):
        sensor.stop()
        sensor.close()


if __name__ == "__main__":
    _record(Path(sys.argv[1]), *map(float, sys.argv[2:]))
