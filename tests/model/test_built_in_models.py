"""The built-in models on real people whom they never saw, as docs/accuracy.md measures them."""

from dataclasses import replace

import numpy as np
import pytest

from rgbd_app.datasets.opening import open_dataset
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.store import BUILT_IN, open_model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.paths import resource
from rgbd_app.recognition.matcher import Matcher
from tests.support.embedding import install_test_embedding, install_test_sface
from tests.support.galleries import noise_view
from tests.support.open_set import trials_of

pytestmark = pytest.mark.timeout(900)  # the first test describes 750 faces three times

LEAST_RANK_1 = {
    "dense": {
        "rgbd/rgbd": 97,
        "rgb/rgb": 95,
        "depth/depth": 80,
        "rgb/depth": 38,
        "depth/rgb": 33,
        "rgb/ird": 75,
    },
    "deep": {
        "rgbd/rgbd": 99,
        "rgb/rgb": 98,
        "depth/depth": 82,
        "rgb/depth": 55,
        "depth/rgb": 55,
        "rgb/ird": 93,
    },
    "sface": {
        "rgbd/rgbd": 99,
        "rgb/rgb": 99,
        "depth/depth": 88,
        "rgb/depth": 54,
        "depth/rgb": 55,
        "rgb/ird": 98,
    },
}
LEAST_NAMED = {
    "dense": {"rgbd/rgbd": 86, "rgb/rgb": 83, "depth/depth": 50},
    "deep": {"rgbd/rgbd": 94, "rgb/rgb": 93, "depth/depth": 52},
    "sface": {"rgbd/rgbd": 97, "rgb/rgb": 97, "depth/depth": 53, "rgb/ird": 85, "ird/ird": 93},
}


@pytest.fixture(scope="module")
def trials(data, embedding_file, sface_file, tmp_path_factory):
    samples = open_dataset(data / "rap3df-infrared" / "kinect-dev.csv").samples
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RGBD_APP_HOME", str(tmp_path_factory.mktemp("trial")))
        install_test_embedding(embedding_file)
        install_test_sface(sface_file)
        return dict(zip(BUILT_IN, trials_of(list(map(open_model, BUILT_IN)), samples), strict=True))


def enrolling(trials, uses):
    """A matcher for a real gallery of the first people, each enrolled in their one of `uses`."""
    gallery, model = Gallery(), trials[Pairing(Use.RGB, Use.RGB)].model
    for person, use in enumerate(uses):
        faces = trials[Pairing(use, use)].gallery
        template = Template(use, faces.templates.vector[faces.enrolled[person]])
        gallery.add(str(person), [replace(noise_view(person), template=template)], model)
    return Matcher(model, gallery)


def names(matcher, faces):
    found = (
        matcher.search(Template(faces.templates.use, each))[0] for each in faces.templates.vector
    )
    return np.where(faces.is_fit, [int(best.name) if best.passes else -1 for best in found], -1)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_right_person_ranks_first(trials, name):
    least = LEAST_RANK_1[name]
    found = {
        p.key: 100 * trial.rank_1().value for p, trial in trials[name].items() if p.key in least
    }
    assert {key: rate for key, rate in found.items() if rate < least[key]} == {}


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("n_enrolled", [1, 5, 17])
def test_few_strangers_are_named_in_any_pairing(trials, name, n_enrolled):
    rates = {p.key: trial.open_set(n_enrolled) for p, trial in trials[name].items()}
    assert {
        key: pair[0].value for key, pair in rates.items() if pair and pair[0].value > 0.02
    } == {}


@pytest.mark.parametrize("name", BUILT_IN)
def test_most_of_the_enrolled_are_named(trials, name):
    least = LEAST_NAMED[name]
    found = {p.key: t.open_set(17)[1].value for p, t in trials[name].items() if p.key in least}
    assert {key: rate for key, rate in found.items() if 100 * rate < least[key]} == {}


@pytest.mark.parametrize("probe", [Use.RGBD, Use.IRD])
@pytest.mark.parametrize("n_enrolled", [1, 3, 35])
def test_the_trials_name_whom_the_matcher_names(trials, probe, n_enrolled):
    trial = trials["dense"][Pairing(Use.RGBD, probe)]
    expected = trial.named(np.arange(150), np.arange(n_enrolled))
    found = names(enrolling(trials["dense"], [Use.RGBD] * n_enrolled), trial.probes)
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("name", BUILT_IN)
def test_few_strangers_are_named_when_people_were_enrolled_in_different_ways(trials, name):
    matcher = enrolling(trials[name], RGBD_USES * 6)
    probes = [trials[name][Pairing(use, use)].probes for use in Use]
    assert np.mean([names(matcher, faces)[faces.people >= 18] >= 0 for faces in probes]) <= 0.02


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_is_small(name):
    assert resource(f"models/{name}.npz").stat().st_size <= 10_000_000
