from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.sample import Labels, Sample
from rgbd_app.imaging.frame import Use
from rgbd_app.model.illustration import examples
from rgbd_app.model.illustration.drawing import face_picture
from rgbd_app.model.illustration.examples import gather
from rgbd_app.model.illustration.visualiser import ModelVisualiser
from rgbd_app.model.store import open_model
from tests.support.portraits import portrait


def sample(name, frame):
    return Sample(Labels(subject=name), frame.only)


@pytest.fixture(scope="module")
def model():
    return open_model("dense")


@pytest.fixture(autouse=True)
def few(monkeypatch):
    monkeypatch.setattr(examples, "FEWEST_PEOPLE", 2)
    monkeypatch.setattr(examples, "GENERATED_PEOPLE", 2)


@pytest.fixture(scope="module")
def visualiser(model):
    """Thirty people with two faces each. A face is as bright as it has of atom 7."""
    random, made = np.random.default_rng(0), []
    for number in range(60):
        code = random.normal(0, 0.1, 50)
        features = {u: code @ model.encoder(u).coder.dictionary for u in examples.SENSED}
        color = np.full((112, 96, 3), 128 + 200 * code[7], np.float32)
        pictures = {Use.RGB: color, Use.DEPTH: color[..., 0] / 10, Use.RGBD: color}
        made.append(examples.Example(f"p{number // 2}", features, pictures, {}, color))
    return ModelVisualiser(model, made)


def test_an_atom_shows_what_its_users_share(visualiser):
    for dictionary in visualiser.coders:
        for shown in visualiser.coders:
            changes = [
                (
                    visualiser.atom(dictionary, a, shown)
                    - visualiser.atom(dictionary, a, shown, -1)
                ).mean()
                for a in range(visualiser.n_atoms)
            ]
            assert np.argmax(changes) == 7
    brightness = [each.pictures[Use.RGB].mean() for each in visualiser.examples]
    users = visualiser.users(Use.RGB, 7)
    assert users[0] == np.argmax(brightness)
    assert visualiser.users(Use.RGB, 7, -1)[0] == np.argmin(brightness)
    assert len(set(visualiser.people[users])) == len(users)
    assert face_picture(visualiser.atom(Use.RGB, 7, Use.DEPTH), 1).shape == (112, 96, 3)


@pytest.mark.parametrize("use", examples.SENSED)
def test_the_sparsity_runs_from_no_atom_to_the_models_code(visualiser, use):
    path = visualiser.sparsity_path(3, use)
    assert not path[0].code.any() and path[0].error == 1 and path[0].newest is None
    np.testing.assert_allclose(path[-1].code, visualiser.codes[use][3], atol=1e-6)
    assert (np.diff([step.error for step in path]) < 1e-9).all()
    assert all(step.code[step.newest] for step in path[1:] if step.code.any())


@pytest.mark.parametrize(("given", "wanted"), [examples.SENSED, examples.SENSED[::-1]])
def test_a_prediction_knows_nothing_of_its_person_but_the_given_code(visualiser, given, wanted):
    changed = [
        replace(
            each,
            features=each.features | {wanted: -each.features[wanted]},
            pictures={use: picture * 0 for use, picture in each.pictures.items()},
        )
        if each.person == "p0"
        else each
        for each in visualiser.examples
    ]
    np.testing.assert_array_equal(
        ModelVisualiser(visualiser.model, changed).predict(0, given, wanted).picture,
        visualiser.predict(0, given, wanted).picture,
    )
    made = [visualiser.predict(face, given, wanted) for face in range(0, 60, 10)]
    assert sum(each.error for each in made) < sum(each.error_of_mean for each in made)


def test_the_map_joins_each_persons_codes(visualiser):
    people, places, matched = visualiser.code_map()
    assert places.shape == (2, 30, 2) and matched == len(people) == 30


def test_depth_is_described_without_the_colour(model):
    frame = portrait(0)
    moved = replace(frame, color=np.roll(frame.color, 4, axis=1))
    (first, second), _ = gather(model, {"a set": [sample("a", frame), sample("b", moved)]})
    np.testing.assert_array_equal(first.features[Use.DEPTH], second.features[Use.DEPTH])
    assert (first.features[Use.RGB] != second.features[Use.RGB]).any()


def test_few_faces_are_read_and_of_as_many_people_as_can_be(model, monkeypatch):
    monkeypatch.setattr(examples, "MOST_FACES", 3)
    samples = [sample("a", portrait(0))] * 9 + [sample("b", portrait(1))]
    found, told = gather(model, {"a set": [sample(None, portrait(2)), *samples]})
    assert [each.person for each in found] == ["a", "a", "b"]
    assert told == "Drawn from a set: 3 faces of 2 people."


def test_photographs_give_way_to_generated_heads(model):
    photographs = [sample(name, portrait(0).only(Use.RGB)) for name in "ab"]
    found, told = gather(model, {"the gallery": photographs})
    assert [each.person for each in found] == ["Head 01", "Head 02"]
    assert "from generated heads" in told and "In the gallery, under 2 named people" in told
