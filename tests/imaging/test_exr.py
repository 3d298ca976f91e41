import numpy as np
import OpenEXR
import pytest

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.depth import read_depth
from rgbd_app.imaging.files.header import read_header

RANDOM = np.random.default_rng(0)
METRES = RANDOM.uniform(0.5, 2, (12, 16)).astype(np.float32)
RGB = {name: RANDOM.random((12, 16), np.float32) for name in "RGB"}
NORMALS = {f"ViewLayer.Normal.{axis}": RGB[name] for axis, name in zip("XYZ", "RGB", strict=True)}
ONES = np.ones_like(METRES)


def saved(folder, *contents):
    OpenEXR.File(*contents).write(str(folder / "depth.exr"))
    return (folder / "depth.exr").rename(folder / "dépth.exr")


@pytest.mark.parametrize(
    "channels",
    [
        {"R": METRES.astype(np.float16)},
        {"Z": METRES},
        {"V": METRES},
        {"Y": METRES, "A": ONES},
        {"anything": METRES * 1000},
        {"Z": (METRES * 1000).round().astype(np.uint32)},
        RGB | {"A": ONES, "Z": METRES},
        RGB | NORMALS | {"ViewLayer.Depth.Z": METRES},
        RGB | NORMALS | {"ViewLayer.Z": METRES},
        {"ViewLayer.Depth.Z": METRES, "ViewLayer.Mist.Z": METRES / 9},
        {"ViewLayer.Depth.Z": METRES, "ViewLayer.Denoising Depth.Z": METRES * 2},
        RGB | {"SceneDepth": METRES, "Mist.Z": METRES / 9},
        dict.fromkeys("RGB", METRES) | {"A": ONES},
        {"R": METRES, "G": ONES * 0, "B": ONES * 0},
    ],
    ids=",".join,
)
def test_the_depth_channel_is_read_whatever_its_name(tmp_path, channels):
    path = saved(tmp_path, {}, dict(channels))
    assert read_depth(path) == pytest.approx(METRES * 1000, abs=1)
    assert read_header(path) == ((16, 12), True)


def test_depth_is_found_in_a_later_part(tmp_path):
    parts = [OpenEXR.Part({}, dict(RGB), "color"), OpenEXR.Part({}, {"V": METRES}, "depth")]
    assert read_depth(saved(tmp_path, parts)) == pytest.approx(METRES * 1000)


def test_a_renderers_empty_background_is_no_reading(tmp_path):
    depth = read_depth(saved(tmp_path, {}, {"Z": np.where(METRES < 1, METRES, np.float32(1e10))}))
    assert depth == pytest.approx(METRES * 1000 * (METRES < 1))


@pytest.mark.parametrize("channels", [RGB, RGB | NORMALS, {"left.Z": METRES, "right.Z": ONES}])
def test_colour_is_never_taken_for_depth(tmp_path, channels):
    with pytest.raises(InputError, match="no single depth channel"):
        read_depth(saved(tmp_path, {}, dict(channels)))


@pytest.mark.parametrize("kept", [0, 30, -40])
def test_a_file_that_was_cut_short_is_refused(tmp_path, kept):
    path = saved(tmp_path, {}, {"Z": METRES})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        read_depth(path)


def test_large_integers_are_distances_and_not_background(tmp_path):
    path = saved(tmp_path, {}, {"Z": (METRES * 1e6).astype(np.uint32)})
    assert read_depth(path, 0.001) == pytest.approx(METRES * 1000, abs=0.01)
