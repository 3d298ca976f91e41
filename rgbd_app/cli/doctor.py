"""Check each sensor's package, SDK, permissions and device, and say how to fix them."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import groupby

from rgbd_app import __version__
from rgbd_app.cli import console, options
from rgbd_app.errors import InputError
from rgbd_app.sources.sensors.back_ends import BACK_ENDS, parse_sensor

_HEADINGS = {"app": "The window", "recording": "The recording"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as a JSON list")
    parser.add_argument(
        "--check",
        metavar="SOURCE",
        type=options.filled,
        help="test ten seconds of a sensor or recording; the report includes no picture",
    )
    options.add_sensor(parser)


def run(args: Namespace) -> int:
    """Print the findings. The status is 0 whatever they are, since nobody needs every sensor."""
    from rgbd_app.sources.base import SourceOptions
    from rgbd_app.sources.checkup import check_source
    from rgbd_app.sources.sensors.diagnosis import diagnose

    modes, is_live = options.sensor_options(args), bool(parse_sensor(args.check or ""))
    if modes != SourceOptions() and not is_live:
        raise InputError("A sensor's options need a sensor, as in `--check azure --fps 15`.")
    if is_live:
        console.say("Sit still, about a metre from the sensor, for ten seconds.")
    findings = check_source(args.check, modes, __version__) if args.check else diagnose()
    if args.json:
        console.show(json.dumps([asdict(finding) for finding in findings]))
        return 0
    for name, group in groupby(findings, lambda finding: finding.back_end):
        console.show(_HEADINGS.get(name) or f"{BACK_ENDS[name].title} ({name})")
        for finding in group:
            console.show(f"  {'ok' if finding.ok else 'FIX':4}{finding.item}: {finding.detail}")
            if finding.remedy:
                console.show(f"      {finding.remedy}")
    return 0
