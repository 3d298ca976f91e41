"""The About dialog."""

from importlib import metadata

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from rgbd_app.gui.widgets.controls import column, row
from rgbd_app.gui.widgets.dialogs import Dialog
from rgbd_app.gui.widgets.text import Label
from rgbd_app.paths import data_home, resource

_LICENCES = """\
rgbd-app is free software under the GNU General Public License, version 3 or later. It comes \
with no warranty.

Software
  Qt and PySide6: LGPL-3.0
  SPAMS: GPL-3.0
  OpenCV, LiteRT, ONNX: Apache-2.0
  NumPy, SciPy, scikit-learn, Numba, PyAV, OpenEXR, Jinja, joblib: BSD
  FFmpeg, within PyAV and OpenCV: LGPL; x264 and x265, within PyAV: GPL
  tqdm: MPL-2.0 and MIT
  Open3D, pyqtgraph, Pillow, platformdirs: MIT
  Matplotlib: its own licence, based on Python's

Weights and data
  Face detector, landmarks and segmentation: Google MediaPipe, Apache-2.0
  Face embedding of "sface", if installed: SFace, Zhong et al., from OpenCV Zoo, Apache-2.0
  Face embedding of "deep", if installed: dlib, Davis King, public domain
  RAP3DF V2, Piemontez et al.: reported as CC BY 4.0; its authors' repository says academic use
  Intensity and depth faces, Cao, ICONIP 2015: reported as MIT; its licence file is GPL-3.0
  ICT-FaceKit, USC Institute for Creative Technologies: MIT

docs/licences.md has the details."""


def app_icon() -> QIcon:
    return QIcon(str(resource("icons/rgbd-app.png")))


def show_about(parent: QWidget) -> None:
    picture = QLabel()
    picture.setPixmap(app_icon().pixmap(72))
    words = column(
        Label(f"rgbd-app {metadata.version('rgbd-app')}", "title"),
        Label("Face recognition from colour and depth, with S²CDL.", wrap=True),
        Label(f"Your galleries, models and settings are in {data_home()}", "muted", wrap=True),
        gap=2,
    )
    head = row(picture, words, gap=14)
    head.setStretch(1, 1)
    licences = QPlainTextEdit(_LICENCES, readOnly=True)
    licences.setAccessibleName("Licences")
    dialog = Dialog(parent, "About", head, licences)
    dialog.resize(660, 540)
    dialog.open()
