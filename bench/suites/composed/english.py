"""A plan as a question in English: one sentence for each step, in the order in which they apply."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bench.suites.composed.plan import (
    DAY,
    HOUR,
    MOVING_BUCKETS,
    Aggregate,
    Companion,
    Grouping,
    Operator,
    Order,
    Period,
    Plan,
    Signal,
    Threshold,
    in_units,
)

# Written out, since the C library would give them in the user's language.
_MONTHS = "January February March April May June July August September October November December"
_RESETS = "a fall means that the counter restarted from zero, so the reading after it counts in full"

_AGGREGATES = {
    # Its short name, and how to ask for it. {one} and {many} stand for what is aggregated.
    "mean": ("mean", "the mean of the {many}"),
    "min": ("minimum", "the lowest {one}"),
    "max": ("maximum", "the highest {one}"),
    "sum": ("sum", "the sum of the {many}"),
    "count": ("count", "the number of {many}"),
    "range": ("range", "the range of the {many} (highest minus lowest)"),
    "stddev": ("standard deviation", "the sample standard deviation of the {many}"),
    "median": ("median", "the median {one}"),
    "percentile": ("{level}th percentile", "the {level}th percentile of the {many} (linearly interpolated)"),
    "share_above": ("percentage", "the percentage (0 to 100) of the {many} that are above {level}"),
    "first": ("first value", "the value of the earliest {one}"),
    "last": ("last value", "the value of the latest {one}"),
    "first_time": ("earliest time", "the time of the earliest {one}"),
    "last_time": ("latest time", "the time of the latest {one}"),
    "peak_time": ("time of the peak", "the time of the highest {one}"),
    "span": ("length", "the length in seconds from its first {one} to its last"),
    "slope": ("slope", "the slope of the least-squares line through the {many} against time, per hour"),
    "correlation": ("correlation", "the Pearson correlation of the pairs"),
    "time_weighted": ("time-weighted mean", "the time-weighted mean of the {many}"),
    "increase": ("increase", "the counter's increase"),
    "changes": ("number of changes", "how many times the value changed"),
    "dwell": ("duration", "the seconds spent in it"),
}
_DEFINITIONS = {
    "time_weighted": "Each {one} is weighted by the time until the next one{within}, so the last has no weight.",
    "increase": f"The increase adds up the steps between consecutive readings{{within}}; {_RESETS}.",
    "changes": "A change is a reading that differs from the one before it{within}.",
    "dwell": "A reading's state lasts until the next of these readings, and time before the first or after the last "
    "is not counted.",
}
_FILLS = {
    "null": "Include the empty buckets too, with NULL.",
    "zero": "Include the empty buckets too, with 0.",
    "previous": "Include the empty buckets too, each with the {measure} of the last bucket before it{same} "
    "that has one.",
    "linear": "Include the empty buckets too, interpolating linearly between the nearest buckets{same} that have "
    "a value.",
}
_TRENDS = {
    "change": ("change", "Then take each {row}'s {measure} minus that of the {row} before{same}, dropping the first."),
    "percent_change": (
        "percentage change",
        "Then take the percentage by which each {row}'s {measure} changed from that of the {row} before{same}, "
        "dropping the first.",
    ),
    "moving_mean": (
        "moving average",
        f"Then average each {{row}}'s {{measure}} with those of the {MOVING_BUCKETS - 1} {{row}}s before{{same}}, "
        f"dropping the first {MOVING_BUCKETS - 1}.",
    ),
    "running_total": (
        "running total",
        "Then take the running total of that {measure} up to and including each {row}{same}.",
    ),
    "share": ("share", "Then give each {row}'s {measure} as a share, in percent, of the total over all {row}s{same}."),
}
_ROWS = {
    # What a group is called, and what identifies it in the result.
    "whole": ("", ""),
    "tumbling": ("bucket", "the bucket's start"),
    "sliding": ("window", "the window's start"),
    "day": ("day", "the date"),
    "week": ("week", "the date of the week's Monday"),
    "month": ("month", "the date of the month's first day"),
    "hour": ("hour", "the hour"),
    "weekday": ("weekday", "the weekday's number"),
    "session": ("run", "the time of the run's first {one}"),
    "state": ("state", "the state"),
}


def question(plan: Plan) -> str:
    return " ".join(Wording(plan).sentences())


class Wording:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.variant = plan.period.start.toordinal() + len(plan.signal.noun)
        self.series = _spoken(plan.signal.key)
        self.owner = _spoken(plan.by) if plan.by else ""
        self.one, self.many = "reading", "readings"
        self.row, self.row_key = _ROWS[plan.grouping.kind] if plan.grouping else ("reading", "the time")
        self.measures = [self.fill_in(_AGGREGATES[each.kind][0], each) for each in plan.aggregates]
        self.same_series = f" for the same {self.series}" if len(plan.scope.keys) > 1 else ""

    def vary(self, *wordings: str) -> str:
        return wordings[self.variant % len(wordings)]

    def fill_in(self, text: str, aggregate: Aggregate) -> str:
        within = self.row and aggregate.kind != "dwell" and f" in the same {self.row}"
        return text.format(one=self.one, many=self.many, level=_number(aggregate.level), within=within or "")

    def sentences(self) -> Iterator[str]:
        plan = self.plan
        yield from self.readings()
        if plan.companion:
            yield self.companion(plan.companion)
        for operator in plan.operators:
            yield self.operator(operator)
        if plan.where:
            threshold = _threshold(plan.where, "them all", self.same_series and self.series)
            yield f"Keep only the {self.many} {threshold}."
        if plan.grouping:
            yield from self.summary(plan.grouping)
            yield from self.afterwards()
        else:
            self.row, self.measures = self.one, ["value"]
        yield self.result()

    def readings(self) -> Iterator[str]:
        plan, signal, scope = self.plan, self.plan.signal, self.plan.scope
        if scope.attributes:
            tests = listed([f"{_spoken(each.column)} is {each.value!r}" for each in scope.attributes])
            whose = f"{'every' if len(scope.keys) > 1 else 'the'} {self.series} whose {tests}"
        else:
            whose = f"{self.series}{'s' * (len(scope.keys) > 1)} {listed([repr(key) for key in scope.keys])}"
        opening = self.vary("Take", "Look at", "Start from")
        yield f"{opening} the {_named(signal, 'readings')} of {whose}, {spoken_period(plan.period)}."
        rules = ["Use only those of good quality" if plan.good_only else "Use them whatever their quality"]
        rules += ["skip NULLs"] if signal.nullable else []
        rules += ["count a repeated message once"] if signal.copies else []
        rules += [f"leave the values in each {self.series}'s own unit"] if plan.unit is None else []
        yield f"{listed(rules)}."
        yield from self.screen()

    def screen(self) -> Iterator[str]:
        plan = self.plan
        if plan.screen and plan.screen.kind == "hours":
            since, until = (f"{hour:02}:00" for hour in plan.screen.hours)
            yield f"Keep only those taken from {since} until before {until} on each day, {_zone(plan.period)}."
        elif plan.screen:
            days = "Monday to Friday" if plan.screen.kind == "weekdays" else "on Saturdays and Sundays"
            yield f"Keep only those taken {days}, {_zone(plan.period)}."

    def companion(self, companion: Companion) -> str:
        mine, theirs = self.plan.signal.noun, companion.signal.noun
        if companion.key is None and not companion.signal.fixed:
            other = f"the {theirs} in the same message" + (", where there is one" if companion.signal.nullable else "")
        elif companion.role == "state":
            other = (
                f"the latest value of the {theirs} {self.series} {companion.key!r} at or before its time, "
                "even if that is from before the period"
            )
        else:
            whose = f"{self.series} {companion.key!r}" if companion.key else f"the same {self.series}"
            reading = f"{'good-quality ' if self.plan.good_only else ''}{_named(companion.signal, 'reading')}"
            other = f"the {reading} of {whose} at exactly the same time, where there is one"
        if companion.role == "state":
            return f"A reading's state is {other}."
        if companion.role == "correlation":
            self.one, self.many = "pair", "pairs"
            return f"Pair each with {other}."
        self.one, self.many = companion.role, f"{companion.role}s"
        arithmetic = "minus" if companion.role == "difference" else "divided by"
        return f"Pair each with {other}, and take the {companion.role}: {mine} {arithmetic} {theirs}."

    def operator(self, operator: Operator) -> str:
        one, many, same = self.one, self.many, self.same_series
        if conversion := operator.conversion:
            offset = f" and add {_number(conversion.offset)}" if conversion.offset else ""
            how = f"multiply by {_number(conversion.factor)}{offset}"
            return f"Convert the {many} from {self.plan.unit} to {conversion.unit} ({how})."
        if operator.kind == "absolute":
            self.one, self.many = f"absolute {one}", f"absolute {many}"
            return f"Take the absolute value of each {one}."
        if operator.kind in ("rolling_mean", "rolling_max", "trailing_mean"):
            self.one, self.many = "smoothed value", "smoothed values"
            statistic = "maximum" if operator.kind == "rolling_max" else "mean"
            if operator.kind == "trailing_mean":
                reach = f"these {many}{same} over the {_length(operator.size)} up to it (both ends included)"
            else:
                reach = f"itself and the {operator.size - 1} {many} before it{same} (fewer at the period's start)"
            return f"Smooth them: replace each with the {statistic} of {reach}."
        per = f" per {_length(operator.size).removeprefix('1 ')}" if operator.size else ""
        counted = operator.kind in ("increment", "counter_rate")
        self.one = "rate" if per else "increment" if counted else "step"
        self.many = f"{self.one}s"
        what = f"{'growth' if counted else 'change'}{per} since the previous of these {many}{same}"
        first = f"each {self.series}'s first" if same else "the first"
        return f"Replace each with its {self.one}, the {what}, and drop {first}{f'; {_RESETS}' if counted else ''}."

    def summary(self, grouping: Grouping) -> Iterator[str]:
        plan, filled = self.plan, self.plan.fill is not None
        local = "UTC " if plan.period.zone == "UTC" else "local "
        groups = {
            "day": f"{local}day",
            "week": "week (Monday to Sunday)",
            "month": "month",
            "hour": f"{local}hour of the day (0 to 23)",
            "weekday": f"{local}day of the week (Monday 1 to Sunday 7)",
            "state": "state" if plan.companion else "state (the value read)",
        }.get(grouping.kind, self.row)
        if grouping.kind == "tumbling":
            yield f"{self.vary('Cut', 'Split')} the period into buckets of {_length(grouping.seconds)} from its start."
        elif grouping.kind == "sliding":
            yield (
                f"Use windows of {_length(grouping.seconds)} (end excluded), one starting every "
                f"{_length(grouping.step).removeprefix('1 ')} from the period's start, as long as they fit inside it."
            )
        elif grouping.kind == "session":
            yield (
                f"Split them into runs: a new run starts when more than {_length(grouping.seconds)} passed since "
                f"the previous of these {self.many}{self.same_series}."
            )
        if grouping.family in ("tumbling", "sliding", "calendar") and not filled:
            groups += f" that has {self.many}"
        each = " and each ".join(filter(None, [self.owner, groups]))
        asked = listed([self.fill_in(_AGGREGATES[aggregate.kind][1], aggregate) for aggregate in plan.aggregates])
        pooled = f", pooling these {self.series}s" + (f" by {self.owner}" if plan.by else "")
        pooled = pooled if len(plan.scope.keys) > 1 and plan.by != plan.signal.key else ""
        verb = self.vary("find", "compute", "work out", "calculate")
        yield f"For each {each}, {verb} {asked}{pooled}." if each else f"{verb.capitalize()} {asked}{pooled}."
        for aggregate in plan.aggregates:
            if aggregate.kind in _DEFINITIONS:
                yield self.fill_in(_DEFINITIONS[aggregate.kind], aggregate)

    def afterwards(self) -> Iterator[str]:
        plan = self.plan
        words = {"row": self.row, "measure": self.measures[0], "same": self.owner and f" for the same {self.owner}"}
        if plan.fill:
            yield _FILLS[plan.fill].format(**words)
        if plan.trend:
            name, sentence = _TRENDS[plan.trend]
            self.measures = [name]
            yield sentence.format(**words)
        if plan.having:
            threshold = _threshold(plan.having, "that figure over all the results", self.owner if self.row else "")
            yield f"Keep only the results whose {self.measures[0]} is {threshold}."
        if plan.rollup:
            if plan.rollup == "count":
                asked, name = f"count the {self.row}s that are left", f"number of {self.row}s"
            else:
                statistic = {"min": "lowest", "max": "highest", "mean": "average"}.get(plan.rollup, plan.rollup)
                asked, name = f"take the {statistic} of these results", "final figure"
            self.measures = [name]
            yield f"Finally, for each {self.owner}, {asked}." if self.owner else f"Finally, {asked}."

    def result(self) -> str:
        plan = self.plan
        keys = [self.owner and f"the {self.owner}", self.row_key.format(one=self.one) if plan.has_buckets else ""]
        columns = listed([*filter(None, keys), *(f"the {measure}" for measure in self.measures)])
        exact = {"count", "changes", "span", "dwell", "first_time", "last_time", "peak_time"}
        whole = plan.rollup == "count" or (
            plan.aggregates
            and all(each.kind in exact for each in plan.aggregates)
            and not (plan.trend or plan.rollup or plan.fill)
        )
        return f"Return {columns}{self.order(plan.order) if plan.order else ''}.{'' if whole else ' Do not round.'}"

    def order(self, order: Order) -> str:
        row = self.row if self.plan.has_buckets else self.owner
        measure, extreme = self.measures[0], "highest" if order.descending else "lowest"
        several = self.owner and self.plan.has_buckets
        if order.kind == "chronological":
            return f", {'latest' if order.descending else 'earliest'} first"
        if order.kind == "sorted":
            return f", sorted by the {measure}, {extreme} first"
        if order.kind == "best":
            return f", only for each {self.owner}'s {row} with the {extreme} {measure}"
        if order.kind == "latest":
            end = "latest" if order.descending else "earliest"
            if order.limit == 1:
                return f", only for the {end} such {row}"
            return f", only for the {order.limit} {end} such {row}s, {end} first"
        row, overall = (row if self.plan.grouping is None else "result", " overall") if several else (row, "")
        if order.limit == 1:
            return f", only for the {row} with the {extreme} {measure}{overall}"
        return f", only for the {order.limit} {row}s with the {extreme} {measure}{overall}, {extreme} first"


def _named(signal: Signal, readings: str) -> str:
    spelling = ", ".join(f"{each.column} {each.value!r}" for each in signal.spelled)
    return f"{signal.noun} {readings} ({spelling})" if spelling else f"{signal.noun} {readings}"


def _threshold(threshold: Threshold, values: str, pooled: str) -> str:
    average = f"the average of {values}" + (f" (every {pooled} together)" if pooled else "")
    level = average if threshold.level is None else _number(threshold.level)
    return f"{'above' if threshold.above else 'below'} {level}"


def spoken_period(period: Period) -> str:
    start, end = (time.astimezone(ZoneInfo(period.zone)) for time in (period.start, period.end))
    last = end - timedelta(days=1)
    if period.kind == "hours":
        until = f"{end:%H:%M}" if start.date() == end.date() else f"{end:%Y-%m-%d %H:%M}"
        return f"from {start:%Y-%m-%d %H:%M} up to but not including {until} UTC"
    if period.kind == "trailing":
        return f"in the {period.seconds // HOUR} hours before {end:%Y-%m-%d %H:%M} UTC (start included, end excluded)"
    if period.kind == "weeks":
        return f"in the {period.seconds // (7 * DAY)} weeks starting on Monday {_date(start)} (UTC)"
    if period.kind == "months":
        first, final = (_date(time).partition(" ")[2] for time in (start, last))
        return f"in {first} (UTC)" if first == final else f"from the start of {first} to the end of {final} (UTC)"
    if start.date() == last.date():
        return f"on {_date(start)} ({_zone(period)})"
    return f"from the start of {_date(start)} to the end of {_date(last)} ({_zone(period)})"


def _zone(period: Period) -> str:
    return "UTC" if period.zone == "UTC" else f"local time in {period.zone}"


def _date(time: datetime) -> str:
    return f"{time.day} {_MONTHS.split()[time.month - 1]} {time.year}"


def _length(seconds: int) -> str:
    count, unit = in_units(seconds)
    return f"{count} {unit}"


def _number(value: float) -> str:
    return f"{value:.15g}"


def _spoken(column: str) -> str:
    return column.removesuffix("_id").replace("_", " ")


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
