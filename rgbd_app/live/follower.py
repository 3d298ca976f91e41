"""The cheap half of the live loop: carrying the last answers onto newer frames."""

from dataclasses import replace

from rgbd_app.face.finding.finder import FaceFinder
from rgbd_app.imaging.frame import Frame
from rgbd_app.live.answering import Answers
from rgbd_app.recognition.result import FaceResult
from rgbd_app.recognition.tracking import Look


class Follower:
    """An answer stays with a face only while that face looks as it did a frame before."""

    def __init__(self) -> None:
        self._finder = FaceFinder()
        self._looks: dict[int | None, Look] = {}  # by track

    def reset(self) -> None:
        self._looks = {}

    def carry(self, answers: Answers, frame: Frame) -> list[FaceResult] | None:
        """The results of `answers`, where their faces are in `frame`.

        None if a face has gone or changed abruptly, so that the frame has to be judged itself.
        """
        before, self._looks = self._looks, {}
        results = []
        for result in answers.results:
            was = before.get(result.track) or Look.of(answers.question.frame, result.face)
            face = self._finder.follow(frame, was.face, exact=False)
            if face is None:
                return None
            now = self._looks[result.track] = Look.of(frame, face)
            if not now.continues(was):
                return None
            results.append(replace(result, face=face))
        return results
