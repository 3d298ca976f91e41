"""Running `rgbd-app`, and data sets of generated people to run it on."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rgbd_app.cli.main import main
from rgbd_app.datasets.manifest import MANIFEST_HEADER, manifest_line
from rgbd_app.datasets.sample import Labels
from rgbd_app.imaging.files.color import write_color
from rgbd_app.imaging.files.depth import write_depth
from tests.support.portraits import portrait

ROOT = Path(__file__).parents[2]
still = cache(portrait)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def attempt(*words):
    """In this process, which saves the imports."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def run(*words):
    outcome = attempt(*words)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*words):
    """The last line of a command that must fail and print no result."""
    outcome = attempt(*words)
    assert outcome.status != 0
    assert outcome.out == ""
    return outcome.err.splitlines()[-1]


def start(*words):
    """In a process of its own."""
    command = [sys.executable, "-m", "rgbd_app", *map(str, words)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=pipe, text=True)


def enrolled(*options):
    (people,) = run("people", "list", "--json", *options).lines
    return {person["name"]: person["captures"] for person in people}


def write_frames(folder, rows, *, fps=None, name="manifest"):
    """A manifest of (subject, frame) rows: video at `fps`, or else stills. Returns its path."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [MANIFEST_HEADER]
    for number, (subject, frame) in enumerate(rows):
        files = {kind: f"{name}{number}_{kind}.png" for kind in ("color", "depth")}
        write_color(folder / files["color"], frame.color)
        write_depth(folder / files["depth"], frame.depth_mm)
        labels = Labels(subject=subject, session=f"s{number % 2}")
        timestamp = fps and number / fps
        lines.append(manifest_line(labels, **files, camera=frame.camera, timestamp=timestamp))
    (folder / f"{name}.csv").write_text("".join(lines), "utf-8", newline="")
    return folder / f"{name}.csv"
