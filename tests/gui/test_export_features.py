from PySide6.QtGui import QAction

from rgbd_app.array_files import read_arrays
from tests.support.command import still, write_frames


def test_the_open_data_set_is_exported(launch, user, tmp_path):
    driver = launch(str(write_frames(tmp_path / "faces", [("Ada", still(0))])))
    user.wait(lambda: driver.session.update)
    actions = driver.window.findChildren(QAction)
    next(each for each in actions if each.text() == "&Export Features…").trigger()
    user.choose(tmp_path / "f.mat")
    driver.reads("Exported 1 row")
    assert read_arrays(tmp_path / "f.mat")["subject"].tolist() == ["Ada"]
