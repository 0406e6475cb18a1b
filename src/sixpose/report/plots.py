"""The report's plots, as SVG to put inline. Their legends are HTML, which wraps on a narrow screen."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from sixpose.report import published, scores
from sixpose.report.formats import one_line
from sixpose.study.conditions import KINDS
from sixpose.study.records import Row

# Okabe and Ito's colours, which colour-blind readers can tell apart. Seven colours against five shapes
# give 35 different pairs.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_SHAPES = [("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼")]

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sixpose",  # The same study gives the same file.
    "text.parse_math": False,
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8b949e",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#e6e9ed",
}


@dataclass(frozen=True)
class Series:
    """How an entrant looks in every plot: `marker` is matplotlib's name for the shape of `glyph`."""

    label: str
    colour: str
    marker: str
    glyph: str


@dataclass(frozen=True)
class Plot:
    """A drawn plot and what its caption needs."""

    title: str
    svg: str
    legend: list[Series]
    has_published: bool = False
    has_bars: bool = True
    file: str = ""
    """The same as a whole SVG file, with its legend inside."""


def curves(
    title: str, x_label: str, y_label: str, lines: Mapping[str, tuple[np.ndarray, np.ndarray]], marked: bool = False
) -> Plot:
    """A line through the points x (N,) and percent (N,) of each name."""
    legend = [_series(name, place) for place, name in enumerate(lines)]
    with _accuracy_axes(x_label) as axes:
        axes.set_ylabel(y_label)
        for series, (x, y) in zip(legend, lines.values(), strict=True):
            axes.plot(x, y, color=series.colour, marker=series.marker, markevery=1 if marked else 20, linewidth=2)
        return Plot(title, _svg(axes), legend, has_bars=False)


def by_name(rows: Sequence[Row]) -> dict[str, Plot]:
    """Each plot of a study, by the name of its file: accuracy against each kind of corruption, and against time."""
    noises = [name for name in scores.corruptions(rows) if scores.split_condition(name)[1]]
    kinds = groupby(noises, key=lambda name: scores.split_condition(name)[0])
    plots = {kind: _noise_plot(rows, kind, [scores.CLEAN, *conditions]) for kind, conditions in kinds}
    timed = [row for row in scores.timed(rows) if row.training]
    return plots | ({"time": _time_plot(rows, timed)} if timed else {})


def _time_plot(rows: Sequence[Row], timed: Sequence[Row]) -> Plot:
    legend = _legend(rows, timed)
    with _accuracy_axes("Time end to end, ms a frame") as axes:
        for entrant, series in legend.items():
            own = scores.by(timed, entrant)
            _draw_accuracies(axes, series, [scores.frame_ms(own) or 0], [own])
        axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
        return _with_file(Plot("Accuracy against time", _svg(axes), list(legend.values())), axes)


def _noise_plot(rows: Sequence[Row], kind: str, conditions: list[str]) -> Plot:
    conditions = sorted(conditions, key=lambda condition: scores.amount_of(condition, kind))
    levels = [scores.under(rows, "main", condition) for condition in conditions]
    legend = _legend(rows, [row for level in levels for row in level if row.training])
    has_published = False
    with _accuracy_axes(KINDS[kind].meaning if kind in KINDS else "Amount") as axes:
        for entrant, series in legend.items():
            points = {x: own for x, level in enumerate(levels) if (own := scores.by(level, entrant))}
            _draw_accuracies(axes, series, list(points), list(points.values()))
            theirs = [(x, y) for x, own in points.items() if (y := published.accuracy(own)) is not None]
            if len(theirs) > 1:
                has_published = True
                xs, ys = zip(*theirs, strict=True)
                axes.plot(xs, ys, "--", color=series.colour, marker=series.marker, mfc="white", linewidth=1)
        ticks = [scores.split_condition(condition)[1] or condition for condition in conditions]
        axes.set_xticks(range(len(ticks)), ticks)
        return _with_file(Plot(f"Accuracy against {kind}", _svg(axes), list(legend.values()), has_published), axes)


def _with_file(plot: Plot, axes: Axes) -> Plot:
    lines = [Line2D([], [], color=each.colour, marker=each.marker) for each in plot.legend]
    labels = [one_line(each.label) for each in plot.legend]
    if plot.has_published:
        lines.append(Line2D([], [], color="grey", linestyle="--", linewidth=1))
        labels.append("published")
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    figure.set_figheight(figure.get_figheight() + 0.12 * len(labels))
    figure.legend(lines, labels, loc="outside lower center", ncols=2, frameon=False)
    return replace(plot, file=_svg(axes))


def _legend(rows: Sequence[Row], shown: Sequence[Row]) -> dict[scores.Entrant, Series]:
    """The series for `shown`, styled by their place in the whole study so that plots agree."""
    entrants = enumerate(scores.entrants(rows))
    return {entrant: _series(entrant.label, place) for place, entrant in entrants if scores.by(shown, entrant)}


def _series(label: str, place: int) -> Series:
    return Series(label, _COLOURS[place % len(_COLOURS)], *_SHAPES[place % len(_SHAPES)])


@contextmanager
def _accuracy_axes(x_label: str) -> Iterator[Axes]:
    with matplotlib.style.context(["default", _STYLE]):
        axes = Figure(figsize=(5.2, 3.6), layout="constrained").subplots()
        axes.set(xlabel=x_label, ylabel="ADD(-S) recall, %", ylim=(-3, 103))
        yield axes


def _draw_accuracies(axes: Axes, series: Series, xs: Sequence[float], groups: list[list[Row]]) -> None:
    ys = [scores.accuracy(own) for own in groups]
    axes.errorbar(
        xs,
        [y.value for y in ys],
        yerr=[[y.value - y.low for y in ys], [y.high - y.value for y in ys]],
        color=series.colour,
        marker=series.marker,
        linewidth=2,
        elinewidth=1,
        capsize=3,
        zorder=3,
    )


def _svg(axes: Axes) -> str:
    text = io.StringIO()
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's own fonts draw the text.
        axes.figure.canvas.print_figure(text, format="svg", metadata=no_metadata)
    document = text.getvalue()
    return document[document.index("<svg") :]
