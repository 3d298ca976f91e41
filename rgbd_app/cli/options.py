"""Options that several subcommands share. Importing this is cheap, so that --help is quick."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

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
    share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < share < 1:
        raise ArgumentTypeError(f"{text!r} is not between 0 and 1; write 0.01 or 1%")
    return share


def add_source(parser: ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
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
        choices=("rgb", "depth", "rgbd"),
        default="rgbd",
        help="what to read of each frame (default: all that it has)",
    )


def add_model(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--model", metavar="NAME|FILE", default=default, help="a model other than the current one"
    )


def add_gallery(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--gallery",
        metavar="FILE",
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
