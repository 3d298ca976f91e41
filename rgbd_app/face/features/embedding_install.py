"""Getting the face embedding: the only network connection that the program ever opens."""

import bz2
import hashlib
import http.client
import urllib.request
from pathlib import Path
from typing import IO

from rgbd_app.atomic import replacing
from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import DLIB
from rgbd_app.progress import Progress, no_progress

FILE_NAME = "dlib_face_recognition_resnet_model_v1.dat"
DOWNLOAD_URL = f"http://dlib.net/files/{FILE_NAME}.bz2"

_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"  # of the .dat
_SIZE = 22_466_066  # bytes in the .dat; nothing is read or unpacked far beyond it
_CHUNK = 1 << 18
_TIMEOUT_S = 15


def install_embedding(file: Path | None = None, progress: Progress = no_progress) -> None:
    """Install from `file` (.dat or .dat.bz2), or else from its maker's site.

    A failure or a cancellation leaves any earlier installation as it was.
    """
    from rgbd_app.face.features.embedding_conversion import to_onnx

    dat = _download(progress) if file is None else _read(Path(file), progress)
    if hashlib.sha256(dat).hexdigest() != _SHA256:
        raise ModelError(
            f"{file or 'The download'} is not dlib's face embedding, or is damaged; "
            f"get {DOWNLOAD_URL} and install from that file."
        )
    progress("Converting", 0, 1)
    network = to_onnx(dat)
    progress("Converting", 1, 1)
    try:
        with replacing(DLIB.path) as stream:
            stream.write(network)
    except OSError as error:
        raise ModelError(
            f"{DLIB.path} cannot be written ({error.strerror}); "
            "free some space or check the folder's permissions."
        ) from error


def _download(progress: Progress) -> bytes:
    progress("Downloading", 0, _SIZE)
    try:
        with urllib.request.urlopen(DOWNLOAD_URL, timeout=_TIMEOUT_S) as response:
            return _unpacked(response, "Downloading", progress)
    except (OSError, EOFError, http.client.HTTPException) as error:
        raise ModelError(
            f"The download failed ({getattr(error, 'reason', error)}); try again, "
            f"or get {DOWNLOAD_URL} another way and install from that file."
        ) from error


def _read(file: Path, progress: Progress) -> bytes:
    try:
        with file.open("rb") as stream:
            return _unpacked(stream, "Reading", progress)
    except (OSError, EOFError) as error:
        raise ModelError(
            f"{file} cannot be read ({getattr(error, 'strerror', None) or error}); "
            f"choose a whole {FILE_NAME} or its .bz2."
        ) from error


def _unpacked(stream: IO[bytes], stage: str, progress: Progress) -> bytes:
    """The stream's content, through bzip2 if it starts as such, cut off once it is too long."""
    chunk = stream.read(_CHUNK)
    unpacker = bz2.BZ2Decompressor() if chunk.startswith(b"BZh") else None
    dat = bytearray()
    while chunk and len(dat) <= _SIZE:
        dat += unpacker.decompress(chunk, _SIZE + 1 - len(dat)) if unpacker else chunk
        progress(stage, min(len(dat), _SIZE), _SIZE)
        chunk = stream.read(_CHUNK)
    return bytes(dat)
