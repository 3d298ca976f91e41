"""Stand-ins for faces and models, for tests of storage and search that need neither."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.gallery.capture import Capture, View
from rgbd_app.imaging.camera import Pinhole
from rgbd_app.imaging.frame import Box, Frame, Use
from rgbd_app.model.calibration import ScoreStatistics
from rgbd_app.model.template import PAIRINGS, Template
from rgbd_app.recognition.decision import Decision
from rgbd_app.recognition.result import Candidate

WIDTH = 16
AWKWARD_NAMES = ["O'Brien", "李雷", "<b>x</b>", "../x", "=1+1", "'=x", "007", 'a,"b";c', "100%_"]
_NOBODY = 65534


# Colour names people; depth alone only ranks, and its scores vary more.
TOY_CALIBRATION = {
    pairing: ScoreStatistics(0, 0.8, 0, 0)
    if Use.DEPTH in pairing
    else ScoreStatistics(0, 0.2, 0, 1)
    for pairing in PAIRINGS
}


def toy_model(fingerprint="toy", calibration=TOY_CALIBRATION):
    """Scores by cosine, and has no `encode`."""
    return SimpleNamespace(
        fingerprint=fingerprint,
        finder=FaceFinder,
        calibration=calibration,
        knows_infrared=False,
        knows_other_cameras=True,
        query=lambda probe, _: probe.vector,
        compares=lambda *_: True,
        only=lambda template, use: template,
        shared_conditions=lambda *_: np.zeros(()),
    )


def candidate(name, threshold=0.5):
    return Candidate(name, 1, Use.RGB, Decision(0.75, 1, threshold, 0.1, 0.4, 6.5, None))


def noise_view(seed, use=Use.RGBD, side=24, vector=None):
    """Random pixels with a random unit template."""
    rng = np.random.default_rng(seed)
    color = rng.integers(0, 256, (side, side, 3), np.uint8)
    depth = rng.uniform(400, 2000, (side, side)).astype(np.float32)
    frame = Frame(color, depth, Pinhole(500.25, 501.5, 11.125, -3.0)).only(use)
    vector = rng.normal(size=WIDTH) if vector is None else np.asarray(vector)
    template = Template(use, (vector / np.linalg.norm(vector)).astype(np.float32))
    return View(Capture(frame, Box(4, 4, side / 2, side / 2), (7, 9), "neutral", "s1"), template)


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())


@contextmanager
def full_disk(room_bytes):
    """No file can grow past `room_bytes`."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def public_folder():
    """A temporary folder that `read_only` can still reach."""
    if sys.platform == "win32":
        pytest.skip("needs POSIX permissions")
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def read_only(folder):
    """Root ignores permissions, so root runs the block as an ordinary user."""
    for path in folder.iterdir():
        path.chmod(0o444)
    folder.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or _NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o700)
