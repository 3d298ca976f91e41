"""Getting the face embedding into a test's home: directly, or from a stand-in for its site."""

import shutil
import sys
import threading
from contextlib import contextmanager
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from rgbd_app.face.features import embedding_install
from rgbd_app.face.features.embedding import DLIB, SFACE
from rgbd_app.face.features.embedding_conversion import to_onnx


@cache
def _converted(embedding_file):
    return to_onnx(embedding_file.read_bytes())


def install_test_embedding(embedding_file):
    """Takes the fixture of that name, and converts it once for the whole run."""
    DLIB.path.parent.mkdir(parents=True, exist_ok=True)
    DLIB.path.write_bytes(_converted(embedding_file))


def opencv_models():
    """The folder in which installers/sface_test_setup.sh puts SFace's and YuNet's ONNX files."""
    return Path(sys.prefix) / "opencv-models"


def install_test_sface(sface_file):
    """Takes the fixture of that name."""
    SFACE.path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(sface_file, SFACE.path)


@contextmanager
def served(file):
    """The download gets `file` from a loopback server. Yields a list of what was asked of it."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with (
        HTTPServer(("127.0.0.1", 0), partial(Handler, directory=file.parent)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        address = f"http://127.0.0.1:{server.server_port}/{file.name}"
        patch.setattr(embedding_install, "DOWNLOAD_URL", address)
        patch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield asked
        finally:
            server.shutdown()
            thread.join()
