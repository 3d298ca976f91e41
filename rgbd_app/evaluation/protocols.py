"""`evaluate`, through which the command, the window and the API run every protocol."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from rgbd_app.array_files import SUFFIXES
from rgbd_app.datasets.corrections import Corrections
from rgbd_app.datasets.lfw import read_pairs
from rgbd_app.datasets.opening import open_dataset, select
from rgbd_app.datasets.sample import Dataset
from rgbd_app.errors import InputError
from rgbd_app.evaluation import comparison, model_evaluation, pair_matching, random_faces
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.features_file import open_features
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.options import Options, named_methods, named_pairings
from rgbd_app.evaluation.protocol_options import chosen_protocol
from rgbd_app.evaluation.roles import Roles
from rgbd_app.evaluation.sweep import Sweep, option_name
from rgbd_app.learning.estimators import Estimator
from rgbd_app.model.model import Model
from rgbd_app.paths import expanded
from rgbd_app.progress import Progress, no_progress

_Path = str | Path


class Stopped(KeyboardInterrupt):
    """Raised when Ctrl-C comes after some results are finished. `evaluation` holds them."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__()
        self.evaluation = evaluation


def evaluate(
    dataset: _Path,
    *models: Model | _Path,
    protocol: str | None = None,
    methods: Sequence[str | Estimator] | Mapping[str, str | Estimator] = (),
    train: _Path | Sequence[_Path] = (),
    probes: _Path | None = None,
    features: str | None = None,
    splits: int | None = None,
    seed: int | None = None,
    pairings: str | Sequence[str] = (),
    n_atoms: int | Sequence[int] | None = None,
    sparsity: float | Sequence[float] | None = None,
    coupling: float | Sequence[float] | None = None,
    blocks: str | Sequence[str | Sequence[str] | None] | None = None,
    session: str | None = None,
    condition: str | None = None,
    enrol_session: str | None = None,
    enrol_condition: str | None = None,
    probe_session: str | None = None,
    probe_condition: str | None = None,
    false_accept_rate: float | None = None,
    force: bool = False,
    paper_landmarks: bool = False,
    use_cache: bool = True,
    corrections: Corrections | None = None,
    outputs: Collection[str] = (),
    progress: Progress = no_progress,
) -> Evaluation:
    """Run a protocol on a data set. The keywords are the options of `rgbd-app evaluate`.

    `methods` are the names of built-in methods, or objects with `fit` and `transform`. A mapping
    gives each method a name for its results. A list for `n_atoms`, `sparsity`, `coupling` or
    `blocks` gives a result for each value.

    `outputs` lists which of the command's "by", "answers" and "keep" the caller will need, so that
    a protocol that cannot give them is refused before any work is done.
    """
    roles = Roles(
        enrol_session=enrol_session,
        enrol_condition=enrol_condition,
        probe_session=probe_session,
        probe_condition=probe_condition,
    )
    options = Options(
        methods=named_methods(methods),
        features=features,
        n_splits=splits,
        seed=seed or 0,
        pairings=named_pairings(pairings),
        sweep=Sweep.of(n_atoms=n_atoms, sparsity=sparsity, coupling=coupling, blocks=blocks),
        paper_landmarks=paper_landmarks,
        use_cache=use_cache,
        force=force,
        progress=progress,
    )
    if false_accept_rate is not None:
        options = replace(options, false_accept_rate=false_accept_rate)
    is_given = asdict(roles) | {
        "model": models,
        "method": options.methods,
        "train": train,
        "probes": probes,
        "features": features,
        "splits": splits,
        "seed": seed is not None,
        "pairing": pairings,
        "false_accept_rate": false_accept_rate is not None,
        "force": force,
        "paper_landmarks": paper_landmarks,
    }
    given = {*filter(is_given.get, is_given), *map(option_name, options.sweep.values), *outputs}
    dataset, probes = expanded(dataset), expanded(probes) if probes else None
    data = _open(dataset, corrections, session, condition)
    protocol = chosen_protocol(protocol, given, data.layout)
    probed = _open(probes, corrections) if probes else None
    everyone = _people(data, probed)
    data, probed = roles.divide(data, probed)
    match protocol:
        case "model" if data.layout == "lfw" and not probed:
            pairs = read_pairs(dataset)
            evaluation = model_evaluation.evaluate_each(
                model_evaluation.open_models(models),
                lambda model: pair_matching.verify_with_model(model, data, pairs, options),
                options,
            )
        case "model":
            opened = model_evaluation.open_models(models)
            evaluation = model_evaluation.identify_with_models(opened, data, probed, options)
        case "splits":
            evaluation = comparison.compare_on_splits(data, options)
        case "transfer":
            sets = [*map(_open, map(expanded, [train] if isinstance(train, _Path) else train))]
            evaluation = comparison.compare_across_sets(sets, data, probed, options)
        case "yale-b" | "ar":
            evaluation = random_faces.classify_random_faces(data, options, protocol)
        case "lfw":
            evaluation = pair_matching.verify_pairs(data, read_pairs(dataset), options)
        case _:
            evaluation = comparison.compare_as_in_paper(data, protocol, options)
    evaluation = replace(
        evaluation,
        options={**evaluation.options, **roles.described(), **options.sweep.described()},
        sources=tuple(str(path.absolute()) for path in (dataset, probes or dataset)),
        absent=_absent(evaluation, everyone, _people(data, probed)),
    )
    if evaluation.stopped:
        raise Stopped(evaluation)
    return evaluation


def _people(*sets: Dataset | None) -> set[str]:
    return {s.labels.subject for each in sets if each for s in each.samples if s.labels.subject}


def _absent(evaluation: Evaluation, everyone: set[str], chosen: set[str]) -> dict[str, str]:
    """The reason for each person who is in no trial. A protocol of pairs leaves nobody out."""
    trials = [t for r in evaluation.results if isinstance(r, Identification) for t in r.trials]
    seen = {name for t in trials for name in (*t.people, *(probe.subject for probe in t.probes))}
    return {
        person: "not among the test people of any split"
        if person in chosen
        else "with no capture in the chosen sessions or conditions"
        for person in sorted(everyone - seen if trials else ())
    }


def _open(
    path: Path,
    corrections: Corrections | None = None,
    session: str | None = None,
    condition: str | None = None,
) -> Dataset:
    if path.suffix.lower() in SUFFIXES and not path.is_dir():
        if corrections:
            raise InputError(f"{path} is a features file; leave out the options for folders.")
        return select(open_features(path), session=session, condition=condition)
    dataset = open_dataset(path, session=session, condition=condition, corrections=corrections)
    if dataset.refusal:
        raise InputError(dataset.refusal)
    return dataset
