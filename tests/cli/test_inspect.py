import json
import os

import numpy as np
import pytest
from PIL import Image

from rgbd_app.cli.main import main
from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.relit import Step
from rgbd_app.imaging.frame import Use
from rgbd_app.outputs import SheetContents
from tests.support.portraits import portrait
from tests.support.replays import record


def inspect(source, out, *options):
    return main(["inspect", str(source), "--out", str(out), *options])


def names(folder):
    return {path.name for path in folder.iterdir()}


def files_of(stem, steps=Step):
    shape = {f"{stem}.ply", f"{stem}_depth_mm.png"} if "depth" in list(steps) else set()
    pictures = [*steps, "frontal", "face", *["original"] * ("color" in list(steps))]
    return {f"{stem}.json", *shape, *(f"{stem}_{name}.png" for name in pictures)}


def test_each_face_gets_every_step_and_its_shape(tmp_path, capsys):
    source = record(tmp_path / "in", [portrait(0), portrait(0, 1), portrait(0, 2)], subject="../x")
    out = tmp_path / "new" / "out"
    assert inspect(source, out, "--frames", "2") == 0
    stems = ["00000_x_face1", "00001_x_face1"]
    assert names(out) == files_of(stems[0]) | files_of(stems[1])
    assert capsys.readouterr().out.splitlines() == [str(out / stem) for stem in stems]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_the_same_input_replaces_a_face_its_head_or_its_sheet(tmp_path, capsys):
    out, photographs = tmp_path / "out", [tmp_path / "a" / "A.jpg", tmp_path / "b" / "A.jpg"]
    for person, path in enumerate(photographs):
        path.parent.mkdir()
        Image.fromarray(portrait(person).color).save(path)
    options = "--sheet", "--head", "--size"
    assert inspect(photographs[0], out, *options, "32") == 0
    first = contents(out)
    assert inspect(photographs[1], out, *options, "32") == 0
    assert inspect(photographs[1], out, *options, "48") == 0
    stems = ["00000_face1", "00000-2_face1", "00000-2_face1"]
    assert capsys.readouterr().out.splitlines() == [str(out / stem) for stem in stems]
    assert contents(out).items() > first.items() and len(names(out)) == 2 * len(first)
    assert max(Image.open(out / "00000-2_face1_color.png").size) == 48


def test_an_existing_folder_keeps_its_files_and_gains_only_private_ones(tmp_path):
    source, out = record(tmp_path / "in", [portrait(0)]), tmp_path / "out"
    out.mkdir()
    own = dict.fromkeys(
        ["00000_face1.json", "00000-2_face1.ply", "sheet_1.png", "sheet_2.pdf"], b"[]"
    )
    for name, content in own.items():
        (out / name).write_bytes(content)
    assert inspect(source, out, "--sheet", "--extras", "--size", "32") == 0
    assert contents(out).items() > own.items()
    assert {"00000-3_face1.ply", "sheet_3.png", "sheet_3.pdf"} < names(out)
    if os.name == "posix":
        assert {(out / name).stat().st_mode & 0o777 for name in names(out) - set(own)} == {0o600}


def test_depth_alone_gives_the_shape_and_never_reads_the_colour(tmp_path):
    source = record(tmp_path / "in", [portrait(0)])
    next((source / "color").iterdir()).write_text("not an image")
    assert inspect(source, tmp_path / "out", "--use", "depth", "--ply", "points") == 0
    assert names(tmp_path / "out") == files_of("00000_face1", ["depth", "normals"])
    assert b"element face" not in (tmp_path / "out" / "00000_face1.ply").read_bytes()


@pytest.mark.parametrize("is_video", [True, False])
def test_only_video_is_fused(tmp_path, is_video):
    frames = [portrait(0, 1, yaw=yaw) for yaw in (0, 3)]
    source = record(tmp_path / "in", frames, is_video=is_video)
    depths = []
    for fuse in "12":
        assert inspect(source, tmp_path / fuse, "--fuse", fuse) == 0
        depths.append((tmp_path / fuse / "00001_face1_depth_mm.png").read_bytes())
    assert (depths[0] != depths[1]) == is_video


def test_a_bad_frame_is_named_and_the_rest_are_saved(tmp_path, capsys):
    source = record(tmp_path / "in", [portrait(0), portrait(1)], is_video=False)
    (source / "depth" / "000000.png").write_text("not an image")
    assert inspect(source, tmp_path / "out") == 0
    assert "000000.png" in capsys.readouterr().err
    assert names(tmp_path / "out") == files_of("00001_face1")


def test_a_photograph_gets_a_canonical_face_that_is_called_estimated(tmp_path, capsys):
    out = tmp_path / "out"
    assert inspect(record(tmp_path / "in", [portrait(0).only(Use.RGB)]), out) == 0
    assert "estimated" in capsys.readouterr().err
    assert names(out) == files_of("00000_face1", [step for step in Step if step != "depth"])
    assert json.loads((out / "00000_face1.json").read_text())["estimated"] is True


@pytest.mark.parametrize(("background", "corner"), [("white", [255] * 3), ("transparent", [0] * 4)])
def test_pictures_for_a_paper_have_the_size_and_background_asked_for(tmp_path, background, corner):
    source, out = record(tmp_path / "in", [portrait(0)], subject="Zoë"), tmp_path / "out"
    assert (
        inspect(source, out, "--size", "500", "--background", background, "--sheet", "--extras")
        == 0
    )
    for name in ("canonical", "frontal", "paper", "filled", "measured_normals"):
        picture = np.asarray(Image.open(next(out.glob(f"*face1_{name}.png"))))
        assert max(picture.shape) == 500 and picture[0, 0].tolist() == corner
    sheet = np.asarray(Image.open(out / "sheet_1.png"))
    assert sheet[0, 0, len(corner) - 1] == corner[-1]
    assert np.ptp(sheet[-40:, :, len(corner) - 1]) > 100  # the caption
    normals = np.load(next(out.glob("*_normals.npy")))
    assert np.linalg.norm(normals[250, 220]) == pytest.approx(1, abs=1e-4)
    albedo, shading = (np.load(next(out.glob(f"*_{name}.npy"))) for name in ("albedo", "shading"))
    original = np.asarray(Image.open(next(out.glob("*_original.png"))))
    middle = np.s_[200:330, 170:270, :3]
    assert np.median(abs(255 * (albedo * shading)[middle] ** (1 / 2.2) - original[middle])) < 8
    assert not albedo[0, 0].any() and original[0, 0].tolist() != corner


def test_a_sheet_has_the_steps_and_people_asked_for_and_no_name_if_it_has_no_captions(tmp_path):
    name = r"$\x$ (Zoë); a,b"
    for person, subject in enumerate([name, "Bob"]):
        record(tmp_path / "in" / str(person), [portrait(person)], subject=subject)
    options = "--size", "32", "--subject", name, "--steps", "original,face"
    for captions, printed in (("short", name), ("none", "")):
        out = tmp_path / captions
        assert inspect(tmp_path / "in", out, *options, "--captions", captions) == 0
        assert not list(out.glob("*Bob*"))
        for format in ("png", "pdf"):
            assert SheetContents.read(out / f"sheet_1.{format}").captions == [printed]
    assert Image.open(tmp_path / "none" / "sheet_1.png").size == (2 * 256 + 5, 256)


def test_a_face_with_no_frontal_view_says_why(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(CanonicalFace, "why_no_frontal", "It is turned away.")
    source, out = record(tmp_path / "in", [portrait(0)]), tmp_path / "out"
    assert inspect(source, out, "--extras", "--sheet", "--size", "32") == 0
    assert "00000_face1 has no frontal face. It is turned away." in capsys.readouterr().err
    assert not [*out.glob("*_frontal*"), *out.glob("*_face.png")]
    described = json.loads((out / "00000_face1.json").read_text())
    assert described["why_no_frontal"] == "It is turned away."


def test_a_head_is_fused_from_video_but_never_from_unlabelled_stills(tmp_path, capsys):
    frames = [portrait(0, yaw=yaw) for yaw in (0, 20)]
    for is_video, heads in ((True, 1), (False, 2)):
        out = tmp_path / f"out{heads}"
        assert (
            inspect(record(tmp_path / f"in{heads}", frames, is_video=is_video), out, "--head") == 0
        )
        assert len(list(out.glob("*_head.ply"))) == heads
        assert ("2 views" in capsys.readouterr().err) == is_video


@pytest.mark.parametrize(
    ("out", "options", "cause"),
    [
        ("out", ["--size", "5000"], "32 to 4096"),
        ("out", ["--fuse", "31"], "30 or fewer"),
        ("out", ["--steps", "color,nose"], "no step 'nose'"),
        ("out", ["--subject", "Cy"], "no subject 'Cy'"),
        ("taken", [], "is a file"),
        ("taken/out", [], "cannot be saved"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(tmp_path, capsys, out, options, cause):
    (tmp_path / "taken").write_text("kept")
    assert inspect(record(tmp_path / "in", [portrait(0)]), tmp_path / out, *options) == 1
    assert cause in capsys.readouterr().err
    assert (tmp_path / "taken").read_text() == "kept"
