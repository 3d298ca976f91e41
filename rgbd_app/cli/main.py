"""The `rgbd-app` command: picks a subcommand, and turns failures into one sentence."""

import io
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from rgbd_app import __version__
from rgbd_app.errors import RgbdError

# Each is a module of this package with `add_arguments(parser)` and `run(args) -> exit status`.
COMMANDS = {
    "enroll": "add people to the gallery",
    "identify": "say who is in each frame",
    "compare": "say whether two sources show the same person",
    "inspect": "write each face's depth, normals, albedo and canonical image",
    "record": "record a sensor, or convert a file, to a folder of frames",
    "manifest": "list a folder's frames and labels in a table that you can correct",
    "people": "list, rename, merge, delete, export or import people",
    "train": "learn a model from data sets",
    "features": "write each face's features and sparse codes as .npz or .mat",
    "evaluate": "measure accuracy on a data set",
    "models": "list, choose, install or recalibrate models",
    "doctor": "find out why a sensor or the window does not work",
}

_RECOGNISING_COMMANDS = ("enroll", "identify", "compare")
# Only these multiply large matrices. In the others, idle thread pools slow decoding and drawing.
_THREADED_COMMANDS = ("train", "evaluate")
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_MISUSED = 2
_INTERRUPTED = 130  # as a shell reports Ctrl-C
# The similarity of "enrol" to "enroll" is 0.91, and that of the source "kinect" to "inspect" 0.77.
_MISSPELLING_SIMILARITY = 0.8


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Print one sentence, as for every other failure, and not the whole usage."""
        self.exit(_MISUSED, f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    if command == "identify":  # it waits for each network, so a second core shortens the wait
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "2")
    if command not in _THREADED_COMMANDS:
        for variable in _THREAD_LIMITS:
            os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    try:
        return _run(command, words)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except RgbdError as error:
        message = str(error)
    except MemoryError:
        message = "There is not enough memory; close other programs, or work on less at once."
    except OSError as error:
        message = (
            f"Cannot use {error.filename or 'a file'} ({error.strerror or error}); "
            "check the path, its permissions and the free space."
        )
    print(message, file=sys.stderr)
    return 1


def _run(command: str | None, words: list[str]) -> int:
    module = import_module(f"rgbd_app.cli.{command or 'window'}")
    parser = _Parser(
        prog=f"rgbd-app {command or ''}".strip(),
        description=module.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if command is None:
        _introduce_commands(parser, words)
    module.add_arguments(parser)
    args = parser.parse_args(words)
    status = module.run(args)
    if status == 0 and command in _RECOGNISING_COMMANDS and not args.model:
        from rgbd_app.cli.models import hint_at_embedding

        hint_at_embedding()
    return status


def _introduce_commands(parser: ArgumentParser, words: list[str]) -> None:
    """List the subcommands in the window's help, and catch one that is misspelt or misplaced."""
    parser.usage = "rgbd-app [SOURCE] [options]\n       rgbd-app COMMAND [--help] ..."
    listing = "".join(f"\n  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser.description = f"{parser.description}\n\ncommands:{listing}"
    parser.add_argument("--version", action="version", version=f"rgbd-app {__version__}")
    if not words or words[0] in ("-h", "--help"):
        return
    meant = get_close_matches(words[0], COMMANDS, n=1, cutoff=_MISSPELLING_SIMILARITY)
    if meant and not Path(words[0]).exists():
        parser.error(f"{words[0]!r} is neither a command nor a file, but is like {meant[0]!r}")
    if late := next((word for word in words if word in COMMANDS and not Path(word).exists()), None):
        parser.error(f"the command comes first, as in `rgbd-app {late} ...`")
