"""A dictionary's atoms, with the chosen atom drawn beside the faces that use it most."""

from itertools import zip_longest

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QListWidget, QListWidgetItem, QWidget

from rgbd_app.gui.widgets.controls import Segments, column, row
from rgbd_app.gui.widgets.image_view import ImageView, to_pixmap
from rgbd_app.gui.widgets.text import Label, tooltip
from rgbd_app.imaging.frame import Use
from rgbd_app.model.illustration.drawing import face_picture
from rgbd_app.model.illustration.visualiser import ModelVisualiser

DICTIONARIES = {Use.RGB: "Colour", Use.DEPTH: "Depth", Use.RGBD: "Canonical"}
_SIGNS = {1: "+", -1: "−"}
_ICON = QSize(54, 63)
_FACES_PER_SIGN = 4


class AtomsView(QWidget):
    hint = (
        "Atoms are features, not pixels. Each picture is the mean face moved along the atom, by a "
        "regression from codes to faces."
    )

    def __init__(self) -> None:
        super().__init__()
        self._visualiser: ModelVisualiser | None = None
        self.dictionary, self.atom = Use.RGBD, 0
        self._which = Segments("Dictionary", {use.name: n for use, n in DICTIONARIES.items()})
        self._which.select(self.dictionary.name)
        self.list = QListWidget()
        self.list.setAccessibleName("Atoms")
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setIconSize(_ICON)
        self.list.setGridSize(_ICON + QSize(10, 26))
        self.title = Label("", "heading")
        self.pictures = {
            (sign, use): ImageView(f"{mark} {name}")
            for sign, mark in _SIGNS.items()
            for use, name in DICTIONARIES.items()
        }
        self.faces = {sign: [ImageView() for _ in range(_FACES_PER_SIGN)] for sign in _SIGNS}
        grid = QGridLayout()
        grid.addWidget(self.title, 0, 0, 1, 3)
        grid.addWidget(Label("Faces that use it most", "heading"), 0, 3, 1, 2)
        for top, sign in zip((1, 3), _SIGNS, strict=True):
            for place, use in enumerate(DICTIONARIES):
                grid.addWidget(self.pictures[sign, use], top, place, 2, 1)
            for place, view in enumerate(self.faces[sign]):
                grid.addWidget(view, top + place // 2, 3 + place % 2)
        for place, stretch in enumerate((5, 5, 5, 3, 3)):
            grid.setColumnStretch(place, stretch)
        layout = row(column(row(self._which, None), self.list), grid)
        layout.setStretch(0, 1)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self._which.chosen.connect(lambda name: self.choose(Use[name], self.atom))
        self.list.currentRowChanged.connect(self._show_atom)

    def choose(self, dictionary: Use, atom: int) -> None:
        self.dictionary, self.atom = dictionary, atom
        self._which.select(dictionary.name)
        self.show_model(self._visualiser)

    def show_model(self, visualiser: ModelVisualiser | None, face: int = 0) -> None:
        self._visualiser = None
        self.list.clear()
        for view in self.findChildren(ImageView):
            view.caption = view.caption if view in self.pictures.values() else ""
            view.setToolTip("")
            view.set_image(None)
        if visualiser is None:
            return
        for atom in range(visualiser.n_atoms):
            picture = face_picture(visualiser.atom(self.dictionary, atom, self.dictionary), 1)
            self.list.addItem(QListWidgetItem(QIcon(to_pixmap(picture)), str(atom + 1)))
        self._visualiser = visualiser
        self.list.setCurrentRow(min(self.atom, visualiser.n_atoms - 1))

    def _show_atom(self, atom: int) -> None:
        if (visualiser := self._visualiser) is None or atom < 0:
            return
        self.atom, dictionary = atom, self.dictionary
        self.title.setText(f"{DICTIONARIES[dictionary]} atom {atom + 1}, added and subtracted")
        for (sign, use), view in self.pictures.items():
            view.set_image(face_picture(visualiser.atom(dictionary, atom, use, sign)))
        for sign, views in self.faces.items():
            for view, face in zip_longest(
                views, visualiser.users(dictionary, atom, sign)[:_FACES_PER_SIGN]
            ):
                view.caption, picture = "", None
                if face is not None:
                    weight = visualiser.codes[dictionary][face, atom]
                    view.caption = f"{weight:+.2f} {visualiser.people[face]}"
                    picture = face_picture(visualiser.examples[face].pictures[dictionary])
                view.setToolTip(tooltip(view.caption))
                view.set_image(picture)
