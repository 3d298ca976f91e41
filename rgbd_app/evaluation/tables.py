"""An evaluation's figures as tables of text, for the terminal and for the report."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from rgbd_app.evaluation.paper_protocols import EURECOM_CONDITIONS
from rgbd_app.evaluation.results import Evaluation, Identification, Result, Verification
from rgbd_app.learning.error_rates import Rate

ABSENT = "–"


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
    """One table of all measures, or with several methods and tasks, one for each measure."""
    results = evaluation.results
    methods, tasks = distinct(results, "method"), distinct(results, "task")
    measures = _measures(results[0])
    if len(methods) > 1 and len(tasks) > 1:
        *by_method, failures = measures.items()
        found = [_grid(f"{name}, % (95% interval)", results, read) for name, read in by_method]
        one_a_task = list({result.task: result for result in results}.values())
        found.append(_listing("Faces not found", one_a_task, "task", dict([failures])))
    else:
        side, title = ("method", tasks[0]) if len(tasks) == 1 else ("task", methods[0])
        found = [_listing(title, results, side, measures)]
    return [*found, *_beside_published(evaluation), *_by_gallery(evaluation)]


def settings_table(results: Sequence[Result]) -> Table:
    """What tuning chose, with a row for each method and task that had a choice."""

    def text(result: Result) -> str:
        runs = (", ".join(f"{k} {v}" for k, v in run.items()) for run in result.settings)
        return "; ".join(runs)

    rows = [[each.method, each.task, text(each)] for each in results if any(each.settings)]
    return Table("Settings chosen within the training data", ["Method", "Task", "By run"], rows)


def distinct(results: Sequence[Result], attribute: str) -> list[str]:
    return list(dict.fromkeys(getattr(result, attribute) for result in results))


def _measures(example: Result) -> dict[str, Callable[[Result], Rate]]:
    pairs = isinstance(example, Verification)
    return {
        "Accuracy" if pairs else "Rank-1": attrgetter("accuracy"),
        "Accepted at 1% FA" if pairs else "Identified at 1% FA": attrgetter("identified"),
        "EER": attrgetter("eer"),
        "No face": attrgetter("failures"),
    }


def _listing(
    title: str, results: Sequence[Result], side: str, measures: dict[str, Callable[[Result], Rate]]
) -> Table:
    count = "Pairs" if isinstance(results[0], Verification) else "Probes"
    rows = [
        [getattr(each, side), f"{each.n_probes:,}", *(str(m(each)) for m in measures.values())]
        for each in results
    ]
    corner = "Gallery → probe" if side == "task" else "Method"
    return Table(f"{title}, % (95% interval)", [corner, count, *measures], rows)


def _grid(title: str, results: Sequence[Result], read: Callable[[Result], Rate]) -> Table:
    cells = {(result.method, result.task): str(read(result)) for result in results}
    tasks = distinct(results, "task")
    rows = [
        [method, *(cells.get((method, task), ABSENT) for task in tasks)]
        for method in distinct(results, "method")
    ]
    return Table(title, ["Gallery → probe", *tasks], rows)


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
