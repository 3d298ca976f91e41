"""The report's plots."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from scipy.special import ndtr, ndtri

from rgbd_app.evaluation.plot_style import CMC, DET, DIFFERENT_PEOPLE, SAME_PERSON, SERIES
from rgbd_app.evaluation.results import Result
from rgbd_app.evaluation.verification import Verification

_MOST_RANKS = 20
_DASHES = ("-", "--", ":")
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DET_LIMITS = (0.0005, 0.9)
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "rgbd-app",  # the same evaluation gives the same file
}


def curves(results: Mapping[str, Result], styles: Mapping[str, int]) -> Figure:
    """CMC, DET and identification rate for each named result; for pairs, DET and ROC."""
    pairs = isinstance(next(iter(results.values())), Verification)
    panels = (_roc, _det) if pairs else (_cmc, _det, _identification)
    with rc_context(_STYLE):
        figure = Figure((11, 3.9), layout="constrained")
        for axes, draw in zip(figure.subplots(1, len(panels)), panels, strict=True):
            for name, result in results.items():
                draw(axes, result, **_line(styles[name]))
        figure.legend(axes.lines, results, loc="outside lower center", ncols=4)
        return figure


def distributions(results: Mapping[str, Result]) -> Figure:
    """Histograms of the same-person and the different-person scores."""
    columns = min(len(results), 4)
    rows = -(-len(results) // columns)
    with rc_context(_STYLE):
        figure = Figure((11, 0.4 + 1.7 * rows), layout="constrained")
        for index, (name, result) in enumerate(results.items(), 1):
            axes = figure.add_subplot(rows, columns, index, title=name, yticks=[])
            bins = np.histogram_bin_edges(np.concatenate([result.genuine, result.impostor]), 40)
            kinds = {DIFFERENT_PEOPLE: result.impostor, SAME_PERSON: result.genuine}
            for (label, color), scores in kinds.items():
                heights = np.histogram(scores, bins)[0] / max(len(scores), 1)
                axes.stairs(heights, bins, fill=True, alpha=0.6, label=label, color=color)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        return figure


def sweep(setting: str, lines: Mapping[str, Mapping[Any, Result]]) -> Figure:
    """Accuracy with its interval, and atoms in use if counted, against a setting's values."""
    values = list(dict.fromkeys(value for line in lines.values() for value in line))
    are_names = isinstance(values[0], str)
    counted = any(r.atoms_in_use is not None for line in lines.values() for r in line.values())
    with rc_context(_STYLE):
        figure = Figure((11, 3.7 + 0.07 * len(lines)), layout="constrained")
        panels = figure.subplots(1, 1 + counted, squeeze=False)[0]
        for index, line in enumerate(lines.values()):
            own = list(line) if are_names else sorted(line)
            places = [values.index(value) for value in own] if are_names else own
            style = {"marker": "o", **_line(index)}
            rates = [line[value].accuracy for value in own]
            panels[0].plot(places, [rate.value for rate in rates], **style)
            limits = [rate.low for rate in rates], [rate.high for rate in rates]
            panels[0].vlines(places, *limits, color=style["color"], alpha=0.35)
            if counted:
                panels[1].plot(places, [line[value].atoms_in_use for value in own], **style)
        for axes, title in zip(panels, ("Accuracy (95% interval)", "Atoms in use"), strict=False):
            axes.set(title=title, xlabel=setting.capitalize())
            axes.set_xscale("linear" if are_names else "log")
            axes.set_xticks(range(len(values)) if are_names else values, [*map(str, values)])
            axes.xaxis.set_minor_locator(NullLocator())
            axes.set_ylim(bottom=0)
        panels[0].set_ylim(0, 1.02)
        panels[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(panels[0].lines, lines, loc="outside lower center", ncols=3)
        return figure


def _line(index: int) -> dict[str, Any]:
    dashed, hue = divmod(index, len(SERIES))
    return {"color": SERIES[hue], "ls": _DASHES[dashed % len(_DASHES)]}


def _cmc(axes: Axes, result: Result, **line: object) -> None:
    shares = result.cmc()[:_MOST_RANKS]
    axes.plot(np.arange(1, len(shares) + 1), shares)[0].set(**line)
    axes.set(title=CMC.title, xlabel=CMC.x, ylabel=CMC.y)
    axes.set_ylim(0, 1.01)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _det(axes: Axes, result: Result, **line: object) -> None:
    false_accepts, false_rejects = (np.clip(rates, 1e-6, 1 - 1e-6) for rates in result.det())
    axes.step(false_accepts, false_rejects, where="post")[0].set(**line)
    axes.set(title=DET.title, xlabel=DET.x, ylabel=DET.y)
    axes.set(xlim=_DET_LIMITS, ylim=_DET_LIMITS)
    axes.set_xscale("function", functions=(ndtri, ndtr))
    axes.set_yscale("function", functions=(ndtri, ndtr))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(_DET_TICKS, [f"{100 * tick:g}%" for tick in _DET_TICKS])


def _identification(axes: Axes, result: Result, **line: object) -> None:
    _roc(axes, result, **line)
    axes.set(title="Identification rate", xlabel="Strangers admitted", ylabel="Identified")


def _roc(axes: Axes, result: Result, **line: object) -> None:
    false, true = result.identification_curve()
    axes.step(np.append(false, 1).clip(1e-6), np.append(true, true[-1]), where="post")[0].set(
        **line
    )
    axes.set(title="ROC", xlabel="False accepts", ylabel="True accepts")
    axes.set(xscale="log", xlim=(1e-3, 1), ylim=(0, 1.01))
    axes.set_xticks([0.001, 0.01, 0.1, 1], ["0.1%", "1%", "10%", "100%"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def rendered(figure: Figure, format: str) -> bytes:
    """The figure as "svg" or "pdf". It has no date, and names rgbd-app as its creator.

    outputs.py reads the creator to tell that the file may be replaced.
    """
    stream, date = io.BytesIO(), {"svg": "Date", "pdf": "CreationDate"}[format]
    with rc_context(_STYLE):
        figure.savefig(stream, format=format, metadata={date: None, "Creator": "rgbd-app"})
    return stream.getvalue()
