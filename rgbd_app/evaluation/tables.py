"""An evaluation's figures as tables of text, for the terminal and for the report."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rgbd_app.evaluation.breakdown import groups, tally
from rgbd_app.evaluation.paper_protocols import EURECOM_CONDITIONS
from rgbd_app.evaluation.results import Evaluation, Identification, Result, Verification
from rgbd_app.evaluation.vocabulary import (
    DECISIONS,
    MISNAMED,
    NAMED,
    NO_FACE,
    PAIRING,
    RANK_1,
    RANKING,
    VERIFYING,
    Measure,
)

ABSENT, ONLY_RANKS = "–", "ranks only"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["─" * width for width in widths])
        body = (
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            for line in lines
        )
        return "\n".join([self.title, *body])


def heading(evaluation: Evaluation) -> str:
    options = ", ".join(f"{name} {value}" for name, value in evaluation.options.items())
    return f"{evaluation.dataset}: protocol {evaluation.protocol}, {options}"


def tables(evaluation: Evaluation) -> list[Table]:
    """What `identify` names, if it was run, and then what the scores allow."""
    results = evaluation.results
    kinds = [kind for kind in measures(results) if kind]
    methods, tasks = distinct(results, "method"), distinct(results, "task")
    if len(methods) == 1 or len(tasks) == 1:
        side, title = ("method", tasks[0]) if len(tasks) == 1 else ("task", methods[0])
        found = [
            _listing(
                f"{title}: what identify names" if NAMED in kind else title, results, side, kind
            )
            for kind in kinds
        ]
    elif evaluation.protocol == "model":
        found = [_grid(each, results, "task", "method") for kind in kinds for each in kind]
    else:
        found = [_grid(each, results, "method", "task") for each in kinds[0] if each != NO_FACE]
        one_a_task = list({result.task: result for result in results}.values())
        found.append(_listing("Faces not found", one_a_task, "task", [NO_FACE]))
    return [
        *found,
        *_atoms_in_use(results),
        *_beside_published(evaluation),
        *_by_gallery(evaluation),
    ]


def measures(results: Sequence[Result]) -> tuple[Sequence[Measure], Sequence[Measure]]:
    """Those of `identify`'s decisions that were measured, and those of the scores."""
    decisions = [m for m in DECISIONS if any(getattr(r, m.attribute, None) for r in results)]
    return decisions, VERIFYING if isinstance(results[0], Verification) else RANKING


def cell(result: Result, measure: Measure) -> str:
    if measure in DECISIONS and _only_ranks(result):
        return ONLY_RANKS
    return str(getattr(result, measure.attribute) or ABSENT)


def breakdown_table(results: Sequence[Result], task: str, aspect: str) -> Table:
    """One task's probes by one of `ASPECTS`, with the models side by side."""
    chosen = [r for r in results if r.task == task and isinstance(r, Identification)]
    header = [aspect.capitalize(), "Probes"]
    for each in chosen:
        prefix = f"{each.method}: " if len(chosen) > 1 else ""
        header += [prefix + measure.label for measure in (NAMED, MISNAMED, RANK_1)]
    rows = []
    for name, members in groups(chosen[0].trials[0], aspect).items():
        rows.append([name, f"{len(members):,}"])
        for each in chosen:
            counts = tally(each.trials[0], members)
            named = (None, None) if _only_ranks(each) else (counts.named, counts.misnamed)
            rows[-1] += [_percent(n, 100 / counts.probes) for n in (*named, counts.rank_1)]
    return Table(f"By {aspect}, {task}, %", header, rows)


def settings_table(results: Sequence[Result]) -> Table:
    """What was given or tuned, with a row for each method and task that had a choice."""

    def text(result: Result) -> str:
        runs = (", ".join(f"{k} {v}" for k, v in run.items()) for run in result.settings)
        return "; ".join(runs)

    rows = [[each.method, each.task, text(each)] for each in results if any(each.settings)]
    return Table(
        "Settings, as given or as chosen within the training data",
        ["Method", "Task", "By run"],
        rows,
    )


def distinct(results: Sequence[Result], attribute: str) -> list[str]:
    return list(dict.fromkeys(getattr(result, attribute) for result in results))


def _atoms_in_use(results: Sequence[Result]) -> Iterator[Table]:
    if counted := [each for each in results if each.atoms_in_use is not None]:
        tasks = distinct(counted, "task")
        cells = {(each.method, each.task): f"{each.atoms_in_use:.1f}" for each in counted}
        rows = [
            [name, *(cells.get((name, task), ABSENT) for task in tasks)]
            for name in distinct(counted, "method")
        ]
        yield Table("Atoms in use in a training face's code, mean", ["Method", *tasks], rows)


def _only_ranks(result: Result) -> bool:
    answers = result.trials[0].answers if isinstance(result, Identification) else ()
    matches = [match for each in answers for match in (each.own, each.rival) if match]
    return bool(matches) and all(match.threshold is None for match in matches)


def _listing(title: str, results: Sequence[Result], side: str, shown: Sequence[Measure]) -> Table:
    count = "Pairs" if isinstance(results[0], Verification) else "Probes"
    rows = [
        [getattr(each, side), f"{each.n_probes:,}", *(cell(each, measure) for measure in shown)]
        for each in results
    ]
    header = [PAIRING if side == "task" else "Method", count, *(each.label for each in shown)]
    return Table(f"{title}, % (95% interval)", header, rows)


def _grid(measure: Measure, results: Sequence[Result], down: str, across: str) -> Table:
    cells = {(getattr(r, down), getattr(r, across)): cell(r, measure) for r in results}
    columns = distinct(results, across)
    rows = [
        [name, *(cells.get((name, column), ABSENT) for column in columns)]
        for name in distinct(results, down)
    ]
    return Table(f"{measure.label}, % (95% interval)", [PAIRING, *columns], rows)


def _beside_published(evaluation: Evaluation) -> Iterator[Table]:
    if not (published := evaluation.published):
        return
    ours = {(each.method, each.task): 100 * each.accuracy.value for each in evaluation.results}
    tasks = distinct(evaluation.results, "task")
    rows = []
    for method in dict.fromkeys([*distinct(evaluation.results, "method"), *published.accuracy]):
        theirs = published.accuracy.get(method, {})
        cells = (x for task in tasks for x in (ours.get((method, task)), theirs.get(task)))
        rows.append([method, *map(_percent, cells)])
    header = ["Method", *(name for task in tasks for name in (task, "paper"))]
    yield Table(f"Rank-1 % beside the published figures ({published.source})", header, rows)


def _by_gallery(evaluation: Evaluation) -> Iterator[Table]:
    """The paper's Table 2."""
    published = evaluation.published.by_gallery if evaluation.published else {}
    for task in distinct(evaluation.results, "task"):
        rows = [
            [each.method, *(_percent(ours.get(name), 100) for name in EURECOM_CONDITIONS)]
            for each in evaluation.results
            if each.task == task and isinstance(each, Identification)
            if (ours := each.accuracy_by_gallery())
        ]
        rows += [
            [f"{method} (paper)", *map(_percent, theirs[task])]
            for method, theirs in published.items()
            if task in theirs
        ]
        if rows:
            title = f"Rank-1 % by the gallery's condition, {task}"
            yield Table(title, ["Method", *EURECOM_CONDITIONS], rows)


def _percent(value: float | None, scale: float = 1) -> str:
    return ABSENT if value is None else f"{scale * value:.1f}"
