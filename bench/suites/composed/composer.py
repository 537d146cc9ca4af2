"""Builds one plan in phases, and works out its rows along the way, since later choices depend on them."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from bench.suites.composed import meaning, truth
from bench.suites.composed.features import MOST_STEPS
from bench.suites.composed.plan import (
    DAY,
    HOUR,
    MINUTE,
    Aggregate,
    Grouping,
    GroupingKind,
    Operator,
    Order,
    Period,
    Plan,
    Screen,
    Threshold,
)
from bench.suites.composed.quantities import CONVERSIONS
from bench.suites.composed.selection import Dice, choose_period, choose_quantity, choose_scope, companions
from bench.suites.composed.steering import Choice
from bench.suites.composed.store import MICROS, Store
from bench.suites.composed.truth import Unfit, require

Item = TypeVar("Item")

_MOST_BUCKETS = 150


class Composer:
    """`compose` leaves a finished `plan` and its result in `rows`, or raises `Unfit`."""

    widths: Sequence[int] = meaning.WIDTHS

    def __init__(self, store: Store, dice: Dice) -> None:
        self.store, self.dice, self.rng = store, dice, dice.rng
        self.room = MOST_STEPS[dice.tier]
        workload = self.workload()
        self.quantity = choose_quantity(dice, store.quantities[workload])
        scope = choose_scope(dice, self.quantity)
        members = [self.quantity.members[key] for key in scope.keys]
        self.profile = store.series(self.quantity.signal, self.rng.choice(scope.keys)).profile
        units, zones = {each.unit for each in members}, {each.zone for each in members}
        # A faulty reading of a counter looks like a restart.
        qualities = ["good"] if self.quantity.kind == "counter" else ["any", "good"]
        self.plan = Plan(
            workload=workload,
            signal=self.quantity.signal,
            kind=self.quantity.kind,
            unit=units.pop() if len(units) == 1 else None,
            scope=scope,
            period=self.period(len(members), zones.pop() if len(zones) == 1 else "UTC"),
            good_only=self.quantity.signal.good is not None and dice.pick("quality", qualities) == "good",
        )

    def workload(self) -> str:
        return self.dice.pick("workload", list(self.store.quantities))

    def period(self, series: int, zone: str) -> Period:
        return choose_period(self.dice, self.profile, series, zone)

    def compose(self) -> None:
        self.screen()
        self.accompany()
        self.rows = truth.read(self.plan, self.store)
        self.operate()
        if meaning.is_comparable(self.plan):
            self.update(where=self.keep("where", "value"))
        self.group()
        if grouping := self.plan.grouping:
            self.aggregate(grouping)
            self.work_on_buckets(grouping)
            self.condense(grouping)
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

    def any_of(self, fitting: Sequence[Item]) -> Item:
        require(fitting, "no length suits the sampling period")
        return self.rng.choice(fitting)

    @property
    def pause(self) -> float:
        """The longest time between readings, in seconds."""
        return float(np.diff(self.rows["time"].to_numpy()).max()) / MICROS

    @property
    def has_gap(self) -> bool:
        long = max(4 * self.profile.period, self.plan.period.seconds / 100)
        return meaning.is_unbroken(self.plan) and self.pause >= long

    def screen(self) -> None:
        kind = self.step("screen", meaning.screens(self.plan))
        if kind == "hours":
            since = self.rng.integer(0, 15)
            self.update(screen=Screen(kind=kind, hours=(since, since + self.rng.integer(4, 10))))
        elif kind:
            self.update(screen=Screen(kind=kind))

    def accompany(self) -> None:
        plan = self.plan
        if plan.kind == "gauge" and plan.unit is not None:
            found = companions(self.store, self.store.quantities[plan.workload], self.quantity, plan.scope.keys)
            if role := self.step("companion", list(found)):
                self.update(companion=self.rng.choice(found[role]))

    def operate(self) -> None:
        while kind := self.step("operator", meaning.operators(self.plan)):
            if kind == "convert":
                operator = Operator(kind=kind, conversion=self.rng.choice(CONVERSIONS[str(self.plan.unit)]))
            elif kind == "trailing_mean":
                operator = Operator(kind=kind, size=self.any_of(meaning.widths(self.profile, 3, 24, DAY)))
            elif kind.startswith("rolling"):
                operator = Operator(kind=kind, size=self.rng.choice((3, 4, 5, 6, 10, 12)))
            else:
                operator = Operator(kind=kind, size=self.rng.choice((MINUTE, HOUR)) if kind.endswith("rate") else 0)
            self.update(operators=(*self.plan.operators, operator))
            self.rows = truth.operate(self.rows, operator)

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
        offered = meaning.groupings(self.plan)
        # Filling needs an empty bucket, which few periods have. So one with a gap is mostly put to that use.
        can_fill = "tumbling" in offered and self.dice.tier != "foundation" and self.room > 0 and self.has_gap
        to_fill = can_fill and self.rng.chance(0.7)
        names = {kind or "none": kind for kind in offered}
        kind = "tumbling" if to_fill else names[self.dice.pick("grouping", list(names))]
        if len(self.plan.scope.keys) > 1:
            self.update(by=self.owner(kind))
        if kind in ("tumbling", "sliding"):
            width = self.width(to_fill)
            sliding = Grouping(kind=kind, seconds=width * self.rng.integer(2, 4), step=width)
            self.update(grouping=sliding if kind == "sliding" else Grouping(kind=kind, seconds=width))
        elif kind:
            seconds = self.any_of(meaning.pauses(self.profile)) if kind == "session" else 0
            self.update(grouping=Grouping(kind=kind, seconds=seconds))

    def owner(self, grouping: GroupingKind | None) -> str | None:
        """The column by which several series are grouped, or None to pool them."""
        found = [self.quantity.members[key].attributes for key in self.plan.scope.keys]
        shared = [name for name in found[0] if 1 < len({each[name] for each in found}) < len(found)]
        ways: dict[str, str | None] = {"series": self.plan.signal.key}
        if meaning.is_comparable(self.plan) and grouping not in (None, "session"):
            ways["pool"] = None
            if shared:
                ways["attribute"] = self.rng.choice(shared)
        return ways[self.dice.pick("by", list(ways))]

    def width(self, to_fill: bool) -> int:
        """Of buckets that divide the period, and are not too many."""
        length = self.plan.period.seconds
        most = _MOST_BUCKETS // (len(set(truth.owners(self.plan, self.store))) if self.plan.by else 1)
        usual = meaning.widths(self.profile, 2, 2_000, length // 4, self.widths)
        fitting = [each for each in usual if length % each == 0 and length <= each * most]
        return self.any_of([each for each in fitting if to_fill and 2 * each <= self.pause] or fitting)

    def aggregate(self, grouping: Grouping) -> None:
        offered = meaning.aggregates(self.plan, grouping, uneven=self.has_gap or not self.profile.regular)
        # Most later steps work on a single measure.
        several = self.rng.chance(0.15 if self.room and self.dice.tier != "foundation" else 0.4)
        chosen = []
        for _ in range(min(len(offered), self.rng.choice((2, 2, 3)) if several else 1)):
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

    def work_on_buckets(self, grouping: Grouping) -> None:
        """Fill, and then a trend, for which the bucket before must never be missing."""
        first, *others = self.plan.aggregates
        if others or first.is_time or grouping.kind not in ("tumbling", "day"):
            return
        buckets = round(self.plan.period.seconds / (grouping.seconds or DAY))
        if len(self.rows) < buckets * self.rows["owner"].nunique():
            fill = self.step("fill", meaning.fills(self.plan)) if grouping.kind == "tumbling" else None
            if fill is None:
                return
            self.update(fill=fill)
            self.rows = truth.fill(self.rows, self.plan, grouping)
        if self.plan.fill != "null" and buckets >= 5 and (trend := self.step("trend", meaning.trends(self.plan))):
            self.update(trend=trend)
            self.rows = truth.trend(self.rows, self.plan)

    def condense(self, grouping: Grouping) -> None:
        """A predicate on the aggregates, and then a second aggregate."""
        if len(self.rows) < 4 or not meaning.can_compare_results(self.plan):
            return
        column, owners = self.plan.measure_names[0], self.rows["owner"].nunique()
        if self.plan.unit is not None:
            self.update(having=self.keep("having", column))
        if rollup := self.step("rollup", meaning.rollups(self.plan, grouping)):
            require(self.rows["owner"].nunique() == owners, "a series has no bucket left")
            self.update(rollup=rollup)
            self.rows = truth.roll_up(self.rows, column, self.plan)

    def order(self) -> None:
        if kind := self.dice.pick("order", meaning.orders(self.plan, len(self.rows))):
            limits = [each for each in (1, 3, 5, 10) if each < len(self.rows)]
            limit = self.rng.choice(limits) if kind in ("top", "latest") else None
            order = Order(kind=kind, descending=self.rng.chance(0.2 if kind == "chronological" else 0.7), limit=limit)
            self.update(order=order)
            self.rows = truth.arrange(self.rows, self.plan.measure_names[0], order)
