"""The built-in models on real people whom they never saw, as docs/accuracy.md measures them."""

import pytest

from benchmarks.accuracy import Trial
from rgbd_app.datasets.opening import open_dataset
from rgbd_app.imaging.frame import RGBD_USES, Use
from rgbd_app.model.store import BUILT_IN, open_model
from rgbd_app.model.template import PAIRINGS
from rgbd_app.paths import resource
from tests.support.embedding import install_test_embedding

LEAST_RANK_1 = {
    "dense": {"rgbd/rgbd": 97, "rgb/rgb": 95, "depth/depth": 80, "rgb/depth": 25, "depth/rgb": 25},
    "deep": {"rgbd/rgbd": 99, "rgb/rgb": 98, "depth/depth": 82, "rgb/depth": 50, "depth/rgb": 50},
}
LEAST_NAMED = {"dense": 0.70, "deep": 0.92}


@pytest.fixture(scope="module", params=BUILT_IN)
def trial(request, data, embedding_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    parts = (open_dataset(data / "kinect-dev" / f"{n}.csv").samples for n in ("gallery", "probes"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RGBD_APP_HOME", str(folder))
        install_test_embedding(embedding_file)
        return Trial.run(open_model(request.param), *parts, folder)


def test_the_right_person_ranks_first(trial):
    least = LEAST_RANK_1[trial.model.name]
    found = {
        p.key: 100 * trial.within(1, trial.scores(p)).value for p in PAIRINGS if p.key in least
    }
    assert {key: rate for key, rate in found.items() if rate < least[key]} == {}


@pytest.mark.parametrize("n_enrolled", [1, 5, 17, 34])
def test_few_strangers_are_named_however_people_were_enrolled(trial, n_enrolled):
    ways = [[use] for use in RGBD_USES] + [list(RGBD_USES)]
    rates = [trial.open_set(uses, probe, n_enrolled) for uses in ways for probe in RGBD_USES]
    assert max(strangers.value for strangers, _ in filter(None, rates)) <= 0.02


def test_most_of_the_enrolled_are_named(trial):
    _, enrolled = trial.open_set([Use.RGBD], Use.RGBD, 17)
    assert enrolled.value >= LEAST_NAMED[trial.model.name]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_is_small(name):
    assert resource(f"models/{name}.npz").stat().st_size <= 8_000_000
