"""A plan as the gold SQL of each dialect: a chain of named steps, each reading the one before."""

from datetime import UTC, datetime, timedelta

from bench.core.protocol import EngineName
from bench.server.dialect import Dialect, dialect_of, group_by, window
from bench.suites.composed.plan import (
    MOVING_BUCKETS,
    Aggregate,
    Companion,
    Grouping,
    Operator,
    Plan,
    Signal,
    Threshold,
    in_units,
)

# A counter that fell has restarted from zero.
_GROWTH = "CASE WHEN value < previous THEN value ELSE value - previous END"


def gold_sql(plan: Plan, dialect: EngineName) -> str:
    return _Writer(plan, dialect_of(dialect)).write()


class _Writer:
    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self.plan = plan
        self.dialect = dialect
        self.steps: dict[str, str] = {}
        self.series = [plan.signal.key] if len(plan.scope.keys) > 1 else []
        self.owner = [plan.by] if plan.by else []
        self.bucket = plan.bucket_name
        self.measure = (plan.aggregate_names or ["value"])[0]
        self.carried = list(dict.fromkeys([*self.series, *self.owner, "time"]))
        """The columns that go with `value` from step to step."""

    @property
    def last(self) -> str:
        return next(reversed(self.steps))

    def add(self, name: str, columns: list[str], rest: str = "", source: str | None = None) -> None:
        select = f"SELECT {', '.join(columns)} FROM {source or self.last} {rest}".strip()
        self.steps[f"{name}_{len(self.steps)}" if name in self.steps else name] = select

    def write(self) -> str:
        plan = self.plan
        self.read()
        for operator in plan.operators:
            self.operate(operator)
        if plan.where:
            self.keep("kept", "value", plan.where)
        if plan.grouping:
            self.summarise(plan.grouping)
        if plan.fill and plan.grouping:
            self.fill(plan.grouping)
        if plan.trend:
            self.trend()
        if plan.having:
            self.keep("chosen", self.measure, plan.having)
        if plan.rollup:
            total = self.call(plan.rollup, self.measure)
            self.measure = plan.measure_names[0]
            self.add("overall", [*self.owner, f"{total} AS {self.measure}"], group_by(self.owner))
        self.finish()
        *named, (_, final) = self.steps.items()
        steps = ",\n".join(f"{name} AS ({select})" for name, select in named)
        return self.dialect.statement.format(f"WITH {steps}\n{final}")

    def read(self) -> None:
        plan, signal, scope = self.plan, self.plan.signal, self.plan.scope
        source, time = f"{signal.table} r", "r.time"
        columns = self.selected("r", *self.series)
        if scope.attributes or plan.by not in (None, signal.key):
            source += f" JOIN {scope.directory} d ON d.{signal.key} = r.{signal.key}"
            columns += self.selected("d", *(name for name in self.owner if name != signal.key))
        if scope.attributes:
            tests = [f"d.{each.column} = {self.literal(each.value)}" for each in scope.attributes]
        elif self.series:
            tests = [f"r.{signal.key} IN ({', '.join(map(self.literal, scope.keys))})"]
        else:
            tests = [f"r.{signal.key} = {self.literal(scope.keys[0])}"]
        tests += self.usable(signal, "r") + self.screen(time)
        value = self.reading(signal)
        if companion := plan.companion:
            other, join, more = self.accompany(companion)
            source, tests = source + join, tests + more
            if companion.role in ("difference", "ratio"):
                value = f"{value} {'-' if companion.role == 'difference' else '/'} {other}"
            else:
                self.carried.append("state" if companion.role == "state" else "other")
                columns.append(f"{other} AS {self.carried[-1]}")
        columns += self.selected("r", "time")
        columns += self.selected("r", "value") if value == "r.value" else [f"{value} AS value"]
        columns[0] = f"DISTINCT {columns[0]}" if signal.copies else columns[0]
        self.add("readings", columns, _where(tests), source)

    def usable(self, signal: Signal, alias: str) -> list[str]:
        """The conditions under which a row of the right key is a reading that counts."""
        period, time = self.plan.period, f"{alias}.time"
        equal = [*signal.spelled, *([signal.good] if self.plan.good_only and signal.good else [])]
        tests = [f"{alias}.{each.column} = {self.literal(each.value)}" for each in equal]
        tests += [f"{time} >= {self.instant(period.start)}", f"{time} < {self.instant(period.end)}"]
        return [*tests, f"{alias}.{signal.column} IS NOT NULL"] if signal.nullable else tests

    def local(self, time: str) -> str:
        zone = self.plan.period.zone
        return time if zone == "UTC" else self.dialect.in_zone.format(time=time, zone=zone)

    def screen(self, time: str) -> list[str]:
        screen = self.plan.screen
        if screen is None:
            return []
        if screen.kind == "hours":
            return [f"{self.dialect.hour.format(self.local(time))} BETWEEN {screen.hours[0]} AND {screen.hours[1] - 1}"]
        weekday = self.dialect.weekday.format(self.local(time))
        return [f"{weekday} {'NOT IN' if screen.kind == 'weekdays' else 'IN'} (0, 6)"]

    def accompany(self, companion: Companion) -> tuple[str, str, list[str]]:
        """The companion's value, the join that brings it, and the conditions on it."""
        signal, time = companion.signal, "r.time"
        if companion.key is None and not signal.fixed:
            return self.reading(signal), "", [f"r.{signal.column} IS NOT NULL"] if signal.nullable else []
        named = f"c.{signal.key} = {self.literal(companion.key) if companion.key else f'r.{signal.key}'}"
        if companion.role != "state":
            join = f" JOIN {signal.table} c ON c.time = {time} AND {named}"
            return f"c.{signal.column}", join, self.usable(signal, "c")
        until = self.dialect.lead.format("c.time", window="ORDER BY c.time")
        columns = ["c.time AS valid_from", f"{until} AS valid_to", f"c.{signal.column} AS state"]
        self.add("states", columns, _where([named]), f"{signal.table} c")
        valid = f"{time} >= s.valid_from AND ({time} < s.valid_to OR s.valid_to IS NULL)"
        join = " " + self.dialect.range_join.format(table="states s", condition=valid)
        bounds = self.plan.period
        overlap = f"(s.valid_to > {self.instant(bounds.start)} OR s.valid_to IS NULL)"
        return "s.state", join, [f"s.valid_from < {self.instant(bounds.end)}", overlap]

    def operate(self, operator: Operator) -> None:
        kind, size = operator.kind, operator.size
        if conversion := operator.conversion:
            offset = f" + {self.literal(conversion.offset)}" if conversion.offset else ""
            self.add("converted", [*self.carried, f"value * {self.literal(conversion.factor)}{offset} AS value"])
        elif kind == "absolute":
            self.add("sizes", [*self.carried, "abs(value) AS value"])
        elif kind in ("rolling_mean", "rolling_max", "trailing_mean"):
            if kind == "trailing_mean":
                frame = self.dialect.trailing.format(time="time", interval=self.interval(size), seconds=size)
            else:
                frame = f"ORDER BY time ROWS BETWEEN {size - 1} PRECEDING AND CURRENT ROW"
            rolled = f"{self.call(kind.partition('_')[2], 'value')} {_over(self.series, frame=frame)}"
            self.add("rolled", [*self.carried, f"{rolled} AS value"])
        else:
            lagged = [f"{self.lag('value', self.series)} AS previous"]
            value = "value - previous" if kind in ("difference", "rate") else _GROWTH
            if size:
                lagged.append(f"{self.lag('time', self.series)} AS previous_time")
                value = f"({value}) / {self.seconds('previous_time', 'time')}" + (f" * {size}" if size > 1 else "")
            self.add("lagged", ["*", *lagged])
            self.add("steps", [*self.carried, f"{value} AS value"], "WHERE previous IS NOT NULL")

    def overall(self, aggregate: str, column: str) -> str:
        """Add a column that aggregates all the rows, and return its name.

        By a join, since an engine may garble a comparison with a scalar subquery, and LIMIT before OVER ().
        """
        name = f"{aggregate}_of_{column}"
        single = f"(SELECT {self.call(aggregate, column)} AS {name} FROM {self.last})"
        self.add("compared", ["*"], source=f"{self.last} CROSS JOIN {single} a")
        return name

    def keep(self, name: str, column: str, threshold: Threshold) -> None:
        level = self.overall("avg", column) if threshold.level is None else self.literal(threshold.level)
        self.add(name, ["*"], f"WHERE {column} {'>' if threshold.above else '<'} {level}")

    def summarise(self, grouping: Grouping) -> None:
        kinds = {each.kind for each in self.plan.aggregates}
        keys = self.owner if grouping.kind == "whole" else [*self.owner, self.bucket]
        self.label(grouping)
        # The time spent in a state ends at the next reading, which is of another group.
        by = self.series if "dwell" in kinds else keys
        following = self.dialect.lead.format("time", window=window(by, "time"))
        neighbours = [f"{self.lag('value', by)} AS previous"] if kinds & {"increase", "changes"} else []
        neighbours += [f"{following} AS next_time"] if kinds & {"time_weighted", "dwell"} else []
        if neighbours:
            self.add("neighbours", ["*", *neighbours])
        named = zip(self.plan.aggregates, self.plan.aggregate_names, strict=True)
        self.add("summary", [*keys, *(f"{self.aggregate(each)} AS {name}" for each, name in named)], group_by(keys))

    def label(self, grouping: Grouping) -> None:
        """Give each reading its bucket."""
        dialect, kind, local, width = self.dialect, grouping.kind, self.local("time"), grouping.seconds
        if kind == "whole" or "state" in self.carried:
            return
        if kind == "sliding":
            start = f"w.{self.bucket}"
            inside = f"v.time >= {start} AND v.time < {self.later(start, width)}"
            join = dialect.range_join.format(table=self.starts(width, grouping.step), condition=inside)
            self.add("labelled", ["v.*", start], source=f"{self.last} v {join}")
            return
        if kind == "session":
            self.add("spaced", ["*", f"{self.lag('time', self.series)} AS time_before"])
            opens = f"time_before IS NULL OR time > {self.later('time_before', width)}"
            bucket = f"max(CASE WHEN {opens} THEN time END) {_over(self.series, 'time')}"
        elif kind == "tumbling":
            origin = self.instant(self.plan.period.start)
            bucket = dialect.bucket.format(time="time", origin=origin, interval=self.interval(width), seconds=width)
        elif kind in ("hour", "weekday"):
            bucket = (dialect.hour if kind == "hour" else dialect.iso_weekday).format(local)
        elif kind == "state":
            bucket = "value"
        else:
            bucket = dialect.to_date.format(dialect.truncated.format(local, unit=kind))
        self.add("labelled", ["*", f"{bucket} AS {self.bucket}"])

    def starts(self, width: int, step: int) -> str:
        period = self.plan.period
        return self.dialect.series.format(
            first=self.instant(period.start),
            last=self.instant(period.end - timedelta(seconds=width)),
            interval=self.interval(step),
            seconds=step,
            count=(period.seconds - width) // step + 1,
            alias="w",
            column=self.bucket,
        )

    def aggregate(self, aggregate: Aggregate) -> str:
        dialect, held = self.dialect, self.seconds("time", "next_time")
        above = dialect.count_where.format(f"value > {self.literal(aggregate.level)}")
        hours = f"{self.seconds(self.instant(self.plan.period.start), 'time')} / 3600.0"
        first_time, last_time = self.call("min", "time"), self.call("max", "time")
        return {
            "count": "count(*)",
            "range": f"{self.call('max', 'value')} - {self.call('min', 'value')}",
            "stddev": dialect.stddev.format("value"),
            "percentile": dialect.percentile.format("value", fraction=aggregate.level / 100),
            "share_above": f"100.0 * {above} / count(*)",
            "first": dialect.at_lowest.format(value="value", key="time"),
            "last": dialect.at_highest.format(value="value", key="time"),
            "first_time": first_time,
            "last_time": last_time,
            "peak_time": dialect.at_highest.format(value="time", key="value"),
            "span": self.seconds(first_time, last_time),
            "slope": dialect.slope.format(y="value", x=hours),
            "correlation": dialect.correlation.format("value", "other"),
            "time_weighted": f"{self.call('sum', f'value * {held}')} / {self.call('sum', held)}",
            "increase": self.call("sum", _GROWTH),
            "changes": dialect.count_where.format("value <> previous"),
            "dwell": self.call("sum", held),
        }.get(aggregate.kind) or self.call(aggregate.kind, "value")

    def fill(self, grouping: Grouping) -> None:
        bucket, measure, summary = self.bucket, self.measure, self.last
        grid = self.starts(grouping.seconds, grouping.seconds)
        grid += f" CROSS JOIN (SELECT DISTINCT {self.plan.by} FROM {summary}) o" if self.owner else ""

        def joined(alias: str, owner: str, time: str) -> str:
            same = [f"{alias}.{name} = {owner}.{name}" for name in self.owner] + [f"{alias}.{bucket} = {time}"]
            return f"JOIN {summary} {alias} ON {' AND '.join(same)}"

        value = f"coalesce(s.{measure}, 0)" if self.plan.fill == "zero" else f"s.{measure}"
        columns = [*self.selected("o", *self.owner), *self.selected("w", bucket), f"{value} AS {measure}"]
        self.add("grid", columns, source=f"{grid} LEFT {joined('s', 'o', f'w.{bucket}')}")
        if self.plan.fill in ("null", "zero"):
            return
        # Not every engine has IGNORE NULLS, so find the nearest buckets with a value, and join them.
        known = f"CASE WHEN {measure} IS NOT NULL THEN {bucket} END"
        nearest = [f"max({known}) {_over(self.owner, bucket)} AS before"]
        source, value = joined("a", "g", "g.before"), f"a.{measure}"
        if self.plan.fill == "linear":
            nearest.append(f"min({known}) {_over(self.owner, f'{bucket} DESC')} AS after")
            source += f" {joined('b', 'g', 'g.after')}"
            part = f"{self.seconds('g.before', f'g.{bucket}')} / {self.seconds('g.before', 'g.after')}"
            between = f"a.{measure} + (b.{measure} - a.{measure}) * {part}"
            value = f"CASE WHEN g.{measure} IS NULL THEN {between} ELSE g.{measure} END"
        self.add("nearest", ["*", *nearest])
        keys = self.selected("g", *self.owner, bucket)
        self.add("filled", [*keys, f"{value} AS {measure}"], source=f"{self.last} g {source}")

    def trend(self) -> None:
        measure, so_far = self.measure, _over(self.owner, self.bucket)
        previous = self.lag(measure, self.owner, self.bucket)
        recent = _over(self.owner, self.bucket, f"ROWS BETWEEN {MOVING_BUCKETS - 1} PRECEDING AND CURRENT ROW")
        alone = self.plan.trend == "share" and not self.owner
        total = self.overall("sum", measure) if alone else f"sum({measure}) {_over(self.owner)}"
        value = {
            "change": f"{measure} - {previous}",
            "percent_change": f"100.0 * ({measure} - {previous}) / {previous}",
            "moving_mean": f"CASE WHEN row_number() {so_far} >= {MOVING_BUCKETS} THEN avg({measure}) {recent} END",
            "running_total": f"sum({measure}) {so_far}",
            "share": f"100.0 * {measure} / {total}",
        }[str(self.plan.trend)]
        self.measure = f"{self.plan.trend}_value"
        self.add("trend", [*self.owner, self.bucket, f"{value} AS {self.measure}"])
        if self.plan.trend not in ("running_total", "share"):
            self.add("complete", ["*"], f"WHERE {self.measure} IS NOT NULL")

    def finish(self) -> None:
        plan, order, rest = self.plan, self.plan.order, ""
        if order:
            ranking = (self.bucket if order.by_time else self.measure) + (" DESC" if order.descending else "")
            if order.kind == "best":
                self.add("ranked", ["*", f"row_number() {_over(self.owner, ranking)} AS place"])
                rest = "WHERE place = 1"
            else:
                rest = f"ORDER BY {ranking}" + (f" LIMIT {order.limit}" if order.limit else "")
        self.add("result", [*self.owner, *([self.bucket] if plan.has_buckets else []), *plan.measure_names], rest)

    def selected(self, table: str, *columns: str) -> list[str]:
        return [self.dialect.selected.format(table=table, column=column) for column in columns]

    def reading(self, signal: Signal) -> str:
        column = f"r.{signal.column}"
        return self.dialect.to_integer.format(column) if signal.boolean else column

    def call(self, aggregate: str, column: str) -> str:
        if aggregate == "median":
            return self.dialect.percentile.format(column, fraction=0.5)
        if aggregate == "count":
            return f"count({column})"
        return self.dialect.aggregate.format(column, name="avg" if aggregate == "mean" else aggregate)

    def lag(self, column: str, partition: list[str], order: str = "time") -> str:
        return self.dialect.lag.format(column, window=window(partition, order))

    def seconds(self, start: str, end: str) -> str:
        return self.dialect.seconds_between.format(start=start, end=end)

    def later(self, time: str, seconds: int) -> str:
        return self.dialect.later.format(time=time, interval=self.interval(seconds))

    def literal(self, value: str | float) -> str:
        """Numbers are written as the question gives them."""
        return self.dialect.literal(value) if isinstance(value, str) else f"{value:.15g}"

    def instant(self, time: datetime) -> str:
        return self.dialect.timestamp.format(time.astimezone(UTC).isoformat(" ", "seconds"))

    def interval(self, seconds: int) -> str:
        count, unit = in_units(seconds)
        return self.dialect.interval.format(count=count, unit=unit)


def _over(partition: list[str], order: str = "", frame: str = "") -> str:
    return f"OVER ({window(partition, order, frame)})"


def _where(tests: list[str]) -> str:
    return f"WHERE {' AND '.join(tests)}"
