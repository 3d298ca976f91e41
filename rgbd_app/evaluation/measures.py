"""The names and meanings of the measures, as the terminal, the window and the report show them."""

from typing import NamedTuple

PAIRING = "Gallery → probe"


class Measure(NamedTuple):
    """One measure. `attribute` is its name in a `Result` and in the JSON output."""

    attribute: str
    label: str
    meaning: str


NAMED = Measure(
    "named",
    "Named",
    "Probes to which identify gives the right name, with the model’s own thresholds and the "
    "quality and liveness checks.",
)
MISNAMED = Measure("misnamed", "Misnamed", "Probes to which identify gives someone else’s name.")
STRANGERS_NAMED = Measure(
    "strangers_named", "Strangers named", "Probes of people outside the gallery that get a name."
)
RANK_1 = Measure("accuracy", "Rank-1", "Probes whose best match is the right person.")
IDENTIFIED = Measure(
    "identified",
    "Identified at 1% FA",
    "Probes named rightly at a threshold chosen on this very data, to admit 1% of strangers. "
    "It compares methods, and is not what identify does.",
)
EER = Measure(
    "eer",
    "EER",
    "The rate at which single comparisons are as often falsely accepted as falsely rejected.",
)
NO_FACE = Measure(
    "failures", "No face", "Probes with no face. They count as wrong, but not in the EER or DET."
)
ACCURACY = Measure("accuracy", "Accuracy", "Pairs that are judged rightly.")
ACCEPTED = Measure(
    "identified", "Accepted at 1% FA", "Pairs of one person that pass where 1% of the others do."
)

DECISIONS = (NAMED, MISNAMED, STRANGERS_NAMED)
RANKING = (RANK_1, IDENTIFIED, EER, NO_FACE)
VERIFYING = (ACCURACY, ACCEPTED, EER, NO_FACE)
