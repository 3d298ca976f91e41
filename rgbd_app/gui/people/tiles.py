"""A grid of captioned thumbnails. It reads only the pictures that are on screen."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from rgbd_app.gui.people.roster import Tile
from rgbd_app.gui.widgets import theme
from rgbd_app.gui.widgets.text import tooltip
from rgbd_app.gui.work.pictures import PictureCache
from rgbd_app.gui.work.tasks import Tasks

_PICTURE = 96
_PADDING = 8

Index = QModelIndex | QPersistentModelIndex


class TileGrid(QListView):
    """A grid of tiles, whose pictures are read in the background.

    `picture(key)` returns a tile's square RGB thumbnail, or None if it no longer exists.
    """

    selection_changed = Signal()

    def __init__(
        self, name: str, picture: Callable[[Any], np.ndarray | None], tasks: Tasks
    ) -> None:
        super().__init__()
        self._model, self._pictures = _TileModel(), PictureCache(tasks, picture)
        self._pictures.arrived.connect(self.viewport().update)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(_TilePainter(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setGridSize(QSize(_PICTURE + 2 * _PADDING, self._tile_height()))
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    @property
    def tiles(self) -> Sequence[Tile]:
        return self._model.tiles

    def selected(self) -> list[Any]:
        """The keys of the selected tiles, in the grid's order."""
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.tiles[row].key for row in sorted(rows)]

    def set_tiles(self, tiles: Sequence[Tile]) -> None:
        """Replace the tiles and keep the selection.

        If no selected tile is left, the tile that is now at the same position is selected.
        """
        kept, place = set(self.selected()), self.currentIndex().row()
        if tiles != self.tiles:
            self._model.replace(tiles)
            rows = [row for row, tile in enumerate(tiles) if tile.key in kept]
            self._select_rows(rows or [min(max(place, 0), len(tiles) - 1)])
        self.selection_changed.emit()

    def select(self, key: object) -> None:
        self._select_rows([row for row, tile in enumerate(self.tiles) if tile.key == key])
        self.scrollTo(self.currentIndex())

    def forget_pictures(self) -> None:
        self._pictures.clear()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - 2 * self.frameWidth() - self.verticalScrollBar().sizeHint().width()
        columns = max(room // (_PICTURE + 2 * _PADDING + 4), 1)
        self.setGridSize(QSize((room - 4) // columns, self._tile_height()))
        super().resizeEvent(event)

    def _tile_height(self) -> int:
        return _PICTURE + 2 * self.fontMetrics().height() + 2 * _PADDING + 4

    def _select_rows(self, rows: list[int]) -> None:
        indexes = [self._model.index(row) for row in rows if row >= 0]
        if not indexes:
            return
        selection = QItemSelection()
        for index in indexes:
            selection.select(index, index)
        flags = QItemSelectionModel.SelectionFlag
        self.setAutoScroll(False)  # a change by another program must not move the view
        self.selectionModel().setCurrentIndex(indexes[0], flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)
        self.setAutoScroll(True)


class _TileModel(QAbstractListModel):
    tiles: Sequence[Tile] = ()

    def replace(self, tiles: Sequence[Tile]) -> None:
        self.beginResetModel()
        self.tiles = tiles
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.tiles)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        tile = self.tiles[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return tile.title
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{tile.title}\n{tile.problem or tile.detail}")
        return None


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._model, self._pictures = grid._model, grid._pictures

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        grid = self.parent()
        assert isinstance(grid, TileGrid)
        return grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, tile = theme.colors(), self._model.tiles[index.row()]
        area = option.rect.adjusted(2, 2, -2, -2)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            focused = option.state & QStyle.StateFlag.State_HasFocus
            edge = QPen(QColor(colors.accent), 2 if focused else 1)
            painter.setPen(edge if selected else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.hover if selected else colors.control))
            painter.drawRoundedRect(area, 6, 6)

        square = QRect(area.center().x() - _PICTURE // 2 + 1, area.top() + 6, _PICTURE, _PICTURE)
        pixmap = self._pictures.get(tile.key)
        fill = QBrush(QColor(colors.canvas)) if pixmap is None else QBrush(pixmap)
        fill.setTransform(QTransform.fromTranslate(square.left(), square.top()))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(square, 5, 5)

        metrics = option.fontMetrics
        line = QRect(area.left() + 4, square.bottom() + 5, area.width() - 8, metrics.height())
        tone = colors.warning if tile.problem else colors.muted
        for text, color in [(tile.title, colors.text), (tile.detail, tone)]:
            painter.setPen(QColor(color))
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
            line.translate(0, metrics.height())
        painter.restore()
