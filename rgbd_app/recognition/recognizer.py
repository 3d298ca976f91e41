"""From a frame to an answer for each face in it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rgbd_app.errors import InputError
from rgbd_app.face.liveness import Liveness, spoof_reason
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.gallery import Gallery
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.model.template import Pairing, Template
from rgbd_app.recognition.continuity import is_same_face
from rgbd_app.recognition.matcher import DEFAULT_FALSE_ACCEPT_RATE, Matcher
from rgbd_app.recognition.result import Candidate, FaceResult, Status
from rgbd_app.recognition.tracking import Look, Track, Tracker

# A tracked face keeps its name down to the threshold for this many times the false-accept rate.
_HOLDING_FACTOR = 10
_LOOSEST_HOLDING_RATE = 0.5
_FLAWED_FRAMES_FORGIVEN = 5  # a blink of blur does not take a name away
# Earlier frames cannot vouch for a face that, by itself, ranks their name below this many others
# or scores as one stranger in six would.
_RIVALS, _LEAST_RARITY = 5, 1.0


class Recognizer:
    """Finds, judges and names faces. It sees changes to the gallery by itself. One per thread.

    false_accept_rate: the share of strangers' probes that may be given anyone's name.
    tracking: true for video, where evidence adds up; false for stills, judged one by one.
    top: how many candidates to give. These three may be changed between frames.
    reencodes: whether to stop and encode captures that were enrolled with another model. If it
        is false, nobody is recognised by those until something else has encoded them.
    """

    def __init__(
        self,
        model: Model,
        gallery: Gallery,
        *,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        tracking: bool = False,
        top: int = 5,
        reencodes: bool = True,
    ) -> None:
        if not 0 < false_accept_rate < 1:
            raise InputError(f"false_accept_rate must be between 0 and 1, not {false_accept_rate}.")
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        self.model, self.gallery = model, gallery
        self.false_accept_rate, self.tracking, self.top = false_accept_rate, tracking, top
        self.matcher = Matcher(model, gallery, reencodes=reencodes)
        self._tracker = Tracker(model.finder())

    @property
    def warning(self) -> str | None:
        """A sentence for the user when the gallery is larger than the calibration supports."""
        self.matcher.refresh()
        return self.matcher.warning(self.false_accept_rate)

    def identify(self, frame: Frame) -> list[FaceResult]:
        """An answer for each face, largest first."""
        if not self.tracking:
            self.reset()
        self._tracker.update(frame)
        return [self._answer(frame, track) for track in self._tracker.tracks]

    def reconsider(self, frame: Frame, result: FaceResult) -> FaceResult:
        """This gallery's answer for a still's face that the same model has encoded already."""
        assert result.template is not None
        return self._answer(frame, Track(0, Look.of(frame, result.face)), result.template)

    def parts(self, result: FaceResult, candidate: Candidate) -> dict[str, float]:
        """What each kind of evidence in this frame adds to a candidate's score."""
        enrolled = self.matcher.index.template(candidate.capture_id)
        return self.model.parts(enrolled, result.template) if enrolled and result.template else {}

    def reset(self) -> None:
        """Forget the faces being followed, as after a seek."""
        self._tracker.reset()

    def _answer(self, frame: Frame, track: Track, template: Template | None = None) -> FaceResult:
        face = track.face
        template = template or self.model.encode(frame, face)
        flaw, spoof = find_flaw(frame, face), spoof_reason(frame, face)
        if track.evidence and not is_same_face(
            self.model, track.evidence[-1], template, after_jump=track.jumped
        ):
            self._tracker.restart(track)
        verdict = self._weigh(track, template, flaw, spoof)
        own = verdict.candidates
        if verdict.name and len(track.evidence) > 1:
            own = self._search(template, _RIVALS)
            if not self._supports(own, verdict.name, template):
                self._tracker.restart(track)
                verdict = self._weigh(track, template, flaw, spoof)
        is_enrolled = bool(own) and self.gallery.is_cut_from(own[0].capture_id, frame)
        liveness = (
            Liveness.FAILED
            if verdict.status is Status.SPOOF
            else Liveness.PASSED
            if face.use.has_depth
            else Liveness.NOT_CHECKED
        )
        return replace(verdict, is_enrolled_capture=is_enrolled, liveness=liveness)

    def _weigh(
        self, track: Track, template: Template, flaw: Flaw | None, spoof: str | None
    ) -> FaceResult:
        """Add one frame's evidence to the track's, and answer from all of it."""
        track.evidence.append(template)
        track.spoofs.append(spoof)
        track.flawed_frames = track.flawed_frames + 1 if flaw else 0
        candidates = self._search(Template.mean(track.evidence), self.top)
        best = candidates[0] if candidates else None
        status, reason = self._decide(track, template, flaw, best)
        name = best.name if best and status is Status.RECOGNIZED else None
        track.name, track.jumped = name, False
        number = self._number(track)
        return FaceResult(track.face, status, reason, name, candidates, number, template, flaw)

    def _search(self, template: Template, top: int) -> tuple[Candidate, ...]:
        rate = self.false_accept_rate
        return tuple(self.matcher.search(template, top=top, false_accept_rate=rate))

    def _supports(self, own: Sequence[Candidate], name: str, template: Template) -> bool:
        """Whether a frame's own candidates leave room for the name that earlier frames give."""
        rarity = self.matcher.calibration.rarity
        return any(
            rarity(Pairing(each.use, template.use), np.array(each.score)) >= _LEAST_RARITY
            for each in own
            if each.name == name
        )

    def _decide(
        self, track: Track, template: Template, flaw: Flaw | None, best: Candidate | None
    ) -> tuple[Status, str | None]:
        spoofs = [reason for reason in track.spoofs if reason]
        if track.spoofs[-1] or 2 * len(spoofs) > len(track.spoofs):
            return Status.SPOOF, spoofs[-1]
        if best and self._holds_name(track, template, best):
            return Status.RECOGNIZED, None
        if flaw:
            return Status.LOW_QUALITY, flaw.advice
        if best is None:
            return Status.UNKNOWN, "Nobody is enrolled yet."
        if best.threshold is None:
            return Status.UNKNOWN, _candidates_only(Pairing(best.use, template.use))
        if not best.passes:
            return Status.UNKNOWN, "Nobody in the gallery is alike enough."
        return Status.RECOGNIZED, None

    def _holds_name(self, track: Track, template: Template, best: Candidate) -> bool:
        if best.name != track.name or track.flawed_frames > _FLAWED_FRAMES_FORGIVEN:
            return False
        rate = min(self.false_accept_rate * _HOLDING_FACTOR, _LOOSEST_HOLDING_RATE)
        threshold = self.matcher.threshold(Pairing(best.use, template.use), rate)
        return best.threshold is not None and threshold is not None and best.score >= threshold

    def _number(self, track: Track) -> int | None:
        return track.number if self.tracking else None


def _candidates_only(pairing: Pairing) -> str:
    seen, enrolled = (
        "colour and depth" if use.has_color and use.has_depth else use.label
        for use in (pairing.probe, pairing.gallery)
    )
    return (
        f"Candidates only: this model cannot name anyone from {seen} against enrolled {enrolled} "
        "at this false-accept rate."
    )
