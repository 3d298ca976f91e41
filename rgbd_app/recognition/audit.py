"""Trying a gallery's own people as probes, to see its thresholds and whether they hold."""

from collections.abc import Iterator
from itertools import islice

from scipy.special import pdtrc

from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import ALL_PAIRINGS, Pairing, Template
from rgbd_app.recognition.decision import Decision, decide
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.text import counted

_MOST_TRIED = 200
_MOST_COMPARISONS = 300_000  # they take about 30 ms, after every change to the gallery
_SIGNIFICANCE = 0.02  # the chance of a warning about a gallery for which the rate does hold


def gallery_warning(matcher: Matcher, rate: float) -> str | None:
    """A warning, if enrolled people are named as each other more often than the rate allows."""
    tried, pairs = list(_first_captures(matcher)), []
    for name, probe in tried:
        found = matcher.ranking(probe, 1, rate, without=name)
        pairs += [(name, best.name) for best in found if best.passes]
    # One pair of look-alikes shows twice, so it is counted once.
    mistakes, expected = len(set(map(frozenset, pairs))), rate * len(tried)
    if not mistakes or pdtrc(mistakes - 1, expected) > _SIGNIFICANCE:  # the Poisson tail
        return None
    return (
        f"The {rate * 100:g}% false-accept rate does not hold for this gallery: of "
        f"{counted(len(tried), 'enrolled person', 'enrolled people')} tried as strangers, "
        f"{len(pairs)} would be given another's name ({pairs[0][0]} as {pairs[0][1]}); "
        "see whether anyone is enrolled twice, and if not, lower the rate or recalibrate."
    )


def usual_decisions(matcher: Matcher, rate: float) -> dict[Pairing, Decision]:
    """For each pairing, the decision with the median threshold when the enrolled are the probes.

    Where their captures cannot show a pairing, it is the decision on an average stranger.
    """
    matcher.refresh()
    shown: dict[Pairing, list[Decision]] = {}
    for _, template in _first_captures(matcher):
        for probe in filter(None, (matcher.model.only(template, use) for use in Use)):
            for best in matcher.ranking(probe, 1, rate):
                shown.setdefault(Pairing(best.use, probe.use), []).append(best.decision)
    size = max(matcher.gallery.count_captures(), 1)
    usual = {
        pairing: decide(
            0, matcher.calibration.get(pairing), false_accept_rate=rate, n_templates=size
        )
        for pairing in ALL_PAIRINGS
    }
    for pairing in usual.keys() & shown.keys():
        decisions = sorted(shown[pairing], key=lambda each: each.expected)
        usual[pairing] = decisions[len(decisions) // 2]
    return usual


def _first_captures(matcher: Matcher) -> Iterator[tuple[str, Template]]:
    """A name and a template for as many people as can be tried quickly."""
    firsts = {
        name: min(captures)
        for _, matrix in matcher.index.matrices_for(Use.RGBD)
        for name, captures in islice(matrix.captures_of.items(), _MOST_TRIED)
    }
    n_tried = min(_MOST_TRIED, _MOST_COMPARISONS // max(len(matcher.index), 1))
    for name, capture_id in islice(firsts.items(), n_tried):
        yield name, matcher.index.whole_template(capture_id)
