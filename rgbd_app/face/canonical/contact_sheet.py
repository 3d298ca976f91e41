"""Many faces on one labelled page: each as captured, canonical and frontal."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.export import Export
from rgbd_app.face.canonical.relit import Step
from rgbd_app.imaging.pictures import BACKGROUNDS

_TILE, _LINE, _FONT = 192, 26, 14  # pixels
_HEADINGS = ("As captured", "Canonical", "Frontal")
_ACROSS, _DOWN = 3, 10  # faces on a page
_CELL = _TILE * len(_HEADINGS)


class ContactSheet:
    """Each page is saved as sheet_N.png when it is full, or at `finish`."""

    def __init__(self, export: Export) -> None:
        from matplotlib.font_manager import findfont  # its font has accents, Greek and Cyrillic

        self._export, self._background = export, export.background
        self._font = ImageFont.truetype(str(findfont("DejaVu Sans")), _FONT)
        self._ink = "white" if export.background == "dark" else "black"
        self._cells: list[Image.Image] = []
        self._labels: list[str] = []
        self._digests: list[str] = []

    def add(self, canonical: CanonicalFace, label: str, digest: str) -> None:
        """`digest` tells this face's input from any other."""
        self._labels.append(" ".join(label.split()))
        self._digests.append(digest)
        cell = self._blank(_CELL, _TILE + _LINE)
        captured = canonical.cutout(Step.COLOR) or canonical.cutout(Step.DEPTH)
        cutouts = captured, canonical.cutout(Step.CANONICAL), canonical.head.picture(2 * _TILE)
        for place, cutout in enumerate(cutouts):
            if cutout is not None:
                tile = Image.fromarray(cutout.against(self._background))
                scale = _TILE / max(tile.size)
                tile = tile.resize((round(tile.width * scale), round(tile.height * scale)))
                cell.paste(tile, (place * _TILE + (_TILE - tile.width) // 2, _TILE - tile.height))
        label = self._labels[-1][-70:] + (" (shape estimated)" if canonical.estimated else "")
        self._write(cell, label, _CELL / 2, _TILE)
        self._cells.append(cell)
        if len(self._cells) == _ACROSS * _DOWN:
            self.finish()

    def finish(self) -> None:
        if not self._cells:
            return
        across, down = min(len(self._cells), _ACROSS), -(-len(self._cells) // _ACROSS)
        page = self._blank(across * _CELL, _LINE + down * (_TILE + _LINE))
        for place, heading in enumerate(_HEADINGS * across):
            self._write(page, heading, (place + 0.5) * _TILE, 0)
        for place, cell in enumerate(self._cells):
            page.paste(cell, (place % _ACROSS * _CELL, _LINE + place // _ACROSS * cell.height))
        self._export.sheet(np.asarray(page), self._labels, " ".join(self._digests))
        self._cells, self._labels, self._digests = [], [], []

    def _blank(self, width: int, height: int) -> Image.Image:
        color = BACKGROUNDS[self._background]
        return Image.new("RGB" if color else "RGBA", (width, height), color or 0)

    def _write(self, image: Image.Image, text: str, middle: float, top: int) -> None:
        ImageDraw.Draw(image).text((middle, top + _LINE / 2), text, self._ink, self._font, "mm")
