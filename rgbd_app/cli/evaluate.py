"""Measure models on a data set, or train S²CDL and its baselines and compare them.

protocols:
  model     enrol each person's neutral or first capture, or those that --enrol-session and
            --enrol-condition choose, and identify the others
  splits    train on a random half of the people and test on the rest, five times
  transfer  train on the --train data sets and test on DATASET
  eurecom, vap, texas
            repeat the S²CDL paper's experiments, and show its figures too
  yale-b, ar, lfw
            repeat the DDL-PC experiments on recognition and verification

Without --protocol, the first of these that applies is run:
  transfer, if --train is given
  splits, for a features file
  model, if --model, --probes, --by or an option for enrolling is given
  a public data set's own protocol
  splits, if --method, --features, --splits, --atoms, --sparsity or --coupling is given
  model

Ctrl-C keeps the results that are finished.
"""

import json
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.cli.models import hint_at_embedding
from rgbd_app.cli.settings import add_settings, given_settings
from rgbd_app.errors import InputError
from rgbd_app.evaluation.protocol_options import PROTOCOLS, ROLES
from rgbd_app.model.training_settings import FEATURES
from rgbd_app.outputs import ANSWERS, REPORT

if TYPE_CHECKING:
    from rgbd_app.evaluation.evaluation import Evaluation


class _ListMethods(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from rgbd_app.evaluation import compared_methods, pair_matching
        from rgbd_app.learning.catalogue import CLASSIFIERS

        console.show(f"yale-b, ar: {', '.join(CLASSIFIERS)}")
        console.show(f"lfw: {', '.join(pair_matching.METHODS)}")
        console.show(f"others: {', '.join(compared_methods.METHODS)}")
        parser.exit()


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "dataset",
        metavar="DATASET",
        type=options.path,
        help="a manifest, a data set's folder, or a features file (.npz or .mat)",
    )
    add("--protocol", choices=PROTOCOLS, metavar="P", help="one of the protocols above")
    add(
        "--method",
        action="append",
        metavar="M",
        help="a method, such as s2cdl, cca or full-model; may be repeated (default: all)",
    )
    add("--list-methods", action=_ListMethods, nargs=0, help="print each protocol's methods")
    add(
        "--pairing",
        action="append",
        metavar="GALLERY/PROBE",
        help="the modalities to enrol and to probe with, such as rgb/depth; "
        "may be repeated (default: all)",
    )
    add(
        "--model",
        action="append",
        type=options.filled,
        metavar="NAME|FILE",
        help="the model to measure (default: the current one); repeat it to compare",
    )
    add(
        "--train",
        action="append",
        type=options.path,
        metavar="DATASET",
        help="a data set to train on; may be repeated",
    )
    add(
        "--probes",
        type=options.path,
        metavar="DATASET",
        help="enrol all of DATASET, and identify the frames of this data set",
    )
    add(
        "--features",
        choices=FEATURES,
        help="how faces are described (default: sift in the paper's protocols, the best that is "
        "installed for lfw, else dense)",
    )
    add("--splits", type=options.positive_int, metavar="N", help="the number of random splits")
    add("--seed", type=_seed, metavar="N", help="the same seed repeats a run (default: 0)")
    add(
        "--paper-landmarks",
        action="store_true",
        help="take the depth's features at landmarks found in the colour, as the paper does",
    )
    add("--no-cache", action="store_true", help="neither read nor keep cached features")
    add_settings(parser, lists=True)
    options.add_selection(parser)
    add = parser.add_argument_group("enrolling and identifying").add_argument
    for role in ROLES:
        part, label = role.split("_")
        verb = "enrol" if part == "enrol" else "probe with"
        add(
            f"--{part}-{label}",
            type=options.filled,
            metavar=label[0].upper(),
            help=f"{verb} this {label}",
        )
    add(
        "--false-accept-rate",
        type=options.rate,
        metavar="RATE",
        help="how often a stranger may be given a name (default: 1%%)",
    )
    add("--force", action="store_true", help="enrol captures that the checks would refuse")
    add = parser.add_argument_group("output").add_argument
    add(
        "--by",
        action="append",
        choices=("condition", "session", "pose", "person"),
        help="also break the first pairing's figures down in this way; may be repeated",
    )
    add("--json", action="store_true", help="print JSON in place of the tables")
    add(
        "--report",
        type=options.path,
        metavar="FILE.html",
        help="write the tables and plots as one page",
    )
    add(
        "--figures",
        type=options.path,
        metavar="FOLDER",
        help="write the report's plots as SVG and PDF, and its tables as CSV and LaTeX",
    )
    add(
        "--scores",
        type=options.path,
        metavar="FILE",
        help="write every score: as matrices to .npz or .mat, otherwise as CSV",
    )
    add("--answers", type=options.path, metavar="FILE.csv", help="write each probe's outcome")
    add("--keep", action="store_true", help="keep the run, so that the window lists it")


def run(args: Namespace) -> int:
    from rgbd_app.evaluation.protocols import Stopped

    _check_destinations(args)
    try:
        evaluation = _evaluate(args)
    except Stopped as stop:
        _deliver(stop.evaluation, args)
        raise
    _deliver(evaluation, args)
    if evaluation.protocol == "model" and not args.model:
        hint_at_embedding()
    return 0


def _deliver(evaluation: "Evaluation", args: Namespace) -> None:
    from rgbd_app.evaluation import export, figures, report, runs

    if args.json:
        console.show(json.dumps(export.as_json(evaluation), allow_nan=False))
    else:
        console.show(_as_text(evaluation, args.by or ()))
    for warning in evaluation.warnings:  # repeated at the end, where the user will see them
        console.say(f"Warning: {warning}")
    if args.scores:
        export.write_scores(evaluation, args.scores)
    if args.report:
        report.write_report(evaluation, args.report)
    if args.answers:
        export.write_answers(evaluation, args.answers)
    if args.keep:
        runs.keep(evaluation)
    if args.figures:  # last, as a name in the folder may turn out to be taken
        figures.write_figures(evaluation, args.figures)


def _as_text(evaluation: "Evaluation", aspects: Sequence[str]) -> str:
    from rgbd_app.evaluation import tables

    results = evaluation.results
    parts = [
        tables.heading(evaluation),
        *(f"WARNING: {warning}" for warning in evaluation.warnings),
        *tables.tables(evaluation),
        *(tables.breakdown_table(results, results[0].task, each) for each in aspects),
        "\n".join([*tables.left_out(evaluation), *evaluation.notes]),
    ]
    return "\n\n".join(map(str, parts)).rstrip()


def _evaluate(args: Namespace) -> "Evaluation":
    from rgbd_app.evaluation.protocols import evaluate

    passed = (
        *("protocol", "probes", "features", "splits", "seed", "session", "condition"),
        *("false_accept_rate", "force", "paper_landmarks", *ROLES),
    )
    with console.progress_anywhere() as progress:
        return evaluate(
            args.dataset,
            *args.model or (),
            methods=args.method or (),
            train=args.train or (),
            pairings=args.pairing or (),
            use_cache=not args.no_cache,
            corrections=options.corrections(args),
            outputs=[name for name in ("by", "answers", "keep") if getattr(args, name)],
            progress=progress,
            **given_settings(args),
            **{name: getattr(args, name) for name in passed},
        )


def _check_destinations(args: Namespace) -> None:
    """Fail now, not after minutes of work, and never write over what is being read."""
    from rgbd_app.datasets.manifest import MANIFEST_NAME
    from rgbd_app.evaluation.export import check_scores_path
    from rgbd_app.evaluation.figures import check_figures_folder

    inputs = filter(None, (args.dataset, args.probes, *(args.model or ()), *(args.train or ())))
    taken = {Path(each, name).resolve() for each in inputs for name in ("", MANIFEST_NAME)}
    checks = check_figures_folder, REPORT.check, check_scores_path, ANSWERS.check
    outputs = args.figures, args.report, args.scores, args.answers
    for check, path in zip(checks, outputs, strict=True):
        if path is None:
            continue
        if path.resolve() in taken and not path.is_dir():
            raise InputError(f"This run already uses {path}; name another file to write to.")
        check(path)
        taken.add(path.resolve())


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)
