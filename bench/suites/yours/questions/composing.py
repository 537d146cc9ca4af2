"""The composer, set to work on the user's series. Only plans with one row are kept, so that an answer can be typed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

import numpy as np

from bench.core.rng import Rng
from bench.scoring.task import Task
from bench.suites.composed import meaning, truth
from bench.suites.composed.composer import Composer
from bench.suites.composed.features import FEATURES, TIERS, features
from bench.suites.composed.plan import DAY, HOUR, MINUTE, Condition, Order, Period, PeriodKind, Signal
from bench.suites.composed.quantities import Member, Quantity
from bench.suites.composed.selection import FEWEST_READINGS, LENGTHS, MOST_READINGS, Dice, opening
from bench.suites.composed.steering import Chooser, Steering
from bench.suites.composed.store import MICROS, Profile, Series, Store, instant, micros
from bench.suites.composed.truth import Unfit, require
from bench.suites.yours.questions import WORKLOAD
from bench.suites.yours.questions.sampling import Stretch, quantile
from bench.suites.yours.questions.spelling import UNSPELLED
from bench.suites.yours.questions.typed import typed_task

_STEERED_TRIES, _MOST_TRIES = 30, 300
_NAMELESS = ("value", "val", "reading", "measurement")
"""Such a column may hold another quantity in each series."""
_LENGTHS: dict[PeriodKind, list[int]] = {
    # Also for series that are much faster or slower than the generated ones.
    "hours": [*(minutes * MINUTE for minutes in (1, 2, 5, 10, 20, 30, 60, 120)), *LENGTHS["hours"]],
    "trailing": LENGTHS["trailing"],
    "days": [*LENGTHS["days"], *(days * DAY for days in (30, 60, 90, 180, 360, 720, 1_800, 3_600))],
    "weeks": [*LENGTHS["weeks"], *(weeks * 7 * DAY for weeks in (13, 26, 52))],
}


class _Series(Series):
    @cached_property
    def profile(self) -> Profile:
        """Readings may be less than a second apart."""
        pauses = np.diff(self.times) / MICROS
        low, usual, high = (quantile(pauses, percent) for percent in (5, 50, 98))
        regular = low >= 0.95 * usual and high <= 1.05 * usual
        return Profile(usual, regular, (), -(-int(self.times[0]) // MICROS), int(self.times[-1]) // MICROS)


class _Store(Store):
    def __init__(self, stretches: Sequence[Stretch]) -> None:
        alike: dict[object, list[Stretch]] = {}
        for each in stretches:
            # The composer keeps a series' times under the name `time`, so it cannot keep readings there.
            if np.ptp(each.values) > 0 and each.column.name != "time":
                alone = each.column.name in _NAMELESS and not each.column.unit
                alike.setdefault((_signal(each), each.kind, alone and each.name), []).append(each)
        self._sampled: dict[tuple[Signal, str], Series] = {}
        self.quantities = {WORKLOAD: [self._quantity(members) for members in alike.values()]}

    def series(self, signal: Signal, key: str) -> Series:
        return self._sampled[signal, key]

    def _quantity(self, stretches: Sequence[Stretch]) -> Quantity:
        flaws = {
            "nullable": any(each.nullable for each in stretches),
            "copies": any(each.repeats for each in stretches),
        }
        signal, members = _signal(stretches[0]).model_copy(update=flaws), {}
        for each in stretches:
            key = str(each.key.get(signal.key, ""))
            members[key] = Member(f"{signal.table} {key}", each.column.unit, "UTC", {})
            self._sampled[signal, key] = _Series(each.times, {"time": each.times, signal.column: each.values}, {})
        return Quantity(signal, stretches[0].kind, members, directory="")


def _signal(stretch: Stretch) -> Signal:
    """The first key column that can name a subject tells series apart, and the others pick the quantity."""
    table, column = stretch.table, stretch.column
    key = next((name for name in table.series_key if table.column(name).type in ("string", "int")), "")
    fixed = tuple(Condition(column=name, value=value) for name, value in stretch.key.items() if name != key)
    return Signal(
        table=table.name,
        key=key,
        column=column.name,
        noun=column.name,
        fixed=fixed,
        spelled=fixed,
        boolean=column.type == "bool",
        time=str(table.time_column),
        numbered=bool(key) and table.column(key).type == "int",
    )


class _Composer(Composer):
    widths = (1, 2, 5, 10, 15, 30, MINUTE, 2 * MINUTE, 5 * MINUTE, *meaning.WIDTHS, 10 * DAY, 30 * DAY, 90 * DAY)

    def workload(self) -> str:
        return WORKLOAD

    def period(self, series: int, zone: str) -> Period:
        profile = self.profile
        shortest = FEWEST_READINGS * profile.period
        longest = min(MOST_READINGS * profile.period / series, profile.end - profile.start - 1)
        fitting = {
            kind: [each for each in offered if shortest <= each <= longest] for kind, offered in _LENGTHS.items()
        }
        kind = self.dice.pick("period", [kind for kind, lengths in fitting.items() if lengths])
        length = self.rng.choice(fitting[kind])
        begin = instant(self.rng.integer(profile.start, profile.end - length) * MICROS)
        start = begin.replace(second=0) if length < 3 * HOUR else opening(kind, begin)
        return Period(kind=kind, start=start, end=start + timedelta(seconds=length))

    def accompany(self) -> None:
        """Truth is drawn from the sample, so the sample must hold the whole period of each series."""
        super().accompany()
        plan = self.plan
        for signal in (plan.signal, *([plan.companion.signal] if plan.companion else [])):
            for key in plan.scope.keys:
                times = self.store.series(signal, key).times
                require(times[0] <= micros(plan.period.start) and micros(plan.period.end) <= times[-1], "not sampled")

    def order(self) -> None:
        plan = self.plan
        require(len(self.rows) > 1 or plan.having or not plan.has_buckets, "the grouping makes only one group")
        if len(self.rows) > 1:
            kinds = [each for each in meaning.orders(plan, len(self.rows)) if each in ("top", "latest")]
            order = Order(kind=self.dice.pick("order", kinds), descending=self.rng.chance(0.7), limit=1)
            self.update(order=order)
            self.rows = truth.arrange(self.rows, plan.measure_names[0], order)


def composed_tasks(stretches: Sequence[Stretch], seed: int, count: int) -> Iterator[Task]:
    """The tiers take turns. There are fewer than `count` if the data allows no more."""
    store = _Store(stretches)
    several = any(len(quantity.members) > 1 for quantity in store.quantities[WORKLOAD])
    without = UNSPELLED | {"scope:attributes", *([] if several else ["scope:several"])}
    steering, asked = Steering([name for name in FEATURES if name not in without]), set[str]()
    for number in range(count):
        dice = Dice(Rng(seed, "composed", number), steering, TIERS[number % len(TIERS)], without)
        for tries in range(_MOST_TRIES):
            try:
                # Steering insists on what is rare, which this data may not allow at all.
                composer = _Composer(store, dice if tries < _STEERED_TRIES else replace(dice, chooser=Chooser()))
                composer.compose()
                task = typed_task(composer.plan, composer.rows, store)
                require(task.id not in asked, "the question has been asked")
                break
            except Unfit:
                continue
        else:
            return
        asked.add(task.id)
        steering.record(features(composer.plan))
        yield task
