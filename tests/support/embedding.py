"""Putting the face embedding in a test's home, with one conversion for the whole run."""

from functools import cache

from rgbd_app.face.embedding import embedding_path
from rgbd_app.face.embedding_conversion import to_onnx


@cache
def _converted(embedding_file):
    return to_onnx(embedding_file.read_bytes())


def install_test_embedding(embedding_file):
    """Takes the fixture of that name."""
    embedding_path().parent.mkdir(parents=True, exist_ok=True)
    embedding_path().write_bytes(_converted(embedding_file))
