import shutil
import sys

import pytest

from rgbd_app.sources.sensors import diagnosis
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from tests.support.command import ROOT, run


@pytest.fixture(autouse=True)
def udev(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("udev")
    monkeypatch.setattr(diagnosis, "UDEV_FOLDERS", (folder,))
    return folder


@pytest.fixture
def no_sdks(uninstall):
    for back_end in BACK_ENDS.values():
        uninstall(back_end.package)


def findings():
    (listed,) = run("doctor", "--json").lines
    assert all(each["ok"] != bool(each["remedy"]) for each in listed)
    return {(each["back_end"], each["item"]): each for each in listed}


def test_each_missing_part_has_its_remedy(no_sdks, uninstall, monkeypatch):
    uninstall("pyk4a", "ImportError('libk4a.so.1.4: cannot open shared object file')")
    monkeypatch.delenv("DISPLAY", raising=False)
    found = findings()
    assert found["azure", "package"]["ok"]
    assert "libk4a.so.1.4" in found["azure", "SDK library"]["detail"]
    assert "K4A_DLL_DIR" in found["azure", "SDK library"]["remedy"]
    assert "DISPLAY" in found["azure", "display and OpenGL"]["remedy"]
    for kind in ("kinect", "realsense"):
        assert f"installers/run.sh --{kind}" in found[kind, "package"]["remedy"]
    for kind in BACK_ENDS:
        assert "60-rgbd-app.rules" in found[kind, "udev rule"]["remedy"]
        assert (kind, "device") not in found


def test_a_bundle_is_told_to_be_rebuilt_and_not_to_use_pip(no_sdks, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    remedy = findings()["kinect", "package"]["remedy"]
    assert "`kinect` in RGBD_APP_EXTRAS" in remedy
    assert "pip" not in remedy


def test_a_bundle_names_its_own_copy_of_the_udev_rules(no_sdks, udev, monkeypatch):
    monkeypatch.setattr(diagnosis, "list_devices", lambda kind: [])
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", "/opt/my bundle/rgbd-app")
    remedy = findings()["kinect", "udev rule"]["remedy"]
    assert "sudo cp '/opt/my bundle/60-rgbd-app.rules' /etc/udev/rules.d/" in remedy


def test_our_udev_rules_serve_every_sensor(no_sdks, udev):
    shutil.copy(ROOT / "installers" / "udev" / "60-rgbd-app.rules", udev)
    found = findings()
    assert all(found[kind, "udev rule"]["ok"] for kind in BACK_ENDS)


def test_a_device_is_listed_while_it_is_plugged_in(attach):
    stand_in = attach("azure")
    assert "  ok  device: Azure Kinect 0\n" in run("doctor").out
    stand_in.cause("unplug")
    assert "  FIX device: No Azure Kinect is connected.\n      Plug in" in run("doctor").out


def test_an_opencv_with_its_own_qt_is_found(no_sdks, tmp_path, monkeypatch):
    package = tmp_path / "opencv_python-4.10.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: opencv-python\nVersion: 4.10\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "pip uninstall opencv-python" in findings()["app", "OpenCV"]["remedy"]
