"""Say whether two sources show the same person.

The largest face in the first frame of each is compared. No gallery is used.
"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import SourceError

if TYPE_CHECKING:
    from rgbd_app.imaging.frame import Frame
    from rgbd_app.recognition.comparing import Comparison

_PATIENCE_S = 10  # for a sensor's first frame
_VERDICTS = {True: "Same person", False: "Different people", None: "No verdict"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="A", type=options.filled, help="an image, or any other source")
    add("second", metavar="B", type=options.filled, help="the source to compare it with")
    options.add_use(parser)
    add(
        "--false-accept-rate",
        type=options.rate,
        default=0.01,
        metavar="RATE",
        help="how often two different people may be called the same (default: 1%%)",
    )
    add("--json", action="store_true", help="print one JSON object")
    options.add_model(parser)
    options.add_source_options(parser)


def run(args: Namespace) -> int:
    from rgbd_app.model.store import open_model
    from rgbd_app.recognition.comparing import compare

    model = open_model(args.model)
    frames = [_first_frame(args, source) for source in (args.first, args.second)]
    comparison = compare(model, *frames, false_accept_rate=args.false_accept_rate)
    console.show(json.dumps(asdict(comparison)) if args.json else _as_text(comparison))
    return 0


def _first_frame(shared: Namespace, spec: str) -> "Frame":
    args, use = Namespace(**vars(shared), source=spec, frames=1), options.use(shared)
    with reading.opened(args) as source:
        for each in list(reading.readings(source, args, patience_s=_PATIENCE_S)):
            if each.frame is None:
                raise SourceError(each.error)
            return each.frame.only(use)
    raise SourceError(f"{spec} gave no frame; run `rgbd-app doctor`.")


def _as_text(comparison: "Comparison") -> str:
    verdict = f"{_VERDICTS[comparison.same]}: score {comparison.score:.3f}"
    if comparison.threshold is not None:
        verdict += f", threshold {comparison.threshold:.3f}"
    width = max(map(len, comparison.parts), default=0)
    parts = [f"  {name:<{width}}  {part:6.3f}" for name, part in comparison.parts.items()]
    return "\n".join([f"{verdict}. {comparison.reason or ''}".rstrip(), *parts])
