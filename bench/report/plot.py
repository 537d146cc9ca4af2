"""The report's main charts as one figure, for a paper or a README."""

import io
import math
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import cycle, product
from typing import Any

import matplotlib.style
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from bench.core.errors import InputError
from bench.report import wording
from bench.report.budgets import BUDGETS
from bench.report.figures import Points, curves_of
from bench.report.opening import scope
from bench.report.pool import Pool
from bench.report.records import ArmSummary, Report
from bench.scoring.statistics import Estimate

_INK, _SOFT, _RULE = "#1b2430", "#566170", "#e3e6ea"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", _INK, "#e69f00", "#56b4e9")
"""Okabe and Ito's, which colour-blind readers can also tell apart. Further arms take them again, dashed."""
_STYLE = {
    "font.size": 8,
    "text.color": _INK,
    "text.parse_math": False,  # Names may hold dollar signs.
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.edgecolor": _SOFT,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": _RULE,
    "grid.linewidth": 0.6,
    "xtick.labelsize": 7,
    "xtick.color": _SOFT,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "ts-agent-bench",  # Else its ids are random.
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "png": {}, "pdf": {"CreationDate": None}}
_WIDTH = 7.2
"""Inches, as all sizes here: two columns of a paper."""
_LINE = 0.0175
"""The height of a line of text, for each point of its size."""
_COSTS = {"tokens": "Tokens", "bytes_read": "Bytes read", "tool_calls": "Calls", "usd": "US dollars"}

Pens = Mapping[str, dict[str, Any]]


def draw(report: Report, pool: Pool, charts: Collection[str], form: str) -> bytes:
    """The same runs give the same bytes, with one release of Matplotlib. A user's own style file has no part in it."""
    with matplotlib.style.context(["default", _STYLE]):
        file = io.BytesIO()
        build_figure(report, pool, charts).savefig(file, format=form, metadata=_UNDATED[form])
    return file.getvalue()


def build_figure(report: Report, pool: Pool, charts: Collection[str]) -> Figure:
    """For each agent its verdict over its charts, and the caveats below, so that the figure can stand alone."""
    lines = cycle({"color": colour, "linestyle": dash} for dash, colour in product(("-", "--", ":", "-."), _COLOURS))
    pens = dict(zip(dict.fromkeys(arm.label for arm in report.arms), lines, strict=False))
    names = (text_to_path.get_text_width_height_descent(_name(arm), FontProperties(), False) for arm in report.arms)
    estimates = partial(_estimates, pens=pens, margin=max(width for width, _, _ in names) + 6)
    strips: list[tuple[float, Callable[[SubFigure], object]]] = []
    for verdict in report.verdicts:
        arms = [arm for arm in report.arms if arm.agent == verdict.agent and arm.accuracy]
        figures = _figures(arms, charts, scripted=verdict.subject is None) if arms else []
        curves = curves_of(report, pool, verdict.agent) if "budgets" in charts else {}
        if figures or curves:
            strips.append(_text([verdict.sentence], 9, "bold"))
        if figures:
            strips.append((0.55 + 0.21 * len(arms), partial(estimates, arms=arms, figures=figures)))
        if curves:
            height = 1.95 + 0.16 * math.ceil(len(arms) / _legend_columns(arms))
            strips.append((height, partial(_budgets, arms=report.arms, curves=curves, pens=pens)))
    if not strips:
        raise InputError(
            "There is nothing to draw: no episode is scored, or a script, which ranks no arm, has no such chart."
        )
    key = " The lines through points are 95% intervals, clustered by template." * (set(charts) != {"budgets"})
    strips.append(
        _text([*report.paragraphs()[len(report.verdicts) :], scope(report) + key, *report.caveats], 7, "normal")
    )
    heights = [height for height, _ in strips]
    figure = Figure(figsize=(_WIDTH, sum(heights)), layout="constrained")
    places = figure.subfigures(len(strips), squeeze=False, height_ratios=heights)
    for (_, fill), [strip] in zip(strips, places, strict=True):
        fill(strip)
    return figure


def _text(paragraphs: Sequence[str], size: float, weight: str) -> tuple[float, Callable[[SubFigure], object]]:
    letters = int(_WIDTH * 72 / size / (0.66 if weight == "bold" else 0.57))
    lines = [
        line for each in paragraphs for line in textwrap.wrap(wording.printable(each), letters, break_on_hyphens=False)
    ]
    style = {"size": size, "weight": weight, "va": "center", "linespacing": 1.25}
    return 0.16 + _LINE * size * len(lines), lambda strip: strip.text(0.008, 0.45, "\n".join(lines), style)


def _figures(arms: Sequence[ArmSummary], charts: Collection[str], *, scripted: bool) -> list[str]:
    """A script's costs are no finding, and a chart of them would read as one."""
    costs = ("tokens" if all(arm.tokens for arm in arms) else "bytes_read", "tool_calls", "usd")
    known = [cost for cost in costs if all(getattr(arm, cost) for arm in arms)]
    return ["accuracy"] * ("accuracy" in charts) + known * ("cost" in charts and not scripted)


def _estimates(strip: SubFigure, arms: Sequence[ArmSummary], figures: Sequence[str], pens: Pens, margin: float) -> None:
    """Every axis starts at zero, so that no gap looks larger than it is. One `margin` aligns all agents' charts."""
    ratios = [1.6 if figure == "accuracy" else 1 for figure in figures]
    [panels] = strip.subplots(1, len(figures), sharey=True, squeeze=False, width_ratios=ratios)
    for axes, figure in zip(panels, figures, strict=True):
        style = {"accuracy": wording.percent, "usd": wording.dollars}.get(figure, wording.number)
        for row, arm in enumerate(arms):
            _point(axes, row, getattr(arm, figure), style, pens[arm.label]["color"])
        if figure == "accuracy":
            axes.set(title="Accuracy", xlim=(0, 1), xticks=(0, 0.25, 0.5, 0.75, 1))
            axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
        else:
            most = max(getattr(arm, figure).value for arm in arms) or 1
            ticks = ticker.MaxNLocator(2).tick_values(0, min(max(axes.dataLim.x1, most), 2 * most))
            axes.set(title=f"{_COSTS[figure]}\nper episode", xticks=ticks, xlim=(0, ticks[-1]))
            axes.xaxis.set_major_formatter(_tick)
        axes.grid(axis="y", visible=len(figures) == 1)  # Across a wide chart, the eye needs a guide.
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(arms)), [_name(arm) for arm in arms], ha="left")
    panels[0].tick_params(axis="y", pad=margin)
    panels[0].set_ylim(len(arms) - 0.5, -0.5)


def _point(axes: Axes, row: int, estimate: Estimate, style: wording.Style, colour: str) -> None:
    if estimate.low is not None and estimate.high is not None:
        axes.plot([estimate.low, estimate.high], [row, row], color=colour, linewidth=1.4)
    axes.plot(estimate.value, row, "o", color=colour, markersize=4.5, clip_on=False)
    place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "xytext": (5, 0), "textcoords": "offset points"}
    text = style(estimate.value)
    if style is wording.percent:
        text = "\N{FIGURE SPACE}" * (len(style(1)) - len(text)) + text
    axes.annotate(text, (1, row), va="center", size=7, **place)


def _budgets(
    strip: SubFigure, arms: Sequence[ArmSummary], curves: Mapping[str, Mapping[int, Points]], pens: Pens
) -> None:
    [panels] = strip.subplots(1, len(curves), sharey=True, squeeze=False)
    handles = {}
    for axes, (figure, lines) in zip(panels, curves.items(), strict=True):
        spent = [budget for points in lines.values() for budget, _ in points if budget] or [1]
        least, most = 0 if figure == "tool_calls" else min(spent) / 1.2, max(spent) * 1.2
        for position, points in lines.items():
            budgets, shares = zip((least, 0.0), *((max(at, least), share) for at, share in points), strict=True)
            pen = {**pens[arms[position].label], "linewidth": 1.1, "clip_on": False}
            [handles[position]] = axes.step([*budgets, most], [*shares, shares[-1]], where="post", **pen)
        if wide := most > 10 * min(spent):
            axes.set_xscale("log") if least else axes.set_xscale("symlog", linthresh=1, linscale=0.3)
            steps = (1, 3) if most < 300 * min(spent) else (1,)
            ticks = [0, *(step * 10.0**power for power in range(-4, 10) for step in steps if least or power >= 0)]
            axes.set_xticks([tick for tick in ticks if least <= tick <= most])
            axes.minorticks_off()
        else:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=not least))
        axes.set(xlim=(least, most), ylim=(0, 1), xlabel=f"Budget of {BUDGETS[figure]}{' (log scale)' * wide}")
        axes.xaxis.set_major_formatter(_tick)
        axes.tick_params(axis="y", labelsize=7, colors=_SOFT)
    panels[0].set_ylabel("Tasks solved within it")
    panels[0].yaxis.set_major_formatter(ticker.PercentFormatter(1))
    shown = [arms[position] for position in handles]
    columns = _legend_columns(shown)
    strip.legend(handles.values(), map(_name, shown), loc="outside lower center", ncols=columns, frameon=False)


def _legend_columns(arms: Sequence[ArmSummary]) -> int:
    return max(115 // (max(len(_name(arm)) for arm in arms) + 8), 1)


def _name(arm: ArmSummary) -> str:
    return wording.printable(wording.brief(arm.label, 60))


def _tick(value: float, _: int | None) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"
