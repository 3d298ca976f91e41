"""Whether two views, seen in one sitting, show one face."""

from dataclasses import replace

from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.decision import decide

# The share of comparisons between two different people that may be taken for one face. It is
# higher across modalities, as when the light fails, because one face then scores far less.
_MISTAKEN_RATE, _MISTAKEN_RATE_ACROSS = 1e-4, 1e-2
_UNCALIBRATED = ScoreStatistics(mean=0.15, deviation=0.12, genuine_low=0, genuine_high=1)


def is_same_face(model: Model, first: Template, second: Template) -> bool:
    rate = _MISTAKEN_RATE if first.use.picture is second.use.picture else _MISTAKEN_RATE_ACROSS
    statistics = model.calibration.get(Pairing(first.use, second.use), _UNCALIBRATED)
    score = float(first.vector @ model.query(second, first.use))
    return decide(score, replace(statistics, genuine_high=1), false_accept_rate=rate).accepted
