"""Write the features, sparse codes, landmarks, pose and labels of each frame's face.

Where a frame shows several faces, the largest is taken.
"""

from argparse import ArgumentParser, Namespace
from threading import Event

from rgbd_app.cli import console, options, reading
from rgbd_app.outputs import FEATURES
from rgbd_app.text import counted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)
    options.add_use(parser)
    options.add_model(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="FILE", help="a .npz or .mat file"
    )


def run(args: Namespace) -> int:
    from rgbd_app.array_files import check_array_path
    from rgbd_app.model.feature_table import feature_table, save_features
    from rgbd_app.model.store import open_model
    from rgbd_app.sources.base import Replay

    check_array_path(FEATURES, args.out)
    model, stopped = open_model(args.model), Event()
    with reading.opened(args) as source:
        readings = reading.readings(source, args, stage="Describing faces", interrupted=stopped)
        table = feature_table(readings, model, console.say)
    if stopped.is_set() and isinstance(source, Replay) and FEATURES.holds(args.out):
        console.say(f"The earlier {args.out} was left as it is.")
        raise KeyboardInterrupt
    save_features(table, args.out)
    console.show(f"Saved {counted(len(table['frame']), 'row')} by {model.name} as {args.out}.")
    return 0
