import json

import numpy as np
import pytest

from rgbd_app.imaging.files.color import write_color
from tests.support import command
from tests.support.trees import write_manifest_tree


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return write_manifest_tree(tmp_path_factory.mktemp("faces"), people=2, views=2)


@pytest.mark.parametrize(("other", "same"), [("p0/1", True), ("p1/1", False)])
def test_the_verdict_follows_from_the_score_and_its_parts(faces, other, same):
    pair = faces / "p0/0_color.png", faces / f"{other}_color.png"
    found = json.loads(command.run("compare", *pair, "--json").out)
    assert found["same"] is same and (found["score"] >= found["threshold"]) is same
    assert sum(found["parts"].values()) == pytest.approx(found["score"])
    assert command.run("compare", *pair).out.startswith("Same" if same else "Different")


def test_a_depth_comparison_has_no_part_from_colour(faces):
    parts = json.loads(command.run("compare", faces, faces, "--use", "depth", "--json").out)[
        "parts"
    ]
    assert parts and not any("colour" in name.casefold() for name in parts)


def test_two_files_of_one_frame_are_not_passed_off_as_a_match(faces):
    shown = command.run("compare", faces / "p0/0_color.png", faces / "p0/0_depth.png").out
    assert "the same frame" in shown


def test_the_side_without_a_face_is_named(faces, tmp_path):
    write_color(tmp_path / "wall.png", np.full((90, 90, 3), 128, np.uint8))
    outcome = command.attempt("compare", faces, tmp_path / "wall.png", "--json")
    assert (outcome.status, outcome.out) == (1, "") and "second picture" in outcome.err
