import importlib.util
import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["HF_HUB_OFFLINE"] = "1"  # no test may reach Hugging Face

DATA = Path(os.environ.get("RGBD_APP_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has its own empty user data folder."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("RGBD_APP_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"needs real data: there is no {DATA} (RGBD_APP_DATA names another folder)")
    return DATA


@pytest.fixture(scope="session")
def embedding_file():
    """dlib's face embedding as its maker publishes it, from a package that only tests use."""
    package = Path(importlib.util.find_spec("face_recognition_models").origin).parent
    return package / "models" / "dlib_face_recognition_resnet_model_v1.dat"


@pytest.fixture(scope="session")
def sface_file():
    """OpenCV's SFace, from a copy that only tests and benchmarks use."""
    from tests.support.embedding import SFACE, opencv_models

    file = opencv_models() / SFACE.file
    if not file.is_file():
        pytest.skip("needs SFace: run installers/sface_test_setup.sh")
    return file


@pytest.fixture
def user(qtbot):
    from tests.support.gui import User

    return User(qtbot)
