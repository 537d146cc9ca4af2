"""A composed plan in the query form, which every arm can run: the reference solution of a composed task.

Its own columns begin with an underscore, as none of a table's can. Each step gives the value a new name.
"""

import operator
from collections.abc import Callable
from functools import reduce

from bench.query import form
from bench.query.form import Expr, Query, col, lag, lead, seconds, when
from bench.suites.composed.plan import DAY, HOUR, MOVING_BUCKETS, Aggregate, Grouping, Operator, Plan, Signal, Threshold

UNSPELLED = frozenset(
    {"companion:state", "companion:difference", "companion:ratio", "operator:trailing_mean"}
    | {"grouping:sliding", "grouping:month", "fill:null", "fill:zero", "fill:previous", "fill:linear"}
)
"""The composer's features that have no spelling here."""

KEY, TIME, BUCKET = "_key", "_time", "_bucket"

_STATISTICS: dict[str, Callable[[Expr], Expr]] = {
    "mean": form.mean,
    "min": form.lowest,
    "max": form.highest,
    "sum": form.total,
    "count": form.count,
    "stddev": form.stddev,
    "median": lambda of: form.percentile(of, 0.5),
}
_HOUR = (seconds(TIME) / HOUR).floor() % 24
_WEEKDAY = ((seconds(TIME) / DAY).floor() + 3) % 7 + 1  # 1970 began on a Thursday.


def as_query(plan: Plan) -> Query:
    """Its columns are the plan's measures, each after an underscore, and any `KEY` and `BUCKET`."""
    return _Speller(plan).spell()


def stored_key(signal: Signal, key: str) -> str | int:
    return int(key) if signal.numbered else key


class _Speller:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.series = [KEY] if len(plan.scope.keys) > 1 else []
        self.owner = [KEY] if plan.by else []
        self.query = self.read(plan.signal, "_reading")
        self.value = col("_reading")
        self.measures: list[Expr] = []

    def add(self, expr: Expr) -> Expr:
        name = f"_step{len(self.query.steps)}"
        self.query = self.query.derive(**{name: expr})
        return col(name)

    def spell(self) -> Query:
        plan = self.plan
        if plan.companion:
            self.query = self.query.join(self.read(plan.companion.signal, "_other"), [*self.series, TIME])
        if screen := plan.screen:
            hours = (screen.hours[0] <= _HOUR) & (screen.hours[1] > _HOUR)
            tests = {"hours": hours, "weekdays": _WEEKDAY <= 5, "weekends": _WEEKDAY > 5}
            self.query = self.query.where(tests[screen.kind])
        for each in plan.operators:
            self.value = self.add(self.operate(each))
        if plan.where:
            self.keep(plan.where)
        if plan.grouping:
            self.summarise(plan.grouping)
        else:
            self.query = self.query.derive(**{BUCKET: col(TIME)})
        if plan.trend:
            self.value = self.add(self.trend())
            self.query = self.query.where(~self.value.is_null())
        if plan.having:
            self.keep(plan.having)
        if plan.rollup:
            self.query = self.query.group(*self.owner, _overall=_STATISTICS[plan.rollup](self.value))
            self.value = col("_overall")
        names = [f"_{name}" for name in plan.measure_names]
        self.query = self.query.derive(**dict(zip(names, [self.value, *self.measures[1:]], strict=True)))
        if order := plan.order:
            self.query = self.query.order("-" * order.descending + (BUCKET if order.by_time else names[0]), limit=1)
        return self.query.select(*self.owner, *([BUCKET] if plan.has_buckets else []), *names)

    def read(self, signal: Signal, name: str) -> Query:
        plan, cell = self.plan, col(signal.column)
        tests = [col(each.column) == each.value for each in signal.fixed]
        tests += [col(signal.key).isin([stored_key(signal, key) for key in plan.scope.keys])] if signal.key else []
        rows = form.table(signal.table).during(plan.period.start, plan.period.end, signal.time)
        number = when(cell == form.lit(True), 1.0, 0.0) if signal.boolean else cell
        columns = {**dict.fromkeys(self.series, col(signal.key)), TIME: col(signal.time), name: number / 1}
        rows = rows.where(*tests, ~cell.is_null()).derive(**columns).select(*columns)
        return rows.group(*self.series, TIME, **{name: form.highest(name)}) if signal.copies else rows

    def before(self, of: Expr, steps: int = 1) -> Expr:
        return lag(of, self.series, TIME, steps)

    def operate(self, step: Operator) -> Expr:
        value, size = self.value, step.size
        if step.conversion:
            return value * step.conversion.factor + step.conversion.offset
        if step.kind == "absolute":
            return abs(value)
        if step.kind == "rolling_mean":
            place = form.row_number(self.series, TIME)
            earlier = (self.before(value, back).otherwise(0.0) for back in range(1, size))
            return reduce(operator.add, earlier, value) / when(place < size, place, size)
        if step.kind == "rolling_max":
            reach = 1
            while reach < size:  # The higher of two windows' maxima is that of a window up to twice as long.
                back = min(reach, size - reach)
                value = self.add(when(self.before(value, back) > value, self.before(value, back), value))
                reach += back
            return value
        change = _growth(value, self.before(value)) if self.plan.kind == "counter" else value - self.before(value)
        change = self.add(change / (seconds(TIME) - seconds(self.before(col(TIME)))) * size if size else change)
        self.query = self.query.where(~change.is_null())
        return change

    def overall(self, aggregate: Expr, by: list[str]) -> Expr:
        name = f"_all{len(self.query.steps)}"
        self.query = self.query.join(self.query.group(*by, **{name: aggregate}), by)
        return col(name)

    def keep(self, threshold: Threshold) -> None:
        level = self.overall(form.mean(self.value), []) if threshold.level is None else threshold.level
        self.query = self.query.where(self.value > level if threshold.above else self.value < level)

    def label(self, grouping: Grouping) -> Expr:
        if grouping.kind == "session":
            pause = seconds(TIME) - seconds(self.before(col(TIME)))
            run = self.add(form.running_total(self.add(when(pause <= grouping.seconds, 0, 1)), self.series, TIME))
            return self.overall(form.lowest(TIME), [*self.series, str(run.value)])
        width = {"day": DAY, "week": 7 * DAY}.get(grouping.kind, grouping.seconds)
        cycles = {"hour": _HOUR, "weekday": _WEEKDAY, "state": self.value}
        return cycles.get(grouping.kind, form.bucket(TIME, width, self.plan.period.start))

    def summarise(self, grouping: Grouping) -> None:
        keys = self.owner
        if grouping.kind != "whole":
            label, keys = self.label(grouping), [*keys, BUCKET]
            self.query = self.query.derive(**{BUCKET: label})
        parts = [self.aggregate(each, keys) for each in self.plan.aggregates]
        named = {f"_part{at}_{place}": expr for at, part in enumerate(parts) for place, expr in enumerate(part)}
        self.query = self.query.group(*keys, **named)
        for at, (each, part) in enumerate(zip(self.plan.aggregates, parts, strict=True)):
            combine = operator.truediv if each.kind == "time_weighted" else operator.sub
            self.measures.append(reduce(combine, (col(f"_part{at}_{place}") for place in range(len(part)))))
        self.value = self.measures[0]

    def aggregate(self, aggregate: Aggregate, keys: list[str]) -> list[Expr]:
        """One aggregate, or two of which it is the difference or the quotient."""
        value, kind = self.value, aggregate.kind
        if kind in ("increase", "changes"):
            previous = self.add(lag(value, keys, TIME))
            return [form.total(_growth(value, previous) if kind == "increase" else when(value != previous, 1, 0))]
        if kind in ("time_weighted", "dwell"):
            # The time spent in a state ends at the next reading, which is of another group.
            held = self.add(lead(seconds(TIME), self.series if kind == "dwell" else keys, TIME) - seconds(TIME))
            return [form.total(held)] if kind == "dwell" else [form.total(value * held), form.total(held)]
        return {
            "range": [form.highest(value), form.lowest(value)],
            "span": [form.highest(seconds(TIME)), form.lowest(seconds(TIME))],
            "percentile": [form.percentile(value, aggregate.level / 100)],
            "share_above": [form.mean(when(value > aggregate.level, 100.0, 0.0))],
            "first": [form.first(value, TIME)],
            "last": [form.last(value, TIME)],
            "first_time": [form.lowest(TIME)],
            "last_time": [form.highest(TIME)],
            "peak_time": [form.last(TIME, str(value.value))],
            "slope": [form.slope(value, (seconds(TIME) - seconds(self.plan.period.start)) / HOUR)],
            "correlation": [form.correlation(value, "_other")],
        }.get(kind) or [_STATISTICS[kind](value)]

    def trend(self) -> Expr:
        value = self.add(self.value / 1)
        if self.plan.trend == "share":
            return value * 100 / self.overall(form.total(value), self.owner)
        previous, *earlier = (lag(value, self.owner, BUCKET, back) for back in range(1, MOVING_BUCKETS))
        return {
            "change": value - previous,
            "percent_change": (value - previous) * 100 / previous,
            "moving_mean": reduce(operator.add, earlier, value + previous) / MOVING_BUCKETS,
            "running_total": form.running_total(value, self.owner, BUCKET),
        }[str(self.plan.trend)]


def _growth(value: Expr, previous: Expr) -> Expr:
    """A counter that fell has restarted from zero."""
    return when(value < previous, value, value - previous)
