"""Synthetic identities, perturbed depth, and the reductions that are learnt from them."""

from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.face.features.alignment import Aligned
from rgbd_app.face.features.recipes import RECIPES
from rgbd_app.face.mean_face import mean_face
from rgbd_app.face.range_image import FACE_GRID
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model import augmentation, augmented_set
from rgbd_app.model.extraction import extract
from rgbd_app.model.file import load_model, save_model
from rgbd_app.model.training import fit_model
from tests.support.trees import write_manifest_tree

DENSE = RECIPES["dense"]


@pytest.mark.parametrize(
    ("wear", "covered_y", "bare_y"),
    [
        (augmentation.with_cap, -100, 0),
        (augmentation.with_glasses, -30, 40),
        (augmentation.with_mouth_covered, 45, -40),
    ],
)
def test_what_is_worn_lies_in_front_of_its_part_of_the_face(wear, covered_y, bare_y):
    z, random = mean_face().surface_mm, np.random.default_rng(0)
    change = np.mean([wear(Aligned(z, np.ones_like(z)), random).image - z for _ in range(8)], 0)
    covered, bare = (
        round((y - FACE_GRID.top_mm) / FACE_GRID.pitch_mm) for y in (covered_y, bare_y)
    )
    assert change[covered, 25:40].mean() < -2
    assert not change[bare].any()


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = write_manifest_tree(tmp_path_factory.mktemp("people"), people=4)
    return extract(open_dataset(folder).samples, DENSE, for_training=True, keep_aligned=True)


def test_a_few_people_train_without_augmentation(captures):
    assert fit_model(captures, DENSE).info["relatives"] == 0


def test_synthetic_identities_bring_a_persons_colour_and_depth_to_one_code(
    captures, monkeypatch, tmp_path
):
    monkeypatch.setattr(augmented_set, "MIN_PEOPLE", 3)
    monkeypatch.setattr(augmented_set, "MOST_IDENTITIES_EACH", 6)
    depth_only = [replace(each, rgb=None, canonical=None, aligned=None) for each in captures[9:]]
    save_model(fit_model(captures[:9] + depth_only, DENSE), tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    assert [model.info[key] for key in ("relatives", "depth_only_captures", "skipped")] == [
        18,
        3,
        0,
    ]

    place = model.encoders[Use.RGB].places["code"]
    color = np.array([model.template(each.rgb).vector[place] for each in captures[:9]])
    depth = np.array([model.template(each.depth).vector[place] for each in captures[:9]])
    assert ((unit_rows(color) @ unit_rows(depth).T).argmax(axis=1) // 3).tolist() == [
        row // 3 for row in range(9)
    ]
