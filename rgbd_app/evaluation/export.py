"""An evaluation for other programs: its figures as JSON, and every score as CSV."""

import codecs
import csv
import math
from pathlib import Path
from typing import Any

from rgbd_app.atomic import replacing
from rgbd_app.evaluation.results import Comparison, Evaluation, Identification, Result, Verification
from rgbd_app.text import spreadsheet_cell

JSON_VERSION = 1


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """Measured rates are shares from 0 to 1; published ones are percentages, as printed."""
    published = evaluation.published
    return {
        "version": JSON_VERSION,
        "dataset": evaluation.dataset,
        "protocol": evaluation.protocol,
        "options": dict(evaluation.options),
        "notes": list(evaluation.notes),
        "results": [_result(result) for result in evaluation.results],
        "published": published and {"source": published.source, "percent": published.accuracy},
    }


def write_scores(evaluation: Evaluation, path: Path) -> None:
    """One row for each comparison. The score is empty where a face was not found."""
    with replacing(path) as stream:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(stream))
        writer.writerow(["method", "task", *Comparison._fields])
        for result in evaluation.results:
            start = spreadsheet_cell(result.method), result.task
            for each in result.comparisons():
                names = map(spreadsheet_cell, (each.probe, each.subject, each.enrolled))
                score = each.score if math.isfinite(each.score) else ""
                writer.writerow([*start, each.run, each.gallery, *names, int(each.same), score])


def _result(result: Result) -> dict[str, Any]:
    rates = ("accuracy", "identified", "eer", "failures")
    entry = {"method": result.method, "task": result.task, "probes": result.n_probes}
    entry |= {name: getattr(result, name)._asdict() for name in rates}
    entry |= {"settings": [dict(run) for run in result.settings]}
    if isinstance(result, Identification):
        entry |= {"cmc": result.cmc().tolist(), "by_gallery": result.accuracy_by_gallery()}
    if isinstance(result, Verification):
        roc = [*zip(*(rates.tolist() for rates in result.identification_curve()), strict=True)]
        entry |= {"by_fold": result.accuracy_by_fold().tolist(), "roc": roc}
    return entry
