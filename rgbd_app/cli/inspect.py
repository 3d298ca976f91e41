"""Save the pictures and the 3D shape of each face.

The pictures show its depth, normals and albedo, the evenly lit (canonical)
face, and the face turned to the front.
"""

from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import InputError
from rgbd_app.text import counted, file_stem

if TYPE_CHECKING:
    from rgbd_app.face.canonical.canonical_face import CanonicalFace
    from rgbd_app.face.canonical.export import Export
    from rgbd_app.face.canonical.fusing import HeadViews
    from rgbd_app.imaging.frame import Box, Frame
    from rgbd_app.sources.base import Reading, Source

_MOST_FUSED = 30  # a second of video; a face does not hold its expression for longer
# In video, a face is the same person's if it returns within so many frames, in about its place.
_LONGEST_GAP = 10
_SAME_FACE_OVERLAP = 0.3


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)
    options.add_use(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="DIR", help="the folder to write to"
    )
    parser.add_argument(
        "--ply",
        choices=("mesh", "points"),
        default="mesh",
        help="whether the 3D shape is saved as a mesh or as points (default: mesh)",
    )
    parser.add_argument(
        "--fuse",
        type=options.positive_int,
        default=1,
        metavar="N",
        help=f"in video, reduce noise by fusing the last N frames' depth (up to {_MOST_FUSED})",
    )
    parser.add_argument(
        "--size",
        type=options.positive_int,
        default=384,
        metavar="PIXELS",
        help="the pictures' longer side (default: 384)",
    )
    parser.add_argument(
        "--background",
        choices=("dark", "white", "transparent"),
        default="dark",
        help="what is behind the head (default: dark)",
    )
    for flag, purpose in {
        "--extras": "also save float arrays, the paper's canonical image and masks of filled parts",
        "--sheet": "also save contact sheets of the faces, as PNG and PDF",
        "--head": "also save a textured 3D head for each subject, or for a video's largest face",
    }.items():
        parser.add_argument(flag, action="store_true", help=purpose)
    parser.add_argument(
        "--subject",
        action="append",
        type=options.filled,
        metavar="NAME",
        help="take only this person of a data set; repeat it for several",
    )
    sheets = parser.add_argument_group("contact sheets (either option implies --sheet)")
    sheets.add_argument(
        "--steps",
        type=lambda text: [step.strip() for step in text.split(",")],
        metavar="LIST",
        help="which pictures to show of each face, such as original,albedo,face "
        "(default: color,canonical,frontal)",
    )
    sheets.add_argument(
        "--captions",
        choices=("short", "full", "none"),
        help="short is the subject, and full adds the file (default: short)",
    )


def run(args: Namespace) -> int:
    if args.fuse > _MOST_FUSED:
        raise InputError(f"--fuse {args.fuse} is too many frames; give {_MOST_FUSED} or fewer.")
    if args.out.is_file():
        raise InputError(f"{args.out} is a file; give --out a folder.")
    from rgbd_app.face.canonical.canonical_face import check_size
    from rgbd_app.face.canonical.contact_sheet import ContactSheet
    from rgbd_app.face.canonical.export import Export
    from rgbd_app.face.canonical.inspection import inspect_face
    from rgbd_app.face.finding.finder import FaceFinder
    from rgbd_app.imaging.digests import frame_digests
    from rgbd_app.sources.base import Replay
    from rgbd_app.study.printing import PrintConsents

    check_size(args.size)
    export = Export(args.out, args.background, args.ply == "points", args.extras)
    wants_sheet = args.sheet or args.steps or args.captions
    sheet = ContactSheet(export, args.steps, args.captions) if wants_sheet else None
    consents = PrintConsents()
    with reading.opened(args) as source:
        _check_subjects(source, args.subject or [])
        is_video = source.is_video and not args.stills
        is_stored = isinstance(source, Replay) and args.source != options.DEMO
        stored = options.path(args.source) if is_stored else None
        if args.fuse > 1 and not is_video:
            console.say("These frames are unrelated stills, so none are fused.")
        finder, heads, saved, estimated = FaceFinder(), _Heads(is_video), 0, 0
        earlier: deque[Frame] = deque(maxlen=args.fuse - 1 if is_video else 0)
        for each in reading.readings(source, args, stage="Inspecting"):
            if args.subject and each.labels.subject not in args.subject:
                continue
            place = each.labels.file or f"frame {each.index}"
            if each.frame is None:
                console.say(f"{place}: {each.error}")
                continue
            faces = finder.find(each.frame)
            if not faces and not is_video:
                console.say(f"{place}: no face")
            digest = "".join(sorted(frame_digests(each.frame)))
            for number, face in enumerate(faces, 1):
                canonical, _ = inspect_face(each.frame, face, earlier, size=args.size)
                stem = export.reserve(_stems(each, number), digest)
                export.face(canonical, stem, digest)
                subject = each.labels.subject if number == 1 else None  # the rest are bystanders
                if sheet and (not stored or consents.allow(stored / place, subject)):
                    sheet.add(canonical, subject, place, digest)
                if canonical.why_no_frontal:
                    console.say(f"{stem} has no frontal face. {canonical.why_no_frontal}")
                if args.head and number == 1:
                    heads.add(each, canonical, stem)
                console.show(str(args.out / stem))
                saved, estimated = saved + 1, estimated + canonical.estimated
            earlier.append(each.frame)
    if not saved:
        if args.subject:
            names = ", ".join(args.subject)
            raise InputError(f"The frames that were read show no face of {names}.")
        raise InputError(f"{source.name} shows no face; try another source, or `demo`.")
    if sheet:
        sheet.finish()
        if sheet.unprintable:
            lacking = "; ".join(sorted(sheet.unprintable))
            console.say(f"The sheets' font lacks some characters of: {lacking}.")
    for sentence in consents.sentences():
        console.say(sentence)
    heads.save(export, args.size)
    if estimated:
        console.say(f"With no depth, the shape of {counted(estimated, 'face')} is estimated.")
    console.say(f"Saved {counted(saved, 'face')} in {args.out}.")
    return 0


def _check_subjects(source: "Source", names: list[str]) -> None:
    from rgbd_app.sources.recordings.dataset_replay import DatasetReplay

    samples = source.dataset.samples if names and isinstance(source, DatasetReplay) else ()
    if unknown := sorted({*names} - {sample.labels.subject for sample in samples}):
        raise InputError(
            f"{source.name} has no subject {unknown[0]!r}; give --subject a name as the data set "
            "spells it."
        )


class _Heads:
    """The views to fuse into each subject's head. In video, an unlabelled face is followed."""

    def __init__(self, is_video: bool) -> None:
        self._is_video = is_video
        self._views: dict[str, tuple[str, HeadViews]] = {}
        self._last: tuple[int, Box, str] | None = None

    def add(self, each: "Reading", canonical: "CanonicalFace", stem: str) -> None:
        from rgbd_app.face.canonical.fusing import HeadViews

        box = canonical.face.box
        who = each.labels.subject or stem
        if self._is_video and self._last and not each.labels.subject:
            index, before, same = self._last
            if each.index - index <= _LONGEST_GAP and box.overlap(before) > _SAME_FACE_OVERLAP:
                who = same
        self._last = each.index, box, who
        self._views.setdefault(who, (stem, HeadViews()))[1].add(canonical)

    def save(self, export: "Export", size: int) -> None:
        for stem, views in self._views.values():
            if not views.shows_face:
                console.say(f"{stem} has no head, because no view shows enough of the face.")
                continue
            head = views.fused()
            export.head(head, stem, size)
            console.say(f"{stem}_head: made of {counted(head.views, 'view')}")


def _stems(each: "Reading", number: int) -> Iterator[str]:
    """The stem for a face's files, followed by alternatives in case that one is taken."""
    subject = f"_{file_stem(each.labels.subject)}" if each.labels.subject else ""
    yield f"{each.index:05d}{subject}_face{number}"
    yield from (f"{each.index:05d}-{other}{subject}_face{number}" for other in count(2))
