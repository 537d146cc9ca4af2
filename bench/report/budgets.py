"""The share of tasks solved within a budget. A script has none, since its costs are not the interface's."""

import math
from collections.abc import Sequence

import numpy as np

from bench.report.pool import Entry, Figure, Pool
from bench.report.records import Solved
from bench.runs.records import Measures
from bench.scoring import statistics
from bench.scoring.statistics import Curve

BUDGETS = {"tool_calls": "calls", "tokens": "tokens", "bytes_read": "bytes read", "seconds": "seconds"}
_QUANTILES = (0.25, 0.5, 0.9)
"""Of the costs of all arms' correct episodes. They place a table's columns, and have no part in any test."""


def shown_budgets(known: Sequence[str]) -> list[str]:
    """Bytes read stand in for tokens."""
    return [figure for figure in BUDGETS if figure in known and (figure != "bytes_read" or "tokens" not in known)]


def curve_of(entries: Sequence[Entry], task_ids: Sequence[str], figure: Figure) -> Curve | None:
    """The mean curve of these arms. None if one is a script's or lacks the figure."""
    if any(each.manifest.agent.kind == "scripted" or not each.means(figure, task_ids) for each in entries):
        return None

    def cost(measures: Measures) -> float:
        return (figure(measures) or 0) if measures.correct else math.inf

    return Curve(*([list(map(cost, entry.scored[task_id])) for task_id in task_ids] for entry in entries))


def solved_within(pool: Pool, entry: Entry, figure: Figure) -> tuple[Solved, ...]:
    """At a few round budgets, the same for all of this agent's arms."""
    task_ids = pool.compared_tasks(entry)
    own = curve_of([entry], task_ids, figure)
    if own is None:
        return ()
    peers = (curve_of([each], pool.compared_tasks(each), figure) for each in pool.by_agent()[entry.agent])
    costs = np.concatenate([curve.steps for curve in peers if curve])
    if not costs.any():
        return ()
    budgets = dict.fromkeys(map(_rounded_up, np.quantile(costs, _QUANTILES, method="inverted_cdf")))
    clusters = pool.clusters(task_ids)
    return tuple(Solved(budget=each, share=statistics.proportion(own.within([each]), clusters)) for each in budgets)


def _rounded_up(cost: float) -> float:
    """To two digits."""
    step = 10.0 ** (math.floor(math.log10(cost or 1)) - 1)
    return round(math.ceil(round(cost / step, 9)) * step, 9)
