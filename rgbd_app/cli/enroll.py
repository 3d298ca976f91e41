"""Add people to the gallery.

Each still is enrolled under --name, or else under the subject that its folder
or manifest gives. From each video, up to five different views of one person
are kept.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import InputError
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.enrolment.enroller import Enroller, Summary
    from rgbd_app.sources.base import Source


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)
    parser.add_argument(
        "--name", help="the person's name (default: the subject that the source gives)"
    )
    options.add_use(parser)
    parser.add_argument(
        "--force",
        action="store_true",
        help="skip the checks of quality, liveness and likeness to the person's other captures",
    )
    options.add_gallery(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    with reading.opened(args) as source:
        from rgbd_app.cli.storage import encoded_gallery
        from rgbd_app.enrolment.enroller import Enroller, Summary
        from rgbd_app.enrolment.session import enrol_all
        from rgbd_app.model.store import open_model
        from rgbd_app.sources.base import Replay

        is_stills = isinstance(source, Replay) and (args.stills or not source.is_video)
        name = _name(args, source, is_stills)
        model = open_model(args.model)
        enroller = Enroller(model, encoded_gallery(args, model), force=args.force)
        if is_stills:
            stills = reading.readings(source, args, stage="Enrolling")
            summary = Summary()
            try:
                if args.stills:
                    enroller.enrol_readings(stills, name=name, summary=summary)
                else:
                    enrol_all(enroller, stills, name, summary)
            except BaseException:
                if summary.added:
                    console.say(summary.so_far())
                raise
        else:
            assert name is not None
            summary = _from_video(enroller, source, name, args)
    return _report(summary)


def _name(args: Namespace, source: "Source", is_stills: bool) -> str | None:
    """The one name to enrol under, or None where each still names its own subject."""
    from rgbd_app.gallery.names import clean_name
    from rgbd_app.sources.base import Replay

    subjects = set()
    if isinstance(source, Replay) and not source.is_synthetic:
        indices = range(len(source))[: args.frames]
        subjects = {subject for index in indices if (subject := source.labels(index).subject)}
    if args.name is not None:
        name = clean_name(args.name)
        if len(subjects) > 1:
            console.say(f"{args.source} has {len(subjects):,} subjects; all are taken as {name}.")
        return name
    if not subjects:
        raise InputError(f"{args.source} does not say who it shows; give --name NAME.")
    return None if is_stills else clean_name(subjects.pop())


def _from_video(enroller: "Enroller", source: "Source", name: str, args: Namespace) -> "Summary":
    from rgbd_app.enrolment.enroller import Unlike
    from rgbd_app.enrolment.session import PATIENCE_S, WANTED_VIEWS, EnrolmentSession, enrol_video
    from rgbd_app.recognition.recognizer import Recognizer
    from rgbd_app.sources.base import Sensor

    told = None

    def watch(session: EnrolmentSession, kept: bool) -> None:
        nonlocal told
        if kept:
            console.say(f"View {len(session.views)} of {WANTED_VIEWS} taken.")
        if isinstance(source, Sensor) and not session.done and session.guidance != told:
            console.say(told := session.guidance)

    recognizer = Recognizer(enroller.model, enroller.gallery, tracking=not args.stills)
    readings = reading.readings(source, args, stage="Enrolling", patience_s=PATIENCE_S)
    try:
        return enrol_video(enroller, recognizer, readings, name, watch)
    except Unlike as refusal:
        raise InputError(f"{refusal} --force enrols it all the same.") from None


def _report(summary: "Summary") -> int:
    for place, reason in summary.refused:
        console.say(f"{place}: {reason}")
    for warning in summary.warnings:
        console.say(warning)
    hint = (
        "--force skips the checks of quality, liveness and likeness" if summary.can_force else None
    )
    if not (summary.added or summary.already_there):
        raise InputError(f"Nothing was enrolled; {hint or 'see the reasons above'}.")
    if hint:
        console.say(f"{hint}.")
    people = summary.people
    who = next(iter(people)) if len(people) == 1 else counted(len(people), "person", "people")
    parts = [
        f"Enrolled {counted(summary.added, 'capture')} of {who}" if summary.added else "Nothing new"
    ]
    if summary.already_there:
        parts.append(f"{summary.already_there:,} already enrolled")
    if summary.refused:
        parts.append(f"{len(summary.refused):,} refused")
    console.show("; ".join(parts) + ".")
    return 0
