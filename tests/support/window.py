"""Driving the whole window as a user at its keyboard does."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from rgbd_app.gui.shell.app import open_window

STRANGER = 200  # a frame of the demo that shows the one person who is not enrolled


class WindowDriver:
    def __init__(self, user, source, **options):
        self.user, self.window = user, open_window(source, **options)
        self.session, self.state = self.window.session, self.window.state
        self.live = self.workspace("live")

    def workspace(self, name):
        built = self.window.workspaces.built
        return self.user.wait(lambda: name in built and built[name].isVisible() and built[name])

    def press(self, keys):
        self.window.activateWindow()
        assert QTest.qWaitForWindowActive(self.window)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def click(self, text):
        self.user.click(self.window, text)

    def pick(self, choice, text):
        """Choose from a drop-down list by typing."""
        QTest.keyClicks(choice, text)
        assert choice.currentText() == text

    def reads(self, text):
        """Wait until a visible label holds `text`."""
        self.user.wait(lambda: text in self.user.reads(self.window))

    def shows(self, *tags):
        """Wait until the faces in the picture have these tags."""
        self.user.wait(lambda: self.tags == list(tags))

    @property
    def tags(self):
        return [text for _, text, _ in self.live.views.scene.tags]

    @property
    def index(self):
        return self.session.update and self.session.update.delivery.reading.index

    def reaches(self, index):
        self.user.wait(lambda: self.index == index)

    def pause_at(self, index):
        self.user.wait(lambda: self.session.update)
        if self.session.feed.playing:
            self.press("Space")
        self.window.transport.seek_bar.setValue(index)
        self.user.wait(lambda: self.index == index and self.session.update.delivery.alone)

    def click_seek_bar(self, share):
        bar = self.window.transport.seek_bar
        spot = QPoint(round(share * bar.width()), bar.height() // 2)
        QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=spot)

    def begin_enrolment(self, name, start="Start"):
        self.click("Enrol")
        self.user.type(self.live.enrol_panel.name, name)
        self.click("This person agrees")
        self.click(start)

    @property
    def logged(self):
        return [visit.name for visit in self.live.log.table.rows if visit.name]
