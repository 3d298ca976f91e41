"""Contact sheets, which show the same chosen pictures of many faces on one page."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from rgbd_app.face.canonical.canonical_face import CanonicalFace
from rgbd_app.face.canonical.export import Export
from rgbd_app.face.canonical.inspection import TITLES, check_steps, picture_of
from rgbd_app.face.canonical.tiles import Cell, Tiling, printable
from rgbd_app.outputs import SheetContents

Captions = Literal["short", "full", "none"]
_STEPS = ("color", "canonical", "frontal")
_TILE = 256  # pixels
_ACROSS, _DOWN = 9, 10  # tiles on a page


class ContactSheet:
    """Lays faces out in pages, and saves each page as sheet_N.png and sheet_N.pdf.

    A page is saved when it is full, or at `finish`. `unprintable` collects the captions that have
    characters which the font lacks.
    """

    def __init__(
        self, export: Export, steps: Sequence[str] | None = None, captions: Captions | None = None
    ) -> None:
        self._steps, self._captions = steps or _STEPS, captions or "short"
        check_steps(self._steps)
        self._export, self._tiling = export, Tiling(_TILE, export.background)
        self._across = max(_ACROSS // len(self._steps), 1)
        self._cells: list[Cell] = []
        self._digests: list[str] = []
        self.unprintable: set[str] = set()

    def add(self, canonical: CanonicalFace, subject: str | None, place: str, digest: str) -> None:
        """Add a face. `place` names its file or frame, and `digest` is a hash of that input."""
        caption = {
            "short": subject or PurePath(place).stem,
            "full": ", ".join(filter(None, [subject, place])),
            "none": "",
        }[self._captions]
        caption = " ".join(caption.split())
        if printable(caption) != caption:
            self.unprintable.add(caption)
        if caption and canonical.estimated:
            caption += " (shape estimated)" if self._captions == "full" else "*"
        substitutes = {"color": "depth"} if canonical.color is None else {}
        pictures = (picture_of(canonical, substitutes.get(step, step)) for step in self._steps)
        self._cells.append(Cell([self._tiling.tile(each) for each in pictures], caption))
        self._digests.append(digest)
        if len(self._cells) == self._across * _DOWN:
            self.finish()

    def finish(self) -> None:
        if not self._cells:
            return
        contents = SheetContents([cell.caption for cell in self._cells], self._digests)
        headings = [TITLES[step] for step in self._steps if self._captions != "none"]
        files = self._tiling.files(self._cells, self._across, contents, headings)
        self._export.sheet(files, self._digests)
        self._cells, self._digests = [], []
