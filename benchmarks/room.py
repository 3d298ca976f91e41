"""Judging the names that are given in the recordings of tests/support/composite.py."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rgbd_app.imaging.frame import Frame
from tests.support.composite import cast, sway_mm

HEAD_MM = 170  # heads whose centres are seen closer together than this overlap
Found = Sequence[tuple[Sequence[float], str | None]]  # each face's box and name


def tally(found: Found, index: int, n_people: int, frame: Frame) -> Counter[str]:
    """A head that is partly behind another is not asked for, but must not get a wrong name."""
    places = {who: np.add(at, sway_mm(index)) for who, at in cast(index, n_people).items()}
    pixels = {who: frame.camera.project(at) for who, at in places.items()}
    reach = {who: HEAD_MM / frame.camera.pixel_size_mm(at[2]) for who, at in places.items()}
    counts, right, seen = Counter[str](), set(), set()
    for (x, y, width, height), name in found:
        away = {
            who: np.hypot(*(at - (x + width / 2, y + height / 2))) for who, at in pixels.items()
        }
        # A face is not in the very middle of its bust, so the nearest head may be further off.
        nearest = min(away, key=away.get)
        near = {who for who in places if away[who] < reach[who] * (1 if who == nearest else 0.5)}
        seen |= near
        right |= near & {name}
        counts["wrong"] += name is not None and name not in near
    for who, at in places.items():
        nearer = (other for other in places if places[other][2] < at[2])
        if all(np.hypot(*(pixels[who] - pixels[other])) > reach[other] for other in nearer):
            counts.update(in_view=1, found=int(who in seen), right=int(who in right))
    return counts


def shares(counts: Counter[str]) -> str:
    found, right = (counts[key] / max(counts["in_view"], 1) for key in ("found", "right"))
    return f"found {found:.1%}, rightly named {right:.1%}, wrong names {counts['wrong']}"
