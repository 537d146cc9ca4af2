"""A question as a typed plan. Its parts apply in the order of `Plan`'s fields."""

from typing import Literal

from pydantic import AwareDatetime

from bench.core.frozen import Frozen

MINUTE, HOUR, DAY = 60, 3_600, 86_400

Kind = Literal["gauge", "counter", "state"]
PeriodKind = Literal["hours", "trailing", "days", "local_days", "weeks", "months"]
ScreenKind = Literal["hours", "weekdays", "weekends"]
CompanionRole = Literal["difference", "ratio", "correlation", "state"]


class Condition(Frozen):
    column: str
    value: str | int | bool | float


class Signal(Frozen):
    """Where one quantity's readings are stored, and what people call them."""

    table: str
    key: str
    """Empty if no column tells its series apart."""
    column: str
    noun: str
    good: Condition | None = None
    """What marks a reading of good quality, if anything does."""
    fixed: tuple[Condition, ...] = ()
    """The rest of the series key, where the table holds many quantities of each subject."""
    spelled: tuple[Condition, ...] = ()
    """As much of `fixed` as a query needs. Questions give it, since no description does."""
    nullable: bool = False
    boolean: bool = False
    copies: bool = False
    """A row may have been stored more than once."""
    time: str = "time"
    """Gold SQL is written only for this name."""
    numbered: bool = False
    """The key column holds integers."""


class Scope(Frozen):
    keys: tuple[str, ...]
    directory: str
    """The table with a row for each series."""
    attributes: tuple[Condition, ...] = ()
    """If there are any, the question names these, and the keys are what they select."""


class Period(Frozen):
    kind: PeriodKind
    start: AwareDatetime
    end: AwareDatetime
    zone: str = "UTC"

    @property
    def seconds(self) -> int:
        return int((self.end - self.start).total_seconds())


class Screen(Frozen):
    """A predicate on the time of day or week."""

    kind: ScreenKind
    hours: tuple[int, int] = (0, 24)


class Companion(Frozen):
    """A second series. A `state` is taken as of each reading; the others are paired by equal times."""

    role: CompanionRole
    signal: Signal
    key: str | None = None
    """None for each series' own key: another column of its rows, or another metric of its host."""


class Conversion(Frozen):
    unit: str
    factor: float
    offset: float = 0.0


OperatorKind = Literal[
    "convert",
    "difference",
    "rate",
    "increment",
    "counter_rate",
    "rolling_mean",
    "rolling_max",
    "trailing_mean",
    "absolute",
]


class Operator(Frozen):
    """Replaces each value of a series."""

    kind: OperatorKind
    size: int = 0
    """Readings in a rolling window, or seconds in a trailing window or in a rate's unit of time."""
    conversion: Conversion | None = None


class Threshold(Frozen):
    above: bool
    level: float | None = None
    """None for the mean of all the values."""

    @property
    def kind(self) -> str:
        return "average" if self.level is None else "level"


GroupingKind = Literal["whole", "tumbling", "sliding", "day", "week", "month", "hour", "weekday", "session", "state"]


class Grouping(Frozen):
    kind: GroupingKind
    seconds: int = 0
    """A bucket's or window's width, or the longest pause within a session."""
    step: int = 0

    @property
    def family(self) -> str:
        return "calendar" if self.kind in ("day", "week", "month", "hour", "weekday") else self.kind


AggregateKind = Literal[
    "mean",
    "min",
    "max",
    "sum",
    "count",
    "range",
    "stddev",
    "median",
    "percentile",
    "share_above",
    "first",
    "last",
    "first_time",
    "last_time",
    "peak_time",
    "span",
    "slope",
    "correlation",
    "time_weighted",
    "increase",
    "changes",
    "dwell",
]


class Aggregate(Frozen):
    kind: AggregateKind
    level: float = 0.0
    """The percent of a `percentile`, or the threshold of `share_above`."""

    @property
    def is_time(self) -> bool:
        return self.kind.endswith("_time")


FillKind = Literal["null", "zero", "previous", "linear"]
TrendKind = Literal["change", "percent_change", "moving_mean", "running_total", "share"]
RollupKind = Literal["mean", "min", "max", "median", "count"]
OrderKind = Literal["chronological", "latest", "sorted", "top", "best"]

MOVING_BUCKETS = 3


class Order(Frozen):
    kind: OrderKind
    """`latest` and `top` keep `limit` rows, and `best` keeps one row for each series."""
    descending: bool = False
    limit: int | None = None

    @property
    def by_time(self) -> bool:
        return self.kind in ("chronological", "latest")


class Plan(Frozen):
    workload: str
    signal: Signal
    kind: Kind
    unit: str | None
    """None where the series in the scope have different units."""
    scope: Scope
    period: Period
    good_only: bool = False
    screen: Screen | None = None
    companion: Companion | None = None
    operators: tuple[Operator, ...] = ()
    where: Threshold | None = None
    grouping: Grouping | None = None
    """None lists the readings themselves."""
    by: str | None = None
    """The key column or an attribute. None pools the series."""
    aggregates: tuple[Aggregate, ...] = ()
    fill: FillKind | None = None
    trend: TrendKind | None = None
    """An operator on each series of buckets."""
    having: Threshold | None = None
    rollup: RollupKind | None = None
    """A second aggregate, over the buckets."""
    order: Order | None = None

    @property
    def role(self) -> CompanionRole | None:
        return self.companion.role if self.companion else None

    @property
    def has_buckets(self) -> bool:
        """Whether the result has a column for the bucket, window, session or state, or for a reading's time."""
        return not self.rollup and (self.grouping is None or self.grouping.kind != "whole")

    @property
    def bucket_name(self) -> str:
        if self.grouping is None:
            return "time"
        names = {"tumbling": "bucket", "sliding": "window_start", "session": "session_start", "state": "state"}
        cycles = {"hour": "hour_of_day", "weekday": "day_of_week"}
        return (names | cycles).get(self.grouping.kind, f"{self.grouping.kind}_start")

    @property
    def measure_names(self) -> list[str]:
        """The result's columns other than its keys."""
        if self.rollup or self.trend:
            return [f"{self.rollup}_overall" if self.rollup else f"{self.trend}_value"]
        return self.aggregate_names or ["value"]

    @property
    def aggregate_names(self) -> list[str]:
        return [each.kind if each.is_time else f"{each.kind}_value" for each in self.aggregates]


def in_units(seconds: int) -> tuple[int, str]:
    """A length of time in the largest unit that divides it, as in 90 and "minutes"."""
    units = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second"))
    size, unit = next(each for each in units if seconds % each[0] == 0)
    return seconds // size, unit if seconds == size else f"{unit}s"
