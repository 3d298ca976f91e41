"""From a frame to an answer for each face in it."""

from collections.abc import Sequence
from dataclasses import replace

from rgbd_app.errors import InputError
from rgbd_app.face.checks import Checked, Liveness, check_faces
from rgbd_app.face.liveness import Shape, shape_under
from rgbd_app.face.quality import Flaw, find_flaw
from rgbd_app.gallery.gallery import Gallery, Missing
from rgbd_app.imaging.frame import Frame
from rgbd_app.model.model import Model
from rgbd_app.model.template import Template
from rgbd_app.recognition.audit import gallery_warning
from rgbd_app.recognition.continuity import is_same_face
from rgbd_app.recognition.decision import DEFAULT_FALSE_ACCEPT_RATE
from rgbd_app.recognition.matcher import Matcher
from rgbd_app.recognition.result import Candidate, FaceResult, Status
from rgbd_app.recognition.tracking import EVIDENCE_FRAMES, Answered, Look, Track, Tracker

# A tracked face keeps its name down to the threshold for this many times the false-accept rate.
_HOLDING_FACTOR = 10
_LOOSEST_HOLDING_RATE = 0.5
_FLAWED_FRAMES_FORGIVEN = 5  # a blink of blur does not take a name away
# Earlier frames cannot vouch for a face that, by itself, ranks their name below this many others
# or scores as one stranger in six would.
_RIVALS, _LEAST_Z_SCORE = 5, 1.0
_SETTLED_FRAMES = 3
_DEPTH_REMEMBERED_FRAMES = 30  # a video that has had no depth for so long is taken to have none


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
        self._finder = model.finder()
        self._tracker = Tracker(self._finder)
        self._frames_without_depth = _DEPTH_REMEMBERED_FRAMES
        self._warning: tuple[object, str | None] = None, None
        self._covered: dict[tuple[int, int], bool] = {}

    @property
    def warning(self) -> str | None:
        """A sentence for the user when the gallery gives cause to doubt the false-accept rate."""
        self.matcher.refresh()
        if self._warning[0] != (state := (self.matcher.changes, self.false_accept_rate)):
            self._warning = state, gallery_warning(self.matcher, self.false_accept_rate)
        return self._warning[1]

    def identify(self, frame: Frame, *, followed_up_to: bool = False) -> list[FaceResult]:
        """An answer for each face, largest first.

        followed_up_to: the caller saw no abrupt change in the frames since the last one given.
        """
        if not self.tracking:
            self.reset()
        self._frames_without_depth = 0 if frame.use.has_depth else self._frames_without_depth + 1
        if 0 < self._frames_without_depth <= _DEPTH_REMEMBERED_FRAMES:
            frame = replace(frame, depth_dropped=True)
        self._tracker.update(frame, followed_up_to=followed_up_to)
        self.matcher.refresh()
        tracks = self._tracker.tracks
        settings = self.matcher.changes, self.false_accept_rate, self.top, frame.depth_dropped
        repeated = [self._repeated(frame, track, settings) for track in tracks]
        for track, result in zip(tracks, repeated, strict=True):
            if track.is_rough and not result:
                track.look = track.look._replace(face=self._finder.exactly(frame, track.face))
        fresh = [track.face for track, result in zip(tracks, repeated, strict=True) if not result]
        is_proven = any(each and each.liveness is Liveness.PASSED for each in repeated)
        checks, results = iter(check_faces(frame, fresh, lines_up=is_proven)), []
        for track, result in zip(tracks, repeated, strict=True):
            if not result:
                result = self._answer(
                    frame, track, self.model.encode(frame, track.face), next(checks)
                )
                track.answered = Answered(result, track.look, settings)
            results.append(result)
        results = _one_face_for_each_name(results)
        for track, result in zip(tracks, results, strict=True):
            track.name = result.name
        return results

    def reconsider(self, frame: Frame, result: FaceResult) -> FaceResult:
        """This gallery's answer for a still's face that the same model has encoded already."""
        assert result.template is not None
        spoof = result.reason if result.status is Status.SPOOF else None
        track, checked = (
            Track(0, Look.of(frame, result.face)),
            Checked(result.liveness, result.flaw, spoof),
        )
        return self._answer(frame, track, result.template, checked)

    def parts(self, result: FaceResult, candidate: Candidate) -> dict[str, float]:
        """What each kind of evidence in this frame adds to a candidate's score."""
        probe = result.template
        enrolled = probe and self.matcher.index.template(candidate.capture_id, probe.use)
        return self.model.parts(enrolled, probe) if enrolled and probe else {}

    def reset(self) -> None:
        """Forget the faces being followed, as after a seek."""
        self._tracker.reset()
        self._frames_without_depth = _DEPTH_REMEMBERED_FRAMES

    def glimpses_newcomer(self, frame: Frame) -> bool:
        """A quick look for a face that is not tracked yet, which `identify` will then find."""
        return self._tracker.glimpses_newcomer(frame)

    def _repeated(self, frame: Frame, track: Track, settings: object) -> FaceResult | None:
        """The track's last answer, if it is settled and the face has not changed since.

        Describing a face is most of the work. Liveness is still checked in every frame.
        """
        before = track.answered
        is_settled = len(track.evidence) >= _SETTLED_FRAMES and not track.jumped
        if not (before and is_settled and before.holds_for(track.look, settings)):
            return None
        if before.result.flaw or before.result.status is Status.SPOOF:
            return None
        if frame.depth_mm is not None and shape_under(frame, track.face) is not Shape.FACE:
            return None
        before.times_repeated += 1
        best = before.result.candidates[:1]
        is_enrolled = any(self.gallery.is_cut_from(each.capture_id, frame) for each in best)
        return replace(
            before.result, face=track.face, is_enrolled_capture=is_enrolled, is_repeated=True
        )

    def _answer(
        self, frame: Frame, track: Track, template: Template, checked: Checked
    ) -> FaceResult:
        if track.last and not is_same_face(
            self.model, track.last, template, after_jump=track.jumped
        ):
            self._tracker.restart(track)
        verdict = self._weigh(track, template, checked)
        own = verdict.candidates
        if verdict.name and len(track.evidence) > 1:
            own = self._search(template, _RIVALS, self.false_accept_rate)
            if not self._supports(own, verdict.name):
                self._tracker.restart(track)
                verdict = self._weigh(track, template, checked)
        is_enrolled = bool(own) and self.gallery.is_cut_from(own[0].capture_id, frame)
        return replace(verdict, is_enrolled_capture=is_enrolled)

    def _weigh(self, track: Track, template: Template, checked: Checked) -> FaceResult:
        """Add one frame's evidence to the track's, and answer from all of it."""
        flaw, rate = checked.flaw, self.false_accept_rate
        track.add(template, checked)
        # Each further look at a stranger is another chance to name them, so it is stricter.
        rate /= (1 + track.nameless_frames // EVIDENCE_FRAMES) ** 1.5
        candidates = self._search(Template.mean(track.evidence), self.top, rate)
        best = candidates[0] if candidates else None
        status, reason = self._decide(track, template, flaw, best)
        name = best.name if best and status is Status.RECOGNIZED else None
        track.nameless_frames += status is Status.UNKNOWN and best is not None
        return FaceResult(
            track.face,
            status,
            reason,
            name,
            candidates,
            track.number if self.tracking else None,
            template,
            flaw,
            liveness=Liveness.FAILED if status is Status.SPOOF else checked.liveness,
        )

    def _search(self, template: Template, top: int, rate: float) -> tuple[Candidate, ...]:
        return tuple(self.matcher.search(template, top=top, false_accept_rate=rate))

    def _supports(self, own: Sequence[Candidate], name: str) -> bool:
        """Whether a frame's own candidates leave room for the name that earlier frames give."""
        return any(each.decision.z_score >= _LEAST_Z_SCORE for each in own if each.name == name)

    def _decide(
        self, track: Track, template: Template, flaw: Flaw | None, best: Candidate | None
    ) -> tuple[Status, str | None]:
        if spoof := track.spoof:
            return Status.SPOOF, spoof
        if best and self._holds_name(track, template, best):
            return Status.RECOGNIZED, None
        if flaw and flaw.hides_a_part and best and best.passes and not self._is_covered(best):
            return Status.RECOGNIZED, None
        if flaw:
            return Status.LOW_QUALITY, flaw.advice
        if best is None:
            return Status.UNKNOWN, "Nobody is enrolled yet."
        return (Status.RECOGNIZED if best.passes else Status.UNKNOWN), best.decision.reason

    def _holds_name(self, track: Track, template: Template, best: Candidate) -> bool:
        if best.name != track.name or track.flawed_frames > _FLAWED_FRAMES_FORGIVEN:
            return False
        rate = min(self.false_accept_rate * _HOLDING_FACTOR, _LOOSEST_HOLDING_RATE)
        (held,) = self._search(Template.mean(track.evidence), 1, rate)
        return best.threshold is not None and held.passes

    def _is_covered(self, candidate: Candidate) -> bool:
        """A capture may have been forced in with a covering, which any other would match."""
        key = self.matcher.changes, candidate.capture_id
        if key not in self._covered:
            try:
                capture = self.gallery.capture(candidate.capture_id)
            except Missing:
                return True
            face = capture.find_face(self._finder)
            flaw = face and find_flaw(capture.frame, face)
            self._covered[key] = bool(flaw and flaw.hides_a_part)
        return self._covered[key]


def _one_face_for_each_name(results: list[FaceResult]) -> list[FaceResult]:
    """Of faces that are given one name, the one with the best z-score keeps it."""

    def strength(result: FaceResult) -> float:
        return result.candidates[0].decision.z_score

    holders = {each.name: each for each in sorted((r for r in results if r.name), key=strength)}
    reason = "Another face in this frame is more like the best match."
    return [
        replace(each, status=Status.UNKNOWN, reason=reason, name=None)
        if each.name and holders[each.name] is not each
        else each
        for each in results
    ]
