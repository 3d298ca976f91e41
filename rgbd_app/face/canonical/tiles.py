"""Named pictures of faces, set out in square tiles as a figure for print."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageFont, ImageOps

from rgbd_app.imaging.pictures import BACKGROUNDS, Background, Cutout
from rgbd_app.outputs import SheetContents

FORMATS = ("png", "pdf")
_FONT = "DejaVu Sans"  # Matplotlib's own, which has accents, Greek and Cyrillic
_TILES_PER_INCH = 1.25  # nine tiles span a journal's page
_POINTS = 6
_LINE, _GAP = 0.18, 0.02  # a line of text and the gap between tiles, as shares of a side


@dataclass(frozen=True)
class Cell:
    """Tiles in a row, with one caption under them."""

    tiles: Sequence[np.ndarray]
    caption: str = ""


@dataclass(frozen=True)
class Tiling:
    """Lays out pictures as square tiles of `side` pixels."""

    side: int
    background: Background

    def tile(self, cutout: Cutout | None) -> np.ndarray:
        """Fit the picture into an RGBA square, aligned at the bottom. None gives a blank tile."""
        square = self.side, self.side
        if cutout is None:
            return np.asarray(Image.new("RGBA", square, self._paper))
        picture = Image.fromarray(cutout.against(self.background)).convert("RGBA")
        return np.asarray(ImageOps.pad(picture, square, color=self._paper, centering=(0.5, 1)))

    def files(
        self,
        cells: Sequence[Cell],
        across: int,
        contents: SheetContents,
        headings: Sequence[str] = (),
    ) -> dict[str, bytes]:
        """The figure in each of `FORMATS`. `headings` go above the tiles of the top cells."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        across, pitch = min(across, len(cells)), self.side + round(_GAP * self.side)
        line = round(_LINE * self.side)
        wide, high = pitch * len(cells[0].tiles), pitch + line * any(c.caption for c in cells)
        top, gap = line * bool(headings), pitch - self.side
        width, height = across * wide - gap, top + math.ceil(len(cells) / across) * high - gap
        page = np.full((height, width, 4), self._paper, np.uint8)
        texts = [
            (heading, place * pitch + self.side / 2, line / 2, pitch)
            for place, heading in enumerate(list(headings) * across)
        ]
        for place, cell in enumerate(cells):
            x, y = place % across * wide, top + place // across * high
            for left, tile in zip(range(x, x + wide, pitch), cell.tiles, strict=True):
                page[y : y + self.side, left : left + self.side] = tile
            texts.append((cell.caption, x + (wide - gap) / 2, y + self.side + line / 2, wide))

        dpi = self.side * _TILES_PER_INCH
        paper = f"#{bytes(self._paper).hex()}"
        figure = Figure((width / dpi, height / dpi), dpi, facecolor=paper)
        figure.figimage(page, zorder=-1)
        for text, centre_x, centre_y, room in texts:
            figure.text(
                centre_x / width,
                1 - centre_y / height,
                _elided(text, room / dpi * 72 / _POINTS),
                color="white" if self.background == "dark" else "black",
                family=_FONT,
                size=_POINTS,
                ha="center",
                va="center_baseline",
                parse_math=False,
                usetex=False,
            )
        streams = {format: io.BytesIO() for format in FORMATS}
        with rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
            for format, stream in streams.items():
                figure.savefig(stream, format=format, dpi=dpi, metadata=contents.metadata())
        return {format: stream.getvalue() for format, stream in streams.items()}

    @property
    def _paper(self) -> tuple[int, int, int, int]:
        color = BACKGROUNDS[self.background]
        return (*color, 255) if color else (0, 0, 0, 0)


def printable(text: str) -> str:
    """Replace each character that the font lacks with the replacement character, U+FFFD."""
    return "".join(each if ord(each) in _font()[1] else "\ufffd" for each in text)


def _elided(text: str, room_ems: float) -> str:
    """Shorten the text to `room_ems` by replacing its middle with an ellipsis."""
    font, text = _font()[0], printable(text)
    shown, kept = text, len(text) // 2
    while font.getlength(shown) > room_ems * font.size:
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    return shown


@cache
def _font() -> tuple[ImageFont.FreeTypeFont, frozenset[int]]:
    """The font, for measuring, and the characters that it has."""
    from matplotlib.font_manager import findfont, get_font

    path = findfont(_FONT)
    return ImageFont.truetype(str(path), 100), frozenset(get_font(path).get_charmap())
