"""Save a manifest for a folder of pictures.

The manifest is a CSV file with a row for each frame, which shows how the
folder's files were paired and named. Once it is in the folder, the folder is
read as the manifest says, so you can correct it in a spreadsheet.
"""

from argparse import ArgumentParser, Namespace

from rgbd_app.cli import console, options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=options.path, help="a folder of pictures")
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="FILE",
        help="a new .csv file (default: manifest.csv in the folder)",
    )
    options.add_corrections(parser)


def run(args: Namespace) -> int:
    from rgbd_app.datasets.notes import SAVE_MANIFEST
    from rgbd_app.datasets.saving import save_manifest

    path, notes = save_manifest(args.folder, options.corrections(args), args.out)
    for note in notes:
        if note != SAVE_MANIFEST:
            console.say(note)
    console.show(f"Saved {path}. Correct it in a spreadsheet, and open {args.out or args.folder}.")
    return 0
