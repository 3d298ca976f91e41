"""Save each face's colour, depth, normals, shading, albedo and canonical image, and its shape."""

from argparse import ArgumentParser, Namespace
from collections import deque
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options, reading
from rgbd_app.errors import InputError
from rgbd_app.text import counted, file_stem

if TYPE_CHECKING:
    from rgbd_app.imaging.frame import Frame
    from rgbd_app.sources.base import Reading

_MOST_FUSED = 30  # a second of video; a face does not hold its expression for longer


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
        help="how the shape is saved (default: mesh)",
    )
    parser.add_argument(
        "--fuse",
        type=options.positive_int,
        default=1,
        metavar="N",
        help=f"in video, steady each face with the last N frames' depth (up to {_MOST_FUSED})",
    )


def run(args: Namespace) -> int:
    if args.fuse > _MOST_FUSED:
        raise InputError(f"--fuse {args.fuse} is too many frames; give {_MOST_FUSED} or fewer.")
    if not options.use(args).has_depth:
        raise InputError("Relighting needs depth; leave out --use, or give depth or rgbd.")
    if args.out.is_file():
        raise InputError(f"{args.out} is a file; give --out a folder.")
    with reading.opened(args) as source:
        from rgbd_app.face.canonical.inspection import export_face, inspect_face
        from rgbd_app.face.finding.finder import FaceFinder

        is_video = source.is_video and not args.stills
        if args.fuse > 1 and not is_video:
            console.say("These frames are unrelated stills, so none are fused.")
        finder, saved = FaceFinder(), 0
        earlier: deque[Frame] = deque(maxlen=args.fuse - 1 if is_video else 0)
        for each in reading.readings(source, args, options.use(args), stage="Inspecting"):
            place = each.labels.file or f"frame {each.index}"
            if each.frame is None:
                console.say(f"{place}: {each.error}")
                continue
            faces = finder.find(each.frame)
            if not faces and not is_video:
                console.say(f"{place}: no face")
            for number, face in enumerate(faces, 1):
                if face.pose is None:
                    console.say(f"{place}: face {number} has no depth, so it cannot be relit")
                    continue
                stem = _stem(each, number)
                relit, _ = inspect_face(each.frame, face, earlier)
                export_face(relit, args.out, stem, as_points=args.ply == "points")
                console.show(str(args.out / stem))
                saved += 1
            earlier.append(each.frame)
    if not saved:
        raise InputError(f"{source.name} shows no face with depth; try another source, or `demo`.")
    console.say(f"Saved {counted(saved, 'face')} in {args.out}.")
    return 0


def _stem(each: "Reading", number: int) -> str:
    subject = f"_{file_stem(each.labels.subject)}" if each.labels.subject else ""
    return f"{each.index:05d}{subject}_face{number}"
