"""Saving a folder's manifest, and correcting it."""

import csv

from rgbd_app.cli.main import main
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.imaging.frame import Use
from tests.support.folders import pairs, put_color, put_depth, put_text


def correct(path, change):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = change(list(csv.DictReader(stream)))
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_options_and_edits_last_and_are_never_overwritten(tmp_path, capsys):
    put_color(tmp_path / "Oslo/Ann/1_rgb.png")
    put_depth(tmp_path / "Oslo/Ann/1_depth.png", units=4)
    given = ["--people", "2", "--depth-scale", "0.25", "--intrinsics", "30,31,15.5,11.5"]
    assert main(["manifest", str(tmp_path), *given]) == 0
    (sample,) = open_dataset(tmp_path).samples
    assert (sample.labels.subject, sample.load(Use.RGBD).camera.fy) == ("Ann", 31)
    assert pairs(tmp_path) == [(0, 0)]

    correct(tmp_path / "manifest.csv", lambda rows: [rows[0] | {"subject": "Zoë"}])
    assert main(["manifest", str(tmp_path)]) == 1
    assert "left as it is" in capsys.readouterr().err
    assert open_dataset(tmp_path).samples[0].labels.subject == "Zoë"


def test_a_manifest_saved_elsewhere_pairs_depth_once_it_is_put_in_the_row(tmp_path):
    put_color(tmp_path / "set/rgb/morning.png")
    put_depth(tmp_path / "set/depth/scan7.png")
    out = tmp_path / "lists/mine.csv"
    assert main(["manifest", str(tmp_path / "set"), "--out", str(out)]) == 0
    assert "scan7.png" in open_dataset(out).refusal
    correct(out, lambda rows: [rows[0] | {"depth": rows[1]["depth"]}])
    assert (pairs(out), open_dataset(out).refusal) == ([(0, 0)], None)


def test_a_folder_that_holds_manifests_gets_none_that_would_hide_them(tmp_path, capsys):
    put_color(tmp_path / "Bo/1.png")
    put_color(tmp_path / "a/1.png")
    put_text(tmp_path / "a/manifest.csv", "subject,color\nAnn,1.png\n")
    assert main(["manifest", str(tmp_path)]) == 1
    assert "edit those" in capsys.readouterr().err
    assert not (tmp_path / "manifest.csv").exists()
