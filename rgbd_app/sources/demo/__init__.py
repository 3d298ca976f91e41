"""A synthetic sensor: generated people in a generated room. resources/demo/README.md has more."""

from rgbd_app.sources.demo.script import ENROLLED, STRANGER
from rgbd_app.sources.demo.source import DemoSource, enrolment_captures

__all__ = ["ENROLLED", "STRANGER", "DemoSource", "enrolment_captures"]
