"""Whether a gallery's own people bear out the false-accept rate."""

import math
from itertools import islice

from rgbd_app.imaging.frame import Use
from rgbd_app.model.calibrating import MAX_TEMPLATES
from rgbd_app.model.calibration import MIN_TAIL_COUNT
from rgbd_app.model.template import Template
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.text import counted

_MOST_TRIED = 200
_MOST_COMPARISONS = 300_000  # some 30 ms, after each change to the gallery
_ENOUGH_PEOPLE = 5  # to show the level by themselves
_BY_CHANCE = 0.02  # how often a gallery for which the rate holds may be warned of


def gallery_warning(matcher: Matcher, false_accept_rate: float) -> str | None:
    """What to tell the user about the rate, for the gallery as the matcher last saw it."""
    rate = false_accept_rate
    return _mistaken(matcher, rate) or _too_few(matcher) or _outgrown(matcher, rate)


def _mistaken(matcher: Matcher, rate: float) -> str | None:
    """Each enrolled person is tried as a stranger to the others."""
    probes = {
        name: (use, shelf, captures)
        for use, shelf in matcher.index.serving(Use.RGBD)
        for name, captures in islice(shelf.captures_of.items(), _MOST_TRIED)
    }
    tried = list(probes.items())[
        : min(_MOST_TRIED, _MOST_COMPARISONS // max(len(matcher.index), 1))
    ]
    pairs = []
    for name, (use, shelf, captures) in tried:
        probe = Template(use, shelf.vectors([min(captures)])[0])
        found = matcher.ranking(probe, 1, rate, without=name)
        pairs += [(name, best.name) for best in found if best.passes]
    # One pair of look-alikes shows twice, so it is counted once.
    mistakes, expected = len(set(map(frozenset, pairs))), rate * len(tried)
    fewer = sum(
        math.exp(-expected) * expected**n / math.factorial(n) for n in range(min(mistakes, 100))
    )
    if 1 - fewer > _BY_CHANCE:
        return None
    return (
        f"The {rate * 100:g}% false-accept rate does not hold for this gallery: of "
        f"{counted(len(tried), 'enrolled person', 'enrolled people')} tried as strangers, "
        f"{len(pairs)} would be given another's name ({pairs[0][0]} as {pairs[0][1]}); "
        "see whether anyone is enrolled twice, and if not, lower the rate or recalibrate."
    )


def _too_few(matcher: Matcher) -> str | None:
    if matcher.model.knows_population or not matcher.calibration.tails:
        return None
    shelves = (shelf for _, shelf in matcher.index.serving(Use.RGBD))
    if not 0 < sum(len(shelf.captures_of) for shelf in shelves) < _ENOUGH_PEOPLE:
        return None
    return (
        f"This model knows only its training faces, so with fewer than {_ENOUGH_PEOPLE} people "
        "enrolled it may name strangers on another camera; enrol more, or train it again "
        "with the default features."
    )


def _outgrown(matcher: Matcher, rate: float) -> str | None:
    size, supported = len(matcher.index), matcher.calibration.supported_templates(rate)
    if size <= supported or not matcher.calibration.tails:
        return None
    would_help = rate * min(size, MAX_TEMPLATES) ** 2 / MIN_TAIL_COUNT > 2 * supported
    remedy = "recalibrate on the gallery" if would_help else "a lower rate leaves a margin"
    return (
        f"The gallery holds {counted(size, 'capture')}, but the calibration "
        f"supports a {rate * 100:g}% false-accept rate only up to {supported:,}, "
        f"so strangers may be named more often; {remedy}."
    )
