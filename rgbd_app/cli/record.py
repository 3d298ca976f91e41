"""Record a sensor, or convert any other source, to a manifest folder. Ctrl-C ends the recording."""

from argparse import ArgumentParser, Namespace

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import SourceError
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

    with reading.opened(args) as source, Recorder(args.out, subject=args.name) as recorder:
        use = options.use(args)
        if isinstance(source, Sensor):
            source.next(0, use)  # slow, since it loads the compiled registration
            source.next(0, use)  # lets go of the frames that piled up meanwhile
        for item in reading.readings(source, args, use, newest=False, stage="Recording"):
            if item.error:
                console.say(f"Frame {item.index}: {item.error}")
            recorder.add(item, wait=isinstance(source, Replay))
            if recorder.error:
                break
    if recorder.error:
        raise SourceError(recorder.error)
    if not recorder.written:
        raise SourceError(f"{source.name} gave no frame that could be recorded.")
    frames = counted(recorder.written, "frame")
    console.show(f"Recorded {frames} to {args.out}; {recorder.dropped} dropped.")
    return 0
