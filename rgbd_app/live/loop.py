"""The live loop. Each of its three threads takes the newest frame from the one before.

The feed reads every frame. The analysis follows the faces in it and makes its pictures. Recognising
takes longer than a frame lasts, so the answerer is asked about a third of the frames, and the
analysis waits for it only for a still, after a break in the video, or when every face changes.
While frames are being dropped, faces whose answers have settled are recognised less often.
A fourth thread fits the head again, now and then, for the canonical face.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from rgbd_app.imaging.frame import Frame
from rgbd_app.live.answering import Answerer, Answers, Question, Settings
from rgbd_app.live.follower import Follower
from rgbd_app.live.pictures import PictureMaker, Pictures
from rgbd_app.live.scene import Scene, infrared_scene
from rgbd_app.recognition.result import FaceResult
from rgbd_app.sources.playback.feed import Delivery, Feed
from rgbd_app.sources.playback.slot import Slot

RECOGNITIONS_PER_SECOND = 10  # at most
_OLDEST_ANSWER_S = 5.0  # several faces on a slow machine take seconds
_BUSY_S = 3.0  # after a dropped frame


@dataclass(frozen=True, eq=False)
class Update:
    """One frame to show.

    frame: with the modalities in use only. If it is None, `error` says why.
    answers: of this frame, or of the earlier one from which `results` were carried.
    infrared: as a picture, when the large view is to show it.
    """

    delivery: Delivery
    settings: Settings
    frame: Frame | None = None
    results: list[FaceResult] = field(default_factory=list)
    answers: Answers | None = None
    pictures: Pictures = field(default_factory=Pictures)
    infrared: np.ndarray | None = None
    error: str | None = None


class LiveLoop:
    """Starts at once, and owns the feed's source from then on.

    `ready` is called, on a worker, when there is something to `take`. `explain` turns a failure
    into a sentence, which is shown in place of that frame's answer.
    """

    def __init__(
        self,
        feed: Feed,
        settings: Settings,
        ready: Callable[[], object],
        explain: Callable[[Exception], str] = str,
    ) -> None:
        self.feed = feed
        self._settings, self._ready, self._explain = settings, ready, explain
        self._answerer = Answerer(explain, marks=not feed.source.is_synthetic)
        self._fitter = ThreadPoolExecutor(1, "fitter")
        self._follower, self._picture_maker = Follower(), PictureMaker(self._fitter)
        self._questions: Slot[Question] = Slot()
        self._out: Slot[Update] = Slot()
        self._numbers = count()
        self._due = self._busy_until = 0.0
        self._dropped = 0
        self._threads = [
            threading.Thread(target=feed.run, args=[explain], name="feed", daemon=True),
            threading.Thread(target=self._analyse_all, name="analysis", daemon=True),
            threading.Thread(target=self._answer_all, name="answerer", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def configure(self, settings: Settings) -> None:
        """Answer afresh from the present frame on. No earlier answer is given after this."""
        self._settings = settings
        self.feed.repeat()

    def take(self) -> Update | None:
        update = self._out.take(wait=False)
        return update if update and update.settings is self._settings else None

    def stop(self) -> None:
        """Begin to close the recording and the source. `join` waits for that."""
        self.feed.stop()
        self._questions.close()
        self._out.close()

    def join(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _answer_all(self) -> None:
        while question := self._questions.take():
            self._answerer.consider(question)

    def _analyse_all(self) -> None:
        while delivery := self.feed.out.take():
            update = Update(delivery, self._settings, error=delivery.reading.error)
            if delivery.use is not self.feed.use:  # it is being read again
                continue
            try:
                if delivery.reading.frame:
                    update = replace(update, frame=delivery.reading.frame.only(delivery.use))
                    update = self._analyse(update)
            except Exception as error:  # noqa: BLE001 - the top of a worker: the user is told
                update = replace(update, error=self._explain(error))
            self.feed.warm_up()
            if self._out.put(update, keep=delivery.keep) is None:
                self._ready()
        self._fitter.shutdown(cancel_futures=True)

    def _analyse(self, update: Update) -> Update:
        frame, settings = update.frame, update.settings
        assert frame is not None
        if settings.model:
            question = Question(next(self._numbers), update.delivery, frame, settings)
            answers, results = self._answer(question)
            update = replace(update, results=results, answers=answers, error=answers.error)
        if not settings.pictures:
            return update
        face = update.results[0].face if update.results else None
        pictures = self._picture_maker.make(
            frame, face, scene_depth=settings.scene is Scene.DEPTH, frontal=settings.frontal
        )
        is_in_use = bool(face and face.use.has_infrared)
        infrared = infrared_scene(frame, settings.scene, is_in_use=is_in_use)
        return replace(update, pictures=pictures, infrared=infrared)

    def _answer(self, question: Question) -> tuple[Answers, list[FaceResult]]:
        last, now = self._answerer.latest, time.monotonic()
        if self._dropped != self.feed.dropped:
            self._dropped, self._busy_until = self.feed.dropped, now + _BUSY_S
        missed = [self.feed.missed.popleft() for _ in range(len(self.feed.missed))]
        if last and _may_carry(last.question, question):
            results = self._carry(last, question, missed)
            if results is not None:
                if now >= self._due:
                    self._due = max(self._due + 1 / RECOGNITIONS_PER_SECOND, now)
                    is_steady = not self._follower.has_doubts
                    is_busy = is_steady and now < self._busy_until
                    self._questions.put(replace(question, followed_up_to=is_steady, busy=is_busy))
                return last, results
        self._follower.reset()
        answers = self._answerer.answer(question)
        self._due = time.monotonic()
        return answers, answers.results

    def _carry(
        self, last: Answers, question: Question, missed: list[Delivery]
    ) -> list[FaceResult] | None:
        """After waiting for an answer, faces are followed through some of the frames it hid.

        They would otherwise look changed, and judging them at once would be the next wait.
        """
        then, now = last.question.delivery, question.delivery
        for each in missed if last.question.number == question.number - 1 else ():
            frame, is_alike = each.reading.frame, (each.run, each.use) == (now.run, now.use)
            if not (frame and is_alike and then.started < each.started < now.started):
                continue
            if self._follower.carry(last, frame.only(now.use), question.number) is None:
                return None
        return self._follower.carry(last, question.frame, question.number)


def _may_carry(answered: Question, question: Question) -> bool:
    age_s = question.delivery.started - answered.delivery.started
    return (
        question.continues(answered)
        and age_s < _OLDEST_ANSWER_S
        and (question.frame.shape, question.frame.use) == (answered.frame.shape, answered.frame.use)
    )
