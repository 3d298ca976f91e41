"""Options that several subcommands share. Importing this is cheap, so that --help is quick."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.errors import InputError

if TYPE_CHECKING:
    from rgbd_app.imaging.frame import Use
    from rgbd_app.sources.base import SourceOptions

DEMO = "demo"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def rate(text: str) -> float:
    """A share, written as 0.01 or as 1%."""
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.01 or 1%")


def filled(text: str) -> str:
    """An unset shell variable must not stand for the user's own gallery or the current folder."""
    if not text.strip():
        raise ArgumentTypeError("it must not be empty")
    return text


def path(text: str) -> Path:
    return Path(filled(text))


def check_destination(file: Path) -> None:
    """Refuse a file that cannot be written now, not after minutes of work."""
    folder = next((parent for parent in file.absolute().parents if parent.exists()), file)
    if file.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write to {file}; name a file in a writable folder.")


def add_source(parser: ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        type=filled,
        nargs="?" if optional else None,
        help="a manifest, data set or image folder, image, .mkv, .bag or .db3; "
        "or demo, azure[:N], kinect[:N], realsense[:N]",
    )
    parser.add_argument("--frames", type=positive_int, metavar="N", help="stop after N frames")
    parser.add_argument(
        "--stills", action="store_true", help="judge frames one by one, without tracking"
    )
    add_selection(parser)
    sensor = parser.add_argument_group("sensors")
    sensor.add_argument("--depth-mode", metavar="MODE", help="the sensor's depth mode")
    sensor.add_argument("--resolution", metavar="SIZE", help="the colour resolution, as in 720p")
    sensor.add_argument("--fps", type=positive_int, metavar="N", help="frames per second")
    sensor.add_argument(
        "--exposure", type=positive_int, metavar="MICROSECONDS", help="a fixed exposure time"
    )
    sensor.add_argument(
        "--mains", type=int, choices=(50, 60), help="the mains frequency in Hz, against flicker"
    )


def add_selection(parser: ArgumentParser) -> None:
    parser.add_argument("--session", help="take only this session of a data set")
    parser.add_argument("--condition", help="take only this condition of a data set")


def add_use(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--use",
        choices=("rgb", "depth", "rgbd", "ir", "ird"),
        default="rgbd",
        help="what to read of each frame; ir is infrared, and ird is infrared with depth "
        "(default: all that it has)",
    )


def add_model(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME|FILE",
        type=filled,
        default=default,
        help="a model other than the current one",
    )


def add_gallery(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--gallery",
        metavar="FILE",
        type=filled,
        default=default,
        help=f"a gallery other than your own; {DEMO} is the demo's",
    )


def add_actions(parser: ArgumentParser) -> Callable[[str, Callable], ArgumentParser]:
    """A function that adds an action, such as `people list`, which becomes `args.action`.

    The action's docstring is its help. --gallery and --model may come before or after it.
    """
    add_gallery(parser)
    add_model(parser)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add(name: str, action: Callable) -> ArgumentParser:
        summary = action.__doc__
        child = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        child.set_defaults(action=action)
        add_gallery(child, default=SUPPRESS)
        add_model(child, default=SUPPRESS)
        return child

    return add


def use(args: Namespace) -> "Use":
    from rgbd_app.imaging.frame import Use

    return Use(args.use)


def source_options(args: Namespace) -> "SourceOptions":
    from rgbd_app.sources.base import SourceOptions

    return SourceOptions(
        session=args.session,
        condition=args.condition,
        depth_mode=args.depth_mode,
        resolution=args.resolution,
        fps=args.fps,
        exposure_us=args.exposure,
        mains_hz=args.mains,
    )
