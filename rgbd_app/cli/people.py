"""List, rename, merge, unmerge, delete, export or import the people of a gallery."""

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.errors import Cancelled, InputError
from rgbd_app.text import counted

if TYPE_CHECKING:
    from rgbd_app.gallery.gallery import Gallery


def add_arguments(parser: ArgumentParser) -> None:
    action = options.add_actions(parser)
    listing = action("list", _list)
    listing.add_argument("--json", action="store_true", help="print a JSON list")
    renaming = action("rename", _rename)
    renaming.add_argument("old", metavar="OLD", help="the present name")
    renaming.add_argument("new", metavar="NEW", help="a name that nobody has")
    merging = action("merge", _merge)
    merging.add_argument("name", metavar="NAME", help="the person whose captures move")
    merging.add_argument("into", metavar="INTO", help="the person who receives them")
    unmerging = action("unmerge", _unmerge)
    unmerging.add_argument("name", metavar="NAME", help="the person who was merged")
    unmerging.add_argument("out_of", metavar="FROM", help="the person they were merged into")
    deleting = action("delete", _delete)
    deleting.add_argument("name", metavar="NAME")
    deleting.add_argument("--yes", action="store_true", help="do not ask first")
    action("export", _export).add_argument(
        "path", metavar="PATH", type=options.path, help="a new or empty folder"
    )
    action("import", _import).add_argument(
        "path", metavar="PATH", type=options.path, help="a folder that `people export` wrote"
    )


def run(args: Namespace) -> int:
    from rgbd_app.cli.storage import gallery_path
    from rgbd_app.gallery.gallery import Gallery
    from rgbd_app.gallery.transfer import erase_unfinished_exports

    for folder in erase_unfinished_exports():
        console.say(f"An export to {folder} never finished, so its pictures have been erased.")
    path = gallery_path(args.gallery, must_exist=args.action not in (_list, _import))
    args.action(Gallery(path), args)
    return 0


def _list(gallery: "Gallery", args: Namespace) -> None:
    """Show everyone, with their number of captures."""
    from rgbd_app.gallery.names import shown

    people = gallery.people()
    if args.json:
        console.show(json.dumps([person._asdict() for person in people]))
    elif people:
        console.show("\n".join(f"{shown(name)}\t{counted(n, 'capture')}" for name, n in people))
    if not people:
        console.say(f"Nobody is enrolled in {gallery.path}; `rgbd-app enroll` adds people.")


def _rename(gallery: "Gallery", args: Namespace) -> None:
    """Give a person another name."""
    runs = gallery.rename(args.old, args.new)
    console.show(" ".join([f"Renamed {args.old} to {args.new}.", *runs.sentences()]))


def _merge(gallery: "Gallery", args: Namespace) -> None:
    """Give all of one person's captures to another."""
    gallery.merge(args.name, args.into)
    console.show(f"Merged {args.name} into {args.into}.")
    console.say("`rgbd-app people unmerge` with the same two names undoes this.")


def _unmerge(gallery: "Gallery", args: Namespace) -> None:
    """Undo a merge."""
    gallery.unmerge(args.name, args.out_of)
    console.show(f"Took {args.name} out of {args.out_of}.")


def _delete(gallery: "Gallery", args: Namespace) -> None:
    """Erase a person and all their captures."""
    from rgbd_app.gallery.gallery import LEFT_AFTER_DELETE

    captures = gallery.captures(args.name)
    what = f"{args.name} and {counted(len(captures), 'capture')}"
    if captures and not args.yes:
        if not sys.stdin.isatty():
            raise InputError(f"Deleting {what} cannot be undone; give --yes to go ahead.")
        print(f"Delete {what} for good? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise Cancelled("Nothing was deleted.")
    runs = gallery.delete(args.name)
    console.show(" ".join([f"Deleted {what}.", *runs.sentences(), LEFT_AFTER_DELETE]))


def _export(gallery: "Gallery", args: Namespace) -> None:
    """Write everyone's captures to a new folder, as a manifest data set."""
    from rgbd_app.gallery.transfer import export_gallery

    with console.progress_bars() as progress:
        captures = export_gallery(gallery, args.path, progress)
    console.show(f"Exported {counted(captures, 'capture')} to {args.path}.")


def _import(gallery: "Gallery", args: Namespace) -> None:
    """Add the people of an export."""
    from rgbd_app.gallery.transfer import import_gallery
    from rgbd_app.model.store import open_model

    with console.progress_bars() as progress:
        imported = import_gallery(gallery, args.path, open_model(args.model), progress)
    for problem in imported.problems:
        console.say(problem)
    known = f"; {imported.already_there:,} already enrolled" if imported.already_there else ""
    console.show(f"Imported {counted(imported.added, 'capture')}{known}.")
