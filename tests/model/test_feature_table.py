from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from rgbd_app import S2CDL, RgbdError, extract_features, open_model, save_features
from rgbd_app.array_files import read_arrays
from tests.support.command import ROOT, refusal, run, still, write_frames


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """Two stills each of two people, and then a frame that shows nobody."""
    rows = [(name, still(p, view)) for p, name in enumerate(["007", "李 Bo"]) for view in (0, 1)]
    first = rows[0][1]
    empty = replace(first, color=first.color * 0 + 128, depth_mm=first.depth_mm * 0 + 900)
    return write_frames(tmp_path_factory.mktemp("faces"), [*rows, ("007", empty)])


@pytest.fixture(scope="module")
def table(faces):
    return extract_features(faces, "dense")


def test_the_rows_are_ready_for_the_learner_and_for_the_model(table):
    model = open_model("dense")
    assert table["subject"].tolist() == ["007", "007", "李 Bo", "李 Bo", "007"]
    assert all(np.isnan(a[4]).all() for a in table.values() if a.dtype.kind == "f")
    views = [table[name][:4] for name in ("color", "depth", "canonical")]
    for rows, coder in zip(views, (model.color, model.depth, model.canonical), strict=True):
        assert np.allclose(np.linalg.norm(rows, axis=1), 1)
        assert coder.codes(rows).shape == (4, 50)
    S2CDL(n_atoms=2, max_iter=2).fit(*views)
    assert (views[2][0] == views[2][1]).all() and (views[2][0] != views[2][2]).any()
    for code in table["color_code"], table["depth_code"]:
        assert (code[[1, 3]] @ code[[0, 2]].T).argmax(axis=1).tolist() == [0, 1]


def test_depth_is_the_same_without_the_colour(faces, table, tmp_path):
    run("features", faces, "--model", "dense", "--use", "depth", "--out", tmp_path / "d.mat")
    alone = loadmat(tmp_path / "d.mat", simplify_cells=True)
    assert alone["subject"].tolist() == table["subject"].tolist()
    assert np.isnan(alone["color"]).all()
    for name in "depth", "depth_code":
        np.testing.assert_array_equal(alone[name], table[name])


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_an_earlier_model_gives_features(faces, release):
    found = extract_features(faces, ROOT / "tests" / "fixtures" / release / "model.npz", frames=1)
    assert np.isfinite(found["canonical"]).all()


@pytest.mark.parametrize("name", ["f.npz", "f.MAT"])
def test_a_file_comes_back_whole_and_replaces_only_its_kind(table, tmp_path, name):
    for _ in range(2):
        save_features(table, tmp_path / name)
    np.testing.assert_equal(read_arrays(tmp_path / name), table)
    (tmp_path / name).write_text("mine")
    assert "left as it is" in refusal("features", "demo", "--out", tmp_path / name)
    with pytest.raises(RgbdError, match=r"damaged|cut short"):
        read_arrays(tmp_path / name)


def test_other_programs_files_are_read_but_never_unpickled(tmp_path):
    savemat(tmp_path / "a.mat", {"subject": ["Al", "Bobby"], "session": [1, 2]})
    np.savez(tmp_path / "a.npz", subject=[b"Al", b"Bobby"], session=[1, 2])
    for name in "a.mat", "a.npz":
        found = {key: array.tolist() for key, array in read_arrays(tmp_path / name).items()}
        assert found == {"subject": ["Al", "Bobby"], "session": [1, 2]}
    np.savez(tmp_path / "b.npz", subject=np.array(["Al"], object))
    with pytest.raises(RgbdError, match="holds objects"):
        read_arrays(tmp_path / "b.npz")


def test_another_suffix_is_refused(tmp_path):
    assert "must end in .npz or .mat" in refusal("features", "demo", "--out", tmp_path / "f.csv")
