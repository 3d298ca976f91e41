"""Say who is in each frame of one or more sources, or of a folder of videos."""

import json
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import RgbdError, SourceError
from rgbd_app.outputs import VISITS
from rgbd_app.text import counted, lost_zeros

if TYPE_CHECKING:
    from rgbd_app.recognition.recognizer import Recognizer
    from rgbd_app.recognition.result import FaceResult
    from rgbd_app.sources.base import Reading, Source


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser, several=True)
    options.add_use(parser)
    parser.add_argument(
        "--top",
        type=options.positive_int,
        default=5,
        metavar="K",
        help="the number of best matches to list for each face (default: 5)",
    )
    parser.add_argument(
        "--false-accept-rate",
        type=options.rate,
        default=0.01,
        metavar="RATE",
        help="how often a stranger may be given a name, as in 0.001 or 0.1%% (default: 1%%)",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each frame")
    parser.add_argument(
        "--visits",
        type=options.path,
        metavar="FILE.csv",
        help="write a table of when each person or stranger came into view and left",
    )
    options.add_gallery(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    if args.visits:
        VISITS.check(args.visits)
    specs = [each for spec in args.sources for each in reading.videos_in(spec) or [spec]]
    batch = _Batch(args, is_several=len(specs) > 1 or specs != args.sources)
    try:
        for spec in specs:
            if not batch.stopped.is_set():
                batch.identify(spec)
    finally:
        if args.visits and batch.readable:
            from rgbd_app.live.visit_file import write_visits

            write_visits(batch.log.visits, args.visits)
    batch.conclude()
    return 0


class _Batch:
    """Sources that are identified in turn, with one model and gallery."""

    def __init__(self, args: Namespace, *, is_several: bool) -> None:
        from rgbd_app.live.visits import VisitLog

        self._args, self._is_several = args, is_several
        self.log, self.stopped = VisitLog(), Event()
        self.readable = self._enrolled_frames = self._unchecked_faces = self._failures = 0
        self._subjects: set[str | None] = set()

    def identify(self, spec: str) -> None:
        """Identify one source. If it is one of several and cannot be read, it is skipped."""
        with ExitStack() as stack:
            try:
                options_for_one = Namespace(**vars(self._args), source=spec)
                source = stack.enter_context(reading.opened(options_for_one))
            except (RgbdError, OSError) as error:
                self._fail(spec, error)
            else:
                self._read(spec, source)

    def conclude(self) -> None:
        """Give the warnings that concern the whole run, or fail if nothing could be read."""
        if not self.readable:
            if self._failures:
                raise SourceError("No source could be read.")
            return
        people = self._recognizer.gallery.people()
        for warning in lost_zeros((person.name for person in people), self._subjects):
            console.say(warning)
        if self._unchecked_faces:
            console.say(
                f"Liveness was not checked for {counted(self._unchecked_faces, 'named face')}, "
                "as there was no depth; a photograph would be named too."
            )
        if self._enrolled_frames:
            console.say(
                f"{counted(self._enrolled_frames, 'frame is', 'frames are')} among the enrolled "
                "captures; matching those says nothing about accuracy."
            )

    @cached_property
    def _recognizer(self) -> "Recognizer":
        """The recogniser, which is slow to make and so waits until a source has opened."""
        from rgbd_app.cli.storage import encoded_gallery
        from rgbd_app.model.store import open_model
        from rgbd_app.recognition.recognizer import Recognizer

        args = self._args
        model = open_model(args.model)
        only_source = None if self._is_several else args.sources[0]
        gallery = encoded_gallery(Namespace(**vars(args), source=only_source), model)
        recognizer = Recognizer(
            model, gallery, false_accept_rate=args.false_accept_rate, top=args.top
        )
        if warning := recognizer.warning:
            console.say(warning)
        if not gallery.people():
            console.say(f"Nobody is enrolled in {gallery.path}; `rgbd-app enroll` adds people.")
        return recognizer

    def _read(self, spec: str, source: "Source") -> None:
        from rgbd_app.live.visits import seconds_of
        from rgbd_app.sources.base import Sensor

        args, recognizer, is_sensor = self._args, self._recognizer, isinstance(source, Sensor)
        recognizer.tracking = source.is_video and not args.stills
        recognizer.reset()
        self.log.finish()
        frames, unreadable, first_error = 0, 0, None
        for each in reading.readings(source, args, stage="Identifying", interrupted=self.stopped):
            seconds = seconds_of(source, each)
            results = recognizer.identify(each.frame) if each.frame else []
            file = None if source.is_video else each.labels.file
            place = file or f"frame {each.index}"
            whole_place = spec if spec.endswith(place) else f"{spec}: {place}"
            if args.visits:
                origin = spec if source.is_video else whole_place
                self.log.note(results, origin, seconds, is_clock=is_sensor)
            frames += 1
            unreadable += each.frame is None
            first_error = first_error or each.error
            self._count(each, results)
            if args.json:
                answer = _as_json(spec if self._is_several else None, each, seconds, results)
            else:
                answer = _as_text(whole_place if self._is_several else place, each, results)
            if not console.show(answer) and (is_sensor or not args.visits):
                self.stopped.set()
                return
        if unreadable == frames > 0:
            self._fail(spec, SourceError(f"No frame could be read: {first_error}"))
        elif unreadable:
            console.say(f"{unreadable:,} of {frames:,} frames could not be read: {first_error}")

    def _count(self, each: "Reading", results: "list[FaceResult]") -> None:
        self.readable += each.frame is not None
        self._subjects.add(each.labels.subject)
        self._enrolled_frames += any(result.is_enrolled_capture for result in results)
        self._unchecked_faces += sum(bool(r.name) and r.liveness == "not_checked" for r in results)

    def _fail(self, spec: str, error: Exception) -> None:
        if not self._is_several:
            raise error
        self._failures += 1
        console.say(f"Skipped {spec}. {error}")


def _as_json(
    source: str | None, each: "Reading", seconds: float | None, results: "list[FaceResult]"
) -> str:
    line = {
        **({"source": source} if source else {}),
        "frame": each.index,
        "time": _rounded(seconds),
        "file": each.labels.file,
        "subject": each.labels.subject,
        "faces": [_face_fields(result) for result in results],
        **({"error": each.error} if each.error else {}),
    }
    return json.dumps(line)


def _face_fields(result: "FaceResult") -> dict[str, object]:
    angles, candidates = result.face.angles._asdict(), result.candidates
    return {
        "box": [round(number) for number in result.face.box],
        "track": result.track,
        "pose": {axis: round(float(degrees), 1) for axis, degrees in angles.items()},
        "status": result.status,
        "reason": result.reason,
        "name": result.name,
        "liveness": result.liveness,
        "threshold": _rounded(candidates[0].threshold) if candidates else None,
        "candidates": [{"name": c.name, "score": _rounded(c.score)} for c in candidates],
        **({"enrolled_capture": True} if result.is_enrolled_capture else {}),
    }


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(float(number), 4)


def _as_text(place: str, each: "Reading", results: "list[FaceResult]") -> str:
    answers = [_answer(result) for result in results]
    answers = answers or [f"unreadable. {each.error}" if each.error else "no face"]
    return "\n".join(f"{place}: {answer}" for answer in answers)


def _answer(result: "FaceResult") -> str:
    verdict = result.name or f"{result.status.replace('_', ' ')}. {result.reason}"
    flag = " (an enrolled capture)" if result.is_enrolled_capture else ""
    ranking = ", ".join(f"{each.name} {each.score:.2f}" for each in result.candidates)
    return f"{verdict}{flag}  [{ranking}]" if ranking else verdict
