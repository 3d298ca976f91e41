"""Evaluations of models that are kept in the data folder, with every score and answer.

A kept run names people and files, but holds no picture or template. When a person is deleted, the
runs that mention them are found by the `people` array and by the `sources` in `about`.
"""

import json
import secrets
from collections.abc import Iterator, Sequence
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
from rgbd_app.evaluation.evaluation import Evaluation, TrainingOverlap
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.results import Result, Variant
from rgbd_app.evaluation.trial import Trial
from rgbd_app.recognition.decision import Decision
from rgbd_app.recognition.outcome import Outcome

VERSION = 2  # Version 1 lacks `absent` and `by_frame`, and counts each frame as a probe.


class KeptRun(NamedTuple):
    """An entry in the list of runs. `data` is the enrolled data set's path."""

    path: Path
    title: str
    data: str


def people_in(evaluation: Evaluation) -> set[str]:
    """Everyone whom the evaluation names. All its results have the same gallery and probes."""
    first = evaluation.results[0]
    assert isinstance(first, Identification)
    probed = (probe.subject or "" for probe in first.trials[0].probes)
    return {*first.trials[0].people, *probed, *evaluation.absent}


def keep(evaluation: Evaluation) -> Path:
    """Save the evaluation in the data folder, and return its path."""
    now, arrays = datetime.now(), dict[str, Any]()
    body = _store_results(evaluation.results, arrays, "scores") | {
        "absent": dict(evaluation.absent)
    }
    if frames := [each.by_frame for each in evaluation.results if each.by_frame]:
        body["by_frame"] = _store_results(frames, arrays, "frame_scores")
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
    path = paths.kept_runs() / f"{now:%Y-%m-%d_%H-%M-%S-%f}_{secrets.token_hex(2)}.npz"
    arrays |= {"about": json.dumps(about).encode(), "body": json.dumps(body).encode()}
    with replacing(path) as stream:
        np.savez_compressed(stream, people=sorted(people_in(evaluation)), **arrays)
    return path


def list_runs() -> list[KeptRun]:
    """The kept runs, newest first. An unreadable one is listed too, so that it can be deleted."""
    runs = []
    for path in sorted(paths.kept_runs().glob("*.npz"), reverse=True):
        try:
            with _opened(path) as (about, _):
                runs.append(KeptRun(path, _title(about), about["sources"][0]))
        except InputError:
            runs.append(KeptRun(path, f"{path.stem} (cannot be opened)", ""))
    return runs


def open_run(path: Path) -> Evaluation:
    with _opened(path) as (about, arrays):
        body = json.loads(arrays["body"].item())
        trials, results = _load_trials(body, arrays, "scores"), []
        if "by_frame" in body:
            frames = _load_trials(body["by_frame"], arrays, "frame_scores")
            trials = [replace(t, by_frame=each) for t, each in zip(trials, frames, strict=True)]
        for number, (trial, (method, task, *_)) in enumerate(
            zip(trials, body["results"], strict=True)
        ):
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
            overlaps=tuple(TrainingOverlap(*each) for each in about["overlaps"]),
            sources=tuple(about["sources"]),
            absent=body.get("absent", {}),
        )


def _store_results(
    results: Sequence[Result], arrays: dict[str, Any], prefix: str
) -> dict[str, Any]:
    """Return the probes and answers as JSON data, and add the scores to `arrays`."""
    rows = []
    for number, result in enumerate(results):
        assert isinstance(result, Identification)
        (trial,) = result.trials
        arrays[f"{prefix}{number}"] = trial.scores.astype(np.float32)
        rows.append([result.method, result.task, trial.people, [*map(asdict, trial.answers)]])
    return {"probes": [asdict(probe) for probe in trial.probes], "results": rows}


def _load_trials(body: dict[str, Any], arrays: Any, prefix: str) -> list[Trial]:
    probes = [Labels(**probe) for probe in body["probes"]]
    return [
        Trial(
            arrays[f"{prefix}{n}"].astype(float),
            probes,
            people,
            answers=[*map(_load_answer, answers)],
        )
        for n, (_, _, people, answers) in enumerate(body["results"])
    ]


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


def _load_match(*stored: Any) -> Match:
    match = Match(*stored)
    return match._replace(decision=Decision(**stored[4])) if match.decision else match


def _load_answer(stored: dict[str, Any]) -> Answer:
    matches: dict[str, Any] = {
        key: stored[key] and _load_match(*stored[key]) for key in ("own", "rival")
    }
    return replace(Answer(**stored), outcome=Outcome(stored["outcome"]), **matches)
