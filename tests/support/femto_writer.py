"""Writes a .bag as Orbbec's recorder does, which itself works only with a device."""

import struct

from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.lens import Lens

DEPTH_LENS = Lens(
    Pinhole(504, 505, 322, 300), 640, 576, (0.3, 0.02, 0.004, -0.003, 0, 0.6, 0.03, 0)
)
COLOR_LENS = Lens(Pinhole(750, 751, 642, 358), 1280, 720, (0.07, -0.1, 0.001, 0.002, 0.04, 0, 0, 0))
TRANSLATION_MM = (-32, -2, 4)
FPS = 30

INFRARED, COLOR, DEPTH = 1, 2, 3
MJPG, Y16 = 5, 8
BEGINNING_US = 10**9
ANY_CHECKSUM = "0123456789abcdef" * 2
CHECKSUMS = {
    "custom_msg/OBDeviceInfo": "afef5328bb4abebd1a309e1ea8b26b3a",
    "sensor_msgs/Image": "060021388200f6f0f447d0fcd9c64743",
}


def write_bag(path, captures):
    """captures: (JPEG, depth, infrared) at each frame period. A stream of None is left out."""
    captures = list(captures)
    streams = [
        s for s, i in zip((COLOR, DEPTH, INFRARED), captures[0], strict=True) if i is not None
    ]
    messages = [
        ("/cam/deviceInfo", "custom_msg/OBDeviceInfo", 0, _device("Femto Bolt")),
        ("/cam/property", "custom_msg/OBProperty", 0, _version()),
        *(
            (f"/cam/streamProfileType_{s}", "custom_msg/OBStreamProfileInfo", 0, _profile(s))
            for s in streams
        ),
    ]
    for number, images in enumerate(captures):
        usec = number * 10**6 // FPS
        for stream, image in zip((COLOR, DEPTH, INFRARED), images, strict=True):
            if image is not None:
                body = _image(stream, image, number, BEGINNING_US + usec)
                topic = f"/cam/sensor_{stream}/frameType_{stream}"
                messages.append((topic, "sensor_msgs/Image", usec, body))
    path.write_bytes(_bag(messages))
    return path


def _device(name):
    before = _sized(name, f"Orbbec {name}", "") + struct.pack("<HH", 0x2BC5, 0x066B)
    versions = _sized("uid", "0001", "1.1.2", "1", "2.0.0", "USB3.2")
    return before + versions + struct.pack("<HB", 2, 0) + _sized("", "")


def _version():
    return _u32(0) + _sized(struct.pack("<d", 2.0)) + _u32(8)


def _profile(stream):
    lens, pixels = (COLOR_LENS, MJPG) if stream == COLOR else (DEPTH_LENS, Y16)
    k1, k2, p1, p2, k3, k4, k5, k6 = lens.coefficients
    motion = (1, 0, 0, 0, 1, 0, 0, 0, 1, *TRANSLATION_MM)
    optics = (*vars(lens.pinhole).values(), k1, k2, k3, k4, k5, k6, p1, p2)
    size = (lens.width, lens.height, FPS)
    return struct.pack("<BB12f3H12fB", stream, pixels, *motion, *size, *optics, 4)


def _image(stream, image, number, usec):
    if stream == COLOR:
        lens, encoding, data = COLOR_LENS, "mjpg", image
    else:
        lens, encoding, data = DEPTH_LENS, "mono16", image.astype("<u2").tobytes()
    layout = _u32(lens.height, lens.width) + _sized(encoding) + b"\0" + _u32(2 * lens.width)
    stamps = struct.pack("<f4Q", 1, number + 1, usec, usec, usec)
    return layout + _sized(data) + stamps + _sized("") + _u32(0) + bytes([16])


def _bag(messages):
    """ROS's format 2.0, with one uncompressed chunk."""
    chunk, connections, entries = bytearray(), {}, {}
    for topic, kind, usec, body in messages:
        if topic not in connections:
            checksum = CHECKSUMS.get(kind, ANY_CHECKSUM)
            about = _fields(topic=topic, type=kind, md5sum=checksum, message_definition="")
            connections[topic] = _record(7, about, conn=_u32(len(connections)), topic=topic)
            chunk += connections[topic]
        number = list(connections).index(topic)
        entries.setdefault(number, []).append(_time(usec) + _u32(len(chunk)))
        ros_header = _u32(0, 0, 0) + _sized("")
        chunk += _record(2, ros_header + body, conn=_u32(number), time=_time(usec))
    content = _record(5, bytes(chunk), compression="none", size=_u32(len(chunk)))
    for number, listed in entries.items():
        content += _record(
            4, b"".join(listed), ver=_u32(1), conn=_u32(number), count=_u32(len(listed))
        )

    def opening(index_at):
        counts = {"conn_count": _u32(len(connections)), "chunk_count": _u32(1)}
        place = struct.pack("<Q", index_at)
        return b"#ROSBAG V2.0\n" + _record(3, b" " * 4000, index_pos=place, **counts)

    chunk_at = len(opening(0))
    summary = _record(
        6,
        b"".join(_u32(number, len(listed)) for number, listed in entries.items()),
        ver=_u32(1),
        chunk_pos=struct.pack("<Q", chunk_at),
        start_time=_time(0),
        end_time=_time(messages[-1][2]),
        count=_u32(len(entries)),
    )
    return b"".join([opening(chunk_at + len(content)), content, *connections.values(), summary])


def _record(operation, data, **fields):
    return _sized(_fields(op=bytes([operation]), **fields), data)


def _fields(**fields):
    return _sized(*(_bytes(name) + b"=" + _bytes(value) for name, value in fields.items()))


def _time(usec):
    seconds, rest = divmod(BEGINNING_US + usec, 10**6)
    return _u32(seconds, 1000 * rest)


def _sized(*values):
    return b"".join(_u32(len(value)) + _bytes(value) for value in values)


def _bytes(value):
    return value.encode() if isinstance(value, str) else value


def _u32(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)
