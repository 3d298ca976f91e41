"""Getting a face embedding: the only network connection that the program ever opens."""

import bz2
import hashlib
import http.client
import urllib.request
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from rgbd_app.atomic import replacing
from rgbd_app.errors import ModelError
from rgbd_app.face.features.embedding import HUB, Embedding
from rgbd_app.progress import Progress, no_progress

_CHUNK = 1 << 18
_TIMEOUT_S = 10
_LARGEST_ONNX = 1 << 31  # bytes

Chunks = Generator[bytes, None, None]


def install_embedding(
    embedding: Embedding, file: Path | None = None, progress: Progress = no_progress
) -> None:
    """Install a network from `file`, or download it from its makers if `file` is None.

    `file` may be compressed with bzip2, and may be the folder that holds the file. A failure or a
    cancellation leaves any earlier installation as it was.
    """
    if file is None:
        network = _download(embedding, progress)
    else:
        network = _checked(_read(embedding, Path(file), progress), embedding, str(file))
    if embedding.converted_from:
        from rgbd_app.face.features.embedding_conversion import to_onnx

        progress("Converting", 0, 1)
        network = to_onnx(network)
        progress("Converting", 1, 1)
    try:
        with replacing(embedding.path) as stream:
            stream.write(network)
    except OSError as error:
        raise ModelError(
            f"{embedding.path} cannot be written ({error.strerror}); "
            "free some space or check the folder's permissions."
        ) from error


def _checked(network: bytes, embedding: Embedding, origin: str) -> bytes:
    if hashlib.sha256(network).hexdigest() != embedding.sha256:
        raise ModelError(
            f"{origin} is not {embedding.title}, or is damaged; {_by_hand(embedding)}."
        )
    return network


def _by_hand(embedding: Embedding) -> str:
    if embedding.source:
        return f"get {embedding.source} another way and install from that file (`--from FILE`)"
    return "install from the ONNX file that the model was trained with"


def _download(embedding: Embedding, progress: Progress) -> bytes:
    if not embedding.source:
        raise ModelError(f"{embedding.title} cannot be downloaded; {embedding.remedy}.")
    *earlier, last = embedding.source, *embedding.mirrors
    for address in earlier:
        with suppress(ModelError):
            return _download_from(address, embedding, progress)
    return _download_from(last, embedding, progress)


def _download_from(address: str, embedding: Embedding, progress: Progress) -> bytes:
    fetch = _from_hub if address.startswith(HUB) else _from_site
    try:
        network = _unpacked(fetch(address), embedding.size, "Downloading", progress)
    except (OSError, EOFError, http.client.HTTPException) as error:
        raise ModelError(
            f"The download failed ({getattr(error, 'reason', error)}); try again, "
            f"or {_by_hand(embedding)}."
        ) from error
    return _checked(network, embedding, "The download")


def _from_hub(address: str) -> Chunks:
    """Download through Hugging Face's session, which obeys HF_ENDPOINT and HF_HUB_OFFLINE.

    Unlike `hf_hub_download`, it sends no telemetry or token, keeps no copy and does not retry.
    """
    import httpx2
    from huggingface_hub import get_session, hf_hub_url

    repository, name = address.removeprefix(HUB).split("/resolve/main/")
    try:
        with get_session().stream("GET", hf_hub_url(repository, name), timeout=_TIMEOUT_S) as reply:
            if not reply.is_success:
                raise ConnectionError(f"{reply.status_code} {reply.reason_phrase}")
            yield from reply.iter_bytes(_CHUNK)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ConnectionError(str(error)) from error


def _from_site(address: str) -> Chunks:
    with urllib.request.urlopen(address, timeout=_TIMEOUT_S) as reply:
        yield from iter(partial(reply.read, _CHUNK), b"")


def _from_file(file: Path) -> Chunks:
    with file.open("rb") as stream:
        yield from iter(partial(stream.read, _CHUNK), b"")


def _read(embedding: Embedding, file: Path, progress: Progress) -> bytes:
    try:
        if file.is_dir():
            plain = file / (embedding.converted_from or embedding.file)
            packed = plain.with_name(f"{plain.name}.bz2")
            file = packed if packed.exists() and not plain.exists() else plain
        return _unpacked(_from_file(file), embedding.size, "Reading", progress)
    except (OSError, EOFError) as error:
        raise ModelError(
            f"{file} cannot be read ({getattr(error, 'strerror', None) or error}); "
            f"{_by_hand(embedding)}."
        ) from error


def _unpacked(chunks: Chunks, size: int, stage: str, progress: Progress) -> bytes:
    """Join the chunks, and decompress them if they are bzip2. Stop once `size` is exceeded."""
    content, limit = bytearray(), size or _LARGEST_ONNX
    progress(stage, 0, size)
    with closing(chunks):
        chunk = next(chunks, b"")
        unpacker = bz2.BZ2Decompressor() if chunk.startswith(b"BZh") else None
        while chunk and len(content) <= limit:
            content += unpacker.decompress(chunk, limit + 1 - len(content)) if unpacker else chunk
            progress(stage, min(len(content), limit), size)
            chunk = next(chunks, b"")
    return bytes(content)
