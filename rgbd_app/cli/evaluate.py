"""Measure models on a data set, or train S²CDL and its baselines and compare them.

protocols:
  model     enrol each person's neutral or first capture, or those that --enrol-session and
            --enrol-condition choose, and identify the others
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
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rgbd_app.cli import console, options
from rgbd_app.cli.models import hint_at_sface
from rgbd_app.errors import InputError
from rgbd_app.outputs import ANSWERS, REPORT, SCORES
from rgbd_app.progress import Progress

if TYPE_CHECKING:
    from rgbd_app.datasets.sample import Dataset
    from rgbd_app.evaluation.results import Evaluation

# The options that each protocol reads. Any other is refused, as it would be ignored.
_LEARNING = ("method", "seed")
_PAPER = (*_LEARNING, "features", "splits", "paper_landmarks")
_ROLES = ("enrol_session", "enrol_condition", "probe_session", "probe_condition")
_IDENTIFYING = ("false_accept_rate", "force", "by", "answers", "keep")
PROTOCOLS = {
    "model": ("model", "probes", "paper_landmarks", *_ROLES, *_IDENTIFYING),
    "splits": _PAPER,
    "transfer": (*_LEARNING, "features", "train", "probes", "paper_landmarks", *_ROLES),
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
    add(
        "--model",
        action="append",
        type=options.filled,
        metavar="NAME|FILE",
        help="a model other than the current one; repeat it to set models side by side",
    )
    add("--train", action="append", type=options.path, metavar="DATASET", help="may be repeated")
    add(
        "--probes",
        type=options.path,
        metavar="DATASET",
        help="enrol all of DATASET, and probe with these",
    )
    add(
        "--features",
        choices=("sift", "lbp", "dense", "deep", "sface"),
        help="default: sift in the paper's protocols, deep for lfw once installed, else dense",
    )
    add("--splits", type=options.positive_int, metavar="N", help="the number of random splits")
    add("--seed", type=_seed, metavar="N", help="the same seed repeats a run (default: 0)")
    add("--paper-landmarks", action="store_true", help="let the colour place the depth's features")
    add("--no-cache", action="store_true", help="neither read nor keep cached features")
    options.add_selection(parser)
    add = parser.add_argument_group("enrolling and identifying").add_argument
    for role in _ROLES:
        part, label = role.split("_")
        verb = "enrol" if part == "enrol" else "probe with"
        add(
            f"--{part}-{label}",
            type=options.filled,
            metavar=label[0].upper(),
            help=f"{verb} this {label}",
        )
    add("--false-accept-rate", type=options.rate, metavar="RATE", help="as for identify")
    add("--force", action="store_true", help="enrol captures that the checks would refuse")
    add = parser.add_argument_group("output").add_argument
    add(
        "--by",
        action="append",
        choices=("condition", "session", "pose", "person"),
        help="also print the first pairing's figures by this; may be repeated",
    )
    add("--json", action="store_true", help="print JSON in place of the tables")
    add(
        "--report",
        type=options.path,
        metavar="FILE.html",
        help="write the tables and plots as one page",
    )
    add("--scores", type=options.path, metavar="FILE.csv", help="write every score")
    add("--answers", type=options.path, metavar="FILE.csv", help="write each probe's outcome")
    add("--keep", action="store_true", help="add the run to those that the window lists")


def run(args: Namespace) -> int:
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.evaluation import export, report, runs

    selection = {"session": args.session, "condition": args.condition}
    dataset = open_dataset(args.dataset, **selection, corrections=options.corrections(args))
    if dataset.refusal:
        raise InputError(dataset.refusal)
    protocol = args.protocol or _default_protocol(args, dataset.layout)
    _check_options(args, protocol, pairs=dataset.layout == "lfw" and not args.probes)
    _check_destinations(args)
    with console.progress_bars() as progress:
        evaluation = _evaluate(args, protocol, dataset, progress)

    if args.json:
        console.show(json.dumps(export.as_json(evaluation), allow_nan=False))
    else:
        console.show(_as_text(evaluation, args.by or ()))
    for warning in evaluation.warnings:  # last, where the eye is when the command ends
        console.say(f"Warning: {warning}")
    if args.scores:
        export.write_scores(evaluation, args.scores)
    if args.report:
        report.write_report(evaluation, args.report)
    if args.answers:
        export.write_answers(evaluation, args.answers)
    if args.keep:
        runs.keep(evaluation)
    if protocol == "model" and not args.model:
        hint_at_sface()
    return 0


def _as_text(evaluation: "Evaluation", aspects: Sequence[str]) -> str:
    from rgbd_app.evaluation import tables

    results = evaluation.results
    parts = [
        tables.heading(evaluation),
        *(f"WARNING: {warning}" for warning in evaluation.warnings),
        *tables.tables(evaluation),
        *(tables.breakdown_table(results, results[0].task, each) for each in aspects),
        "\n".join(evaluation.notes),
    ]
    return "\n\n".join(map(str, parts)).rstrip()


def _evaluate(
    args: Namespace, protocol: str, dataset: "Dataset", progress: Progress
) -> "Evaluation":
    from rgbd_app.datasets.lfw import read_pairs
    from rgbd_app.datasets.opening import open_dataset
    from rgbd_app.evaluation import comparison, model_evaluation, pair_matching, random_faces
    from rgbd_app.evaluation.options import Options
    from rgbd_app.evaluation.roles import Roles

    chosen = Options(
        methods=args.method or (),
        features=args.features,
        n_splits=args.splits,
        seed=args.seed or 0,
        paper_landmarks=args.paper_landmarks,
        use_cache=not args.no_cache,
        force=args.force,
        false_accept_rate=args.false_accept_rate or Options.false_accept_rate,
        progress=progress,
    )
    roles = Roles(**{name: getattr(args, name) for name in _ROLES})
    probes = args.probes and open_dataset(args.probes, corrections=options.corrections(args))
    dataset, probes = roles.divide(dataset, probes)
    match protocol:
        case "model":
            models = model_evaluation.opened(args.model or ())
            if dataset.layout == "lfw" and not probes:
                pairs = read_pairs(args.dataset)
                each = [pair_matching.verify_with_model(m, dataset, pairs, chosen) for m in models]
                evaluation = model_evaluation.side_by_side(each)
            else:
                evaluation = model_evaluation.identify_with_models(models, dataset, probes, chosen)
            return model_evaluation.with_origin(evaluation, roles, args.dataset, args.probes)
        case "splits":
            return comparison.compare_on_splits(dataset, chosen)
        case "transfer":
            training_sets = [open_dataset(path) for path in args.train]
            evaluation = comparison.compare_across_sets(training_sets, dataset, probes, chosen)
            return model_evaluation.with_origin(evaluation, roles, args.dataset, args.probes)
        case "yale-b" | "ar":
            return random_faces.classify_random_faces(dataset, chosen, protocol)
        case "lfw":
            return pair_matching.verify_pairs(dataset, read_pairs(args.dataset), chosen)
    return comparison.compare_as_in_paper(dataset, protocol, chosen)


def _default_protocol(args: Namespace, layout: str) -> str:
    if args.train:
        return "transfer"
    if args.model or args.probes or any(getattr(args, name) for name in _ROLES + _IDENTIFYING):
        return "model"
    if layout in PROTOCOLS:
        return layout
    return "splits" if args.method or args.features or args.splits else "model"


def _check_options(args: Namespace, protocol: str, *, pairs: bool) -> None:
    unread = {name for names in PROTOCOLS.values() for name in names} - set(PROTOCOLS[protocol])
    for name in sorted(unread):
        if getattr(args, name) is not None and getattr(args, name) is not False:
            raise InputError(
                f"The {protocol} protocol does not use --{name.replace('_', '-')}; "
                "leave it out, or choose another --protocol."
            )
    if protocol == "model" and (pairs or args.paper_landmarks):
        cause = "listed pairs are only compared" if pairs else "--paper-landmarks gives scores only"
        for name in _IDENTIFYING + (_ROLES if pairs else ()):
            if getattr(args, name):
                raise InputError(f"Leave out --{name.replace('_', '-')}, as {cause}.")
    if protocol == "transfer" and not args.train:
        raise InputError("The transfer protocol has nothing to train on; add --train DATASET.")


def _check_destinations(args: Namespace) -> None:
    """Fail now, not after minutes of work, and never write over what is being read."""
    from rgbd_app.datasets.manifest import MANIFEST_NAME

    inputs = filter(None, (args.dataset, args.probes, *(args.model or ()), *(args.train or ())))
    taken = {Path(each, name).resolve() for each in inputs for name in ("", MANIFEST_NAME)}
    for kind, path in ((REPORT, args.report), (SCORES, args.scores), (ANSWERS, args.answers)):
        if path is None:
            continue
        if path.resolve() in taken and not path.is_dir():
            raise InputError(f"This run already uses {path}; name another file to write to.")
        kind.check(path)
        taken.add(path.resolve())


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)
