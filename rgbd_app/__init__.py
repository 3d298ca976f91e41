"""Capture, relight, enrol and recognise faces from colour and depth.

The names in `__all__` are the public API. Each is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rgbd_app.enrolment.enroller import Enroller as Enroller
    from rgbd_app.errors import RgbdError as RgbdError
    from rgbd_app.evaluation.export import write_scores as write_scores
    from rgbd_app.evaluation.figures import write_figures as write_figures
    from rgbd_app.evaluation.paired import paired_test as paired_test
    from rgbd_app.evaluation.protocols import evaluate as evaluate
    from rgbd_app.evaluation.report import write_report as write_report
    from rgbd_app.face.canonical.canonical_face import CanonicalFace as CanonicalFace
    from rgbd_app.face.canonical.canonical_face import canonical_face as canonical_face
    from rgbd_app.face.canonical.fusing import fuse_heads as fuse_heads
    from rgbd_app.gallery.gallery import Gallery as Gallery
    from rgbd_app.imaging.camera import Pinhole as Pinhole
    from rgbd_app.imaging.frame import Frame as Frame
    from rgbd_app.imaging.frame import Use as Use
    from rgbd_app.learning.estimators import Baseline as Baseline
    from rgbd_app.learning.s2cdl import S2CDL as S2CDL
    from rgbd_app.model.feature_table import extract_features as extract_features
    from rgbd_app.model.feature_table import save_features as save_features
    from rgbd_app.model.file import save_model as save_model
    from rgbd_app.model.store import open_model as open_model
    from rgbd_app.model.training import train_on as train_on
    from rgbd_app.recognition.comparing import compare as compare
    from rgbd_app.recognition.recognizer import Recognizer as Recognizer
    from rgbd_app.sources.opening import open_source as open_source

__version__ = "0.3.0"

_MODULES = {
    "S2CDL": "learning.s2cdl",
    "Baseline": "learning.estimators",
    "CanonicalFace": "face.canonical.canonical_face",
    "Enroller": "enrolment.enroller",
    "Frame": "imaging.frame",
    "Gallery": "gallery.gallery",
    "Pinhole": "imaging.camera",
    "Recognizer": "recognition.recognizer",
    "RgbdError": "errors",
    "Use": "imaging.frame",
    "canonical_face": "face.canonical.canonical_face",
    "compare": "recognition.comparing",
    "evaluate": "evaluation.protocols",
    "extract_features": "model.feature_table",
    "fuse_heads": "face.canonical.fusing",
    "open_model": "model.store",
    "open_source": "sources.opening",
    "paired_test": "evaluation.paired",
    "save_features": "model.feature_table",
    "save_model": "model.file",
    "train_on": "model.training",
    "write_figures": "evaluation.figures",
    "write_report": "evaluation.report",
    "write_scores": "evaluation.export",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
