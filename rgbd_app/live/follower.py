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
        self._changed_at: dict[int | None, int] = {}  # by track, a question's number

    @property
    def has_doubts(self) -> bool:
        """Whether a face is waiting to be judged again."""
        return bool(self._changed_at)

    def reset(self) -> None:
        self._looks, self._changed_at = {}, {}

    def carry(self, answers: Answers, frame: Frame, number: int) -> list[FaceResult] | None:
        """The results of `answers`, where their faces are in the `frame` of question `number`.

        A face that has gone or changed abruptly is left out until that question or a later one is
        answered, so that the others need not wait. None if that leaves no face.
        """
        before, self._looks, results = self._looks, {}, []
        answered = answers.question.number
        self._changed_at = {track: at for track, at in self._changed_at.items() if at > answered}
        for result in answers.results:
            was = before.get(result.track) or Look.of(answers.question.frame, result.face)
            face = self._finder.follow(frame, was.face, exact=False)
            now = self._looks[result.track] = Look.of(frame, face) if face else was
            if not (face and now.continues(was)):
                self._changed_at[result.track] = number
            elif result.track not in self._changed_at:
                results.append(replace(result, face=face))
        return None if answers.results and not results else results
