import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import ExifTags, Image, TiffImagePlugin

from rgbd_app.errors import InputError
from rgbd_app.imaging.files.checks import MAX_FILE_MB
from rgbd_app.imaging.files.color import read_color, write_color
from rgbd_app.imaging.files.depth import read_depth, write_depth
from rgbd_app.imaging.files.infrared import read_infrared
from tests.support.damage import damages

RNG = np.random.default_rng(0)
RGB = RNG.integers(256, size=(6, 8, 3), dtype=np.uint8)
GREY = RGB[..., :1].repeat(3, axis=2)
DEPTH = RNG.integers(500, 3000, size=(6, 8)).astype(np.uint16)
seeded = settings(max_examples=60, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("Zoë 李")


def saved(path, array):
    if path.suffix == ".npy":
        np.save(path, array)
    else:
        path.write_bytes(cv2.imencode(path.suffix, array)[1])
    return path


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        ("grey.png", GREY[..., 0], GREY),
        ("grey.pgm", GREY[..., 0], GREY),
        ("grey16.png", GREY[..., 0].astype(np.uint16) * 257, GREY),
        ("grey16.tiff", GREY[..., 0].astype(np.uint16) * 257, GREY),
        ("alpha.png", cv2.cvtColor(RGB, cv2.COLOR_RGB2BGRA), RGB),
        ("deep.png", RGB[..., ::-1].astype(np.uint16) * 257, RGB),
        ("deep.tiff", RGB[..., ::-1].astype(np.uint16) * 257, RGB),
        ("plain.bmp", RGB[..., ::-1], RGB),
    ],
)
def test_colour_of_any_kind_is_read_as_8_bit_rgb(folder, name, stored, expected):
    assert np.array_equal(read_color(saved(folder / name, stored)), expected)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("stored", [DEPTH, RGB.astype("u2"), RGB.astype("u2") * 16])
def test_16_bit_values_that_would_show_as_black_are_refused(folder, suffix, stored):
    with pytest.raises(InputError, match=f"dim{suffix} has 16 bits.*_depth"):
        read_color(saved(folder / f"dim{suffix}", stored))


def test_a_glint_does_not_hide_that_a_picture_would_show_as_black(folder):
    stored = np.full((20, 20), 2000, np.uint16)
    stored[0, 0] = 30000
    with pytest.raises(InputError, match="scale them up"):
        read_color(saved(folder / "glint.png", stored))


def test_a_dark_8_bit_picture_is_read(folder):
    assert np.array_equal(read_color(saved(folder / "dark.png", GREY // 32)), GREY // 32)


def test_palette_is_looked_up(folder):
    Image.fromarray(RGB).quantize().save(folder / "palette.png")
    assert np.array_equal(read_color(folder / "palette.png"), RGB)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_exif_rotation_is_applied_once_to_colour_and_depth(folder, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for upright, read in ((RGB, read_color), (DEPTH, read_depth)):
        Image.fromarray(np.rot90(upright).copy()).save(folder / f"turned{suffix}", exif=exif)
        assert np.array_equal(read(folder / f"turned{suffix}"), upright)


@pytest.mark.parametrize(
    ("name", "stored", "scale"),
    [
        ("mm.png", DEPTH, 1),
        ("fifths.png", DEPTH * 5, 0.2),
        ("mm.tiff", DEPTH, 1),
        ("float.tiff", DEPTH.astype(np.float32), 1),
        ("metres.tiff", DEPTH / np.float32(1000), 1),
        ("metres.npy", DEPTH / 1000, 1),
        ("declared.npy", DEPTH / 1000, 1000),
        ("channel.npy", DEPTH[..., None], 1),
        ("big_endian.npy", DEPTH.astype(">i4"), 1),
    ],
)
def test_depth_is_read_as_millimetres(folder, name, stored, scale):
    depth = read_depth(saved(folder / name, stored), scale)
    assert depth.dtype == np.float32
    np.testing.assert_allclose(depth, DEPTH, rtol=1e-6)


def test_values_that_are_no_distance_become_no_reading(folder):
    floats = np.array([[np.nan, np.inf, -np.inf, -1, 1e300, 0.75]])
    assert read_depth(saved(folder / "nan.npy", floats)).tolist() == [[0, 0, 0, 0, 0, 750]]
    assert read_depth(saved(folder / "top.png", np.array([[65535, 9]], "u2"))).tolist() == [[0, 9]]


@pytest.mark.parametrize(
    ("name", "stored", "cause"),
    [
        ("8bit.png", GREY[..., 0], "8 bits"),
        ("colourised.png", cv2.applyColorMap(GREY, cv2.COLORMAP_JET), "colour picture"),
        ("8bit.npy", GREY[..., 0], "uint8"),
        ("points.npy", RGB.astype(float), "shape"),
        ("normalised.npy", np.linspace(0, 1, 48).reshape(6, 8), "0–1"),
        ("objects.npy", np.array([[{}]]), "damaged"),
    ],
)
def test_ambiguous_depth_is_refused_with_its_name_and_the_cause(folder, name, stored, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_depth(saved(folder / name, stored))


@pytest.mark.parametrize("side", [8001, 60_000])
@pytest.mark.parametrize("read", [read_color, read_depth])
def test_too_many_pixels_are_refused_from_the_header(folder, read, side):
    whole = saved(folder / "huge.png", DEPTH).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (folder / "huge.png").write_bytes(whole[:12] + header + checksum + whole[33:])
    with pytest.raises(InputError, match=r"huge\.png.*64 megapixels"):
        read(folder / "huge.png")


@pytest.mark.parametrize(("name", "read"), [("strip.png", read_color), ("strip.npy", read_depth)])
def test_a_thin_strip_is_refused(folder, name, read):
    with pytest.raises(InputError, match=f"{name} is 40000×2, over the limit of 16 to 1"):
        read(saved(folder / name, np.full((2, 40_000), 9000, np.uint16)))


def test_a_huge_array_is_refused_before_memory_is_spent(tmp_path):
    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", np.uint16, (9000, 9000))
    tracemalloc.start()
    with pytest.raises(InputError, match="64 megapixels"):
        read_depth(tmp_path / "huge.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_too_large_a_file_is_refused(tmp_path):
    with (tmp_path / "large.png").open("wb") as stream:
        stream.truncate((MAX_FILE_MB + 1) * 10**6)
    with pytest.raises(InputError, match=f"limit of {MAX_FILE_MB} MB"):
        read_color(tmp_path / "large.png")


@seeded
@given(
    arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 65534)),
    st.sampled_from([".png", ".tiff"]),
)
def test_what_is_written_reads_back(folder, depth, suffix):
    color = np.dstack([depth, depth >> 4, depth >> 8]).astype(np.uint8)
    write_color(folder / f"color{suffix}", color)
    write_depth(folder / f"depth{suffix}", depth.astype(np.float32))
    assert np.array_equal(read_color(folder / f"color{suffix}"), color)
    assert np.array_equal(read_depth(folder / f"depth{suffix}"), depth)


@pytest.mark.parametrize("name", ["c.png", "c.jpg", "c.bmp", "c.webp", "d.png", "d.tiff", "d.npy"])
@seeded
@given(damages())
def test_a_damaged_image_is_read_or_refused_by_name(folder, name, damage):
    stored, read = (RGB, read_color) if name[0] == "c" else (DEPTH, read_depth)
    path = saved(folder / name, stored)
    path.write_bytes(damage(path.read_bytes()))
    try:
        assert np.isfinite(read(path)).all()
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize("suffix", [".pgm", ".png", ".npy"])
@pytest.mark.parametrize("units", [1, 5, 8, 10])
def test_depth_is_read_in_either_byte_order(folder, suffix, units):
    depth = (np.random.default_rng(0).normal(800, 3, (48, 64)).round() * units).astype(np.uint16)
    depth[:, :20], depth[:, 50:] = 0, 2500 * units
    for stored in (depth, depth.byteswap()):
        assert np.array_equal(read_depth(saved(folder / f"order{suffix}", stored)), depth)


def test_a_name_that_differs_only_in_its_capitals_is_pointed_out(tmp_path):
    (tmp_path / "Ann").mkdir()
    write_color(tmp_path / "Ann/1_color.PNG", RGB)
    if (tmp_path / "ann").exists():
        pytest.skip("This file system ignores capitals.")
    with pytest.raises(InputError, match=r"but there is .*Ann.1_color\.PNG; match its capitals"):
        read_color(tmp_path / "ann/1_color.png")


@pytest.mark.parametrize("suffix", [".gif", ".tiff", ".webp", ".png"])
def test_a_file_of_many_pictures_is_not_read_as_its_first(folder, suffix):
    path = folder / f"many{suffix}"
    Image.fromarray(RGB).save(path, save_all=True, append_images=[Image.fromarray(GREY)])
    with pytest.raises(InputError, match="holds 2 pictures"):
        read_color(path)


@pytest.mark.parametrize("suffix", [".npy", ".tif"])
def test_infrared_beyond_16_bits_saturates(tmp_path, suffix):
    path, values = tmp_path / f"ir{suffix}", np.array([[-5, 300, 65540]], np.int32)
    if suffix == ".npy":
        np.save(path, values)
    else:
        Image.fromarray(values).save(path)
    assert read_infrared(path).tolist() == [[0, 300, 65535]]


def test_infrared_from_0_to_1_is_refused_and_not_read_as_black(tmp_path):
    np.save(tmp_path / "ir.npy", np.array([[0.1, 0.9]]))
    with pytest.raises(InputError, match="multiply its values by 65535"):
        read_infrared(tmp_path / "ir.npy")


def test_depth_in_steps_of_256_units_is_not_taken_for_swapped_bytes(folder):
    """An 8-bit range image that was widened to 16 bits has such steps."""
    stored = np.random.default_rng(0).normal(100, 2, (48, 64)).astype(np.uint16) << 8
    assert np.array_equal(read_depth(saved(folder / "widened.png", stored), 1 / 32), stored / 32)


def deflated_tiff(path, planes):
    """Write (planes, height, width) as a big-endian TIFF, which Pillow cannot do with Deflate."""
    strips = [zlib.compress(plane.astype(plane.dtype.newbyteorder(">"))) for plane in planes]
    count, height, width = planes.shape
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"MM")
    tags.update({256: width, 257: height, 259: 8, 262: 2 if count == 3 else 1, 277: count})
    tags.update({258: (8 * planes.itemsize,) * count, 284: 2 if count == 3 else 1})
    tags[339] = (" uif".index(planes.dtype.kind),) * count
    tags[279] = tuple(map(len, strips))
    tags[273] = tuple(sum(tags[279][:at]) for at in range(count))
    path.write_bytes(b"MM\0*\0\0\0\x08" + tags.tobytes(8) + b"".join(strips))
    return path


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4"])
def test_a_compressed_big_endian_tiff_gives_its_depth(folder, dtype):
    path = deflated_tiff(folder / "big_endian.tif", DEPTH.astype(dtype)[None])
    assert np.array_equal(read_depth(path), DEPTH)


def test_compressed_16_bit_colour_planes_are_read(folder):
    planes = np.ascontiguousarray(RGB.transpose(2, 0, 1)).astype(np.uint16) * 257
    assert np.array_equal(read_color(deflated_tiff(folder / "planes.tif", planes)), RGB)
