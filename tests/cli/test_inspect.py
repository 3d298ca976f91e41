import pytest

from rgbd_app.cli.main import main
from rgbd_app.face.canonical.relit import Step
from rgbd_app.imaging.frame import Use
from tests.support.portraits import portrait
from tests.support.replays import record


def inspect(source, out, *options):
    return main(["inspect", str(source), "--out", str(out), *options])


def names(folder):
    return {path.name for path in folder.iterdir()}


def files_of(stem, steps=Step):
    return {f"{stem}.ply", f"{stem}_depth_mm.png", *(f"{stem}_{step}.png" for step in steps)}


def test_each_face_gets_every_step_and_its_shape(tmp_path, capsys):
    source = record(tmp_path / "in", [portrait(0), portrait(0, 1), portrait(0, 2)], subject="../x")
    out = tmp_path / "new" / "out"
    assert inspect(source, out, "--frames", "2") == 0
    stems = ["00000_x_face1", "00001_x_face1"]
    assert names(out) == files_of(stems[0]) | files_of(stems[1])
    assert capsys.readouterr().out.splitlines() == [str(out / stem) for stem in stems]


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


def test_a_photograph_is_refused_for_its_lack_of_depth(tmp_path, capsys):
    source = record(tmp_path / "in", [portrait(0).only(Use.RGB)])
    assert inspect(source, tmp_path / "out") == 1
    assert "no face with depth" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("out", "options", "cause"),
    [
        ("out", ["--use", "rgb"], "needs depth"),
        ("out", ["--fuse", "31"], "30 or fewer"),
        ("taken", [], "is a file"),
        ("taken/out", [], "cannot be saved"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(tmp_path, capsys, out, options, cause):
    (tmp_path / "taken").write_text("kept")
    assert inspect(record(tmp_path / "in", [portrait(0)]), tmp_path / out, *options) == 1
    assert cause in capsys.readouterr().err
    assert (tmp_path / "taken").read_text() == "kept"
