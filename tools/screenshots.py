"""Makes docs/images/ from the real window, playing the demo on `sface`.

    xvfb-run -a python -m tools.screenshots

It needs the installed embedding, and works in a temporary data folder, so no real person can show.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QPushButton

from rgbd_app.gui.live.enrolment import Phase
from rgbd_app.gui.shell import app
from rgbd_app.paths import data_home
from rgbd_app.sources.opening import open_source
from rgbd_app.study.plan import Plan
from rgbd_app.study.study import Study

SIZE = (1280, 720)
VISITS = (20, 110, 300)  # frames that fill the log; the last has two people, and is the picture
STRANGER, SIDE_LIT = 185, 40
PATIENCE_S = 180
BITS = 6  # of each channel; the rest are the demo's sensor noise, and double a file's size


def run_for(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window never came to the expected state.")
        run_for(0.01)


class Tour:
    def __init__(self, folder: Path, theme: str) -> None:
        self._folder = folder
        self._window = app.open_window("demo", model="sface")
        self._session = self._window.session
        self._window.state.set_theme(theme)
        self._window.resize(*SIZE)

    def take(self) -> None:
        wait(lambda: self._session.update)
        self._session.set_playing(False)
        for index in VISITS:
            self._seek(index)
        self._save("live")
        self._enrol()
        self._seek(SIDE_LIT)
        for name in ("inspect", "people", "models"):
            self._window.workspaces.visit(name)
            self._settle()
            self._save(name)
        self._study()
        self._window.close()

    def _study(self) -> None:
        study = Study.create(data_home() / "Demo study", Plan(consent_text="I agree."))
        study = study.add_participant("P01").add_participant("P02")
        with open_source("demo") as demo, study.begin_take(study.slots("P01")[0]) as recorder:
            for index in range(study.plan.frames):
                recorder.add(demo.read(index), wait=True)
        study.keep_take(recorder)
        self._window.workspaces.visit("study")
        self._settle()
        self._window.workspaces.built["study"].open_study(study.folder)
        self._seek(VISITS[0])
        self._save("study")

    def _enrol(self) -> None:
        self._seek(STRANGER)
        live = self._window.workspaces.built["live"]
        live.enrol("Demo Elm")
        live.enrol_panel.consent.click()
        self._click("Start")
        wait(lambda: len(live.enrolment.views) >= 3 or live.enrolment.phase is Phase.REVIEWING)
        self._session.set_playing(False)
        self._settle()
        self._save("enrol")
        self._session.set_playing(live.enrolment.phase is Phase.COLLECTING)
        wait(lambda: live.enrolment.phase is Phase.REVIEWING)
        self._click("Save")
        wait(lambda: live.enrolment.phase is Phase.CLOSED)
        self._window.notice.clear()

    def _click(self, text: str) -> None:
        buttons = self._window.findChildren(QPushButton)
        next(each for each in buttons if each.isVisible() and each.text() == text).click()

    def _seek(self, index: int) -> None:
        self._session.seek(index)
        wait(lambda: self._session.update.delivery.reading.index == index)
        self._settle()

    def _settle(self) -> None:
        for _ in range(3):  # painting starts more work, such as reading thumbnails
            run_for(0.2)
            wait(lambda: not self._window.state.tasks.running)

    def _save(self, name: str) -> None:
        path = self._folder / f"{name}.png"
        self._window.grab().save(str(path))
        picture = ImageOps.posterize(Image.open(path).convert("RGB"), BITS)
        picture.save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    parser.add_argument("--theme", choices=("dark", "light"), default="dark")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(data_home() / "embeddings", Path(home, "embeddings"))
        os.environ["RGBD_APP_HOME"] = home
        application = app.make_application()
        Tour(args.out, args.theme).take()
        application.quit()


if __name__ == "__main__":
    main()
