import numpy as np
import pytest
from PIL import ExifTags, Image, TiffImagePlugin

from rgbd_app.errors import SourceError
from rgbd_app.imaging.frame import Use
from rgbd_app.sources.opening import open_source


def write_frames(path, count=4, **options):
    """Frame n has the grey level 20n on its left half."""
    pictures = np.zeros((count, 32, 48, 3), np.uint8)
    pictures[:, :, :24] = 20 * np.arange(count).reshape(-1, 1, 1, 1)
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png", "a.apng", "a.avif"])
def test_an_animation_is_video_with_its_own_times(tmp_path, name):
    with open_source(write_frames(tmp_path / name, duration=[40, 200, 40, 40])) as source:
        assert (len(source), source.is_video, source.fps) == (4, True, 25)
        for index in (3, 0, 1, 1, 3, 2):
            frame = source.read(index).frame
            assert int(frame.color[8, 8, 1]) == pytest.approx(20 * index, abs=3)
            assert frame.timestamp == [0, 0.04, 0.24, 0.28][index]
        assert "has no depth" in source.read(0, Use.DEPTH).error


def test_frames_that_state_no_time_play_as_in_a_browser(tmp_path):
    with open_source(write_frames(tmp_path / "a.gif")) as source:
        assert [each.frame.timestamp for each in source] == [0, 0.1, 0.2, 0.3]


def test_a_pngs_stand_in_picture_is_not_played(tmp_path):
    with open_source(write_frames(tmp_path / "a.png", default_image=True)) as source:
        assert [each.frame.color[8, 8, 1] for each in source] == [20, 40, 60]


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tiff"])
def test_every_frame_is_turned_upright(tmp_path, name):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    with open_source(write_frames(tmp_path / name, exif=exif)) as source:
        for index in (0, 1, 1, 3, 2):
            color = source.read(index).frame.color
            assert color.shape == (48, 32, 3)
            assert color[[8, 40], 8, 1].tolist() == pytest.approx([20 * index, 0], abs=3)


def test_a_tiffs_pages_are_stills_of_their_own_sizes(tmp_path):
    first, second = Image.new("RGB", (48, 32), "red"), Image.new("L", (20, 30), 90)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    with open_source(tmp_path / "a.tif") as source:
        assert not source.is_video
        assert [each.labels.file for each in source] == ["a.tif page 1", "a.tif page 2"]
        assert np.array_equal(source.read(1).frame.color, np.full((30, 20, 3), 90))
        assert source.read(0).frame.color[0, 0].tolist() == [255, 0, 0]


def test_a_jpeg_with_extra_pictures_stays_a_still(tmp_path):
    with open_source(write_frames(tmp_path / "a.jpg", format="MPO")) as source:
        assert (len(source), source.is_video) == (1, False)


def test_an_animation_that_was_cut_off_plays_until_the_damage(tmp_path):
    content = write_frames(path := tmp_path / "a.png").read_bytes()
    path.write_bytes(content[: content.rindex(b"fdAT") + 12])
    with open_source(path) as source:
        assert "damaged or cut short" in source.read(3).error
        assert [each.frame is None for each in source] == [False, False, False, True]


@pytest.mark.parametrize("widths", [(48, 12), (12, 48), (48, 12, 48, 12)])
def test_a_tiffs_previews_are_not_pages(tmp_path, widths):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "a.tif", new=True) as file:
        for width in widths:
            Image.new("RGB", (width, width)).save(file, "TIFF", tiffinfo={254: int(width == 12)})
            file.newFrame()
    with open_source(tmp_path / "a.tif") as source:
        assert [each.frame.color.shape[1] for each in source] == [48] * widths.count(48)


def test_a_png_of_one_frame_and_a_stand_in_is_a_still(tmp_path):
    for path in (write_frames(tmp_path / "a.png", 2, default_image=True), tmp_path):
        with open_source(path) as source:
            assert not source.is_video
            assert [each.frame.color[8, 8, 1] for each in source] == [20]


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_stack_of_depth_is_not_played_as_colour(tmp_path, dtype):
    page = Image.fromarray(np.full((32, 48), 5000, dtype))
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    with pytest.raises(SourceError, match="in a folder named depth"):
        open_source(tmp_path / "a.tif")


def test_16_bit_colour_planes_are_refused_and_not_scrambled(tmp_path):
    """Pillow cannot write such a file, so only the tags of an 8-bit one are changed."""
    Image.new("RGB", (48, 32)).save(path := tmp_path / "a.tif", tiffinfo={284: 2})
    path.write_bytes(path.read_bytes().replace(b"\x08\0" * 3, b"\x10\0" * 3))
    with open_source(path) as source:
        assert "separate planes" in source.read(0).error


def test_a_tiffs_transparency_mask_is_not_a_page(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(path := tmp_path / "a.tif", new=True) as file:
        for mode, kind in (("RGB", 0), ("1", 4)):
            Image.new(mode, (48, 32), "red").save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    photometric = b"\x06\x01\x03\0\x01\0\0\0"  # Pillow cannot write a mask's value, which is 4
    path.write_bytes(path.read_bytes().replace(photometric + b"\x01", photometric + b"\x04"))
    with open_source(path) as source:
        assert [each.frame.color[0, 0].tolist() for each in source] == [[255, 0, 0]]
