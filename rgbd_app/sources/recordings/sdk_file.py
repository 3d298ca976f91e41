"""RealSense and Femto recordings (.bag and .db3), played by their SDK in its own process."""

import re
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from rgbd_app.errors import SourceError
from rgbd_app.sources.raw import RawImage, StreamKind
from rgbd_app.sources.recordings.timeline import TimelineReplay, check_signature
from rgbd_app.sources.sensors.sdk_client import SdkClient, SdkError

_SIGNATURES = (b"#ROSBAG", b"SQLite format 3")
_ORBBEC_TOPIC = b"topic=/cam/"
_INDEX_BYTES = 1 << 20
_TIMEOUT_S = 30.0
_SEEK_EARLY_S = 1.0  # the SDK seeks by time of arrival, and loses the first image after a seek
_OTHER_CLOCK_S = 5.0  # streams that begin this far apart were stamped by different clocks


class SdkReplay(TimelineReplay):
    max_pairing_gap = 1.0  # the colour camera is not synchronised with the depth camera

    def __init__(self, path: Path) -> None:
        check_signature(path, _SIGNATURES, "a RealSense or Femto recording")
        self._path, self._kind = str(path.resolve()), _sensor_kind(path)
        try:
            with SdkClient(self._kind, "describe", path=self._path) as sdk:
                rig, first, last = (sdk.receive(_TIMEOUT_S) for _ in range(3))
        except SdkError as error:
            remedy = "It may be damaged." if error.item == "device" else "Run `rgbd-app doctor`."
            raise SourceError(f"{path} cannot be played. {error} {remedy}") from None
        starts = {image.kind: image.timestamp for image in reversed(first)}
        self._color_shift_s = 0.0
        if StreamKind.COLOR in starts and StreamKind.DEPTH in starts:
            apart_s = starts[StreamKind.DEPTH] - starts[StreamKind.COLOR]
            if abs(apart_s) > _OTHER_CLOCK_S:
                self._color_shift_s = apart_s
        super().__init__(path, rig, first, last)

    def _images_from(self, seconds: float) -> Generator[RawImage, None, None]:
        start_s = seconds - self._start_s - _SEEK_EARLY_S
        with SdkClient(self._kind, "play", path=self._path, start_s=start_s) as sdk:
            while image := sdk.receive(_TIMEOUT_S):
                shift_s = self._color_shift_s if image.kind is StreamKind.COLOR else 0.0
                yield replace(image, timestamp=image.timestamp + shift_s)


def _sensor_kind(path: Path) -> str:
    """Tell a Femto's ROS bag from a RealSense's, by the topics at the start of its index."""
    with path.open("rb") as file:
        index = re.search(rb"index_pos=(.{8})", file.read(4096), re.DOTALL)
        if not index:
            return "realsense"
        file.seek(min(int.from_bytes(index[1], "little"), path.stat().st_size))
        return "femto" if _ORBBEC_TOPIC in file.read(_INDEX_BYTES) else "realsense"
