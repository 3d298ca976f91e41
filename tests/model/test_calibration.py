import numpy as np
import pytest

from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.calibration import Calibration, Tail
from rgbd_app.model.template import Pairing

BOTH = Pairing(Use.RGBD, Use.RGBD)


def stranger_scores(shape, seed):
    """Cosines of unrelated directions in 60 dimensions, from their exact distribution."""
    return 2 * np.random.default_rng(seed).beta(29.5, 29.5, shape) - 1


def calibration(genuine=0.8):
    return Calibration({BOTH: Tail.fit(stranger_scores(50_000, 0), np.full(20, genuine))})


@pytest.mark.parametrize("enrolled", [1, 5, 35])
@pytest.mark.parametrize("rate", [0.01, 0.05])
def test_new_strangers_pass_at_the_chosen_rate(enrolled, rate):
    best = stranger_scores((100_000, enrolled), 1).max(axis=1)
    passed = np.mean(best >= calibration().threshold(BOTH, rate, enrolled))
    assert passed == pytest.approx(rate, rel=0.35)


def named_in_a_group(likeness, in_group, others):
    """The share of a group's strangers who are named. Its members score `likeness` on average."""
    rng, tuned, size = np.random.default_rng(0), calibration(), in_group + others
    faces = unit_rows(rng.normal(size=(3000, size + 1, 60)))
    shared = unit_rows(rng.normal(size=(3000, 1, 60))) * np.sqrt(likeness / (1 - likeness))
    faces[:, : in_group + 1] = unit_rows(faces[:, : in_group + 1] + shared)
    order = np.argsort(-np.einsum("nd,npd->np", faces[:, 0], faces[:, 1:]))
    ranked = np.take_along_axis(faces[:, 1:], order[..., None], axis=1)
    scores, of_best = (np.einsum("nd,npd->np", f, ranked) for f in (faces[:, 0], ranked[:, 0]))
    level = tuned.tails[BOTH].level_among(scores, of_best, size, 0)
    return np.mean(scores[:, 0] >= tuned.threshold(BOTH, 0.01, size, 0) + level)


@pytest.mark.parametrize(("in_group", "others"), [(5, 0), (40, 0), (5, 40)])
@pytest.mark.parametrize("likeness", [0, 0.2, 0.45])
def test_what_a_group_shares_is_not_taken_for_likeness(likeness, in_group, others):
    assert named_in_a_group(likeness, in_group, others) < (0.05 if others else 0.02)


def test_a_pairing_that_would_name_almost_nobody_has_no_threshold():
    weak = calibration(genuine=0.35)
    assert weak.threshold(BOTH, 0.01, 1) < 0.35
    assert weak.threshold(BOTH, 0.01, 35) is None


def test_an_uncalibrated_pairing_has_no_threshold():
    assert calibration().threshold(Pairing(Use.RGB, Use.DEPTH), 0.01, 1) is None


def test_the_supported_gallery_shrinks_with_the_rate():
    assert calibration().supported_templates(0.01) == 166
    assert calibration().supported_templates(0.001) == 16


@pytest.mark.parametrize("rate", [0, 1, -0.1, float("nan")])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(InputError, match="between 0 and 1"):
        calibration().threshold(BOTH, rate, 1)


def test_a_sound_pairing_keeps_a_threshold_as_the_gallery_grows():
    thresholds = [calibration(genuine=0.45).threshold(BOTH, 0.01, n) for n in (20, 200, 100_000)]
    assert thresholds[0] < 0.45 < thresholds[1] < thresholds[2]


@pytest.mark.parametrize("damage", [{"genuine": [0.5]}, {"spread": 0}, {"centre": float("nan")}])
def test_a_damaged_tail_is_refused(damage):
    stored = calibration().to_json()
    with pytest.raises(ValueError, match="not a distribution"):
        Calibration.from_json({key: tail | damage for key, tail in stored.items()})
