"""List, choose, install or recalibrate models."""

from argparse import ArgumentParser, Namespace

from rgbd_app.cli import console, options
from rgbd_app.errors import ModelError


def add_arguments(parser: ArgumentParser) -> None:
    action = options.add_actions(parser)
    action("list", _list)
    action("use", _use).add_argument(
        "name", metavar="NAME", type=options.filled, help="a listed name or a model file"
    )
    installing = action("install", _install)
    installing.add_argument(
        "name",
        metavar="NAME",
        type=options.filled,
        help="a model that `models list` shows, or a file",
    )
    installing.add_argument(
        "--from",
        dest="file",
        type=options.path,
        metavar="FILE",
        help="take the embedding from this file or folder, instead of downloading it",
    )
    action("recalibrate", _recalibrate).add_argument(
        "--reset", action="store_true", help="go back to the model's own thresholds"
    )


def run(args: Namespace) -> int:
    if args.model and args.action is not _recalibrate:
        console.say("Ignoring --model, which applies only to `models recalibrate`.")
    args.action(args)
    return 0


def hint_at_embedding() -> None:
    """Suggest a more accurate model, if the command used dense only because none is installed."""
    from rgbd_app.face.features.embedding import RECOMMENDED
    from rgbd_app.model.store import falls_back_to_dense

    if falls_back_to_dense():
        console.say(f"This used the model dense. To name more people, {RECOMMENDED.remedy}.")


def _list(args: Namespace) -> None:
    """Show the models; * marks the current one."""
    from rgbd_app.model.store import list_models, missing_embedding, read_model

    entries = list_models()
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        note = "built in" if entry.built_in else str(entry.path)
        try:
            if missing := missing_embedding(read_model(entry.path)):
                note += f"; needs {missing.title}: {missing.remedy}"
        except ModelError:
            note += "; cannot be opened" if entry.path.is_file() else "; missing"
        console.show(f"{'*' if entry.current else ' '} {entry.name:<{width}}  {note}")


def _use(args: Namespace) -> None:
    """Make a model the current one, and re-encode the gallery for it."""
    from rgbd_app.cli.storage import encoded_gallery
    from rgbd_app.model.store import open_model, use_model

    encoded_gallery(args, open_model(args.name))
    use_model(args.name)
    console.show(f"Now using {args.name}.")


def _install(args: Namespace) -> None:
    """Get the face embedding that a model needs, and use that model."""
    from rgbd_app.cli.storage import encoded_gallery
    from rgbd_app.model.store import install_model

    with console.progress_bars() as progress:
        model = install_model(args.name, args.file, progress)
    encoded_gallery(args, model)
    console.show(f"Installed the embedding. Now using {args.name}.")


def _recalibrate(args: Namespace) -> None:
    """Measure the model's thresholds on the gallery's own people, for use with that gallery."""
    from rgbd_app.cli.storage import encoded_gallery, gallery_path
    from rgbd_app.gallery.reencoding import recalibrate
    from rgbd_app.model.store import open_model

    gallery_path(args.gallery, must_exist=True)
    model = open_model(args.model)
    gallery = encoded_gallery(args, model)
    if args.reset:
        gallery.set_calibration(model, None)
        console.show("The gallery now uses the model's own thresholds.")
        return
    with console.progress_bars() as progress:
        measured = recalibrate(gallery, model, progress)
    console.show(measured)
