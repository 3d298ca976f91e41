"""Options that several subcommands share. Importing this is cheap, so that --help is quick."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.errors import InputError
from rgbd_app.paths import expanded
from rgbd_app.sources.sensors.back_ends import SENSOR_KINDS

if TYPE_CHECKING:
    from rgbd_app.datasets.corrections import Corrections
    from rgbd_app.imaging.camera import Pinhole
    from rgbd_app.imaging.frame import Use
    from rgbd_app.sources.base import SourceOptions

DEMO = "demo"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def rate(text: str) -> float:
    """Parse a rate that is written as 0.01 or as 1%."""
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.01 or 1%")


def filled(text: str) -> str:
    """Refuse empty text, so that an unset shell variable never stands for a default."""
    if not text.strip():
        raise ArgumentTypeError("it must not be empty")
    return text


def path(text: str) -> Path:
    return expanded(filled(text))


def _people(text: str) -> int | str:
    if text not in ("files", "none") and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a level of folders, files or none")
    return positive_int(text) if text.isdecimal() else text


def _depth_scale(text: str) -> float:
    from rgbd_app.datasets.typed_numbers import parse_depth_scale

    try:
        return parse_depth_scale(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def _intrinsics(text: str) -> "Pinhole":
    from rgbd_app.datasets.typed_numbers import parse_intrinsics

    try:
        return parse_intrinsics(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def add_source(parser: ArgumentParser, *, optional: bool = False, several: bool = False) -> None:
    parser.add_argument(
        "sources" if several else "source",
        metavar="SOURCE",
        type=filled,
        nargs="+" if several else "?" if optional else None,
        help="a folder, manifest, image, video or sensor's recording (.mkv, .bag, .db3); demo, "
        "for generated people; or a sensor, with N from 0: "
        f"{', '.join(f'{kind}[:N]' for kind in SENSOR_KINDS)}",
    )
    parser.add_argument("--frames", type=positive_int, metavar="N", help="stop after N frames")
    parser.add_argument(
        "--stills", action="store_true", help="treat a video's frames as unrelated pictures"
    )
    add_source_options(parser)


def add_source_options(parser: ArgumentParser) -> None:
    """Add the options that `source_options` reads."""
    parser.add_argument(
        "--rotate",
        type=int,
        choices=(0, 90, 180, 270),
        help="turn every frame clockwise by these degrees, for a sensor that is mounted turned",
    )
    add_selection(parser)
    add_sensor(parser)


def add_sensor(parser: ArgumentParser) -> None:
    sensor = parser.add_argument_group("sensors")
    sensor.add_argument("--depth-mode", metavar="MODE", help="the sensor's depth mode")
    sensor.add_argument("--resolution", metavar="SIZE", help="the colour resolution, as in 720p")
    sensor.add_argument("--fps", type=positive_int, metavar="N", help="frames per second")
    sensor.add_argument(
        "--exposure", type=positive_int, metavar="MICROSECONDS", help="a fixed exposure time"
    )
    sensor.add_argument(
        "--mains", type=int, choices=(50, 60), help="the mains frequency in Hz, to avoid flicker"
    )


def add_selection(parser: ArgumentParser) -> None:
    parser.add_argument("--session", help="take only this session of a data set")
    parser.add_argument("--condition", help="take only this condition of a data set")
    add_corrections(parser)


def add_corrections(parser: ArgumentParser) -> None:
    """Add the options that `corrections` reads."""
    folder = parser.add_argument_group("folders without a manifest")
    folder.add_argument(
        "--people",
        type=_people,
        metavar="LEVEL|files|none",
        help="where the people's names come from: the folders at this level (1 is the outermost), "
        "the files' names, or nowhere",
    )
    folder.add_argument(
        "--depth-scale",
        type=_depth_scale,
        metavar="MM",
        help="the millimetres in one unit of the depth files",
    )
    folder.add_argument(
        "--intrinsics",
        type=_intrinsics,
        metavar="FX,FY,CX,CY",
        help="the camera's focal lengths and principal point, in pixels",
    )


def add_use(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--use",
        choices=("rgb", "depth", "rgbd", "ir", "ird"),
        help="which images of each frame to use; ir is infrared, and ird is infrared with depth "
        "(default: all of them)",
    )


def add_model(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--model",
        metavar="NAME|FILE",
        type=filled,
        default=default,
        help="the model to use (default: the current one; see `rgbd-app models list`)",
    )


def add_gallery(parser: ArgumentParser, *, default: str | None = None) -> None:
    parser.add_argument(
        "--gallery",
        metavar="FILE",
        type=filled,
        default=default,
        help=f"the file of enrolled people, or {DEMO} for the demo's (default: your own gallery)",
    )


def add_actions(parser: ArgumentParser) -> Callable[[str, Callable], ArgumentParser]:
    """Return a function that adds an action, such as `list` in `people list`.

    The chosen action becomes `args.action`, and its docstring is its help. --gallery and --model
    may come before or after it.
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

    return Use(args.use or Use.RGBD)


def corrections(args: Namespace) -> "Corrections | None":
    from rgbd_app.datasets.corrections import Corrections

    given = Corrections(people=args.people, depth_scale=args.depth_scale, camera=args.intrinsics)
    return None if given == Corrections() else given


def source_options(args: Namespace) -> "SourceOptions":
    return replace(
        sensor_options(args),
        session=args.session,
        condition=args.condition,
        rotate=args.rotate,
        corrections=corrections(args),
    )


def sensor_options(args: Namespace) -> "SourceOptions":
    from rgbd_app.sources.base import SourceOptions

    return SourceOptions(
        depth_mode=args.depth_mode,
        resolution=args.resolution,
        fps=args.fps,
        exposure_us=args.exposure,
        mains_hz=args.mains,
    )
