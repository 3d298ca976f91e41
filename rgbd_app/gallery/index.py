"""A gallery's templates in memory, kept in step with the file."""

import sqlite3
import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgbd_app.gallery.file import damaged, decoding, reading
from rgbd_app.gallery.gallery import Gallery, Revision
from rgbd_app.gallery.template_matrix import Entry, TemplateMatrix
from rgbd_app.imaging.frame import Use
from rgbd_app.model.template import Template

_ROWS_AT_ONCE = 2000  # a writer in another process waits for one such batch at most


class TemplateKind(NamedTuple):
    """The modalities of a template.

    A capture with both colour and infrared has two templates: one for the light, and one for the
    dark. `is_one_of_two` marks those.
    """

    use: Use
    is_one_of_two: bool = False

    def serves(self, probe: Use) -> bool:
        """Whether a probe of these modalities is compared with templates of this kind."""
        return not self.is_one_of_two or self.use.has_infrared == probe.has_infrared


class Index:
    """One model's templates of one gallery, in a matrix for each kind of template."""

    def __init__(self, gallery: Gallery, fingerprint: str) -> None:
        self.matrices: dict[TemplateKind, TemplateMatrix] = {}
        self._gallery, self._fingerprint = gallery, fingerprint
        self._revision = Revision(b"", 0)
        self._is_complete = False
        self._last_template = self._last_edit = 0
        self._identity = b""

    def __len__(self) -> int:
        """The number of captures."""
        return sum(len(matrix.entries) for _, matrix in self.matrices_for(Use.RGBD))

    def matrices_for(self, probe: Use) -> list[tuple[Use, TemplateMatrix]]:
        """The matrices to search for a probe of these modalities. Each capture is in just one."""
        return [(kind.use, matrix) for kind, matrix in self.matrices.items() if kind.serves(probe)]

    def template(self, capture_id: int, probe: Use) -> Template | None:
        """The capture's template that such a probe is compared with."""
        for use, matrix in self.matrices_for(probe):
            if capture_id in matrix:
                return Template(use, matrix.vectors([capture_id])[0])
        return None

    def captures_of(self, name: str) -> set[int]:
        return set().union(*(matrix.captures_of.get(name, ()) for matrix in self.matrices.values()))

    def whole_template(self, capture_id: int) -> Template:
        """The capture's template, with that of its infrared if it has two."""
        lit, dark = (self.template(capture_id, use) for use in (Use.RGBD, Use.IRD))
        assert lit is not None and dark is not None
        return lit if dark.use is lit.use else replace(lit, in_infrared=dark)

    def refresh(self) -> bool:
        """Read what any program has changed in the gallery, and return whether anything had."""
        changed = False
        while True:
            with reading(self._gallery.path) as database, decoding(self._gallery.path):
                identity, *state = database.execute("SELECT * FROM state").fetchone()
                before, now = self._revision, Revision(*state)
                if now == before and self._is_complete:
                    return changed
                is_same_file = identity == self._identity and now.writes >= before.writes
                if not is_same_file or (
                    now.edition != before.edition and not self._apply_edits(database)
                ):
                    self.matrices, self._last_template = {}, 0
                    (self._last_edit,) = database.execute(
                        "SELECT coalesce(max(id), 0) FROM edits"
                    ).fetchone()
                self._identity, self._revision, self._is_complete = identity, now, False
                self._is_complete = self._read_templates(database)
            changed = True

    def _apply_edits(self, database: sqlite3.Connection) -> bool:
        """Apply the removals and renamings that the file lists, and return whether it lists any.

        A file of version 1 has no such list, so the caller must then read all of it again.
        """
        edits = database.execute(
            "SELECT edits.id, capture, name FROM edits LEFT JOIN captures ON captures.id = capture"
            " LEFT JOIN people ON people.id = person WHERE edits.id > ? ORDER BY edits.id",
            (self._last_edit,),
        ).fetchall()
        for number, capture_id, name in edits:
            for matrix in self.matrices.values():
                if capture_id in matrix and name is None:
                    matrix.remove(capture_id)
                elif capture_id in matrix:
                    matrix.rename(capture_id, name)
            self._last_edit = number
        self.matrices = {kind: matrix for kind, matrix in self.matrices.items() if matrix.entries}
        return bool(edits)

    def _read_templates(self, database: sqlite3.Connection) -> bool:
        """Read the next batch of new templates, and return whether it was the last."""
        rows = database.execute(
            "SELECT templates.id, name, capture, templates.use, checksum, vector FROM templates"
            " CROSS JOIN captures ON captures.id = capture CROSS JOIN people ON people.id = person"
            " WHERE templates.id > ? AND model = ? AND templates.use IS NOT NULL"
            " ORDER BY templates.id LIMIT ?",
            (self._last_template, self._fingerprint, _ROWS_AT_ONCE),
        ).fetchall()
        for template_id, name, capture_id, uses, checksum, data in rows:
            if zlib.crc32(data) != checksum:
                raise damaged(self._gallery.path)
            kinds = [TemplateKind(Use(use), "+" in uses) for use in uses.split("+")]
            vectors = np.frombuffer(data, "<f4").reshape(len(kinds), -1)
            for kind, vector in zip(kinds, vectors, strict=True):
                if kind not in self.matrices:
                    self.matrices[kind] = TemplateMatrix(len(vector))
                self.matrices[kind].append(Entry(name, capture_id), vector)
            self._last_template = template_id
        return len(rows) < _ROWS_AT_ONCE
