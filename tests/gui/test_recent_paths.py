from PySide6.QtCore import QSettings

from rgbd_app.gui.state.preferences import Preferences


def test_only_the_paths_that_name_a_person_are_forgotten(tmp_path):
    preferences = Preferences(QSettings(str(tmp_path / "window.ini"), QSettings.Format.IniFormat))
    others = ["/data/gallery.csv", "/data/Alice/1.jpg", "/data/Al_Gore/1.jpg"]
    for path in ["/data/Al/1.jpg", "/data/al_002.png", *reversed(others)]:
        preferences.add_recent(path)
    assert preferences.drop_recent(["Al"], ["Al Gore"]) == 2
    assert preferences.recent == others
