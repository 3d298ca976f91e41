import numpy as np
import pytest

from rgbd_app.datasets import listing
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.errors import InputError
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from rgbd_app.imaging.frame import Use


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if "depth" in name.lower():
            write_depth(folder / name, np.full((4, 4), 800))
        else:
            write_color(folder / name, np.zeros((4, 4, 3), np.uint8))
    return folder


def contents(path):
    samples = open_dataset(path).samples
    return [(s.labels.subject, s.labels.file, s.load(Use.RGBD).use) for s in samples]


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("Ann/1_color.png", "Ann/1_depth.png"),
        ("Ann/rgb/1.jpg", "Ann/depth/1.png"),
        ("Ann/Color/1.JPG", "Ann/Depth/1.npy"),
        ("Ann/a.b-RGB.png", "Ann/a.b-Depth.tiff"),
        ("Ann/1.jpg", "Ann/1_depth.png"),
        ("Ann/color_1.png", "Ann/depth_1.png"),
        ("Ann/monday/color.png", "Ann/monday/depth.png"),
    ],
)
def test_colour_and_depth_pair_up_by_name(tmp_path, color, depth):
    assert contents(fill(tmp_path, color, depth)) == [("Ann", color, Use.RGBD)]
    assert [use for *_, use in contents(tmp_path / color)] == [Use.RGBD]
    assert [use for *_, use in contents(tmp_path / depth)] == [Use.RGBD]


@pytest.mark.parametrize(
    ("pattern", "subject", "session"),
    [
        ("sub-0{p}/ses-0{s}/1.png", "sub-0{p}", "ses-0{s}"),
        ("sub-0{p}_ses-0{s}_rgb.png", "sub-0{p}", "ses-0{s}"),
        ("{name}_session{s}_01.png", "{name}", "session{s}"),
        ("{name}_Session_{s}_smile.png", "{name}", "Session_{s}"),
    ],
)
def test_a_person_stays_one_person_over_their_sessions(tmp_path, pattern, subject, session):
    takes = [{"p": p, "name": name, "s": s} for p, name in enumerate(["ann", "bo"]) for s in (1, 2)]
    samples = open_dataset(fill(tmp_path, *(pattern.format(**each) for each in takes))).samples
    assert [(s.labels.subject, s.labels.session) for s in samples] == [
        (subject.format(**each), session.format(**each)) for each in takes
    ]


def test_lone_images_are_kept_in_natural_order(tmp_path):
    assert contents(fill(tmp_path, "007/10.png", "007/2.png", "008/3_depth.png", "top.png")) == [
        ("007", "007/2.png", Use.RGB),
        ("007", "007/10.png", Use.RGB),
        ("008", "008/3_depth.png", Use.DEPTH),
        (None, "top.png", Use.RGB),
    ]


def test_hidden_files_and_links_back_up_are_skipped(tmp_path):
    fill(tmp_path, "Ann/1.png", "Ann/._1.png", ".cache/1.png", "__MACOSX/Ann/1.png")
    (tmp_path / "Ann/up").symlink_to(tmp_path)
    assert contents(tmp_path) == [("Ann", "Ann/1.png", Use.RGB)]


def test_asking_for_depth_of_a_photograph_names_it(tmp_path):
    (sample,) = open_dataset(fill(tmp_path, "1.png")).samples
    with pytest.raises(InputError, match=r"1\.png comes with no depth"):
        sample.load(Use.DEPTH)


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ENTRIES", 2)
    with pytest.raises(InputError, match="over 2 files"):
        open_dataset(fill(tmp_path, "1.png", "2.png", "3.png"))


@pytest.mark.parametrize("name", ["manifest.txt", "manifest.tsv", "Manifest.CSV"])
def test_a_manifest_of_any_text_form_is_used_at_any_depth(tmp_path, name):
    fill(tmp_path, "set/Ann/1.png")
    (tmp_path / "set" / name).write_text("subject\tcolor\nBo\tAnn/1.png\n")
    (tmp_path / "set/manifest.xlsx").touch()
    assert contents(tmp_path / "set") == [("Bo", "Ann/1.png", Use.RGB)]
    assert contents(tmp_path) == [("Bo", "set/Ann/1.png", Use.RGB)]


def test_a_picture_that_a_manifest_in_another_folder_lists_is_read_once(tmp_path):
    fill(tmp_path, "images/1.png", "images/2.png")
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/manifest.csv").write_text("subject,color\nBo,../images/1.png\n")
    assert [subject for subject, *_ in contents(tmp_path)] == ["Bo", None]


@pytest.mark.parametrize("name", ["manifest.xlsx", "Manifest.xls", "manifest.ods"])
def test_a_workbook_stops_the_folder_with_the_remedy(tmp_path, name):
    (fill(tmp_path, "set/Ann/1.png") / "set" / name).touch()
    for path in (tmp_path, tmp_path / "set", tmp_path / "set" / name):
        with pytest.raises(InputError, match=r'"CSV UTF-8", named manifest\.csv'):
            open_dataset(path)


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.7z", "A.RAR"])
def test_an_archive_must_be_unpacked(tmp_path, name):
    (tmp_path / name).touch()
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(InputError, match=r"archives?\b.*; unpack"):
            open_dataset(path)
