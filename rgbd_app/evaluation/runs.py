"""Evaluations of models that are kept in the data folder, with every score and answer.

A run names people and files, and holds no picture or template. `traces.find` reads its `people`,
and the `sources` in its `about`.
"""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from rgbd_app import paths
from rgbd_app.atomic import replacing
from rgbd_app.datasets.sample import Labels
from rgbd_app.errors import InputError
from rgbd_app.evaluation.answers import Answer, Match
from rgbd_app.evaluation.results import Evaluation, Identification, Overlap, Trial, Variant
from rgbd_app.recognition.outcome import Outcome

VERSION = 1


class Run(NamedTuple):
    """An entry in the list of runs. `data` is the enrolled data set's path."""

    path: Path
    title: str
    data: str


def people_in(evaluation: Evaluation) -> set[str]:
    """All its results have the same gallery and probes."""
    first = evaluation.results[0]
    assert isinstance(first, Identification)
    return {*first.trials[0].people, *(probe.subject or "" for probe in first.trials[0].probes)}


def keep(evaluation: Evaluation) -> Path:
    now, arrays, results = datetime.now(), dict[str, Any](), []
    for number, result in enumerate(evaluation.results):
        assert isinstance(result, Identification)
        (trial,) = result.trials
        arrays[f"scores{number}"] = trial.scores.astype(np.float32)
        answers = [asdict(answer) for answer in trial.answers]
        results.append([result.method, result.task, trial.people, answers])
    about = {
        "version": VERSION,
        "time": now.isoformat(timespec="seconds"),
        "dataset": evaluation.dataset,
        "options": dict(evaluation.options),
        "notes": evaluation.notes,
        "overlaps": evaluation.overlaps,
        "sources": evaluation.sources,
        "variants": [result.variant for result in evaluation.results],
    }
    body = {"probes": [asdict(probe) for probe in trial.probes], "results": results}
    path = paths.kept_runs() / f"{now:%Y-%m-%d_%H-%M-%S-%f}_{secrets.token_hex(2)}.npz"
    arrays |= {"about": json.dumps(about).encode(), "body": json.dumps(body).encode()}
    with replacing(path) as stream:
        np.savez_compressed(stream, people=sorted(people_in(evaluation)), **arrays)
    return path


def list_runs() -> list[Run]:
    """Newest first. One that cannot be read is listed too, so that it can be deleted."""
    runs = []
    for path in sorted(paths.kept_runs().glob("*.npz"), reverse=True):
        try:
            with _opened(path) as (about, _):
                runs.append(Run(path, _title(about), about["sources"][0]))
        except InputError:
            runs.append(Run(path, f"{path.stem} (cannot be opened)", ""))
    return runs


def open_run(path: Path) -> Evaluation:
    with _opened(path) as (about, arrays):
        body = json.loads(arrays["body"].item())
        probes, results = [Labels(**probe) for probe in body["probes"]], []
        for number, (method, task, people, answers) in enumerate(body["results"]):
            scores = arrays[f"scores{number}"].astype(float)
            trial = Trial(scores, probes, people, answers=[_answer(each) for each in answers])
            stored = about["variants"][number] if "variants" in about else None
            results.append(
                Identification(method, task, [trial], variant=stored and Variant(*stored))
            )
        return Evaluation(
            dataset=about["dataset"],
            protocol="model",
            results=results,
            options=about["options"],
            notes=tuple(about["notes"]),
            overlaps=tuple(Overlap(*each) for each in about["overlaps"]),
            sources=tuple(about["sources"]),
        )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    try:
        with path.open("rb") as stream, np.load(stream) as arrays:
            about = json.loads(arrays["about"].item())
            if about["version"] > VERSION:
                raise InputError(f"{path} was written by a newer rgbd-app; upgrade to open it.")
            yield about, arrays
    except (BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(f"The kept run {path} is damaged or gone; evaluate again.") from error


def _title(about: dict[str, Any]) -> str:
    options = dict(about["options"])
    models, _ = options.pop("model"), options.pop("fingerprint")
    time = f"{datetime.fromisoformat(about['time']):%Y-%m-%d %H:%M}"
    choices = (f"{name} {value}" for name, value in options.items())
    return ", ".join([f"{time}  {models} on {about['dataset']}", *choices])


def _answer(stored: dict[str, Any]) -> Answer:
    matches: dict[str, Any] = {key: stored[key] and Match(*stored[key]) for key in ("own", "rival")}
    return replace(Answer(**stored), outcome=Outcome(stored["outcome"]), **matches)
