"""Opening a SOURCE and going through its frames, with a bar, until --frames or Ctrl-C."""

import os
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.errors import InputError
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.imaging.frame import Use
    from rgbd_app.sources.base import Reading, Replay, Sensor, Source

_POLL_S = 0.2  # how soon a silent sensor lets Ctrl-C through
_DATASET_OPTIONS = ("session", "condition", "people", "depth_scale", "intrinsics")
_SENSOR_OPTIONS = ("depth_mode", "resolution", "fps", "exposure", "mains")
_WITH_DEPTH = ("rgbd", "ird")  # the values of --use that need a picture and its depth
# The thread that decodes ahead for each open source.
_readers: dict["Source", ThreadPoolExecutor] = {}


def videos_in(spec: str) -> list[str]:
    """The videos at any depth in a folder without pictures or a manifest; else an empty list."""
    from rgbd_app.datasets.listing import VIDEO_SUFFIXES, is_image, list_files
    from rgbd_app.datasets.manifest import MANIFEST_NAME
    from rgbd_app.sources.sensors.back_ends import SDK_SUFFIXES, parse_sensor

    folder = options.path(spec)
    if spec == options.DEMO or parse_sensor(spec):
        return []
    try:
        if (folder / MANIFEST_NAME).exists():
            return []
        listing = list_files(folder)
    except (InputError, OSError):  # it is no folder, or opening it will say what is wrong
        return []
    files = listing.files
    videos = [file for file in files if file.lower().endswith((*VIDEO_SUFFIXES, *SDK_SUFFIXES))]
    if not videos or any(is_image(f) or Path(f).name.lower() == MANIFEST_NAME for f in files):
        return []
    if others := sorted({*files} - {*videos}):
        console.say(
            f"Left out {counted(len(others), 'file')} other than videos, such as {others[0]}."
        )
    return [os.path.join(spec, each) for each in (*videos, *listing.closed)]  # noqa: PTH118


@contextmanager
def opened(args: Namespace) -> Iterator["Source"]:
    """The source that `options.add_source`'s arguments name, ready to be read."""
    from rgbd_app.sources.base import Sensor
    from rgbd_app.sources.opening import open_source
    from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

    needs_pairs = args.use in (None, *_WITH_DEPTH)
    with open_source(args.source, options.source_options(args)) as source, _reader_of(source):
        if isinstance(source, Sensor):
            source.wait_until_streaming()
        if isinstance(source, DatasetReplay) and source.dataset.refusal and needs_pairs:
            for note in source.notes:
                if note != source.dataset.refusal:
                    console.say(note)
            raise InputError(source.dataset.refusal)
        for note in source.notes:
            console.say(note)
        if ignored := _ignored_options(args, source):
            console.say(f"Ignoring {', '.join(ignored)}, which cannot apply to {source.name}.")
        yield source


def _ignored_options(args: Namespace, source: "Source") -> list[str]:
    from rgbd_app.sources.base import Sensor
    from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

    names = [
        *(() if isinstance(source, DatasetReplay) else _DATASET_OPTIONS),
        *(() if isinstance(source, Sensor) else _SENSOR_OPTIONS),
    ]
    return [f"--{name.replace('_', '-')}" for name in names if getattr(args, name) is not None]


def readings(
    source: "Source",
    args: Namespace,
    *,
    newest: bool = True,
    stage: str = "Reading",
    patience_s: float = float("inf"),
    interrupted: Event | None = None,
) -> Iterator["Reading"]:
    """Yield each frame of an `opened` source, until it ends or --frames or Ctrl-C stops it.

    newest: skip to a sensor's newest frame, instead of giving every frame.
    stage: the label of the progress bar.
    patience_s: stop if a sensor sends nothing for this long.
    interrupted: Ctrl-C sets this event, and the run ends after the present frame.
    """
    from rgbd_app.sources.base import Replay, Sensor
    from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

    use, total = options.use(args), args.frames
    interrupted = interrupted or Event()
    with _deferred_interrupt(interrupted):
        stream: Iterator[Reading]
        if isinstance(source, Replay):
            total = min(total or len(source), len(source))
            stream = _read_ahead(source, use, total)
            has_depth = isinstance(source, DatasetReplay) and source.dataset.has_depth
            if args.use in _WITH_DEPTH and has_depth:
                stream = map(_expecting_depth, stream)
        else:
            assert isinstance(source, Sensor)
            stream = _live(source, use, newest, patience_s, interrupted)
        with console.bar(stage, total, " frames") as bar:
            for reading in islice(stream, total):
                yield reading
                bar.update()
                if interrupted.is_set():
                    if isinstance(source, Replay) and total and reading.index + 1 < total:
                        console.say(
                            f"Stopped early, after {reading.index + 1:,} of {total:,} frames."
                        )
                    return


@contextmanager
def _reader_of(source: "Source") -> Iterator[None]:
    """Provide the thread for `_read_ahead`, and end it before the source closes."""
    with ThreadPoolExecutor(1, "reader") as _readers[source]:
        try:
            yield
        finally:
            _readers.pop(source).shutdown(cancel_futures=True)


def _read_ahead(source: "Replay", use: "Use", total: int) -> Iterator["Reading"]:
    """Yield the frames, and decode the next one while the caller works on this one."""
    coming = (_readers[source].submit(source.read, index, use) for index in range(total))
    for present, _ in pairwise(chain(coming, [None])):
        assert present
        yield present.result()


def _expecting_depth(reading: "Reading") -> "Reading":
    """Mark a frame without depth as having dropped it, since --use asked for depth."""
    if reading.frame is None or reading.frame.depth_mm is not None:
        return reading
    return replace(reading, frame=replace(reading.frame, depth_dropped=True))


def _live(
    sensor: "Sensor", use: "Use", newest: bool, patience_s: float, interrupted: Event
) -> Iterator["Reading"]:
    told, heard_at = None, time.monotonic()
    while not interrupted.is_set():
        reading = sensor.next(_POLL_S, use, newest=newest)
        problem = sensor.problem
        if problem and problem != told:
            console.say(problem)
        told = problem
        if reading is not None:
            yield reading
            heard_at = time.monotonic()
        elif time.monotonic() - heard_at > patience_s:
            console.say(f"{sensor.name} sent nothing for {patience_s:g} s.")
            return


@contextmanager
def _deferred_interrupt(interrupted: Event) -> Iterator[None]:
    """Make the first Ctrl-C only set the event. A second one interrupts as usual."""

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
