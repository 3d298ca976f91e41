from rgbd_app.datasets.manifest import MANIFEST_HEADER, manifest_line
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.sample import Labels
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Use
from tests.support.folders import pairs, put_color, put_depth, put_text


def record(folder, **labels):
    rows = [MANIFEST_HEADER]
    for n in range(2):
        files = {"color": f"color/{n}.png", "depth": f"depth/{n}.png"}
        put_color(folder / files["color"], n)
        put_depth(folder / files["depth"], n)
        camera = Pinhole(30, 30, 16, 12)
        rows.append(manifest_line(Labels(**labels), **files, camera=camera, timestamp=n / 30))
    put_text(folder / "manifest.csv", "".join(rows))


def test_recordings_at_any_depth_are_one_set_in_which_equal_names_are_one_person(tmp_path):
    record(tmp_path / "a", subject="Zoë", session="s1")
    record(tmp_path / "b/c/d", subject="Zoe\u0308", session="s2")
    record(tmp_path / ".incoming/e", subject="Bo")
    dataset = open_dataset(tmp_path)
    assert [sample.labels for sample in dataset.samples[1::2]] == [
        Labels(file="a/color/1.png", subject="Zoë", session="s1", recording="a"),
        Labels(file="b/c/d/color/1.png", subject="Zoë", session="s2", recording="b/c/d"),
    ]
    assert (dataset.is_video, dataset.notes) == (False, ())
    assert open_dataset(tmp_path, session="s2").is_video
    assert pairs(tmp_path) == [(0, 0), (1, 1)] * 2


def test_a_damaged_or_nameless_recording_is_reported_and_photographs_join(tmp_path):
    record(tmp_path / "a", subject="Ann")
    record(tmp_path / "b")
    put_text(tmp_path / "c/manifest.csv", "")
    put_color(tmp_path / "Bo/1.jpg")
    dataset = open_dataset(tmp_path)
    assert [s.labels.subject for s in dataset.samples] == ["Ann", "Ann", None, None, "Bo"]
    assert "Left out c: " in dataset.notes[0]
    assert "1 recording names nobody (b)" in dataset.notes[1]


def test_where_no_recording_names_anybody_their_folders_do(tmp_path):
    for folder in ("Ann/take1", "Ann/take2", "Bo"):
        record(tmp_path / folder)
    assert [s.labels.subject for s in open_dataset(tmp_path).samples[::2]] == ["Ann", "Ann", "Bo"]


def test_files_that_a_manifest_does_not_list_are_reported(tmp_path):
    put_color(tmp_path / "color/0.png")
    put_depth(tmp_path / "depth/0.png")
    put_text(tmp_path / "manifest.csv", "color\n.\\color\\0.png\n")
    (note,) = open_dataset(tmp_path).notes
    assert note.startswith("Left out 1 file (depth/0.png): the manifest")


def test_a_frame_of_video_without_depth_has_dropped_it(tmp_path):
    record(tmp_path)
    put_text(
        tmp_path / "manifest.csv",
        (tmp_path / "manifest.csv").read_text().replace("depth/1.png", ""),
    )
    whole, bare = open_dataset(tmp_path).samples
    assert bare.load(Use.RGBD).depth_dropped
    assert not (whole.load(Use.RGBD).depth_dropped or bare.load(Use.RGB).depth_dropped)
