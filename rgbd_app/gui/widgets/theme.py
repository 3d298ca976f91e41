"""The light and dark themes: colours, the style sheet, and icons that follow them."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QByteArray, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QPushButton

from rgbd_app.paths import resource


@dataclass(frozen=True)
class Colors:
    """A theme's colours, as "#rrggbb". `canvas` lies behind pictures, and is always dark."""

    name: str
    window: str
    panel: str
    control: str
    hover: str
    border: str
    text: str
    muted: str
    disabled: str
    accent: str
    good: str
    warning: str
    bad: str
    on_accent: str = "#ffffff"
    canvas: str = "#0d0f13"
    on_canvas: str = "#aab2c0"


DARK = Colors(
    "dark", window="#191c22", panel="#22262e", control="#2e333d", hover="#3a404c",
    border="#373d49", text="#e8ebf0", muted="#9ba4b3", disabled="#606877",
    accent="#3b7cf0", good="#3ecf8e", warning="#f0b23e", bad="#f4716b",
)  # fmt: skip
LIGHT = Colors(
    "light", window="#eef0f4", panel="#ffffff", control="#f6f7f9", hover="#e0e4eb",
    border="#cdd2db", text="#1b2029", muted="#596273", disabled="#a3aab6",
    accent="#2563d9", good="#12804f", warning="#9a6400", bad="#c7332c",
)  # fmt: skip
THEMES = {"dark": DARK, "light": LIGHT}

_current = DARK


def colors() -> Colors:
    """Return the current theme's colours. Call this when painting, as the theme may change."""
    return _current


def apply(name: str) -> None:
    """Give the whole application the theme "dark" or "light"."""
    global _current
    _current = THEMES[name]
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if app.property("theme") == name:
        return
    if app.property("theme") is None:
        app.setStyle("Fusion")
    app.setProperty("theme", name)
    app.setPalette(_palette(_current))
    sheet = Template(resource("icons/style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(_current), icons=resource("icons").as_posix()))
    for widget in app.allWidgets():
        for holder in [widget, *widget.actions()]:
            if isinstance(holder, QAbstractButton | QAction) and holder.property("glyph"):
                set_icon(holder, holder.property("glyph"), holder.property("tone"))


def set_icon(holder: QAbstractButton | QAction, glyph: str, tone: str = "text") -> None:
    """Show a glyph of resources/icons/glyphs.svg in the colour `tone`, in this theme and later."""
    holder.setProperty("glyph", glyph)
    holder.setProperty("tone", tone)
    gap = 0
    if isinstance(holder, QPushButton):  # Qt sets the text hard against the icon
        if holder.icon().isNull():
            holder.setIconSize(QSize(20, 16))
        gap = 16
    icon = QIcon(glyph_pixmap(glyph, getattr(_current, tone), gap=gap))
    icon.addPixmap(glyph_pixmap(glyph, _current.disabled, gap=gap), QIcon.Mode.Disabled)
    holder.setIcon(icon)


def glyph_pixmap(glyph: str, color: str, size: int = 64, *, gap: int = 0) -> QPixmap:
    """Draw a glyph, with `gap` pixels of empty space on its right."""
    sheet = resource("icons/glyphs.svg").read_text(encoding="utf-8").splitlines()
    [path] = [line for line in sheet if f'id="{glyph}"' in line]
    drawing = (sheet[0] + path + sheet[-1]).replace("currentColor", color)
    pixmap = QPixmap(size + gap, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.encode())).render(painter, QRectF(0, 0, size, size))
    return pixmap


def _palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.control), QColor(colors.window))
    for color, roles in [
        (colors.text, [role.WindowText, role.Text, role.ButtonText, role.ToolTipText]),
        (colors.panel, [role.Base, role.ToolTipBase]),
        (colors.control, [role.AlternateBase]),
        (colors.border, [role.Mid]),
        (colors.muted, [role.PlaceholderText]),
        (colors.accent, [role.Highlight, role.Link, role.Accent]),
        (colors.on_accent, [role.HighlightedText]),
    ]:
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in [role.WindowText, role.Text, role.ButtonText]:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.disabled))
    return palette
