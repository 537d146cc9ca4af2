"""The events that can be injected. Each has its size, its wording and its reference solution together.

An event is sized by the whole range of its stretch, not by a deviation, so no natural reading can rival it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from bench.core.answer import Answer, Interval
from bench.core.rng import Rng
from bench.query.form import Query, col, count, highest, lag, lowest, mean, running_total, seconds, slope, when
from bench.query.script import Script
from bench.suites.composed.plan import DAY, HOUR, MINUTE, Kind, in_units
from bench.suites.composed.store import MICROS, instant
from bench.suites.composed.truth import Times, require
from bench.suites.yours.questions.sampling import quantile

Values = NDArray[np.float64]

_AS_MOMENT = "Give its time as both ends of the interval."
_DRIFT_RANGES = 60
"""How many of its natural ranges a drift would cover in the length of the stretch."""
_DRIFT_SLACK = 0.04
"""Of that length. The natural range hides the onset for a sixtieth of it."""


@dataclass(frozen=True)
class Injected:
    times: Times
    values: Values
    question: str
    """What follows the name of the series."""
    expected: Answer
    slack_seconds: float = 0.0
    traps: dict[str, Answer] = field(default_factory=dict)


@dataclass(frozen=True)
class Event:
    name: str
    family: str
    kinds: tuple[Kind, ...]
    inject: Callable[[Times, Values, Rng], Injected]
    """Raises `Unfit`, with the reason, if the stretch cannot carry the event."""
    solve: Callable[[Query], Script]
    """Given only the series' rows."""


def _between(start: int, end: int) -> Answer:
    return Answer(interval=Interval(start=instant(start), end=instant(end)))


def _calm_range(values: Values) -> float:
    steps = np.abs(np.diff(values))
    require(steps.max() <= 5 * quantile(steps, 95), "it has spikes or jumps of its own")
    require(np.ptp(values) > 1e-6 * np.abs(values).max(), "it hardly varies, so it has no noise to measure by")
    return float(np.ptp(values))


def _somewhere(readings: int, rng: Rng, length: int = 0) -> int:
    return rng.integer(readings // 10, readings - readings // 10 - length)


def _direction(values: Values, size: float, rng: Rng) -> int:
    """What is never negative stays so."""
    return 1 if 0 <= values.min() < size or rng.chance(0.5) else -1


def _steps(rows: Query) -> Query:
    return rows.derive(before=lag("time"), step=col("value") - lag("value"))


def _spike(times: Times, values: Values, rng: Rng) -> Injected:
    size, at, values = _calm_range(values) * rng.uniform(2, 4), _somewhere(len(times), rng), values.copy()
    values[at] = values.max() + size if _direction(values, size, rng) > 0 else values.min() - size
    question = f"has one spike: a single reading that lies far from all the others. Which? {_AS_MOMENT}"
    return Injected(times, values, question, _between(times[at], times[at]))


def _find_spike(rows: Query) -> Script:
    (whole,) = yield rows.group(level=mean("value"))
    (row,) = yield rows.derive(off=abs(col("value") - whole["level"])).order("-off", limit=1).select("time")
    return Answer(interval=Interval(start=row["time"], end=row["time"]))


def _level_shift(times: Times, values: Values, rng: Rng) -> Injected:
    size, at = _calm_range(values) * rng.uniform(3, 5), _somewhere(len(times), rng)
    shifted = values + _direction(values, size, rng) * size * (times >= times[at])
    question = f"moves abruptly to a new level once, and stays there. Which reading is the first at it? {_AS_MOMENT}"
    return Injected(times, shifted, question, _between(times[at], times[at]))


def _find_level_shift(rows: Query) -> Script:
    (row,) = yield _steps(rows).derive(size=abs(col("step"))).order("-size", limit=1).select("time")
    return Answer(interval=Interval(start=row["time"], end=row["time"]))


def _drift(times: Times, values: Values, rng: Rng) -> Injected:
    size, length = _calm_range(values) * _DRIFT_RANGES, int(times[-1] - times[0])
    require(np.diff(times).max() <= _DRIFT_SLACK * length, "it has gaps in which a drift could begin unseen")
    least = _DRIFT_SLACK * length / MICROS
    unit = next((each for each in (DAY, HOUR, MINUTE) if least >= 5 * each), 1)
    require(least >= 1, "it is too short to time a drift to the second")
    slack = math.ceil(least / unit) * unit
    onset = times[np.searchsorted(times, times[0] + int(rng.uniform(0.25, 0.8) * length))]
    drifted = values + _direction(values, size, rng) * size * (np.maximum(times - onset, 0) / length)
    question = (
        "begins at some moment to drift away from its usual values, at a steady rate and up to its last reading. "
        f"When does the drift begin, to within {' '.join(map(str, in_units(slack)))}? {_AS_MOMENT}"
    )
    return Injected(times, drifted, question, _between(onset, onset), slack)


def _find_drift(rows: Query) -> Script:
    """Where the line through the late readings meets the early level. Each estimate lengthens the next one's line."""
    (span,) = yield rows.group(opens=lowest("time"), closes=highest("time"))
    start, length = span["opens"], span["closes"] - span["opens"]
    (early,) = yield rows.during(None, start + length / 5).group(level=mean("value"))
    onset, elapsed = start + length * 0.85, seconds("time") - seconds(start)
    for _ in range(3):
        line = {"rate": slope("value", elapsed), "middle": mean(elapsed), "level": mean("value")}
        (late,) = yield rows.during(onset, None).group(**line)
        onset = start + timedelta(seconds=late["middle"] - (late["level"] - early["level"]) / late["rate"])
    return Answer(interval=Interval(start=onset, end=onset))


def _gap(times: Times, values: Values, rng: Rng) -> Injected:
    pauses = np.diff(times)
    length = int(max(4 * pauses.max(), 8 * quantile(pauses, 50)) * rng.uniform(1, 2))
    require(pauses.max() <= 3 * quantile(pauses, 95), "it has gaps of its own")
    at = _somewhere(len(times), rng)
    after = int(np.searchsorted(times, times[at] + length))
    require(after < len(times) and after - at <= len(times) // 3, "it is too short for a gap far above its pauses")
    kept = (times <= times[at]) | (times >= times[after])
    question = (
        "has one gap, far longer than any other pause between its readings. "
        "Give the interval from the last reading before it to the first reading after it."
    )
    return Injected(times[kept], values[kept], question, _between(times[at], times[after]))


def _find_gap(rows: Query) -> Script:
    pauses = _steps(rows).derive(pause=seconds("time") - seconds("before"))
    (row,) = yield pauses.order("-pause", limit=1).select("before", "time")
    return Answer(interval=Interval(start=row["before"], end=row["time"]))


def _stuck_value(times: Times, values: Values, rng: Rng) -> Injected:
    natural = int(np.diff(np.flatnonzero(np.r_[True, np.diff(values) != 0, True])).max())
    length = int(max(4 * natural, 10) * rng.uniform(1, 2))
    require(length <= len(times) // 3, "it holds values for long by itself")
    first = _somewhere(len(times), rng, length)
    last, values = first + length - 1, values.copy()
    values[first : last + 1] = values[first]
    require(values[first - 1] != values[first] != values[last + 1], "it holds values for long by itself")
    question = (
        "is stuck once: it repeats one value for far more readings than it does anywhere else. "
        "Give the interval from the first to the last of these equal readings."
    )
    return Injected(times, values, question, _between(times[first], times[last]))


def _find_stuck_value(rows: Query) -> Script:
    runs = _steps(rows).derive(opens=when(col("step") == 0, 0, 1)).derive(run=running_total("opens"))
    held = runs.group("run", readings=count(), since=lowest("time"), until=highest("time"))
    (row,) = yield held.order("-readings", limit=1).select("since", "until")
    return Answer(interval=Interval(start=row["since"], end=row["until"]))


def _counter_reset(times: Times, values: Values, rng: Rng) -> Injected:
    steps, at = np.diff(values), _somewhere(len(times), rng)
    require(steps.min() >= 0, "it has resets of its own")
    require(values[at - 1] > 5 * steps.max() > 0, "it has counted too little for a reset to stand out")
    reset = values - values[at - 1] * (times >= times[at])
    question = (
        f"is a counter that restarted from zero once. Which reading is the first after that? {_AS_MOMENT} "
        "Also give, with no unit and to at least six significant digits, how much it counted in all from its first "
        "reading to its last. The reading after the restart counts in full."
    )
    moment = _between(times[at], times[at])
    expected, ends = (
        moment.model_copy(update={"value": float(f"{each[-1] - each[0]:.9g}")}) for each in (values, reset)
    )
    return Injected(times, reset, question, expected, traps={"last-minus-first": ends})


def _find_counter_reset(rows: Query) -> Script:
    (row,) = yield _steps(rows).order("step", limit=1).select("time")
    (whole,) = yield rows.increase()
    return Answer(value=whole["increase"], interval=Interval(start=row["time"], end=row["time"]))


EVENTS = {
    f"injected-{event.name.replace(' ', '-')}": event
    for event in (
        Event("spike", "anomaly", ("gauge",), _spike, _find_spike),
        Event("level shift", "anomaly", ("gauge",), _level_shift, _find_level_shift),
        Event("drift", "trend", ("gauge",), _drift, _find_drift),
        Event("gap", "gaps", ("gauge", "counter", "state"), _gap, _find_gap),
        Event("stuck value", "anomaly", ("gauge", "counter"), _stuck_value, _find_stuck_value),
        Event("counter reset", "counter", ("counter",), _counter_reset, _find_counter_reset),
    )
}
"""By the name of the template."""
