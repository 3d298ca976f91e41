"""Record a sensor, or convert any other source, to a folder with a manifest.

Ctrl-C ends the recording. --session and --condition label the recorded frames.
If the source already has such labels, they choose which frames are taken.
"""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import InputError, SourceError
from rgbd_app.text import counted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument("--name", help="who is in view, for the manifest's subject column")
    options.add_use(parser)


def run(args: Namespace) -> int:
    from rgbd_app.sources.base import Replay, Sensor
    from rgbd_app.sources.recordings.recorder import Recorder

    labels = _new_labels(args)
    args = Namespace(**vars(args) | dict.fromkeys(labels))
    with (
        reading.opened(args) as source,
        Recorder(args.out, subject=args.name, **labels) as recorder,
    ):
        use = options.use(args)
        if isinstance(source, Sensor):
            source.next(0, use)  # this is slow, since it loads the compiled registration
            source.next(0, use)  # discards the frames that arrived meanwhile
        for item in reading.readings(source, args, newest=False, stage="Recording"):
            if item.error:
                console.say(f"Frame {item.index}: {item.error}")
            recorder.add(item, wait=isinstance(source, Replay))
            if recorder.error:
                break
    _check_take(args.out.absolute())
    if recorder.error:
        raise SourceError(recorder.error)
    if not recorder.written:
        raise SourceError(f"{source.name} gave no frame that could be recorded.")
    frames = counted(recorder.written, "frame")
    console.show(f"Recorded {frames} to {args.out}; {recorder.dropped} dropped.")
    return 0


def _check_take(folder: Path) -> None:
    """If the folder is a study's take, set it aside unless it shows the participant it names."""
    from rgbd_app.study.plan import study_around

    if (root := study_around(folder)) is None:
        return
    from rgbd_app.model.store import open_model
    from rgbd_app.study.identity import check_take
    from rgbd_app.study.study import Study

    study = Study.open(root)
    take = next((each for each in study.takes if each.folder == folder), None)
    earlier = replace(study, takes=tuple(each for each in study.takes if each != take))
    if take and (mismatch := check_take(earlier, take, open_model(None))):
        raise InputError(
            f"{mismatch.reason} It was set aside as {study.set_aside(take)}, which the next "
            f"capture in the window erases. If the name is right after all, move it to {folder}."
        )


def _new_labels(args: Namespace) -> dict[str, Any]:
    """The --session and --condition that label frames, because the source has no such labels."""
    from rgbd_app.sources.base import Replay
    from rgbd_app.sources.opening import open_source

    given = {name: text for name in ("session", "condition") if (text := getattr(args, name))}
    if given and os.path.exists(options.path(args.source)):  # noqa: PTH110
        whole = replace(options.source_options(args), session=None, condition=None)
        with open_source(args.source, whole) as source:
            own = (
                [source.labels(i) for i in range(len(source))] if isinstance(source, Replay) else []
            )
        return {n: text for n, text in given.items() if not any(getattr(each, n) for each in own)}
    return given
