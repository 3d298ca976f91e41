"""Messages from an SDK's process: a line of JSON, then the bytes of the images that it names.

Sending needs no numpy, so a process whose package is missing says so at once.
"""

import json
from dataclasses import dataclass, fields
from typing import IO, Any

from rgbd_app.errors import SourceError


class SdkMissing(SourceError):
    """A binding was imported, and found only later that its maker's library is not there."""


@dataclass(frozen=True)
class Failure:
    """cause: a sentence. item: what `doctor` lists it under."""

    cause: str
    item: str = "device"


def send(message: Any, stream: IO[bytes]) -> None:
    """`message` is made of JSON's types, arrays of numbers, bytes and the records of `receive`."""
    blobs: list[bytes] = []

    def plain(value: Any) -> dict[str, Any]:
        if isinstance(value, bytes):
            blobs.append(value)
            return {"bytes": len(value)}
        if hasattr(value, "tolist"):
            return {"array": value.tolist()}
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": type(value).__name__, **content}

    stream.writelines([json.dumps(message, default=plain).encode() + b"\n", *blobs])
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """The next message. Raises `EOFError` when the sender has gone, even in mid-message."""
    import numpy as np

    from rgbd_app.imaging.camera import Pinhole
    from rgbd_app.imaging.lens import Lens
    from rgbd_app.imaging.registration import Registration
    from rgbd_app.sources.raw import RawCapture, RawImage, Rig

    kinds = (RawCapture, Failure, Lens, Pinhole, RawImage, Registration, Rig)
    records = {kind.__name__: kind for kind in kinds}

    def rebuilt(value: dict[str, Any]) -> Any:
        if "bytes" in value:
            blob = stream.read(value["bytes"])
            if len(blob) < value["bytes"]:
                raise EOFError
            return blob
        if "array" in value:
            return np.array(value["array"])
        return records[value.pop("record")](**value) if "record" in value else value

    try:
        return json.loads(stream.readline(), object_hook=rebuilt)
    except ValueError:
        raise EOFError from None
