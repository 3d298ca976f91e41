from types import SimpleNamespace

from rgbd_app.face.checks import Liveness
from rgbd_app.imaging.frame import Use
from rgbd_app.live.frame_recognition import LiveSettings
from rgbd_app.live.loop import Update
from rgbd_app.live.match_text import match_text
from rgbd_app.recognition.result import FaceResult, Status
from tests.support.feeds import grey
from tests.support.galleries import candidate

SETTINGS = LiveSettings(model=object(), gallery=None, false_accept_rate=0.05)


def text_of(threshold=0.5, **fields):
    face, candidates = SimpleNamespace(use=Use.RGBD), (candidate("Ada", threshold),)
    return match_text(
        Update(None, SETTINGS, grey(), [FaceResult(face, candidates=candidates, **fields)])
    )


def test_a_name_comes_with_its_modalities_and_its_threshold():
    text = text_of(status=Status.RECOGNIZED, name="Ada", liveness=Liveness.PASSED)
    assert text.answer == "Ada"
    assert text.reason == "Recognised from colour and depth, against a capture of colour."
    assert (text.threshold, text.liveness) == ("Threshold 0.50, for 5% false accepts", "")


def test_enrolling_is_advised_only_where_someone_could_be_named():
    assert "Click Enrol" in text_of(status=Status.UNKNOWN).reason
    ranked = text_of(None, status=Status.UNKNOWN)
    assert (ranked.answer, ranked.reason, ranked.threshold) == ("Candidates only", "", "")


def test_a_face_that_was_not_checked_for_liveness_is_flagged():
    assert "could be a picture" in text_of(liveness=Liveness.NOT_CHECKED).liveness
