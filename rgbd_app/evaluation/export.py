"""An evaluation for other programs: its figures as JSON, and every score as CSV or matrices."""

import codecs
import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_app.array_files import SUFFIXES, check_array_path, write_arrays
from rgbd_app.evaluation.breakdown import ASPECTS, groups, tally
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.measures import DECISIONS
from rgbd_app.evaluation.paired import paired_tests
from rgbd_app.evaluation.results import Result, ScoreRow
from rgbd_app.evaluation.verification import Verification
from rgbd_app.outputs import ANSWERS, SCORE_MATRICES, SCORES, OutputKind
from rgbd_app.text import spreadsheet_cell

JSON_VERSION = 1
_ANSWER_COLUMNS = (
    "method task file subject session condition outcome name reason rank score threshold "
    "rival rival_score yaw pitch"
)


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """The evaluation's figures as JSON data.

    Measured rates are shares from 0 to 1. Published ones are percentages, as the papers print them.
    """
    published = evaluation.published
    return {
        "version": JSON_VERSION,
        "dataset": evaluation.dataset,
        "protocol": evaluation.protocol,
        "options": dict(evaluation.options),
        "notes": [*evaluation.warnings, *evaluation.notes],
        "training_overlap": [overlap._asdict() for overlap in evaluation.overlaps],
        "results": [
            _result(result) | {"left_out": evaluation.left_out(result)}
            for result in evaluation.results
        ],
        "paired_tests": [
            test._asdict() | {"difference": test.difference._asdict()}
            for test in paired_tests(evaluation.results)
        ],
        "published": published and {"source": published.source, "percent": published.accuracy},
    }


def check_scores_path(path: Path) -> None:
    """Raise if `write_scores` could not write to `path`. Call this before the evaluation."""
    if path.suffix.lower() in SUFFIXES:
        check_array_path(SCORE_MATRICES, path)
    else:
        SCORES.check(path)


def write_scores(evaluation: Evaluation, path: str | Path) -> None:
    """Write every score: as matrices if the path ends in .npz or .mat, and otherwise as CSV."""
    if Path(path).suffix.lower() in SUFFIXES:
        write_arrays(SCORE_MATRICES, Path(path), _matrices(evaluation))
    else:
        _write_csv(SCORES, path, _comparisons(evaluation))


def _matrices(evaluation: Evaluation) -> dict[str, Any]:
    """The arrays `scores_0`, `probe_0` and so on, and an index with an entry for each."""
    arrays: dict[str, Any] = {}
    index: list[tuple[str, str, int, str]] = []
    for result in evaluation.results:
        for run, gallery, fields in _score_arrays(result):
            fields["scores"] = np.where(np.isfinite(fields["scores"]), fields["scores"], np.nan)
            arrays |= {f"{name}_{len(index)}": values for name, values in fields.items()}
            index.append((result.method, result.task, run, gallery))
    columns = map(np.array, zip(*index, strict=True))
    return dict(zip(("method", "task", "run", "gallery"), columns, strict=True)) | arrays


def _score_arrays(result: Result) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Yield the run, the gallery's name and the arrays of each trial. Pairs give one flat list."""
    if isinstance(result, Verification):
        listed, names = list(result.comparisons()), ("probe", "subject", "enrolled")
        labels = {name: [getattr(each, name) for each in listed] for name in names}
        yield 0, "", {"scores": result.scores, **labels, "same": result.same, "fold": result.folds}
        return
    assert isinstance(result, Identification)
    for trial in result.trials:
        fields = {
            "scores": trial.scores,
            "probe": [each.file or "" for each in trial.probes],
            "subject": [each.subject or "" for each in trial.probes],
            "enrolled": list(trial.people),
        }
        yield trial.run, trial.gallery, fields


def _comparisons(evaluation: Evaluation) -> Iterator[Sequence[object]]:
    """One row for each comparison. The score is empty where a face was not found."""
    yield ["method", "task", *ScoreRow._fields]
    for result in evaluation.results:
        for *labels, same, score in result.comparisons():
            found = score if math.isfinite(score) else ""
            yield [result.method, result.task, *labels, int(same), found]


def write_answers(evaluation: Evaluation, path: Path) -> None:
    """Write a CSV file with a row for each probe of each result, including the failed ones."""
    rows: list[Sequence[object]] = [_ANSWER_COLUMNS.split()]
    for result in evaluation.results:
        assert isinstance(result, Identification)
        for probe, each in zip(result.trials[0].probes, result.trials[0].answers, strict=True):
            own, rival = each.own, each.rival
            cells: list[object] = [result.method, result.task]
            cells += [probe.file, probe.subject, probe.session, probe.condition]
            cells += [each.outcome, each.name, each.reason, each.rank]
            cells += [own and own.score, own and own.threshold]
            rows.append(
                [*cells, rival and rival.person, rival and rival.score, each.yaw, each.pitch]
            )
    _write_csv(ANSWERS, path, rows)


def _write_csv(kind: OutputKind, path: str | Path, rows: Iterable[Sequence[object]]) -> None:
    with kind.writing(path) as stream:  # A file's name may hold bytes that are not text.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(stream, "backslashreplace"))
        for row in rows:
            writer.writerow(spreadsheet_cell(c) if isinstance(c, str) else c for c in row)


def _decisions(result: Identification) -> dict[str, Any]:
    trial = result.trials[0]
    if not trial.answers:
        return {}
    rates = {measure.attribute: getattr(result, measure.attribute) for measure in DECISIONS}
    return {
        **{name: rate and rate._asdict() for name, rate in rates.items()},
        "outcomes": Counter(answer.outcome.value for answer in trial.answers),
        **{
            f"by_{aspect}": {
                name: tally(trial, rows)._asdict() for name, rows in groups(trial, aspect).items()
            }
            for aspect in ASPECTS
        },
    }


def _result(result: Result) -> dict[str, Any]:
    rates = ("accuracy", "identified", "eer", "failures")
    entry = {"method": result.method, "task": result.task, "probes": result.n_probes}
    entry |= {"people": result.n_people, "takes": result.n_takes}
    entry |= {"by_frame": result.by_frame and _result(result.by_frame)}
    entry |= {name: getattr(result, name)._asdict() for name in rates}
    entry |= {"settings": [dict(run) for run in result.settings]}
    entry |= {"atoms_in_use": result.atoms_in_use}
    if isinstance(result, Identification):
        entry |= {"cmc": result.cmc().tolist(), "by_gallery": result.accuracy_by_gallery()}
        entry |= _decisions(result)
    if isinstance(result, Verification):
        roc = [*zip(*(rates.tolist() for rates in result.identification_curve()), strict=True)]
        entry |= {"by_fold": result.accuracy_by_fold().tolist(), "roc": roc}
    return entry
