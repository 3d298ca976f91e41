"""The times of pictures, matching two streams by them, and whether they make a video."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median

from rgbd_app.datasets.folder.pictures import ParsedPath

_DATE_AND_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T ]{0,2}(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
    r"(?:[-_.,s]?(\d{1,9}))?(?!\d)"
)
# Seconds since 1970, or thousandths, millionths or billionths of them.
_UNIX_TIME = re.compile(
    r"(?<![\d.])([12]\d{9})(?:((?:\d{3}){1,3})|_(?=\d{6}))?(?:\.?(?<!\d)(\d+))?(?!\d)"
)
_OWN_CLOCK = re.compile(r"\d+\.\d{3,}")
_TICKS = re.compile(r"\d{7,}")
_UNITS_S = (1e-9, 1e-6, 1e-3, 1)
_FASTEST_S = 0.004  # no sensor gives 250 frames a second
_SLOWEST_S = 0.25  # pictures that lie farther apart are stills
_JITTER = 0.25  # how far a steady step may differ from the usual one, as a share of it
_LEAST_FRAMES = 3  # fewer frames cannot show a steady rate
_LEAST_FRAMES_OF_DIGITS = 10  # a few people's long ID numbers may lie evenly by chance
_LEAST_TICKS = 10  # whole numbers with smaller steps count frames or people, and are not times
_REACH = 0.6  # how far apart two pictures of one frame may be, as a share of the frame period
_REACH_S = 0.05  # the same limit in seconds, for a period that is long or unknown


def are_listed(pictures: Sequence[ParsedPath]) -> bool:
    return all(picture.listed_time is not None for picture in pictures)


def times_of(pictures: Sequence[ParsedPath]) -> dict[ParsedPath, float]:
    """Seconds for each picture from a list or from its name, if one clock gives them all."""
    if are_listed(pictures):
        return {picture: picture.listed_time or 0 for picture in pictures}
    for read in (_date_and_time, _unix_time):
        if all(read(picture.stem) for picture in pictures):
            return {picture: read(picture.stem) or 0 for picture in pictures}
    return _clock(pictures, _OWN_CLOCK, 0)


def ticks_in(pictures: Sequence[ParsedPath]) -> dict[ParsedPath, float]:
    """Seconds from long whole numbers in the names. They may be IDs, so they make no video."""
    return _clock(pictures, _TICKS, _LEAST_TICKS)


def video_times(pictures: Sequence[ParsedPath], fps: float | None) -> list[float]:
    """Seconds from the first picture, if they are the frames of a video, and else nothing.

    A list of times or a stated rate is believed. Times in names must also come at a steady rate.
    """
    times, is_stated = list(times_of(pictures).values()), are_listed(pictures)
    times = [round(time - times[0], 6) for time in times]
    counts = [re.findall(r"\d+", picture.stem)[-1:] for picture in pictures]
    if not times and fps and all(counts):
        times, is_stated = [(int(count) - int(counts[0][0])) / fps for (count,) in counts], True
    steps, usual = [later - earlier for earlier, later in pairwise(times)], period(times)
    is_digits = re.search(r"\d{11}", pictures[0].stem) and "." not in pictures[0].stem
    is_long = len(times) >= (_LEAST_FRAMES_OF_DIGITS if is_digits else _LEAST_FRAMES)
    is_steady = 2 * sum(abs(step - usual) <= _JITTER * usual for step in steps) > len(steps)
    plays = _FASTEST_S <= usual <= _SLOWEST_S and min(steps) > 0
    return times if plays and (is_stated or (is_long and is_steady)) else []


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


def _clock(
    pictures: Sequence[ParsedPath], number: re.Pattern[str], least: int
) -> dict[ParsedPath, float]:
    """Seconds from each name's longest `number`, in the smallest unit that gives a real rate."""
    if not all(number.search(picture.stem) for picture in pictures):
        return {}
    ticks = {p: float(max(number.findall(p.stem), key=len)) for p in pictures}
    kinds = {picture.kind for picture in pictures}
    step = max(period([ticks[p] for p in pictures if p.kind is kind]) for kind in kinds)
    unit = next((unit for unit in _UNITS_S if step * unit >= _FASTEST_S), 1)
    return {picture: tick * unit for picture, tick in ticks.items()} if step > least else {}
