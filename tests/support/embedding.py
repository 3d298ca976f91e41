"""Getting a face embedding into a test's home: directly, or from a stand-in for its site."""

import shutil
import sys
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from rgbd_app.face.features.embedding import EMBEDDINGS_BY_NAME
from rgbd_app.face.features.embedding_conversion import to_onnx

DLIB, SFACE = EMBEDDINGS_BY_NAME["deep"], EMBEDDINGS_BY_NAME["sface"]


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
def served(file, status=200, cut=False):
    """Every download gets `file` from a loopback server. Yields the requests' paths and headers."""
    from huggingface_hub import constants

    asked, content = [], file.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers))
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            with suppress(ConnectionError):  # the client may hang up first
                self.wfile.write(content[: len(content) // 2] if cut else content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        site = f"http://127.0.0.1:{server.server_port}"
        template = site + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setitem(vars(DLIB), "source", f"{site}/{file.name}")
        patch.setitem(vars(DLIB), "mirrors", ())
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setenv("HF_ENDPOINT", site)
        patch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield asked
        finally:
            server.shutdown()
            thread.join()
