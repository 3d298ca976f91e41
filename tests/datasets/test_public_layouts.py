import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rgbd_app.datasets.lfw import LfwPair, read_pairs
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.datasets.yale_b import light_angles
from rgbd_app.errors import InputError
from rgbd_app.imaging.camera import Orthographic, Pinhole
from rgbd_app.imaging.frame import Use
from tests.support import trees
from tests.support.damage import damages

WRITERS = {
    "eurecom": lambda folder: trees.write_eurecom(folder, states=("Neutral", "LeftProfile")),
    "texas": lambda folder: trees.write_texas(folder, views=1),
    "biwi": trees.write_biwi,
    "yale-b": trees.write_yale_b,
    "lfw": trees.write_lfw,
    "manifest": trees.write_manifest_tree,
}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return {name: write(tmp_path_factory.mktemp("set")) for name, write in WRITERS.items()}


@pytest.mark.parametrize("layout", WRITERS)
def test_layout_is_recognised_and_its_loaders_can_go_to_a_worker(tree, layout):
    dataset = open_dataset(tree[layout])
    assert dataset.layout == layout
    sample = pickle.loads(pickle.dumps(dataset.samples[-1]))
    assert (tree[layout] / sample.labels.file).is_file()
    assert sample.load(Use.RGBD).use is (Use.RGB if layout in ("yale-b", "lfw") else Use.RGBD)
    assert sample.load(Use.RGB).use is Use.RGB


def test_part_of_a_set_is_recognised_too(tree):
    assert open_dataset(tree["eurecom"] / "0002" / "s1").layout == "eurecom"
    assert open_dataset(tree["texas"] / "PreprocessedImages").layout == "texas"


def test_eurecom_gives_labels_depth_and_the_camera_of_its_crop(tree):
    dataset = open_dataset(tree["eurecom"], session="s2", condition="neutral")
    assert [sample.labels.subject for sample in dataset.samples] == ["0001", "0002"]
    frame, made = dataset.samples[1].load(Use.RGBD), trees.eurecom_frame(1, 2, "Neutral")
    assert np.array_equal(frame.color, made.color)
    assert np.array_equal(frame.depth_mm, made.depth_mm)
    assert frame.camera == Pinhole(525, 525, 319.5 - 192, 239.5 - 74)
    assert frame.landmarks.shape == (6, 2)


def test_eurecom_profiles_have_no_landmarks(tree):
    profile = open_dataset(tree["eurecom"], condition="LeftProfile").samples[0]
    assert profile.load(Use.RGBD).landmarks is None


@pytest.mark.parametrize("rows_first", [False, True])
def test_texas_nose_tip_is_nearest_in_either_column_order(tmp_path, rows_first):
    (sample,) = open_dataset(trees.write_texas(tmp_path, 1, 1, rows_first=rows_first)).samples
    frame = sample.load(Use.RGBD)
    x, y = frame.landmarks[18].astype(int)
    assert frame.depth_mm[y, x] == pytest.approx(frame.depth_mm[frame.depth_mm > 0].min(), abs=12)
    assert frame.depth_mm[0, 0] == 0
    assert frame.camera == Orthographic(0.32, 250, 375)
    assert sample.labels.subject == "001"


def test_biwi_depth_is_registered_to_its_colour(tree):
    frame = open_dataset(tree["biwi"]).samples[0].load(Use.RGBD)
    truth = trees.biwi_frame("01", 4).depth_mm
    person, read = (truth > 0) & (truth < 1500), frame.depth_mm > 0
    assert (person & read).sum() / (person | read).sum() > 0.93
    assert np.median(abs(frame.depth_mm - truth)[person & read]) <= 1


def test_biwi_sequences_of_one_person_share_a_subject_and_each_is_video(tree):
    whole = open_dataset(tree["biwi"])
    assert {s.labels.session: s.labels.subject for s in whole.samples} == {
        "01": "01", "03": "03", "15": "03",
    }  # fmt: skip
    assert not whole.is_video
    assert open_dataset(tree["biwi"], session="15").is_video


def test_yale_b_skips_ambient_and_bad_images_and_names_the_light(tree):
    labels = [sample.labels for sample in open_dataset(tree["yale-b"]).samples]
    assert sorted(map(light_angles, labels)) == sorted(trees.YALE_LIGHTS * 3)
    assert [light_angles(one) for one in labels if one.is_neutral] == [(0, 0)] * 3


def test_lfw_pairs_name_samples_by_fold(tree):
    subjects = {s.labels.file: s.labels.subject for s in open_dataset(tree["lfw"]).samples}
    pairs = read_pairs(tree["lfw"])
    assert pairs[0] == LfwPair(
        "Made_Up_0/Made_Up_0_0001.jpg", "Made_Up_0/Made_Up_0_0002.jpg", True, 0
    )
    assert [pair.fold for pair in pairs] == [0] * 8 + [1] * 8
    assert all(pair.same == (subjects[pair.first] == subjects[pair.second]) for pair in pairs)


def test_lfw_pairs_may_lie_beside_the_folder(tmp_path):
    folder = trees.write_lfw(tmp_path / "lfw", folds=1, views=2)
    (folder / "pairs.txt").rename(tmp_path / "pairs.txt")
    assert len(read_pairs(folder)) == 4
    assert read_pairs(tmp_path)[0].first == open_dataset(tmp_path).samples[0].labels.file


def test_lfw_pair_with_a_missing_photograph_is_named(tmp_path):
    next(trees.write_lfw(tmp_path, folds=1, views=2).glob("*/Made_Up_1_0002.jpg")).unlink()
    with pytest.raises(InputError, match="Made_Up_1_0002"):
        read_pairs(tmp_path)


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [
        ("eurecom", "0001/s1/Depth/DepthKinect/*LeftProfile.txt"),
        ("texas", "ManualFiducialPoints/Clean_0001*"),
        ("biwi", "01/frame_00004_depth.bin"),
    ],
)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_by_name(tree, layout, pattern, data):
    (path,) = tree[layout].glob(pattern)
    whole = path.read_bytes()
    path.write_bytes(data.draw(damages())(whole))
    try:
        frame = open_dataset(tree[layout]).samples[0].load(Use.RGBD)
        assert np.isfinite(frame.depth_mm).all()
    except InputError as error:
        assert path.name in str(error)
    finally:
        path.write_bytes(whole)


def test_real_yale_b_and_lfw_are_read_whole(data):
    yale = open_dataset(data / "yale-b")
    assert (yale.layout, len(yale.samples)) == ("yale-b", 2414)
    pairs = read_pairs(data / "lfw")
    assert (len(pairs), sum(pair.same for pair in pairs)) == (6000, 3000)
