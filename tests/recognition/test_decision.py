import numpy as np
import pytest

from rgbd_app.errors import InputError
from rgbd_app.imaging.frame import Use
from rgbd_app.learning.arrays import unit_rows
from rgbd_app.model.calibration import ScoreStatistics, calibration_from_json, calibration_to_json
from rgbd_app.model.template import Pairing
from rgbd_app.recognition.decision import decide

BOTH = Pairing(Use.RGBD, Use.RGBD)


def statistics(genuine=0.8):
    """Impostors score as unrelated directions in 100 dimensions do."""
    impostor = 2 * np.random.default_rng(0).beta(49.5, 49.5, 50_000) - 1
    return ScoreStatistics.of(np.full(20, genuine), impostor)


def named_in_a_group(likeness, in_group, others, rate=0.01):
    """The share of a group's strangers who are named. Its members score `likeness` on average."""
    rng, known, size = np.random.default_rng(0), statistics(), in_group + others
    faces = unit_rows(rng.normal(size=(3000, size + 1, 100)))
    shared = unit_rows(rng.normal(size=(3000, 1, 100))) * np.sqrt(likeness / (1 - likeness))
    faces[:, : in_group + 1] = unit_rows(faces[:, : in_group + 1] + shared)
    ranked = -np.sort(-np.einsum("nd,npd->np", faces[:, 0], faces[:, 1:]))
    gallery = {"false_accept_rate": rate, "n_people": size, "n_templates": size}
    return np.mean([decide(s[0], known, cohort=s[1:], **gallery).accepted for s in ranked])


@pytest.mark.parametrize("enrolled", [1, 5, 35])
def test_strangers_are_named_at_up_to_the_chosen_rate(enrolled):
    assert 0.015 < named_in_a_group(0, enrolled, 0, rate=0.05) < 0.055


@pytest.mark.parametrize(("in_group", "others"), [(5, 0), (40, 0), (5, 40)])
@pytest.mark.parametrize("likeness", [0.2, 0.45])
def test_what_a_group_shares_is_not_taken_for_likeness(likeness, in_group, others):
    assert named_in_a_group(likeness, in_group, others) < (0.05 if others else 0.02)


def test_a_decision_says_what_made_its_threshold():
    known = ScoreStatistics(0.1, 0.1, 0.3, 0.9)
    decision = decide(0.36, known, false_accept_rate=0.01, camera_bias=0.2)
    assert (decision.expected, decision.margin) == pytest.approx((0.3, 0.2326), abs=1e-4)
    assert decision.threshold == decision.expected + decision.margin
    assert decision.reason == "The best match scores 0.36, under the threshold of 0.53."


def test_only_the_best_person_is_accepted():
    first, second = (decide(0.9, statistics(), false_accept_rate=0.01).at_rank(r) for r in (1, 2))
    assert (first.accepted, second.accepted) == (True, False)


def threshold(known, n_templates):
    return decide(0, known, false_accept_rate=0.01, n_templates=n_templates).threshold


def test_a_pairing_that_would_name_almost_nobody_has_no_threshold():
    assert threshold(statistics(genuine=0.3), 1) < 0.3
    assert threshold(statistics(genuine=0.3), 35) is None


def test_a_sound_pairing_keeps_a_threshold_as_the_gallery_grows():
    thresholds = [threshold(statistics(genuine=0.4), size) for size in (20, 200, 100_000)]
    assert thresholds[0] < 0.4 < thresholds[1] < thresholds[2]


def test_an_uncalibrated_pairing_has_no_threshold():
    assert threshold(None, 1) is None


@pytest.mark.parametrize("rate", [0, 1, -0.1, float("nan")])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(InputError, match="between 0 and 1"):
        decide(0.5, statistics(), false_accept_rate=rate)


@pytest.mark.parametrize("damage", [{"deviation": 0}, {"mean": float("nan")}])
def test_damaged_statistics_are_refused(damage):
    stored = calibration_to_json({BOTH: statistics()})
    with pytest.raises(ValueError, match="not a distribution"):
        calibration_from_json({key: each | damage for key, each in stored.items()})


@pytest.mark.parametrize(("level", "expected"), [({}, 0.6157), ({"level": 0.1}, 0.7157)])
def test_statistics_of_earlier_versions_keep_their_threshold(level, expected):
    stored = {"centre": 0.1, "spread": 0.2, "comparisons": 900, "genuine": [0.8] * 21, **level}
    assert threshold(calibration_from_json({BOTH.key: stored})[BOTH], 10) == pytest.approx(
        expected, abs=1e-3
    )
