"""The other faces around one face, which are blanked before its picture is kept."""

import math
from itertools import product

import numpy as np

from rgbd_app.face.finding.color_finder import MIN_LOGIT, ColorFinder, covers, tile_starts
from rgbd_app.imaging.frame import Box

# The sides of the squares that are searched, in face widths. The first is wider than any crop that
# is kept, the second is as wide as one, and the last two are tiles. The far detector finds faces
# down to a twelfth of a square.
BYSTANDER_SQUARES = (4.0, 2.5, 1.1, 0.45)
SURE_BYSTANDER = 0.65  # a lower detection is often an ear or hair
SMALLEST_SQUARE_PX = 110  # a finer one would add only faces of a few pixels


def others_near(finder: ColorFinder, color: np.ndarray, face: Box) -> list[Box]:
    """Return the boxes of anything that may be another face around `face`, even a cut-off one.

    A miss costs more than a false alarm, so the mesh network need not agree with a sure
    detection, nor with one at the picture's side, where it would see half a face.
    """
    (x, y), size = face.centre, max(face.width, face.height)
    wide, whole, *tiles = (
        Box(x - size / 2, y - size / 2, size, size).grown(each) for each in BYSTANDER_SQUARES
    )
    near = [list(finder.near(color, whole, turns)) for turns in range(4)]
    own = [max((d.score for d in seen if covers(d.box, face)), default=0) for seen in near]
    rotations = {0, int(np.argmax(own))} if own[0] < SURE_BYSTANDER else {0}
    squares = [wide, whole] + [
        Box(whole.x + left, whole.y + top, tile.width, tile.width)
        for tile in tiles
        if tile.width >= SMALLEST_SQUARE_PX
        for left, top in product(tile_starts(round(whole.width), tile.width), repeat=2)
    ]
    found = [each for turns in rotations for each in near[turns]]
    for square, turns in product(squares, rotations):
        found += finder.far(color, square, turns)
    others: list[Box] = []
    for each in sorted(found, key=lambda each: -each.score):
        if not any(_is_centred_on(each.box, known) for known in (face, *others)) and (
            each.score >= SURE_BYSTANDER
            or not 0 < each.box.x < color.shape[1] - each.box.width
            or finder.fit(color, each).logit >= MIN_LOGIT
        ):
            others.append(each.box)
    return others


def _is_centred_on(box: Box, face: Box) -> bool:
    return math.hypot(*np.subtract(box.centre, face.centre) / face[2:]) < 0.5
