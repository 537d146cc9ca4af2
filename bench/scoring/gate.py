"""Whether a figure got worse from one run to another. docs/comparing.md gives the measured false alarms and power."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bench.scoring import statistics
from bench.scoring.statistics import Contrast

GATES = ("accuracy", "tokens", "calls", "errors", "seconds")

CLOCK_DRIFT = 0.1
"""Assumed: the load on the machine and the provider moves all of one run's times against another's by about this."""
SCRIPT_DRIFT = 0.35
"""All of a script's time is the machine's. On a busy one, the same run twice has differed by a factor of 1.8."""

Scale = Literal["points", "count", "ratio"]
Finding = Literal["worse", "better", "no clear change", "too small to tell"]

LARGE: dict[Scale, float] = {"points": 0.1, "count": 0.25, "ratio": 1.5}
"""Runs that cannot rule out a worsening of this size, beyond the clock's drift, are too small to tell."""


@dataclass(frozen=True)
class Shift:
    """A figure of the new run against the base run's."""

    scale: Scale
    contrast: Contrast
    templates: int
    drift: float = 0
    """The part of its error that no number of tasks would reduce."""


def shift_of(
    figure: str, base: Sequence[float], new: Sequence[float], clusters: Sequence[str], *, scripted: bool = False
) -> Shift:
    """Errors are often none at all, so they are a difference, as is any cost that is too rare for a ratio."""
    templates = len(set(clusters))
    if figure == "accuracy":
        return Shift("points", statistics.difference(new, base, clusters), templates)
    drift = 0 if figure != "seconds" else SCRIPT_DRIFT if scripted else CLOCK_DRIFT
    ratio = statistics.ratio(new, base, clusters, drift)
    if figure != "errors" and ratio and (ratio.p is not None or templates < 2):
        return Shift("ratio", ratio, templates, drift)
    return Shift("count", statistics.count_difference(new, base, clusters), templates)


def judge(shifts: Sequence[Shift]) -> list[tuple[Contrast, Finding]]:
    """Each contrast, corrected for all the others, and what it shows."""
    corrected = filter(None, statistics.holm([shift.contrast for shift in shifts]))
    return [(each, _finding(shift, each, len(shifts))) for shift, each in zip(shifts, corrected, strict=True)]


def _finding(shift: Shift, contrast: Contrast, tests: int) -> Finding:
    if contrast.significant:
        rose = contrast.value > (1 if shift.scale == "ratio" else 0)
        return "better" if rose == (shift.scale == "points") else "worse"
    if contrast.low is None or contrast.high is None or shift.templates < statistics.fewest_clusters(tests):
        return "too small to tell"
    worst = -contrast.low if shift.scale == "points" else contrast.high
    return "too small to tell" if worst > LARGE[shift.scale] * math.exp(2 * shift.drift) else "no clear change"
