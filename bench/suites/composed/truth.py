"""A plan's result, worked out with pandas and no engine.

Readings are a frame of `series` (a position in the scope), `time` (microseconds since 1970) and `value`, sorted by
series and time. A summary has `owner` (a position in `owners`), `bucket`, and a column for each measure.
Each step raises `Unfit` where a careful reader could come to another answer.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.suites.composed.plan import (
    DAY,
    HOUR,
    MOVING_BUCKETS,
    Aggregate,
    Companion,
    Grouping,
    Operator,
    Order,
    Plan,
    Threshold,
)
from bench.suites.composed.store import MICROS, Store, micros

MARGIN = 3e-5
"""Values closer than this share of their column's largest count as tied. It is above every tolerance."""

Times = NDArray[np.int64]


class Unfit(Exception):
    """The plan makes no sound question on this data."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unfit(otherwise)


def margin(values: NDArray[Any]) -> float:
    return MARGIN * float(np.abs(values).max()) + 1e-9


def owners(plan: Plan, store: Store) -> list[str]:
    """For each series in the scope, its key or the attribute that it is grouped by."""
    if plan.by in (None, plan.signal.key):
        return list(plan.scope.keys)
    return [store.series(plan.signal, key).attributes[str(plan.by)] for key in plan.scope.keys]


def read(plan: Plan, store: Store) -> pd.DataFrame:
    """The readings in the scope and period that pass the screen, with their companion."""
    start, end = micros(plan.period.start), micros(plan.period.end)
    parts = [store.series(plan.signal, key).between(start, end) for key in plan.scope.keys]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    time, times = columns["time"], [part["time"] for part in parts]
    readings = {
        "series": np.repeat(np.arange(len(parts)), list(map(len, times))),
        "time": time,
        "value": columns[plan.signal.column].astype(np.float64),
    }
    kept = ~np.isnan(readings["value"])
    if plan.good_only and (good := plan.signal.good):
        kept &= columns[good.column] == good.value
    if screen := plan.screen:
        if screen.kind == "hours":
            hours = _calendar(time, "hour", plan.period.zone)
            passes = (hours >= screen.hours[0]) & (hours < screen.hours[1])
        else:
            passes = (_calendar(time, "weekday", plan.period.zone) <= 5) == (screen.kind == "weekdays")
        kept &= passes
    if companion := plan.companion:
        other = np.concatenate(
            [_accompany(plan, companion, store, *each) for each in zip(plan.scope.keys, times, strict=True)]
        )
        require(pd.notna(other[kept]).sum() >= 0.9 * kept.sum(), "the series are not aligned")
        kept &= pd.notna(other)
        if companion.role == "ratio":
            require((other[kept] > 0.01).all(), "a ratio's divisor is near zero")
            readings["value"] = readings["value"] / np.where(kept, other, 1.0)
        elif companion.role == "difference":
            readings["value"] = readings["value"] - other
        else:
            readings["other"] = other
    return _whole_scope(pd.DataFrame({name: values[kept] for name, values in readings.items()}), len(parts))


def _accompany(plan: Plan, companion: Companion, store: Store, key: str, time: Times) -> NDArray[Any]:
    other = store.series(companion.signal, companion.key or key)
    latest = np.searchsorted(other.times, time, side="right") - 1
    found = latest >= 0 if companion.role == "state" else other.times[latest] == time
    if plan.good_only and companion.role != "state" and (good := companion.signal.good):
        found &= other.columns[good.column][latest] == good.value
    return np.where(found, other.columns[companion.signal.column][latest], np.nan)


def _series_count(readings: pd.DataFrame) -> int:
    return int(readings["series"].iloc[-1]) + 1


def _whole_scope(readings: pd.DataFrame, series: int) -> pd.DataFrame:
    """Whether a series with nothing to show gets a row would be a matter of taste."""
    counts = np.bincount(readings["series"].to_numpy(), minlength=series)
    require(counts.min() >= 2, "a series has too few readings")
    return readings


def operate(readings: pd.DataFrame, operator: Operator) -> pd.DataFrame:
    value, kind = readings["value"], operator.kind
    if operator.conversion:
        return readings.assign(value=value * operator.conversion.factor + operator.conversion.offset)
    if kind == "absolute":
        require((value < 0).any(), "nothing is negative")
        return readings.assign(value=value.abs())
    if kind in ("rolling_mean", "rolling_max", "trailing_mean"):
        ends = np.flatnonzero(np.diff(readings["series"].to_numpy())) + 1
        parts = zip(np.split(readings["time"].to_numpy(), ends), np.split(value.to_numpy(), ends), strict=True)
        return readings.assign(value=np.concatenate([_roll(times, values, operator) for times, values in parts]))
    step = value.diff()
    if kind in ("increment", "counter_rate"):
        step = step.where(step >= 0, value)
    if operator.size:
        step = step / (readings["time"].diff() / MICROS) * operator.size
    return _whole_scope(readings.assign(value=step)[readings["series"].diff() == 0], _series_count(readings))


def _roll(times: Times, values: NDArray[np.float64], operator: Operator) -> NDArray[Any]:
    if operator.kind == "trailing_mean":
        timed = pd.Series(values, index=times.astype("datetime64[us]"))
        return timed.rolling(pd.Timedelta(seconds=operator.size), closed="both").mean().to_numpy()
    window = pd.Series(values).rolling(operator.size, min_periods=1)
    return (window.max() if operator.kind == "rolling_max" else window.mean()).to_numpy()


def keep(frame: pd.DataFrame, column: str, threshold: Threshold) -> pd.DataFrame:
    values = frame[column].to_numpy()
    level = values.mean() if threshold.level is None else threshold.level
    require(np.abs(values - level).min() > margin(values), "a value sits on the threshold")
    kept: pd.DataFrame = frame[values > level if threshold.above else values < level]
    if "series" in frame:
        return _whole_scope(kept, _series_count(frame))
    require(len(kept), "no row passes the threshold")
    return kept


def listing(readings: pd.DataFrame) -> pd.DataFrame:
    return readings.rename(columns={"series": "owner", "time": "bucket"})


def summarise(readings: pd.DataFrame, plan: Plan, grouping: Grouping, store: Store) -> pd.DataFrame:
    names = owners(plan, store)
    owner_of = np.array([names.index(name) if plan.by else 0 for name in names])
    rows, buckets = _label(readings, plan, grouping)
    columns = {str(name): values.to_numpy()[rows] for name, values in readings.items()}
    owner = owner_of[columns["series"]]
    bucket_codes, bucket_labels = pd.factorize(buckets, sort=True)
    group, labels = pd.factorize(owner * len(bucket_labels) + bucket_codes, sort=True)
    summary = {"owner": labels // len(bucket_labels), "bucket": bucket_labels[labels % len(bucket_labels)]}
    groups = _Groups(columns, group)
    for aggregate, name in zip(plan.aggregates, plan.aggregate_names, strict=True):
        summary[name] = groups.aggregate(aggregate)
        require(np.isfinite(summary[name]).all(), "a group has too few readings")
    return pd.DataFrame(summary)


def _label(readings: pd.DataFrame, plan: Plan, grouping: Grouping) -> tuple[NDArray[Any] | slice, NDArray[Any]]:
    """Which readings count, and the bucket of each. Sliding windows count a reading several times."""
    time, start = readings["time"].to_numpy(), micros(plan.period.start)
    width, every = grouping.seconds * MICROS, slice(None)
    match grouping.kind:
        case "whole":
            return every, np.zeros_like(time)
        case "tumbling":
            return every, time - (time - start) % width
        case "state":
            return every, readings["other" if plan.companion else "value"].to_numpy()
        case "session":
            pause = np.where(readings["series"].diff() == 0, readings["time"].diff(), np.inf)
            require((pause != width).all(), "a pause sits on the limit")
            opens = pause > width
            return every, time[opens][opens.cumsum() - 1]
        case "sliding":
            step = grouping.step * MICROS
            starts = (time - (time - start) % step)[:, None] - np.arange(0, width, step)
            rows, windows = np.nonzero((starts >= start) & (starts + width <= micros(plan.period.end)))
            return rows, starts[rows, windows]
    return every, _calendar(time, grouping.kind, plan.period.zone)


def _calendar(time: Times, part: str, zone: str) -> Times:
    """The local hour or weekday, or the local midnight that opens the day, week or month, as if it were in UTC."""
    if zone != "UTC":
        local = pd.DatetimeIndex(time.astype("datetime64[us]"), tz="UTC").tz_convert(zone).tz_localize(None)
        time = local.to_numpy().astype(np.int64)
    if part == "hour":
        return time // (HOUR * MICROS) % 24
    if part == "month":
        return time.astype("datetime64[us]").astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
    days = time // (DAY * MICROS)
    since_monday = (days + 3) % 7  # 1970 began on a Thursday.
    if part == "weekday":
        return since_monday + 1
    return (days - since_monday if part == "week" else days) * DAY * MICROS


class _Groups:
    """Readings in groups numbered from 0. Within a group that is of one series, they are in order of time."""

    def __init__(self, columns: dict[str, NDArray[Any]], group: NDArray[Any]) -> None:
        self.columns = columns
        self.group = group
        self.grouper: Any = pd.Categorical.from_codes(group, categories=pd.RangeIndex(group.max() + 1))
        self.value: NDArray[np.float64] = columns["value"]
        self.time: Times = columns["time"]
        self.values = self.of(self.value)

    def of(self, values: Any) -> Any:
        return pd.Series(values).groupby(self.grouper, observed=False)

    def aggregate(self, aggregate: Aggregate) -> NDArray[Any]:
        values = self.values
        special: dict[str, Callable[[], Any]] = {
            "range": lambda: values.max() - values.min(),
            "stddev": values.std,
            "percentile": lambda: values.quantile(aggregate.level / 100),
            "share_above": lambda: self.of(self.value > aggregate.level).mean() * 100,
            "first_time": lambda: self.of(self.time).min(),
            "last_time": lambda: self.of(self.time).max(),
            "span": lambda: (self.of(self.time).max() - self.of(self.time).min()) / MICROS,
            "changes": lambda: self.of(values.diff().abs() > 0).sum(),
            "peak_time": self.peak_time,
            "slope": self.slope,
            "correlation": self.correlation,
            "time_weighted": self.time_weighted,
            "increase": self.increase,
            "dwell": self.dwell,
        }
        result = special[aggregate.kind]() if aggregate.kind in special else values.agg(aggregate.kind)
        return np.asarray(result)

    def centred(self, values: NDArray[Any]) -> NDArray[Any]:
        centred: NDArray[Any] = values - self.of(values).mean().to_numpy()[self.group]
        return centred

    def peak_time(self) -> Any:
        near_peak = self.value >= self.values.max().to_numpy()[self.group] - margin(self.value)
        require(near_peak.sum() == self.group.max() + 1, "a peak is tied")
        return self.of(np.where(near_peak, self.time, 0)).max()

    def slope(self) -> Any:
        hours = self.centred((self.time - self.time[0]) / (HOUR * MICROS))
        require(self.values.count().min() >= 3, "a group has too few readings")
        return self.of(hours * self.centred(self.value)).sum() / self.of(hours * hours).sum()

    def correlation(self) -> Any:
        x, y = self.centred(self.value), self.centred(self.columns["other"].astype(np.float64))
        spread_x, spread_y = self.of(x * x).sum(), self.of(y * y).sum()
        require(min(spread_x.min(), spread_y.min()) > 1e-4, "a series is constant in a group")
        require(self.values.count().min() >= 3, "a group has too few readings")
        return self.of(x * y).sum() / np.sqrt(spread_x * spread_y)

    def time_weighted(self) -> Any:
        held = -self.of(self.time).diff(-1)
        return self.of(held * self.value).sum() / self.of(held).sum(min_count=1)

    def increase(self) -> Any:
        step = self.values.diff()
        return self.of(step.mask(step < 0, self.value)).sum(min_count=1)

    def dwell(self) -> Any:
        held = -pd.Series(self.time).groupby(self.columns["series"]).diff(-1) / MICROS
        return self.of(held).sum(min_count=1)


def fill(summary: pd.DataFrame, plan: Plan, grouping: Grouping) -> pd.DataFrame:
    """The summary with a row for every bucket, and a column `filled` that marks the new ones."""
    name = plan.aggregate_names[0]
    buckets = np.arange(micros(plan.period.start), micros(plan.period.end), grouping.seconds * MICROS)
    present, row = np.unique(summary["owner"].to_numpy(), return_inverse=True)
    cells = np.full((len(buckets), len(present)), np.nan)
    cells[np.searchsorted(buckets, summary["bucket"].to_numpy()), row] = summary[name].to_numpy()
    grid = pd.DataFrame(cells)
    if plan.fill == "zero":
        grid = grid.fillna(0)
    elif plan.fill != "null":
        grid = grid.ffill() if plan.fill == "previous" else grid.interpolate(limit_area="inside")
        require(grid.notna().all(axis=None), "an empty bucket has no neighbour to be filled from")
    keys = {"owner": np.repeat(present, len(buckets)), "bucket": np.tile(buckets, len(present))}
    return pd.DataFrame({**keys, name: grid.to_numpy().T.ravel(), "filled": np.isnan(cells).T.ravel()})


def trend(summary: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    value = summary[plan.aggregate_names[0]].astype(np.float64)
    series = value.groupby(summary["owner"].to_numpy())
    if plan.trend in ("percent_change", "share"):
        require((value > 100 * margin(value.to_numpy())).all(), "a divisor is near zero")
    match plan.trend:
        case "change":
            result = series.diff()
        case "percent_change":
            result = 100 * series.diff() / series.shift()
        case "moving_mean":
            result = sum((series.shift(back) for back in range(1, MOVING_BUCKETS)), value) / MOVING_BUCKETS
        case "running_total":
            result = series.cumsum()
        case _:
            result = 100 * value / series.transform("sum")
    return summary.assign(**{plan.measure_names[0]: result})[result.notna()]


def roll_up(summary: pd.DataFrame, column: str, plan: Plan) -> pd.DataFrame:
    overall = summary[column].groupby(summary["owner"].to_numpy()).agg(str(plan.rollup))
    require(len(overall) < len(summary), "there is one bucket to each series")
    return pd.DataFrame({"owner": overall.index, "bucket": 0, plan.measure_names[0]: overall.to_numpy()})


def arrange(summary: pd.DataFrame, column: str, order: Order) -> pd.DataFrame:
    values = summary["bucket" if order.by_time else column].to_numpy()
    least = 0 if order.by_time else margin(values)
    ranks = -values if order.descending else values
    if order.kind == "best":
        owner = summary["owner"].to_numpy()
        best = ranks <= pd.Series(ranks).groupby(owner).transform("min").to_numpy() + least
        require(best.sum() == len(np.unique(owner)) < len(summary), "a series' best row is tied")
        return summary[best]
    rows = np.argsort(ranks, kind="stable")
    require((np.diff(ranks[rows[: order.limit and order.limit + 1]]) > least).all(), "rows are tied in the order")
    return summary.iloc[rows[: order.limit]]
