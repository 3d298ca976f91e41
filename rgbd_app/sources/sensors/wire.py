"""The format of the messages that an SDK's process sends to the program.

A message is a line of JSON, followed by the bytes of each image that the line mentions. Pickle is
never used. Sending does not import numpy, so a process can report a missing package at once.
"""

import json
from dataclasses import dataclass, fields
from typing import IO, Any

from rgbd_app.errors import SourceError


class SdkMissing(SourceError):
    """A binding was imported, but found later that its maker's library is not installed."""


@dataclass(frozen=True)
class Failure:
    """The last message of a task that failed.

    cause: a sentence for the user.
    item: the heading under which `doctor` lists the failure.
    """

    cause: str
    item: str = "device"


def send(message: Any, stream: IO[bytes]) -> None:
    """Write a message made of JSON's types, arrays, bytes and the classes that `receive` knows."""
    blobs: list[bytes] = []

    def to_json(value: Any) -> dict[str, Any]:
        if isinstance(value, bytes):
            blobs.append(value)
            return {"bytes": len(value)}
        if hasattr(value, "tolist"):
            return {"array": value.tolist()}
        content = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": type(value).__name__, **content}

    stream.writelines([json.dumps(message, default=to_json).encode() + b"\n", *blobs])
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Read the next message. Raises `EOFError` if the sender has gone, even within a message."""
    import numpy as np

    from rgbd_app.imaging.camera import Pinhole
    from rgbd_app.imaging.lens import Lens
    from rgbd_app.imaging.registration import Registration
    from rgbd_app.sources.raw import RawCapture, RawImage, Rig

    kinds = (RawCapture, Failure, Lens, Pinhole, RawImage, Registration, Rig)
    records = {kind.__name__: kind for kind in kinds}

    def from_json(value: dict[str, Any]) -> Any:
        if "bytes" in value:
            blob = stream.read(value["bytes"])
            if len(blob) < value["bytes"]:
                raise EOFError
            return blob
        if "array" in value:
            return np.array(value["array"])
        return records[value.pop("record")](**value) if "record" in value else value

    try:
        return json.loads(stream.readline(), object_hook=from_json)
    except ValueError:
        raise EOFError from None
