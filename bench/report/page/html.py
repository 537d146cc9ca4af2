"""Filling in the page's template."""

import base64
import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bench.report import effort_tables, models, tables, wording
from bench.report.budgets import BUDGETS
from bench.report.figures import curves_of
from bench.report.opening import opening
from bench.report.page.payload import build_payload
from bench.report.page.series import Plots
from bench.report.pool import Pool
from bench.report.records import ComparisonTable, Report

_HERE = Path(__file__).parent
_SCRIPTS = ("dom.js", "charts.js", "curves.js", "search.js", "episodes.js", "task.js", "main.js")
_COST_AXES = {
    "usd": "US dollars per episode",
    "usd_at_most": "US dollars per episode, at most",
    "tokens": "Tokens per episode",
    "bytes_read": "Bytes read per episode",
}


def render_html(
    report: Report, pool: Pool, plots: Plots, first: Iterable[tables.Table] = (), links: Mapping[str, str] | None = None
) -> str:
    """`first` are further tables, which follow the opening. `links` gives the titles of files beside this one."""
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"wording": wording, "tables": tables, "models": models, "effort_tables": effort_tables}
    environment.globals |= {"reach": _reach, "cost_chart": _cost_chart, "curves": partial(_curves, report, pool)}
    script = "\n".join(_static(name) for name in _SCRIPTS)
    return environment.get_template("report.html").render(
        report=report,
        first=first,
        links=links or {},
        leads=list(opening(report)),
        agents={agent: [entry.position for entry in entries] for agent, entries in pool.by_agent().items()},
        caveats=[*report.caveats, *filter(None, [plots.left_out])],
        payload=build_payload(pool, plots),
        style=_static("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _static(name: str) -> str:
    return (_HERE / "static" / name).read_text(encoding="utf-8")


def _printable(value: object) -> object:
    """Markup, which the templates themselves made, is a subclass of `str` and passes unchanged."""
    return wording.printable(value) if type(value) is str else value


def _reach(table: ComparisonTable) -> float:
    """How far a table's axis of differences runs to each side of zero: the next multiple of ten points."""
    ends = (end for row in table.rows for end in (row.accuracy.value, row.accuracy.low, row.accuracy.high))
    return max(math.ceil(10 * max(abs(end or 0) for end in ends)), 1) / 10


def _curves(report: Report, pool: Pool, agent: str) -> list[dict[str, Any]]:
    """A chart for each kind of budget. Calls are `whole` numbers, and their axis starts at none."""
    return [
        {
            "axis": f"Budget of {BUDGETS[figure]}",
            "whole": figure == "tool_calls",
            "lines": [{"arm": position, "points": points} for position, points in lines.items()],
        }
        for figure, lines in curves_of(report, pool, agent).items()
    ]


def _cost_chart(report: Report, positions: Sequence[int]) -> dict[str, Any]:
    """Accuracy against the most telling cost that all these arms have."""
    arms = {position: arm for position in positions if (arm := report.arms[position]).accuracy}
    cost = next(figure for figure in _COST_AXES if all(getattr(arm, figure) for arm in arms.values()))
    points = [
        {"arm": position, "label": arm.label, "x": getattr(arm, cost).model_dump(), "y": arm.accuracy.model_dump()}
        for position, arm in arms.items()
        if arm.accuracy
    ]
    return {"axis": _COST_AXES[cost], "points": points}
