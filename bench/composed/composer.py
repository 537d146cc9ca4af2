"""Builds one plan in phases. Each phase sees the plan so far and its rows, and offers only what suits them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.composed import truth
from bench.composed.features import MOST_STEPS
from bench.composed.plan import (
    DAY,
    HOUR,
    MINUTE,
    Aggregate,
    AggregateKind,
    FillKind,
    Grouping,
    GroupingKind,
    Operator,
    OperatorKind,
    Order,
    OrderKind,
    Plan,
    RollupKind,
    Screen,
    Threshold,
    TrendKind,
)
from bench.composed.quantities import CONVERSIONS
from bench.composed.selection import Choice, Dice, choose_period, choose_quantity, choose_scope, companions
from bench.composed.store import MICROS, Store
from bench.composed.truth import Unfit, require

_MOST_BUCKETS = 150
_WIDTHS = [minutes * MINUTE for minutes in (10, 15, 20, 30, 45, 90)]
_WIDTHS += [hours * HOUR for hours in (1, 2, 3, 4, 5, 6, 8, 12, 36, 48, 72, 168)]
_PAUSES = [minutes * MINUTE for minutes in (3, 5, 8, 12, 20, 40, 45, 75, 90, 150)]

_FOLLOWERS: dict[str, list[OperatorKind]] = {
    # What may come after a kind of series or an operator.
    "gauge": ["difference", "rate", "rolling_mean", "rolling_max", "trailing_mean"],
    "counter": ["increment", "counter_rate"],
    "difference": ["absolute", "rolling_mean"],
    "rate": ["absolute", "rolling_mean", "rolling_max"],
    "counter_rate": ["rolling_mean", "rolling_max", "trailing_mean"],
    "rolling_mean": ["difference", "rate"],
    "trailing_mean": ["difference"],
    "absolute": ["rolling_mean"],
}
_SPREAD: list[AggregateKind] = ["mean", "min", "max", "range", "stddev", "median", "percentile"]


class Composer:
    """`compose` leaves a finished `plan` and its result in `rows`, or raises `Unfit`."""

    def __init__(self, store: Store, dice: Dice) -> None:
        self.store, self.dice, self.rng = store, dice, dice.rng
        self.room = MOST_STEPS[dice.tier]
        workload = dice.pick("workload", list(store.quantities))
        self.quantity = choose_quantity(dice, store.quantities[workload])
        scope = choose_scope(dice, self.quantity)
        members = [self.quantity.members[key] for key in scope.keys]
        self.profile = store.series(self.quantity.signal, self.rng.choice(scope.keys)).profile
        units, zones = {each.unit for each in members}, {each.zone for each in members}
        self.plan = Plan(
            workload=workload,
            signal=self.quantity.signal,
            kind=self.quantity.kind,
            unit=units.pop() if len(units) == 1 else None,
            scope=scope,
            period=choose_period(dice, self.profile, len(members), zones.pop() if len(zones) == 1 else "UTC"),
            # A faulty reading of a counter looks like a restart.
            good_only=dice.pick("quality", ["good"] if self.quantity.kind == "counter" else ["any", "good"]) == "good",
        )

    def compose(self) -> None:
        self.screen()
        self.accompany()
        self.rows = truth.read(self.plan, self.store)
        self.operate()
        if self.is_measure and self.plan.unit is not None and not self.has_role("correlation"):
            self.update(where=self.keep("where", "value"))
        self.group()
        if grouping := self.plan.grouping:
            self.aggregate(grouping)
            if not self.plan.aggregates[0].is_time:
                self.fill(grouping)
                self.refine(grouping)
        else:
            self.rows = truth.listing(self.rows)
        self.order()

    def update(self, **parts: object) -> None:
        self.plan = self.plan.model_copy(update=parts)

    def step(self, axis: str, choices: Sequence[Choice]) -> Choice | None:
        """An optional part, if the tier has room for another."""
        choice = self.dice.pick(axis, [None, *choices]) if self.room else None
        self.room -= choice is not None
        return choice

    def has_role(self, *roles: str) -> bool:
        return self.plan.companion is not None and self.plan.companion.role in roles

    @property
    def is_measure(self) -> bool:
        """Whether the values have a meaningful mean, as a state's codes and a counter's totals have not."""
        return self.plan.kind == "gauge" or any(not each.conversion for each in self.plan.operators)

    @property
    def is_unbroken(self) -> bool:
        """Whether neighbouring rows are still neighbours in time."""
        return not (self.plan.screen or self.plan.where)

    def screen(self) -> None:
        days = self.plan.period.seconds / DAY
        if self.plan.kind == "gauge" and days >= 2:
            kind = self.step("screen", ["hours", "weekdays", "weekends"] if days >= 7 else ["hours"])
            if kind == "hours":
                since = self.rng.integer(0, 15)
                self.update(screen=Screen(kind="hours", hours=(since, since + self.rng.integer(4, 10))))
            elif kind:
                self.update(screen=Screen.model_validate({"kind": kind}))

    def accompany(self) -> None:
        plan = self.plan
        if plan.kind == "gauge" and plan.unit is not None:
            found = companions(self.store, self.store.quantities[plan.workload], self.quantity, plan.scope.keys)
            if role := self.step("companion", list(found)):
                self.update(companion=self.rng.choice(found[role]))

    def operate(self) -> None:
        plan, rng = self.plan, self.rng
        if plan.kind == "state" or self.has_role("correlation"):
            return
        conversions = () if plan.companion else CONVERSIONS.get(plan.unit or "", ())
        first = _FOLLOWERS[plan.kind] if self.is_unbroken else []
        offered: list[OperatorKind] = [*first, "convert"] if conversions else first
        while kind := self.step("operator", [each for each in offered if each not in self.operators]):
            if kind == "convert":
                operator = Operator(kind=kind, conversion=rng.choice(conversions))
            elif kind == "trailing_mean":
                operator = Operator(kind=kind, size=rng.choice(self.widths(3, 24, DAY)))
            elif kind.startswith("rolling"):
                operator = Operator(kind=kind, size=rng.choice((3, 4, 5, 6, 10, 12)))
            else:
                operator = Operator(kind=kind, size=rng.choice((MINUTE, HOUR)) if kind.endswith("rate") else 0)
            self.update(operators=(*self.plan.operators, operator))
            self.rows = truth.operate(self.rows, operator)
            offered = first if kind == "convert" else _FOLLOWERS.get(kind, []) if len(self.operators) < 2 else []

    @property
    def operators(self) -> list[OperatorKind]:
        return [each.kind for each in self.plan.operators]

    def widths(self, fewest: int, most: int, longest: int) -> list[int]:
        """The usual lengths of time that hold this many readings."""
        period = self.profile.period
        fitting = [each for each in _WIDTHS if fewest * period <= each <= min(most * period, longest)]
        require(fitting, "no length suits the sampling period")
        return fitting

    def keep(self, axis: str, column: str) -> Threshold | None:
        kind = self.step(axis, ["level", "average"])
        if kind is None:
            return None
        level = self.level(self.rows[column].to_numpy()) if kind == "level" else None
        threshold = Threshold(above=self.rng.chance(0.7), level=level)
        self.rows = truth.keep(self.rows, column, threshold)
        return threshold

    def level(self, values: NDArray[Any]) -> float:
        """The roundest number that has a good share of the values on each side, and none on it."""
        ordered = np.sort(values)
        low, high = (float(ordered[len(ordered) * percent // 100]) for percent in (15, 85))
        target, clear = self.rng.uniform(low, high), truth.margin(values)
        for places in range(-9, 6):
            for level in (round(target, places), round(target * 2, places) / 2):
                if low < level < high and np.abs(ordered - level).min() > clear:
                    return level + 0.0
        raise Unfit("no threshold is clear of the values")

    def group(self) -> None:
        plan, rng, length = self.plan, self.rng, self.plan.period.seconds
        several = len(plan.scope.keys) > 1
        kind = self.dice.pick("grouping", self.groupings())
        ways = ["series"]
        # Readings of different series can be pooled only if they are in one unit, and their order does not matter.
        if self.is_measure and plan.unit is not None and kind not in ("none", "session"):
            ways += [] if self.has_role("correlation") else ["pool", *(["attribute"] if self.attributes() else [])]
        way = self.dice.pick("by", ways) if several else "pool"
        self.update(
            by=rng.choice(self.attributes()) if way == "attribute" else plan.signal.key if way == "series" else None
        )
        most = _MOST_BUCKETS // (len(set(truth.owners(self.plan, self.store))) if self.plan.by else 1)
        seconds = step = 0
        if kind in ("tumbling", "sliding"):
            fitting = [
                each for each in self.widths(2, 2_000, length // 4) if not length % each and length <= each * most
            ]
            require(fitting, "no bucket suits the period")
            # A bucket that fits twice into a pause is sure to be empty, which is what filling needs.
            pause = self.rows["time"].diff().max() / MICROS
            seconds = rng.choice([each for each in fitting if kind == "tumbling" and 2 * each <= pause] or fitting)
            if kind == "sliding":
                step, seconds = seconds, seconds * rng.integer(2, 4)
        elif kind == "session":
            period, regular = self.profile.period, self.profile.regular
            fitting = [each for each in _PAUSES if 1.2 * period < each < 8 * period and (each % period or not regular)]
            require(fitting, "no pause suits the sampling period")
            seconds = rng.choice(fitting)
        self.update(
            grouping=None
            if kind == "none"
            else Grouping.model_validate({"kind": kind, "seconds": seconds, "step": step})
        )

    def attributes(self) -> list[str]:
        """Those that put the scope's series into several groups, of which some have several series."""
        found = [self.quantity.members[key].attributes for key in self.plan.scope.keys]
        return [name for name in found[0] if 1 < len({each[name] for each in found}) < len(found)]

    def groupings(self) -> list[GroupingKind | str]:
        plan, period = self.plan, self.plan.period
        if self.has_role("state"):
            return ["state"]
        days, in_utc = round(period.seconds / DAY), period.zone == "UTC"
        dated = period.kind not in ("hours", "trailing")
        cyclic = dated and self.is_measure
        suits = {
            "none": in_utc and self.is_measure and not self.has_role("correlation"),
            "whole": True,
            "tumbling": in_utc and not plan.screen,
            "sliding": in_utc and not plan.screen,
            "day": dated and days >= 3,
            "week": period.kind == "weeks",
            "month": period.kind == "months" and days > 31,
            "hour": cyclic and days >= 3,
            "weekday": cyclic and days >= 10,
            "session": in_utc and plan.where is not None and not plan.screen,
            "state": plan.kind == "state",
        }
        return [kind for kind, suited in suits.items() if suited]

    def aggregates(self, grouping: Grouping) -> list[AggregateKind]:
        plan = self.plan
        if self.has_role("correlation"):
            return ["correlation"]
        if not self.is_measure:
            if plan.kind == "counter":
                return ["increase", "first", "last"]
            return ["dwell"] if grouping.kind == "state" else ["changes", "last", "count"]
        kinds: list[AggregateKind] = [*_SPREAD]
        kinds += ["sum"] if self.operators[-1:] == ["increment"] else []
        kinds += ["count"] if plan.where or not self.profile.regular else []
        kinds += ["share_above"] if not plan.where and plan.unit is not None else []
        one_series = len(plan.scope.keys) == 1 or plan.by == plan.signal.key
        if one_series and grouping.kind not in ("hour", "weekday", "state"):
            kinds += ["span"] if grouping.kind == "session" else ["first", "last"]
            if self.is_unbroken:
                kinds += ["slope", "time_weighted"] if plan.good_only or not self.profile.regular else ["slope"]
            if plan.period.zone == "UTC":
                kinds += ["peak_time"] if "rolling_max" not in self.operators else []
                kinds += ["last_time", *(["first_time"] if grouping.kind != "session" else [])] if plan.where else []
        return kinds

    def aggregate(self, grouping: Grouping) -> None:
        offered, chosen = self.aggregates(grouping), []
        for _ in range(min(len(offered), self.rng.choice((1, 1, 1, 1, 2, 2, 3)))):
            kind = self.dice.pick("aggregate", offered)
            offered.remove(kind)
            level = 0.0
            if kind == "percentile":
                level = self.rng.choice((5, 10, 25, 75, 90, 95, 99))
            elif kind == "share_above":
                level = self.level(self.rows["value"].to_numpy())
            chosen.append(Aggregate(kind=kind, level=level))
        self.update(aggregates=tuple(sorted(chosen, key=lambda each: each.is_time)))
        self.rows = truth.summarise(self.rows, self.plan, grouping, self.store)

    def lacks_buckets(self, grouping: Grouping) -> bool:
        return len(self.rows) < self.rows["owner"].nunique() * truth.bucket_count(self.plan, grouping)

    def fill(self, grouping: Grouping) -> None:
        plan = self.plan
        if grouping.kind != "tumbling" or len(plan.aggregates) > 1 or not self.lacks_buckets(grouping):
            return
        kinds: list[FillKind] = ["null"]
        if plan.aggregates[0].kind in ("count", "sum"):
            kinds.append("zero")
        elif not plan.where and plan.aggregates[0].kind not in ("increase", "changes"):
            kinds += ["previous", "linear"] if plan.kind == "gauge" else ["previous"]
        if kind := self.step("fill", kinds):
            self.update(fill=kind)
            self.rows = truth.fill(self.rows, self.plan, grouping)

    def refine(self, grouping: Grouping) -> None:
        """The steps that work on the aggregates."""
        plan, aggregate = self.plan, self.plan.aggregates[0].kind
        if plan.fill == "null" or len(self.rows) < 4 or (plan.kind == "state" and aggregate == "last"):
            return
        single = len(plan.aggregates) == 1
        if single and grouping.kind in ("tumbling", "day") and not self.lacks_buckets(grouping):
            trends: list[TrendKind] = ["change", "percent_change", "moving_mean"]
            trends += ["running_total", "share"] if aggregate in ("count", "sum", "increase", "changes") else []
            if truth.bucket_count(plan, grouping) >= 5 and (trend := self.step("trend", trends)):
                self.update(trend=trend)
                self.rows = truth.trend(self.rows, self.plan)
        column, owners = self.plan.measure_names[0], self.rows["owner"].nunique()
        if plan.unit is not None:
            self.update(having=self.keep("having", column))
        if single and grouping.kind not in ("whole", "state") and not (self.plan.trend and self.plan.having):
            kinds: list[RollupKind] = ["mean", "median", "min", "max"]
            kinds = (
                ["count"] if self.plan.having or aggregate == "last" else [each for each in kinds if each != aggregate]
            )
            if (self.plan.having or aggregate != "last") and (rollup := self.step("rollup", kinds)):
                require(self.rows["owner"].nunique() == owners, "a series has no bucket left")
                self.update(rollup=rollup)
                self.rows = truth.roll_up(self.rows, column, self.plan)

    def order(self) -> None:
        plan, count = self.plan, len(self.rows)
        grouping = plan.grouping.kind if plan.grouping else "none"
        in_time = plan.has_buckets and not plan.by and grouping not in ("hour", "weekday", "state")
        rankable = plan.fill is None or plan.trend or plan.rollup
        rankable = rankable and not (plan.aggregates and plan.aggregates[0].is_time)
        suits: dict[OrderKind | None, object] = {
            None: plan.grouping,
            "chronological": in_time and plan.grouping and count > 2,
            "latest": in_time and (plan.where or plan.having) and count > 2,
            "sorted": rankable and plan.unit is not None and 2 < count <= 30,
            "top": rankable and plan.unit is not None and count > 1,
            "best": rankable and plan.by and plan.has_buckets and self.rows["owner"].nunique() > 1,
        }
        kind = self.dice.pick("order", [kind for kind, suited in suits.items() if suited])
        if kind:
            limits = [each for each in (1, 3, 5, 10) if each < count]
            limit = self.rng.choice(limits) if kind in ("top", "latest") else None
            order = Order(kind=kind, descending=self.rng.chance(0.2 if kind == "chronological" else 0.7), limit=limit)
            self.update(order=order)
            self.rows = truth.arrange(self.rows, plan.measure_names[0], order)
