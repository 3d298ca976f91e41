"""Check each sensor's package, SDK, permissions and device, and say how to mend what is missing."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import groupby

from rgbd_app.cli import console


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as a JSON list")


def run(args: Namespace) -> int:
    """The status is 0 whatever is found, since nobody needs every sensor."""
    from rgbd_app.sources.sensors.back_ends import BACK_ENDS
    from rgbd_app.sources.sensors.diagnosis import diagnose

    findings = diagnose()
    if args.json:
        console.show(json.dumps([asdict(finding) for finding in findings]))
        return 0
    for name, group in groupby(findings, lambda finding: finding.back_end):
        console.show(f"{BACK_ENDS[name].label} ({name})" if name in BACK_ENDS else "The window")
        for finding in group:
            console.show(f"  {'ok' if finding.ok else 'FIX':4}{finding.item}: {finding.detail}")
            if finding.remedy:
                console.show(f"      {finding.remedy}")
    return 0
