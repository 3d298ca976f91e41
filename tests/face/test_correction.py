from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_app.face.canonical.canonical_face import canonical_face
from rgbd_app.imaging.files.color import read_color
from rgbd_app.imaging.frame import Frame
from tests.support.portraits import seen


def exposed(gain, **options):
    frame, face = seen(**options)
    color = cv2.convertScaleAbs(frame.color * np.float32(gain))
    return canonical_face(replace(frame, color=color), face, size=112)


def on_face(canonical, image):
    return image[canonical.crop.on_face > 0.99]


def shares(colors):
    return colors.mean(axis=0) / colors.mean(axis=0).sum()


def test_the_albedo_of_a_brightly_lit_face_is_not_clipped():
    canonical = exposed(1.4, lamp=60)
    assert np.mean(on_face(canonical, canonical.albedo).max(axis=1) > 250) < 0.01


def test_a_bluish_light_leaves_the_skin_its_colour():
    white, bluish = (exposed(gain) for gain in (0.8, (0.66, 0.8, 0.95)))
    before, after = (
        abs(shares(on_face(white, getattr(white, s))) - shares(on_face(bluish, getattr(bluish, s))))
        for s in ("color", "canonical")
    )
    assert after.max() < 0.4 * before.max()


@pytest.mark.parametrize("gain", [1, (0.66, 0.8, 0.95)])
def test_the_light_has_the_colour_of_the_shading(gain):
    canonical = exposed(gain)
    light = on_face(canonical, canonical.light.shade(canonical.normals))
    assert shares(light) == pytest.approx(shares(on_face(canonical, canonical.shading)), abs=0.02)


def test_albedo_times_shading_is_the_light_that_was_captured():
    canonical = exposed(1)
    product = on_face(canonical, canonical.linear_albedo * canonical.shading)
    captured = on_face(canonical, (canonical.color / 255) ** 2.2)
    assert np.median(product / (captured + 1e-6)) == pytest.approx(1, abs=0.05)


def test_real_shadows_from_a_lamp_overhead_are_taken_out(data):
    scores = []
    for folder in sorted((data / "yale-b").iterdir())[::5]:
        above, front = (read_color(next(folder.glob(f"*A+000E+{e}*"))) for e in ("45", "00"))
        frame = Frame(above)
        color = canonical_face(frame, size=96).relit_frame(frame).color
        scores.append(np.corrcoef(color.ravel(), front.ravel())[0, 1])
    assert np.mean(scores) > 0.725


@pytest.mark.parametrize("file", ["Edward_Kennedy_0001", "Bill_Clinton_0002"])
def test_white_hair_is_not_dyed_the_colour_of_skin(data, file):
    picture = read_color(data / "lfw" / file[:-5] / f"{file}.jpg")
    found = canonical_face(Frame(picture), size=128)
    on_hair = found.coverage > 0.9
    on_hair[int(found.face.box.y - found.box.y) - 4 :] = False
    before, after = (each[on_hair].mean(axis=0) for each in (found.color, found.canonical))
    assert after[0] / after[2] < 1.08 * before[0] / before[2]
