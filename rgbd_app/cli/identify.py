"""Say who is in each frame of a source."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import SourceError
from rgbd_app.text import counted, lost_zeros

if TYPE_CHECKING:
    from rgbd_app.recognition.result import FaceResult
    from rgbd_app.sources.base import Reading


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)
    options.add_use(parser)
    parser.add_argument(
        "--top",
        type=options.positive_int,
        default=5,
        metavar="K",
        help="candidates to give for each face (default: 5)",
    )
    parser.add_argument(
        "--false-accept-rate",
        type=options.rate,
        default=0.01,
        metavar="RATE",
        help="how often a stranger may be given a name, as in 0.001 or 0.1%% (default: 1%%)",
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each frame")
    options.add_gallery(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    with reading.opened(args) as source:
        from rgbd_app.cli.storage import encoded_gallery
        from rgbd_app.model.store import open_model
        from rgbd_app.recognition.recognizer import Recognizer

        model = open_model(args.model)
        gallery = encoded_gallery(args, model)
        recognizer = Recognizer(
            model,
            gallery,
            false_accept_rate=args.false_accept_rate,
            tracking=source.is_video and not args.stills,
            top=args.top,
        )
        if warning := recognizer.warning:
            console.say(warning)
        if not gallery.people():
            console.say(f"Nobody is enrolled in {gallery.path}; `rgbd-app enroll` adds people.")
        frames = unreadable = enrolled = unchecked = 0
        subjects = set()
        for each in reading.readings(source, args, options.use(args), stage="Identifying"):
            results = recognizer.identify(each.frame) if each.frame else []
            place = (not source.is_video and each.labels.file) or f"frame {each.index}"
            answer = _as_json(each, results) if args.json else _as_text(place, each, results)
            if not console.show(answer):
                return 0
            frames += 1
            subjects.add(each.labels.subject)
            unreadable += each.frame is None
            enrolled += any(result.is_enrolled_capture for result in results)
            unchecked += sum(bool(r.name) and r.liveness == "not_checked" for r in results)
            if each.error and unreadable == 1:
                first_error = each.error
    for warning in lost_zeros((person.name for person in gallery.people()), subjects):
        console.say(warning)
    if unchecked:
        console.say(
            f"Liveness was not checked for {counted(unchecked, 'named face')}, for want of depth; "
            "a photograph would be named too."
        )
    if enrolled:
        console.say(
            f"{counted(enrolled, 'frame is', 'frames are')} among the enrolled captures; "
            "matching those says nothing about accuracy."
        )
    if unreadable == frames > 0:
        raise SourceError(f"No frame could be read: {first_error}")
    if unreadable:
        console.say(f"{unreadable:,} of {frames:,} frames could not be read: {first_error}")
    return 0


def _as_json(each: "Reading", results: "list[FaceResult]") -> str:
    faces = [
        {
            "box": [round(number) for number in result.face.box],
            "status": result.status,
            "reason": result.reason,
            "name": result.name,
            "liveness": result.liveness,
            "candidates": [{"name": c.name, "score": round(c.score, 4)} for c in result.candidates],
            **({"enrolled_capture": True} if result.is_enrolled_capture else {}),
        }
        for result in results
    ]
    line = {"frame": each.index, "file": each.labels.file, "subject": each.labels.subject}
    return json.dumps({**line, "faces": faces, **({"error": each.error} if each.error else {})})


def _as_text(place: str, each: "Reading", results: "list[FaceResult]") -> str:
    answers = [_answer(result) for result in results]
    answers = answers or [f"unreadable. {each.error}" if each.error else "no face"]
    return "\n".join(f"{place}: {answer}" for answer in answers)


def _answer(result: "FaceResult") -> str:
    verdict = result.name or f"{result.status.replace('_', ' ')}. {result.reason}"
    flag = " (an enrolled capture)" if result.is_enrolled_capture else ""
    ranking = ", ".join(f"{each.name} {each.score:.2f}" for each in result.candidates)
    return f"{verdict}{flag}  [{ranking}]" if ranking else verdict
