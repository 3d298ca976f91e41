"""A captured face, moving at true scale in the real room of the sample Azure Kinect recording.

Figures measured on these frames must be labelled composited. To make a recording:

    python -m tests.support.composite OUT.mkv --frames 900
"""

import argparse
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.imaging.camera import point_map
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.sensors.azure_calibration import COLOR_MODES, DEPTH_MODES, read_calibration
from tests.support.mkv import Shot, jpeg, write_mkv

CYCLE = 90  # frames until the motion repeats
POINT_SPACING_MM = 0.7  # half a colour pixel at the face's distance, so that no gaps open
BUST_DEPTH_MM = 180
PLACE_MM = (130, -20, 800)  # in the colour camera, clear of the mug on the table
# Each one's place, and how far they walk to either side of it. The second passes behind the first.
OTHERS = [
    ("d05", (-290, -130, 860), 150),
    ("d07", (-400, -170, 1200), -210),
    ("d09", (430, -130, 900), 0),
    ("d10", (-40, -480, 1400), 0),
    ("d11", (420, -480, 1400), 0),
    ("d12", (-650, 180, 1000), 0),
    ("d13", (640, 190, 1000), 0),
]
DEPTH_NOISE_MM = 1.0


class Bust:
    """The coloured points of the person in the middle of a frame that has a camera."""

    def __init__(self, frame):
        depth = frame.depth_mm
        height, width = depth.shape
        middle = depth[2 * height // 5 : 3 * height // 5, 2 * width // 5 : 3 * width // 5]
        distance = np.median(middle[middle > 0])
        near = abs(depth - distance) < BUST_DEPTH_MM
        person = ndimage.binary_fill_holes(near)
        zoom = int(np.ceil(frame.camera.pixel_size_mm(distance) / POINT_SPACING_MM))

        def enlarged(image, known, interpolation=cv2.INTER_LINEAR):
            filled = image[tuple(ndimage.distance_transform_edt(~known, return_indices=True)[1])]
            return cv2.resize(filled, None, fx=zoom, fy=zoom, interpolation=interpolation)

        inside = cv2.resize(person.astype(np.float32), None, fx=zoom, fy=zoom) > 0.9
        points = point_map(enlarged(depth, near), frame.camera.scaled(zoom))
        self.points_mm = points[inside] - frame.camera.unproject(width / 2, height / 2, distance)
        self.colors = enlarged(frame.color, near & frame.color.any(axis=2), cv2.INTER_CUBIC)[inside]

    def posed(self, index, place_mm=PLACE_MM):
        """The points in frame `index`: swaying by 4 cm, turning by 12° and nodding by 5°."""
        phase = 2 * np.pi * index / CYCLE
        towards_camera = np.degrees(np.arctan2(place_mm[0], place_mm[2]))
        angles = towards_camera + 12 * np.sin(phase), 5 * np.sin(2 * phase)
        turn = Rotation.from_euler("yx", angles, degrees=True).as_matrix()
        return self.points_mm @ turn.T + np.add(place_mm, sway_mm(index))


def sway_mm(index):
    phase = 2 * np.pi * index / CYCLE
    return 40 * np.sin(phase), 15 * np.sin(2 * phase), 40 * (1 - np.cos(phase))


class Room:
    """The sample recording's one capture: 720p colour and narrow-field depth."""

    def __init__(self, data):
        with av.open(data / "azure-kinect" / "recording.mkv") as container:
            self.calibration = container.streams.attachments[0].data
            images = {p.stream.index: bytes(p) for p in container.demux(video=(0, 1)) if p.size}
        self.color = cv2.imdecode(np.frombuffer(images[0], np.uint8), cv2.IMREAD_COLOR_RGB)
        self.depth = np.frombuffer(images[1], ">u2").reshape(576, 640).astype(np.uint16)
        self.cameras = read_calibration(self.calibration, DEPTH_MODES["nfov"], COLOR_MODES["720p"])

    def photograph(self, placed, index):
        """Of (bust, place) pairs: through the colour lens, and through the depth camera's own."""
        if not placed:
            return self.color, self.depth
        points = np.vstack([bust.posed(index, place) for bust, place in placed])
        colors = np.vstack([bust.colors for bust, _ in placed])
        color = paint(self.color, self.cameras.color_lens, points, colors)
        points = self.cameras.to_depth(points)
        noise = np.random.default_rng(index).normal(0, DEPTH_NOISE_MM, len(points))
        return color, paint(
            self.depth, self.cameras.depth_lens, points, np.rint(points[:, 2] + noise)
        )


def paint(background, lens, points_mm, values):
    """A copy of `background` in which each pixel with points has the nearest one's value."""
    far_first = np.argsort(-points_mm[:, 2])
    x, y = np.rint(lens.project(points_mm[far_first])).T
    seen = (x >= 0) & (x < lens.width) & (y >= 0) & (y < lens.height)
    image = background.copy()
    image[y[seen].astype(int), x[seen].astype(int)] = values[far_first][seen]
    return image


def lit(lens, points_mm, bust):
    """Something like infrared: the bust's red, before a dim background."""
    dim = np.full((lens.height, lens.width), 100, np.uint16)
    return paint(dim, lens, points_mm, 1000 + 10 * bust.colors[:, 0].astype(np.uint16))


def real_face(data, subject="d03"):
    """The neutral capture of someone in kinect-dev, who is in no training set."""
    samples = open_dataset(data / "kinect-dev" / "gallery.csv").samples
    return next(s for s in samples if s.labels.subject == subject).load(Use.RGBD)


def cast(index, n_people):
    """Who stands where in frame `index`, in the colour camera's millimetres."""
    walked = np.cos(2 * np.pi * index / CYCLE)
    others = [(who, (x + walk * walked, y, z)) for who, (x, y, z), walk in OTHERS]
    return dict([("d03", PLACE_MM), *others][:n_people])


def write_moving_face(
    path, data, frames, face=None, *, step=1, infrared=False, n_others=0, arrives_at=0
):
    """`face` is a Frame, which is in view from frame `arrives_at` of each cycle of the motion.

    One cycle is held in memory, however long the recording.
    """
    room, bust = Room(data), Bust(face or real_face(data))
    others = {who: Bust(real_face(data, who)) for who, *_ in OTHERS[:n_others]}

    @cache
    def images(index):
        placed = [
            (others[who], at) for who, at in cast(index, 1 + n_others).items() if who in others
        ]
        color, depth = room.photograph(placed + [(bust, PLACE_MM)] * (index >= arrives_at), index)
        seen = room.cameras.to_depth(bust.posed(index))
        return jpeg(color), depth, 0, lit(room.cameras.depth_lens, seen, bust) if infrared else None

    shots = (Shot(round(n * 1e6 / 30), *images(n * step % CYCLE)) for n in range(frames))
    return write_mkv(Path(path), shots, room.calibration)


if __name__ == "__main__":
    from tests.conftest import DATA

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    parser.add_argument("--frames", type=int, default=300, help="0.95 MB each")
    parser.add_argument("--subject", default="d03")
    parser.add_argument("--others", type=int, default=0, help="up to seven more people")
    parser.add_argument("--arrives-at", type=int, default=0, help=f"a frame of each {CYCLE}")
    args = parser.parse_args()
    face = real_face(DATA, args.subject)
    write_moving_face(
        args.out, DATA, args.frames, face, n_others=args.others, arrives_at=args.arrives_at
    )
