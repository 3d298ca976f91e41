"""An evaluation's figures as tables of text, for the terminal and for the report."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

from rgbd_app.evaluation.breakdown import groups, tally
from rgbd_app.evaluation.evaluation import Evaluation
from rgbd_app.evaluation.identification import Identification
from rgbd_app.evaluation.measures import (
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
from rgbd_app.evaluation.paired import paired_tests
from rgbd_app.evaluation.paper_protocols import EURECOM_CONDITIONS
from rgbd_app.evaluation.results import Result
from rgbd_app.evaluation.verification import Verification
from rgbd_app.learning.error_rates import Difference, Rate
from rgbd_app.text import counted

ABSENT, ONLY_RANKS = "–", "ranks only"
NOBODY_LEFT_OUT = "Nobody was left out."


class NumberCell(str):
    """The text of a numeric cell. `values` holds the number, and its interval if it has one."""

    values: Sequence[float]

    def __new__(cls, text: str, *values: float) -> Self:
        cell = super().__new__(cls, text)
        cell.values = values
        return cell


class Table(NamedTuple):
    """A table of text. `basis` is a sentence on how much data its figures rest on."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    basis: str = ""

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["─" * width for width in widths])
        body = (
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
            for line in lines
        )
        return "\n".join([self.title, *body, *filter(None, [self.basis])])


def heading(evaluation: Evaluation) -> str:
    options = ", ".join(f"{name} {value}" for name, value in evaluation.options.items())
    return f"{evaluation.dataset}: protocol {evaluation.protocol}, {options}"


def tables(evaluation: Evaluation) -> list[Table]:
    """The main tables: the figures, those by frame, the paired tests and a paper's figures."""
    results = evaluation.results
    published = [*_beside_published(evaluation), *_by_gallery(evaluation)]
    return [
        *_figures(results, evaluation.protocol),
        *(table for table in (frames_table(results), differences_table(results)) if table.rows),
        *_atoms_in_use(results),
        *(table._replace(basis=f"Ours: {basis(results)}") for table in published),
    ]


def basis(results: Sequence[Result]) -> str:
    """A sentence that says how many people and takes the figures rest on."""

    def span(numbers: Iterable[int], singular: str, plural: str | None = None) -> str:
        *fewer, most = sorted(set(numbers))
        return (f"{fewer[0]:,} to " if fewer else "") + counted(most, singular, plural)

    people = span((each.n_people for each in results), "person", "people")
    if isinstance(results[0], Verification):
        return f"{span((each.n_probes for each in results), 'pair')} of pictures of {people}."
    filmed = {bool(probe.recording) for each in results for probe in each.tested}
    noun = "take" if True in filmed else "still"
    nouns = ("take or still", "takes and stills") if len(filmed) > 1 else (noun,)
    takes = f"{span((each.n_takes for each in results), *nouns)} of {people}"
    if all(each.n_probes == each.n_takes for each in results):
        return f"{takes}."
    frames = span((each.n_probes for each in results), "frame")
    return f"{frames} from {takes}. The intervals count a take once."


def left_out_table(evaluation: Evaluation) -> Table:
    """Who was left out, and why. A reason names its results unless it holds for all of them."""
    results = evaluation.results
    found: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        for entry in evaluation.left_out(result).items():
            found.setdefault(entry, []).append(result)

    def where(own: Sequence[Result]) -> str:
        tasks = distinct(own, "task")
        is_whole = len(own) == sum(each.task in tasks for each in results)
        places = tasks if is_whole else [f"{each.method}: {each.task}" for each in own]
        return f" ({'; '.join(places)})" if len(own) < len(results) else ""

    rows = [[person, why + where(own)] for (person, why), own in sorted(found.items())]
    return Table("Left out", ["Person", "Why"], rows)


def left_out(evaluation: Evaluation) -> list[str]:
    """A sentence for each reason for which people were left out."""
    people: dict[str, list[str]] = {}
    for person, why in left_out_table(evaluation).rows:
        people.setdefault(why, []).append(person)
    return [
        f"Left out: {'; '.join(names)} ({counted(len(names), 'person', 'people')}). Reason: {why}."
        for why, names in people.items()
    ] or [NOBODY_LEFT_OUT]


def frames_table(results: Sequence[Result]) -> Table:
    """The figures when each frame is identified alone. It is empty if there are no takes."""
    frames, shown = [r.by_frame for r in results if r.by_frame], [*measures(results)[0], RANK_1]
    return Table(
        "Frame by frame, % (95% interval)",
        [PAIRING, "Method", *(each.label for each in shown)],
        [[each.task, each.method, *(cell(each, measure) for measure in shown)] for each in frames],
        basis(frames) if frames else "",
    )


def differences_table(results: Sequence[Result]) -> Table:
    """The paired tests. The table is empty if there is only one model or method."""
    are_pairs = isinstance(results[0], Verification)
    labels = {each.attribute: each.label for kind in measures(results) for each in kind}
    over, tests = "folds" if are_pairs else "people", paired_tests(results)
    rows = [
        [
            *(each.task, each.method, each.against, labels[each.measure]),
            *(_interval(each.difference), _p(each.difference.p), _p(each.p_holm)),
        ]
        for each in tests
    ]
    few = any(each.groups < 6 for each in tests)  # The smallest possible p is 2 / 2**groups.
    return Table(
        f"Paired test over {over}, percentage points (95% interval)",
        [PAIRING, "Method", "Against", "Measure", "Difference", "p", "Holm’s p"],
        rows,
        basis(results) + (f" With fewer than six {over}, p cannot be below 0.05." if few else ""),
    )


def _figures(results: Sequence[Result], protocol: str) -> list[Table]:
    """The tables of the recogniser's decisions, if it was run, and then those of the scores."""
    kinds = [kind for kind in measures(results) if kind]
    methods, tasks = distinct(results, "method"), distinct(results, "task")
    if len(methods) == 1 or len(tasks) == 1:
        side, title = ("method", tasks[0]) if len(tasks) == 1 else ("task", methods[0])
        found = [
            _measures_table(
                f"{title}: what identify names" if NAMED in kind else title, results, side, kind
            )
            for kind in kinds
        ]
    elif protocol == "model":
        found = [
            _one_measure_table(each, results, "task", "method") for kind in kinds for each in kind
        ]
    else:
        found = [
            _one_measure_table(each, results, "method", "task")
            for each in kinds[0]
            if each != NO_FACE
        ]
        one_a_task = list({result.task: result for result in results}.values())
        found.append(_measures_table("Faces not found", one_a_task, "task", [NO_FACE]))
    return [table._replace(basis=basis(results)) for table in found]


def measures(results: Sequence[Result]) -> tuple[Sequence[Measure], Sequence[Measure]]:
    """The measures that the results have: those of decisions, and those of scores."""
    decisions = [m for m in DECISIONS if any(getattr(r, m.attribute, None) for r in results)]
    return decisions, VERIFYING if isinstance(results[0], Verification) else RANKING


def cell(result: Result, measure: Measure) -> str:
    if measure in DECISIONS and _only_ranks(result):
        return ONLY_RANKS
    rate = getattr(result, measure.attribute)
    return _interval(rate) if rate else ABSENT


def breakdown_table(results: Sequence[Result], task: str, aspect: str) -> Table:
    """One task's probes by one of `ASPECTS`, with the models side by side."""
    chosen = [r for r in results if r.task == task and isinstance(r, Identification)]
    header = [aspect.capitalize(), "Probes"]
    for each in chosen:
        prefix = f"{each.method}: " if len(chosen) > 1 else ""
        header += [prefix + measure.label for measure in (NAMED, MISNAMED, RANK_1)]
    rows = []
    for name, members in groups(chosen[0].trials[0], aspect).items():
        rows.append([name, _count(len(members))])
        for each in chosen:
            counts = tally(each.trials[0], members)
            named = (None, None) if _only_ranks(each) else (counts.named, counts.misnamed)
            rows[-1] += [_tenths(n, 100 / counts.probes) for n in (*named, counts.rank_1)]
    return Table(f"By {aspect}, {task}, %", header, rows, basis(chosen))


def settings_table(results: Sequence[Result]) -> Table:
    """The given and the tuned settings, with a row for each result that has any."""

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
    if sparse := [each for each in results if each.atoms_in_use is not None]:
        tasks = distinct(sparse, "task")
        cells = {(each.method, each.task): _tenths(each.atoms_in_use) for each in sparse}
        rows = [
            [name, *(cells.get((name, task), ABSENT) for task in tasks)]
            for name in distinct(sparse, "method")
        ]
        yield Table("Atoms in use in a training face's code, mean", ["Method", *tasks], rows)


def _only_ranks(result: Result) -> bool:
    return isinstance(result, Identification) and result.only_ranks


def _measures_table(
    title: str, results: Sequence[Result], side: str, shown: Sequence[Measure]
) -> Table:
    count = "Pairs" if isinstance(results[0], Verification) else "Probes"
    rows = [
        [getattr(each, side), _count(each.n_probes), *(cell(each, measure) for measure in shown)]
        for each in results
    ]
    header = [PAIRING if side == "task" else "Method", count, *(each.label for each in shown)]
    return Table(f"{title}, % (95% interval)", header, rows)


def _one_measure_table(
    measure: Measure, results: Sequence[Result], down: str, across: str
) -> Table:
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
        rows.append([method, *map(_tenths, cells)])
    header = ["Method", *(name for task in tasks for name in (task, "paper"))]
    yield Table(f"Rank-1 % beside the published figures ({published.source})", header, rows)


def _by_gallery(evaluation: Evaluation) -> Iterator[Table]:
    """Rank-1 by the gallery's condition, as in the paper's Table 2."""
    published = evaluation.published.by_gallery if evaluation.published else {}
    for task in distinct(evaluation.results, "task"):
        rows = [
            [each.method, *(_tenths(ours.get(name), 100) for name in EURECOM_CONDITIONS)]
            for each in evaluation.results
            if each.task == task and isinstance(each, Identification)
            if (ours := each.accuracy_by_gallery())
        ]
        rows += [
            [f"{method} (paper)", *map(_tenths, theirs[task])]
            for method, theirs in published.items()
            if task in theirs
        ]
        if rows:
            title = f"Rank-1 % by the gallery's condition, {task}"
            yield Table(title, ["Method", *EURECOM_CONDITIONS], rows)


def _tenths(value: float | None, scale: float = 1) -> str:
    return ABSENT if value is None else NumberCell(f"{scale * value:.1f}", scale * value)


def _count(number: int) -> str:
    return NumberCell(f"{number:,}", number)


def _interval(figure: Rate | Difference) -> str:
    return NumberCell(str(figure), *(100 * each for each in figure[:3]))


def _p(value: float) -> str:
    return NumberCell("<0.001" if value < 0.001 else f"{value:.3f}", value)
