"""The times in files' names, and matching two streams by them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

SLOWEST_VIDEO_S = 0.25  # pictures that lie farther apart are stills
_DATE_AND_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]{0,2}(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?:[-_.,s]?(\d{1,9}))?(?!\d)"
)
# Seconds since 1970, or thousandths, millionths or billionths of them.
_UNIX_TIME = re.compile(
    r"(?<![\d.])([12]\d{9})(?:((?:\d{3}){1,3})|_(?=\d{6}))?(?:\.?(?<!\d)(\d+))?(?!\d)"
)
_OWN_CLOCK = re.compile(r"\d+\.\d+|\d{7,}")
_UNITS_S = (1, 1e-3, 1e-6, 1e-9)
_FASTEST_S = 0.004  # no sensor gives 250 frames a second
_LEAST_TICKS = 10  # whole numbers that step by less count frames
_REACH = 0.6  # of a frame period
_REACH_S = 0.05  # where the period is long or unknown


def times_in(stems: Sequence[str]) -> list[float] | None:
    """Seconds for each of the names, if all have a time. They must share one clock."""
    for read in (_date_and_time, _unix_time):
        if all(read(stem) is not None for stem in stems[:1]):
            times = [time for stem in stems if (time := read(stem)) is not None]
            if len(times) == len(stems):
                return times
    return None


def ticks_in(streams: Sequence[Sequence[str]]) -> list[list[float]] | None:
    """Seconds for each name of each stream, where they are stamped by a sensor's own clock."""
    found = [[_OWN_CLOCK.findall(stem) for stem in stems] for stems in streams]
    if not all(all(stream) for stream in found):
        return None
    texts = [[max(numbers, key=len) for numbers in stream] for stream in found]
    ticks = [[float(text) for text in stream] for stream in texts]
    step = max(map(period, ticks))
    if not step or ("." not in texts[0][0] and step < _LEAST_TICKS):
        return None
    unit = next((unit for unit in reversed(_UNITS_S) if step * unit >= _FASTEST_S), 1)
    return [[tick * unit for tick in stream] for stream in ticks]


def period(times: Sequence[float]) -> float:
    """The usual step between the times, or 0 if there is none."""
    steps = [later - earlier for earlier, later in pairwise(sorted(set(times)))]
    return median(steps) if steps else 0.0


def nearest_pairs(ones: Sequence[float], others: Sequence[float]) -> Iterator[tuple[int, int]]:
    """Indices of times that belong together: the closest first, and each at most once."""
    reach = min(_REACH * max(period(ones), period(others)) or _REACH_S, _REACH_S)
    order = sorted(range(len(others)), key=others.__getitem__)
    in_order = [others[index] for index in order]
    near = sorted(
        (gap, one, order[place])
        for one, time in enumerate(ones)
        for after in [bisect_left(in_order, time)]
        for place in (after - 1, after)
        if 0 <= place < len(order) and (gap := abs(in_order[place] - time)) <= reach
    )
    taken_ones, taken_others = set(), set()
    for _, one, other in near:
        if one not in taken_ones and other not in taken_others:
            taken_ones.add(one)
            taken_others.add(other)
            yield one, other


def _date_and_time(stem: str) -> float | None:
    if found := _DATE_AND_TIME.search(stem):
        year, month, day, hour, minute, second = map(int, found.groups()[:6])
        with suppress(ValueError):
            whole = datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
            return whole + float(f"0.{found[7] or 0}")
    return None


def _unix_time(stem: str) -> float | None:
    found = _UNIX_TIME.search(stem)
    return float(f"{found[1]}.{found[2] or ''}{found[3] or ''}0") if found else None
