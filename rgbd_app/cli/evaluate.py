"""Measure a model on a data set, or train S²CDL and its baselines and compare them.

protocols:
  model     enrol each person's neutral or first capture, and identify the others
  splits    train on a random half of the people and test on the rest, five times
  transfer  train on the --train data sets and test on DATASET
  eurecom, vap, texas
            the S²CDL paper's, beside its figures
  yale-b, ar, lfw
            DDL-PC's, for recognition and for verification

Without --protocol: model with --model, transfer with --train, a public data set's own,
splits with --method, --features or --splits, and otherwise model.

methods:
  yale-b, ar
            ridge, src, llc, ksvd, d-ksvd, lc-ksvd, ddl-no-pairs, ddl-pc1, ddl-pc2
  lfw       nn, ddl-no-pairs, ddl-pc1
  others    nn, lmnn, kissme, svm, svm-plus, itml-plus, cca, cluster-cca, gma, scdl, cdl,
            s2cdl, s2cdl-no-metric, s2cdl-separate-init, full-model
"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.errors import InputError
from rgbd_app.progress import Progress

if TYPE_CHECKING:
    from rgbd_app.datasets.sample import Dataset
    from rgbd_app.evaluation.results import Evaluation

# The options that each protocol reads. Any other is refused, as it would be ignored.
_LEARNING = ("method", "seed")
_PAPER = (*_LEARNING, "features", "splits", "paper_landmarks")
PROTOCOLS = {
    "model": ("model", "probes", "paper_landmarks"),
    "splits": _PAPER,
    "transfer": (*_LEARNING, "features", "train", "probes", "paper_landmarks"),
    "eurecom": _PAPER,
    "vap": _PAPER,
    "texas": _PAPER,
    "yale-b": (*_LEARNING, "splits"),
    "ar": (*_LEARNING, "splits"),
    "lfw": (*_LEARNING, "features"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET", type=options.path, help="a manifest or a data set's folder")
    add("--protocol", choices=PROTOCOLS, metavar="P", help="one of the protocols above")
    add("--method", action="append", metavar="M", help="may be repeated (default: all)")
    options.add_model(parser)
    add("--train", action="append", type=options.path, metavar="DATASET", help="may be repeated")
    add(
        "--probes",
        type=options.path,
        metavar="DATASET",
        help="enrol all of DATASET, and probe with these",
    )
    add(
        "--features",
        choices=("sift", "lbp", "dense", "deep"),
        help="default: sift in the paper's protocols, deep for lfw once installed, else dense",
    )
    add("--splits", type=options.positive_int, metavar="N", help="the number of random splits")
    add("--seed", type=_seed, metavar="N", help="the same seed repeats a run (default: 0)")
    add("--paper-landmarks", action="store_true", help="let the colour place the depth's features")
    add("--no-cache", action="store_true", help="neither read nor keep cached features")
    options.add_selection(parser)
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON in place of the tables")
    add(
        "--report",
        type=options.path,
        metavar="FILE.html",
        help="write the tables and plots as one page",
    )
    add("--scores", type=options.path, metavar="FILE.csv", help="write every score")


def run(args: Namespace) -> int:
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.evaluation import export, report, tables

    dataset = open_dataset(args.dataset, session=args.session, condition=args.condition)
    protocol = args.protocol or _default_protocol(args, dataset.layout)
    _check_options(args, protocol)
    _check_destinations(args)
    with console.progress_bars() as progress:
        evaluation = _evaluate(args, protocol, dataset, progress)

    if args.json:
        console.show(json.dumps(export.as_json(evaluation), allow_nan=False))
    else:
        parts = tables.heading(evaluation), *tables.tables(evaluation), "\n".join(evaluation.notes)
        console.show("\n\n".join(map(str, parts)).rstrip())
    if args.scores:
        export.write_scores(evaluation, args.scores)
    if args.report:
        report.write_report(evaluation, args.report)
    return 0


def _evaluate(
    args: Namespace, protocol: str, dataset: "Dataset", progress: Progress
) -> "Evaluation":
    from rgbd_app.datasets.lfw import read_pairs
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.evaluation import comparison, model_evaluation, pair_matching, random_faces
    from rgbd_app.evaluation.options import Options
    from rgbd_app.model.store import open_model

    chosen = Options(
        methods=args.method or (),
        features=args.features,
        n_splits=args.splits,
        seed=args.seed or 0,
        paper_landmarks=args.paper_landmarks,
        use_cache=not args.no_cache,
        progress=progress,
    )
    probes = args.probes and open_dataset(args.probes)
    match protocol:
        case "model" if dataset.layout == "lfw" and not probes:
            model, pairs = open_model(args.model), read_pairs(args.dataset)
            return pair_matching.verify_with_model(model, dataset, pairs, chosen)
        case "model":
            model = open_model(args.model)
            return model_evaluation.identify_with_model(model, dataset, probes, chosen)
        case "splits":
            return comparison.compare_on_splits(dataset, chosen)
        case "transfer":
            training_sets = [open_dataset(path) for path in args.train]
            return comparison.compare_across_sets(training_sets, dataset, probes, chosen)
        case "yale-b" | "ar":
            return random_faces.classify_random_faces(dataset, chosen, protocol)
        case "lfw":
            return pair_matching.verify_pairs(dataset, read_pairs(args.dataset), chosen)
    return comparison.compare_as_in_paper(dataset, protocol, chosen)


def _default_protocol(args: Namespace, layout: str) -> str:
    if args.train:
        return "transfer"
    if args.model or args.probes:
        return "model"
    if layout in PROTOCOLS:
        return layout
    return "splits" if args.method or args.features or args.splits else "model"


def _check_options(args: Namespace, protocol: str) -> None:
    unread = {name for names in PROTOCOLS.values() for name in names} - set(PROTOCOLS[protocol])
    for name in sorted(unread):
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise InputError(
                f"The {protocol} protocol does not use --{name.replace('_', '-')}; "
                "leave it out, or choose another --protocol."
            )
    if protocol == "transfer" and not args.train:
        raise InputError("The transfer protocol has nothing to train on; add --train DATASET.")


def _check_destinations(args: Namespace) -> None:
    """Fail now, not after minutes of work, and never write over what is being read."""
    from rgbd_app.datasets.manifest import MANIFEST_NAME

    inputs = filter(None, (args.dataset, args.probes, args.model, *(args.train or ())))
    taken = {Path(each, name).resolve() for each in inputs for name in ("", MANIFEST_NAME)}
    for path in filter(None, (args.report, args.scores)):
        options.check_destination(path)
        if path.resolve() in taken:
            raise InputError(f"This run already uses {path}; name another file to write to.")
        taken.add(path.resolve())


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)
