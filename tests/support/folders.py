"""Folders of tiny pictures whose every pixel is their frame's number, to see what was paired."""

import json

import numpy as np
import OpenEXR
from PIL import Image

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.files.infrared import write_infrared
from rgbd_app.imaging.frame import Use

SIZE = 32, 24


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def put_color(path, number=0, size=SIZE):
    picture = Image.new("RGB", size, (10 * number,) * 3)
    if path.suffix == ".raw":
        made(path).write_bytes(picture.tobytes())
    else:
        picture.save(made(path))


def put_depth(path, number=0, size=SIZE, units=1):
    save_depth(path, np.full(size[::-1], (800 + 10 * number) * units))


def save_depth(path, depth):
    if path.suffix == ".raw":
        depth.astype("<u2").tofile(made(path))
    elif path.suffix == ".exr":  # Record3D writes metres as one half-float channel, R
        OpenEXR.File({}, {"R": (depth / 1000).astype(np.float16)}).write(str(made(path)))
    else:
        write_depth(made(path), depth)


def put_infrared(path, number=0, size=SIZE):
    write_infrared(made(path), np.full(size[::-1], 3000 + number))


def put_text(path, content):
    made(path).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def numbers(frame):
    """The frame numbers in its colour and its depth."""
    color, depth = frame.color, frame.depth_mm
    return (
        None if color is None else round(color[0, 0, 0] / 10),
        None if depth is None else round((float(np.median(depth[depth > 0])) - 800) / 10),
    )


def pairs(path, **options):
    return [numbers(sample.load(Use.RGBD)) for sample in open_dataset(path, **options).samples]


def everything(path):
    """All that a data set gives with each choice of pictures, in a form that can be compared."""

    def loaded(sample, use):
        try:
            frame = sample.load(use)
        except InputError as error:
            return str(error)
        images = (frame.color, frame.depth_mm, frame.infrared)
        pixels = [None if each is None else (each.shape, each.tobytes()) for each in images]
        return pixels, frame.camera, frame.timestamp, frame.depth_dropped

    dataset = open_dataset(path)
    samples = [(s.labels, s.timestamp, [loaded(s, use) for use in Use]) for s in dataset.samples]
    return dataset.name, dataset.is_video, dataset.has_depth, dataset.refusal, samples
