from fractions import Fraction

import av
import numpy as np
import pytest

from rgbd_app.sources.opening import open_source

SKIN = (200, 140, 110)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def shown(path, picture, codec="libx264", options=None, prepare=None, **settings):
    """What is read from a video of one picture. `settings` are the encoder's."""
    if isinstance(picture, np.ndarray):
        picture = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 25, options=options)
        stream.width, stream.height = picture.width, picture.height
        for name, value in {"pix_fmt": picture.format.name, **settings}.items():
            setattr(stream.codec_context, name, value)
        if prepare:
            prepare(stream)
        file.mux([*stream.encode(picture), *stream.encode()])
    with open_source(path) as source:
        (reading,) = source
        return reading.frame.color


def cornered():
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :32] = 255
    return picture


def coded(signal, red, blue, is_full=False):
    """A 10-bit picture of one R'G'B' signal, whose luma has those weights of red and blue."""
    luma = np.dot(signal, [red, 1 - red - blue, blue])
    chroma = np.array([(signal[2] - luma) / (2 - 2 * blue), (signal[0] - luma) / (2 - 2 * red)])
    low, luma_span, chroma_span = (0, 1023, 1023) if is_full else (64, 876, 896)
    picture = av.VideoFrame(64, 48, "yuv420p10le")
    levels = [low + luma_span * luma, *(512 + chroma_span * chroma)]
    for plane, level in zip(picture.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(level), "<u2"))
    return picture


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(("shape", "size"), [(Fraction(2), (48, 128)), (Fraction(2, 3), (72, 64))])
def test_pixels_are_made_square(tmp_path, name, shape, size):
    color = shown(tmp_path / name, cornered(), sample_aspect_ratio=shape)
    assert color.shape[:2] == size
    assert (color[..., 1] > 128).sum() == size[0] // 3 * size[1] // 2


def test_the_containers_pixel_shape_overrules_the_pictures(tmp_path):
    shown(path := tmp_path / "a.mp4", cornered(), sample_aspect_ratio=Fraction(2))
    path.write_bytes(path.read_bytes().replace(b"pasp\0\0\0\2", b"pasp\0\0\0\3"))
    with open_source(path) as source:
        assert source.read(0).frame.shape == (48, 192)


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "libx264"), ("a.mpg", "mpeg2video")])
def test_interlaced_video_shows_one_moment(tmp_path, name, codec):
    picture = cornered()
    picture[1::2] = picture[1::2, ::-1]
    color = shown(tmp_path / name, picture, codec, {"flags": "+ildct+ilme"})
    assert color.shape == picture.shape
    assert color[:12, :28].min() > 230
    assert color[:, 36:].max() < 25


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_the_display_matrix_turns_and_flips(tmp_path, degrees, is_mirrored):
    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=is_mirrored)

    expected = np.rot90(cornered(), degrees // 90)[:, :: -1 if is_mirrored else 1]
    color = shown(tmp_path / "a.mp4", cornered(), prepare=prepare)
    assert np.array_equal(color > 128, expected > 128)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("matrix", "weights"), [(1, (0.2126, 0.0722)), (6, (0.299, 0.114)), (9, (0.2627, 0.0593))]
)
def test_the_stated_colour_matrix_and_range_are_used(tmp_path, matrix, weights, is_full):
    picture = coded(np.array([30, 220, 60]) / 255, *weights, is_full)
    color = shown(tmp_path / "a.mp4", picture, colorspace=matrix, color_range=1 + is_full)
    assert color[24, 32].tolist() == pytest.approx([30, 220, 60], abs=3)


def pq(light):
    power = (light * 203 / 10000) ** (2610 / 16384)
    return ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)


def hlg(light):
    light = light * 203 / 1000
    scene = light * np.dot(light, [0.2627, 0.678, 0.0593]) ** (-0.2 / 1.2)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), high)


def in_bt2020(path, signal, transfer):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer, "color_range": 1}
    return shown(path, coded(signal, 0.2627, 0.0593), **tags)[24, 32].tolist()


@pytest.mark.parametrize(
    ("transfer", "encode", "within"),
    [(16, pq, 3), (18, hlg, 10), (14, lambda x: x ** (1 / 2.2), 3)],
)
def test_hdr_and_wide_primaries_give_the_colour_of_ordinary_video(
    tmp_path, transfer, encode, within
):
    signal = encode(TO_BT2020 @ (np.array(SKIN) / 255) ** 2.2)
    assert in_bt2020(tmp_path / "a.mov", signal, transfer) == pytest.approx(SKIN, abs=within)


def test_hdr_highlights_are_not_clipped(tmp_path):
    white, brighter = (in_bt2020(tmp_path / "a.mov", pq(np.full(3, x)), 16)[1] for x in (1, 3))
    assert 220 < white < brighter - 10 < 245
