import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from rgbd_app.sources.sensors import back_end, diagnosis, remedies
from rgbd_app.sources.sensors.back_ends import BACK_ENDS
from rgbd_app.sources.sensors.sdk_client import SdkError
from tests.support.command import ROOT, run


@pytest.fixture(autouse=True)
def udev(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("udev")
    monkeypatch.setattr(diagnosis, "UDEV_FOLDERS", (folder,))
    return folder


@pytest.fixture
def no_sdks(uninstall):
    for each in BACK_ENDS.values():
        uninstall(each.package)


@pytest.fixture
def pretend(monkeypatch):
    """`pretend(system, item)`: on that system, every sensor fails at that item."""

    def on(system, item="package"):
        def fail(kind):
            raise SdkError("It is missing.", item)

        monkeypatch.setattr(back_end, "sys", SimpleNamespace(platform=system))
        monkeypatch.setattr(diagnosis, "list_devices", fail)

    return on


def findings():
    (listed,) = run("doctor", "--json").lines
    assert all(each["ok"] != bool(each["remedy"]) for each in listed)
    return {(each["back_end"], each["item"]): each for each in listed}


def test_each_missing_part_is_found(no_sdks, uninstall):
    uninstall("pyk4a", "ImportError('libk4a.so.1.4: cannot open shared object file')")
    found = findings()
    assert found["azure", "package"]["ok"]
    assert "libk4a.so.1.4" in found["azure", "SDK library"]["detail"]
    for kind in BACK_ENDS:
        assert found[kind, "package"]["ok"] == (kind == "azure")
        assert (kind, "device") not in found


@pytest.mark.parametrize(
    ("system", "foreign", "expected"),
    [
        (
            "win32",
            ["run.sh", "Debian", "udev", "sudo", "brew", "`pip", "DISPLAY", "libfreenect2"],
            [
                "run.ps1 --kinect2",
                "K4A_DLL_DIR",
                "libusbK",
                "Privacy",
                "Build Tools",
                "microphone",
                "SDK 2.0",
            ],
        ),
        (
            "linux",
            ["run.ps1", "brew", "K4A_DLL_DIR", "Privacy", "`pip"],
            ["run.sh --femto", "libfreenect2", "60-rgbd-app.rules", "DISPLAY"],
        ),
        ("darwin", ["run.ps1", "Debian", "udev"], ["run.sh --kinect", "brew install libusb"]),
    ],
)
def test_remedies_fit_the_system(pretend, monkeypatch, tmp_path, system, foreign, expected):
    monkeypatch.setattr(sys, "prefix", str(remedies.CHECKOUT / ".venv"))
    monkeypatch.setattr(diagnosis, "HOMEBREW_LIBUSB", tmp_path / "absent")
    monkeypatch.setattr(remedies, "_quoted", str)
    monkeypatch.delenv("DISPLAY", raising=False)
    text = ""
    for item in ("package", "SDK library", "device"):
        pretend(system, item)
        text += run("doctor").out
    assert [word for word in foreign if word in text] == []
    assert [word for word in expected if word not in text] == []


@pytest.mark.parametrize(
    ("system", "python", "command"),
    [
        ("linux", "/my env/bin/python", "`'/my env/bin/python' -m pip install"),
        ("win32", r"C:\my env\python.exe", r'`& "C:\my env\python.exe" -m pip install'),
    ],
)
def test_an_installation_by_pip_is_told_to_use_its_own_pip(
    pretend, monkeypatch, system, python, command
):
    pretend(system)
    monkeypatch.setattr(sys, "prefix", "/my env")
    monkeypatch.setattr(sys, "executable", python)
    assert f"{command} --no-deps pyorbbecsdk2==" in findings()["femto", "package"]["remedy"]


def test_a_bundle_is_told_to_be_rebuilt_and_names_its_own_udev_rules(pretend, monkeypatch):
    pretend("linux")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", "/opt/my bundle/rgbd-app")
    found = findings()
    assert "`kinect` in RGBD_APP_EXTRAS" in found["kinect", "package"]["remedy"]
    assert "pip" not in found["kinect", "package"]["remedy"]
    assert "No bundle can include" in found["femto", "package"]["remedy"]
    rules = Path("/opt/my bundle/60-rgbd-app.rules")
    assert f"sudo cp '{rules}' /etc/udev/rules.d/" in found["kinect", "udev rule"]["remedy"]


def test_our_udev_rules_serve_every_sensor_that_needs_one(pretend, udev):
    pretend("linux")
    shutil.copy(ROOT / "installers" / "udev" / "60-rgbd-app.rules", udev)
    served = {
        kind for (kind, item), each in findings().items() if item == "udev rule" and each["ok"]
    }
    assert served == {*BACK_ENDS} - {"webcam"}


@pytest.mark.parametrize("library", ["libEGL.so.1", None])
def test_the_femto_bolts_need_of_egl_is_checked(pretend, monkeypatch, library):
    pretend("linux")
    monkeypatch.setattr(diagnosis.ctypes.util, "find_library", {"EGL": library}.get)
    found = findings()["femto", "EGL and OpenGL"]
    assert found["ok"] == bool(library)
    assert "libEGL.so.1 and OpenGL 4.3" in found["detail"]


def test_a_device_is_listed_while_it_is_plugged_in(attach):
    stand_in = attach("azure")
    assert "  ok  device: Azure Kinect 0\n" in run("doctor").out
    stand_in.cause("unplug")
    assert "  FIX device: No Azure Kinect is connected.\n      Plug in" in run("doctor").out


def test_any_opencv_5_serves_and_an_older_one_is_found(pretend, tmp_path, monkeypatch):
    pretend(sys.platform)
    package = tmp_path / "opencv_python-5.1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: opencv-python\nVersion: 5.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert findings()["app", "OpenCV"]["ok"]
    monkeypatch.setattr(diagnosis.cv2, "getVersionMajor", lambda: 4)
    assert "opencv-python>=5" in findings()["app", "OpenCV"]["remedy"]
