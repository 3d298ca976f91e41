"""The options that set S²CDL, for `train` and `evaluate`. `TrainingSettings` checks the values."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

from rgbd_app.errors import InputError
from rgbd_app.model.training_settings import BLOCKS, TrainingSettings, parse_blocks

_OPTIONS: dict[str, tuple[str, str, Callable[[str], Any], str]] = {
    "n_atoms": ("--atoms", "N", int, "the number of atoms in each dictionary (default: 50)"),
    "sparsity": (
        "--sparsity",
        "ALPHA",
        float,
        "the weight of sparsity, the paper's α; a higher one uses fewer atoms "
        "(default: 0.001, and 0.005 for depth)",
    ),
    "coupling": (
        "--coupling",
        "GAMMA",
        float,
        "how strongly the colour and depth codes are tied to the canonical code, the paper's γ "
        "(default: 0.3 in a shared space, otherwise 0.0005 for colour and 0.001 for depth)",
    ),
    "blocks": (
        "--blocks",
        "NAME[+NAME]",
        parse_blocks,
        f"the parts of a template that are scored, from {', '.join(BLOCKS)}; "
        "code alone gives plain S²CDL (default: all)",
    ),
}


def add_settings(parser: ArgumentParser, *, lists: bool = False) -> None:
    about = "Separate several values by commas to evaluate every combination." if lists else None
    group = parser.add_argument_group("S²CDL", about)
    for field, (flag, metavar, _, summary) in _OPTIONS.items():
        read = partial(_values if lists else _value, field)
        group.add_argument(flag, dest=field, metavar=metavar, type=read, help=summary)


def given_settings(args: Namespace) -> dict[str, Any]:
    """The options that were given, by their names in `TrainingSettings`."""
    return {field: value for field in _OPTIONS if (value := getattr(args, field)) is not None}


def _values(field: str, text: str) -> list[Any]:
    return list(dict.fromkeys(_value(field, each) for each in text.split(",")))


def _value(field: str, text: str) -> Any:
    parse = _OPTIONS[field][2]
    try:
        return getattr(TrainingSettings(**{field: parse(text)}), field)
    except InputError as error:
        raise ArgumentTypeError(str(error).rstrip(".")) from None
    except ValueError:
        kind = "a whole number" if parse is int else "a number"
        raise ArgumentTypeError(f"{text!r} is not {kind}") from None
