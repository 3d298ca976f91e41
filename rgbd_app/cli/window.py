"""Capture, relight, enrol and recognise faces from colour and depth.

With no command, this opens the window."""

from argparse import ArgumentParser, Namespace

from rgbd_app.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser, optional=True)
    options.add_use(parser)
    options.add_gallery(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    from rgbd_app.gui.shell import app

    gallery = None
    if args.gallery:
        from rgbd_app.cli.storage import gallery_path  # slow, and the window would wait for it

        gallery = gallery_path(args.gallery)
    return app.run(
        args.source,
        options=options.source_options(args),
        gallery=gallery,
        model=args.model,
        use=options.use(args),
        stills=args.stills,
        frames=args.frames,
    )
