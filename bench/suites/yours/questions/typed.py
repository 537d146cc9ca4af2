"""A composed plan with one row as a task whose answer is typed, which an arm with no SQL can give too."""

import json
import math
from collections.abc import Iterator
from datetime import datetime

import numpy as np
import pandas as pd

from bench.core.answer import Answer, Interval
from bench.core.frozen import digest
from bench.core.units import is_readable
from bench.query.script import Script
from bench.scoring.task import Focus, Task
from bench.scoring.typed import TypedCheck
from bench.suites.composed.english import Wording, listed, spoken_period
from bench.suites.composed.features import cluster, family, intents, tier
from bench.suites.composed.plan import Companion, Plan, Signal
from bench.suites.composed.store import MICROS, Store, instant
from bench.suites.composed.truth import operate, owners, read, require
from bench.suites.yours.questions.spelling import KEY, as_query, stored_key

_DIGITS = {6: "six", 7: "seven", 8: "eight"}
"""How many significant digits a question may ask for. The tools print ten."""
_WIDER_TOLERANCE = 1e-4
"""An engine may cut a percentile's weight to six digits, and a time in seconds keeps under seven decimal places."""
_SHARE_OF_RANGE = 1e-3
_COUNTS = {"count", "changes"}
_SPREADS = {"difference", "range", "stddev", "change"}
_LEVELS = {"convert", "rolling_mean", "rolling_max", "moving_mean", "time_weighted"}
_LEVELS |= {"mean", "min", "max", "median", "percentile", "first", "last"}
"""The steps whose result lies among the readings."""
_UNITS = {
    # The steps that replace the readings' unit.
    **dict.fromkeys(("share_above", "percent_change", "share"), "%"),
    **dict.fromkeys(("span", "dwell"), "s"),
    **dict.fromkeys((*_COUNTS, "rate", "counter_rate", "slope", "correlation")),
}


class _Parts:
    """Which of a plan's columns gives each part of the answer."""

    def __init__(self, plan: Plan) -> None:
        names = plan.measure_names
        numbers, times = ([name for name in names if name.endswith("_time") == timed] for timed in (False, True))
        require(len(numbers) <= 1 and len(times) <= 1, "an answer has one value and one time")
        cyclic = plan.grouping and plan.grouping.kind in ("hour", "weekday", "state")
        self.value = next(iter(numbers), None)
        self.time = next(iter(times), "bucket" if plan.has_buckets and not cyclic else None)
        self.unit = next((each.conversion.unit for each in plan.operators if each.conversion), plan.unit)
        self.steps: list[str] = [
            *(each.kind for each in plan.operators),
            *(each.kind for each in plan.aggregates if not each.is_time),
            *filter(None, (plan.trend, plan.rollup)),
        ]
        for step in self.steps:
            self.unit = _UNITS.get(step, self.unit)
        if not (self.value and self.unit and is_readable(self.unit)):
            self.unit = None
        self.is_count = bool(self.steps) and self.steps[-1] in _COUNTS
        self.is_level = set(self.steps) <= _LEVELS


def typed_task(plan: Plan, rows: pd.DataFrame, store: Store) -> Task:
    parts = _Parts(plan)
    series = [store.series(plan.signal, key) for key in plan.scope.keys]
    fractional = any((each.times % MICROS).any() for each in series)
    require(not (fractional and {"rate", "counter_rate"} & set(parts.steps)), "a pause is too inexact to divide by")
    if fractional and {"slope", "time_weighted", "span", "dwell"} & set(parts.steps):
        require(min(np.diff(each.times).min() for each in series) >= MICROS / 20, "pauses are too short to measure")
    value, tolerance, digits = None, 0.0, min(_DIGITS)
    if parts.value:
        # Rounded twice, so that the last bit of a sum, which differs between CPUs, decides nothing.
        value = float(f"{float(f'{rows[parts.value].iloc[0]:.12g}'):.9g}")
        largest = max(np.abs(each.columns[plan.signal.column]).max() for each in series)
        require(parts.is_count or abs(value) > 1e-8 * largest, "the result is zero")
        require(value not in (0, 1, 100), "the result can be guessed")
        # Most readings must not pass for the answer, as they might at six digits where all are near 50 Hz.
        most = _SHARE_OF_RANGE * _range(plan, store) if parts.is_level else math.inf
        enough = [each for each in _DIGITS if abs(value) / 10 ** (each - 1) <= most]
        require(enough, "the readings are too much alike")
        digits = enough[0]
        if fractional or {"median", "percentile"} & set(parts.steps):
            tolerance = min(_WIDER_TOLERANCE * abs(value), most)
        else:
            tolerance = abs(value) / 10 ** (digits - 1)
    question = " ".join(_Wording(plan, digits).sentences())
    moment = instant(rows[parts.time].iloc[0]) if parts.time else None
    key = owners(plan, store)[rows["owner"].iloc[0]] if plan.by else plan.scope.keys[0]
    return Task(
        id=f"composed-{digest(question)[:12]}",
        template=cluster(plan),
        family=family(plan),
        workload=plan.workload,
        question=question,
        expected=_answer(value, parts.unit, key if plan.by else None, moment),
        check=TypedCheck(tolerance=0 if parts.is_count else tolerance, difference=bool(_SPREADS & set(parts.steps))),
        params={"plan": plan.model_dump(mode="json", exclude_defaults=True)},
        intents=intents(plan),
        labels={"source": "composed", "tier": tier(plan)},
        focus=_focus(plan, key),
    )


def _range(plan: Plan, store: Store) -> float:
    """Of the readings that the question is about, in the answer's unit."""
    readings = read(plan, store)
    for each in plan.operators:
        readings = operate(readings, each) if each.conversion else readings
    return float(np.ptp(readings["value"].to_numpy()))


def solve_plan(plan: Plan) -> Script:
    parts = _Parts(plan)
    (row,) = yield as_query(plan)
    return _answer(
        row.get(f"_{parts.value}"), parts.unit, str(row[KEY]) if plan.by else None, row.get(f"_{parts.time}")
    )


def _answer(value: float | None, unit: str | None, entity: str | None, moment: datetime | None) -> Answer:
    interval = Interval(start=moment, end=moment) if moment else None
    return Answer(value=value, unit=unit, entities=None if entity is None else (entity,), interval=interval)


def _focus(plan: Plan, key: str) -> Focus | None:
    signal = plan.signal
    where = {each.column: each.value for each in signal.fixed}
    where |= {signal.key: stored_key(signal, key)} if signal.key else {}
    plain = {name: value for name, value in where.items() if type(value) is str or type(value) is int}
    if plain != where or signal.boolean:
        return None
    return Focus(table=signal.table, column=signal.column, where=plain, start=plan.period.start, end=plan.period.end)


class _Wording(Wording):
    """It names tables and columns as they are stored, since they may have no description."""

    def __init__(self, plan: Plan, digits: int) -> None:
        super().__init__(plan)
        self.digits = _DIGITS[digits]

    def readings(self) -> Iterator[str]:
        plan, signal = self.plan, self.plan.signal
        keys = [_quoted(stored_key(signal, key)) for key in plan.scope.keys]
        whose = [f"{signal.key} is {keys[0] if len(keys) == 1 else 'one of ' + listed(keys)}"] if signal.key else []
        opening = self.vary("Take", "Look at", "Start from")
        yield f"{opening} the readings in {_source(signal, whose)}, {spoken_period(plan.period)}."
        signals = [signal, *([plan.companion.signal] if plan.companion else [])]
        if any(each.boolean for each in signals):
            yield "Read true as 1 and false as 0."
        if any(each.nullable for each in signals):
            yield "Skip missing values."
        if any(each.copies for each in signals):
            yield "Where a series has several readings at one time, keep only one, with the highest value."
        yield from self.screen()

    def companion(self, companion: Companion) -> str:
        self.one, self.many = "pair", "pairs"
        same = f" and for the same {self.series}" if self.plan.signal.key else ""
        source = _source(companion.signal, [])
        return f"Pair each with the reading in {source}, at exactly the same time{same}, where there is one."

    def result(self) -> str:
        plan, parts = self.plan, _Parts(self.plan)
        asked = [f"the {self.owner} as the entity"] if plan.by else []
        if parts.time:
            time = f"the {self.measures[-1]}" if parts.time != "bucket" else self.row_key.format(one=self.one)
            midnight = " (at 00:00 UTC)" if time.startswith("the date") else ""
            asked.append(f"{time}{midnight} as both ends of the interval")
        if parts.value:
            unit = f"with the unit {parts.unit}" if parts.unit else "with no unit"
            digits = "" if parts.is_count else f", {unit} and to at least {self.digits} significant digits"
            asked.append(f"{'its' if not plan.grouping else 'the'} {self.measures[0]} as the number{digits}")
        chosen = f"Pick {self.order(plan.order).removeprefix(', only for ')}. " if plan.order else ""
        return f"{chosen}Give {listed(asked)}."


def _source(signal: Signal, tests: list[str]) -> str:
    tests = [*tests, *(f"{each.column} is {_quoted(each.value)}" for each in signal.fixed)]
    return f"column {signal.column} of table {signal.table}" + (f" where {' and '.join(tests)}" if tests else "")


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
