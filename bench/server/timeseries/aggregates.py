"""What each aggregate means, given a bucket's partial results and the readings on either side of it."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from bench.server.timeseries.arguments import Fill
from bench.server.timeseries.buckets import Grid
from bench.server.timeseries.clock import HOUR, SECOND, instant
from bench.server.timeseries.mistakes import Mistake, suggest
from bench.server.timeseries.partials import WHOLE, Partial, Reading, Threshold
from bench.server.toolkit import short

_STEADY_DIGITS = 12


@dataclass(frozen=True)
class Bucket:
    index: int
    start: int
    end: int
    partial: Partial | None
    before: Reading | None
    """The last reading before the bucket, which may be from before the range."""
    follows: bool
    """`before` is in the range."""
    after: Reading | None
    """For an empty bucket, the next reading in the range."""


@dataclass(frozen=True)
class Aggregate:
    name: str
    compute: Callable[[Partial, Bucket], object]
    kind: Literal["level", "amount", "time", "other"]
    """A level is on the scale of the readings, so any fill suits it. An amount is only ever filled with zero."""
    needs: tuple[str, ...] = ()
    """Its optional fields of `Partial`."""
    percentile: int | None = None
    threshold: Threshold | None = None

    @property
    def sized(self) -> bool:
        """Whether it depends on the readings' unit."""
        return self.name not in ("count", "max_gap")

    def value(self, bucket: Bucket, fill: Fill) -> object:
        if bucket.partial:
            return self.compute(bucket.partial, bucket)
        if self.name == "count" or (fill == "zero" and self.kind in ("level", "amount")):
            return 0
        if self.kind != "level" or not bucket.before:
            return None
        if fill == "linear":
            return _between(bucket.before, bucket.after, (bucket.start + bucket.end) // 2) if bucket.after else None
        return bucket.before.value if fill == "previous" or self.name == "time_weighted_mean" else None


def buckets(grid: Grid, partials: Mapping[int, Partial], carried: Reading | None, *, every: bool) -> Iterator[Bucket]:
    """One series' buckets in order: every one, or only those with readings."""
    before, follows, done = carried, False, 0
    for index in [*sorted(partials), len(grid)]:
        partial = partials.get(index)
        after = Reading(partial.first_time, partial.first) if partial else None
        for empty in range(done, index) if every else ():
            yield Bucket(empty, *grid.bounds(empty), None, before, follows, after)
        if partial:
            yield Bucket(index, *grid.bounds(index), partial, before, follows, None)
            before, follows, done = Reading(partial.last_time, partial.last), True, index + 1


def longest_gap(partial: Partial, bucket: Bucket) -> tuple[int, int] | None:
    """The length and end of the longest wait for one of a bucket's readings."""
    gaps = [(partial.first_time - bucket.before.time, partial.first_time)] if bucket.before and bucket.follows else []
    if partial.gap is not None:
        gaps.append((partial.gap, partial.gap_end))
    return max(gaps, key=lambda gap: gap[0], default=None)


def _steady(value: float, scale: float) -> float:
    """Drops the digits that depend on the order in which an engine added numbers of about this size."""
    if not 0 < scale < math.inf:
        return value
    return round(value, max(0, _STEADY_DIGITS - math.ceil(math.log10(scale))))


def _between(before: Reading, after: Reading, time: int) -> float:
    return before.value + (after.value - before.value) * (time - before.time) / (after.time - before.time)


def _stddev(partial: Partial, _: Bucket) -> float | None:
    if partial.count < 2 or partial.stddev is None:
        return None
    return 0.0 if partial.low == partial.high else _steady(partial.stddev, partial.magnitude / partial.count)


def _time_weighted_mean(partial: Partial, bucket: Bucket) -> float:
    start = bucket.start if bucket.before else partial.first_time
    held = bucket.before.value if bucket.before else 0
    area = held * (partial.first_time - start) + partial.area + partial.last * (bucket.end - partial.last_time)
    return _steady(area / (bucket.end - start), max(abs(held), abs(partial.low), abs(partial.high)))


def _increase(partial: Partial, bucket: Bucket) -> float:
    """The step from the bucket before counts here, so the buckets add up to the whole range."""
    base = bucket.before.value if bucket.before and bucket.follows else partial.first
    growth = partial.last + partial.lost - (base if partial.first >= base else 0)
    return _steady(growth, max(abs(partial.lost), abs(partial.last), abs(base)))


def _max_gap(partial: Partial, bucket: Bucket) -> float | None:
    gap = longest_gap(partial, bucket)
    return gap[0] / SECOND if gap else None


def _slope(partial: Partial, _: Bucket) -> float | None:
    if partial.slope is None or partial.last_time == partial.first_time:
        return None
    return _steady(partial.slope * HOUR, (partial.high - partial.low) * HOUR / (partial.last_time - partial.first_time))


def _crossing(name: str, threshold: Threshold) -> Aggregate:
    def compute(partial: Partial, _: Bucket) -> object:
        time = partial.crossings[threshold]
        return None if time is None else instant(time)

    return Aggregate(name, compute, "time", threshold=threshold)


def _percentile(name: str, parts: int) -> Aggregate:
    def compute(partial: Partial, _: Bucket) -> float:
        below, above = partial.neighbours[parts]
        value = below + (above - below) * ((partial.count - 1) * parts % WHOLE) / WHOLE
        return below if below == above else _steady(value, max(abs(below), abs(above)))

    return Aggregate(name, compute, "level", percentile=parts)


AGGREGATES = {
    aggregate.name: aggregate
    for aggregate in (
        Aggregate("mean", lambda p, _: _steady(p.total / p.count, p.magnitude / p.count), "level"),
        Aggregate("min", lambda p, _: p.low, "level"),
        Aggregate("max", lambda p, _: p.high, "level"),
        Aggregate("sum", lambda p, _: _steady(p.total, p.magnitude), "amount"),
        Aggregate("count", lambda p, _: p.count, "amount"),
        Aggregate("stddev", _stddev, "other", ("stddev",)),
        Aggregate("first", lambda p, _: p.first, "level", ("first",)),
        Aggregate("last", lambda p, _: p.last, "level", ("last",)),
        _percentile("median", WHOLE // 2),
        Aggregate("time_weighted_mean", _time_weighted_mean, "level", ("area", "last")),
        Aggregate("increase", _increase, "amount", ("first", "last", "lost")),
        Aggregate("time_of_min", lambda p, _: instant(p.low_time), "time", ("low_time",)),
        Aggregate("time_of_max", lambda p, _: instant(p.high_time), "time", ("high_time",)),
        Aggregate("max_gap", _max_gap, "other", ("gap",)),
        Aggregate("slope", _slope, "other", ("slope",)),
    )
}
_OTHER_NAMES = {"avg": "mean", "average": "mean", "std": "stddev", "total": "sum", "twa": "time_weighted_mean"}


def aggregate_named(name: str) -> Aggregate:
    if known := AGGREGATES.get(_OTHER_NAMES.get(name, name)):
        return known
    if re.fullmatch(r"p(100|[0-9]{1,2}(\.[0-9]{1,3})?)", name):
        return _percentile(name, int(Decimal(name[1:]) * WHOLE / 100))
    if match := re.fullmatch(
        r"first_(above|below) ?\( *([-+]?(?:[0-9]{0,20}\.)?[0-9]{1,20}(?:[eE][-+]?[0-9]{1,2})?) *\)", name
    ):
        return _crossing(match[0], Threshold(">" if match[1] == "above" else "<", float(match[2])))
    choices = [*AGGREGATES, "p95", "first_above(80)", "first_below(80)"]
    advice = suggest(name, choices, f"Choose from: {', '.join(choices)}.")
    raise Mistake(f"Unknown aggregate {short(name)!r}.", advice)
