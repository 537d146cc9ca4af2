"""What docs/tools.md defines, in plain pandas. It shares no code with the tools."""

import operator
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from tests.timeseries.awkward import TABLES, awkward_dataset

TICK = pd.Timedelta(microseconds=1)
LEVELS = ("mean", "min", "max", "first", "last", "median", "time_weighted_mean")
STEPS = {
    "30m": pd.Timedelta(minutes=30),
    "1h": pd.Timedelta(hours=1),
    "7h": pd.DateOffset(hours=7),
    "8h": pd.DateOffset(hours=8),
    "1d": pd.DateOffset(days=1),
    "2d": pd.DateOffset(days=2),
    "1w": pd.DateOffset(weeks=1),
    "1mo": pd.DateOffset(months=1),
    "3mo": pd.DateOffset(months=3),
}
_OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
_JOINS = {"narrow": ["sensors"], "history": ["sensors"], "heat": ["probes", "mounts", "rooms"]}
_FROM_KELVIN = {"K": lambda k: k, "degC": lambda k: k - 273.15, "degF": lambda k: k * 1.8 - 459.67}


@cache
def stored(name):
    return awkward_dataset().read(name)


def key_of(name):
    return list(TABLES[name].series_key)


def fields_of(name):
    return [column.name for column in TABLES[name].columns if column.name not in ("time", *key_of(name))]


def measures_of(name):
    return [column.name for column in TABLES[name].columns if column.type == "float"]


def versions_of(name):
    return ["arrived"] if name == "history" else []


def chosen(call):
    """The rows that a call's series, filters and `dedupe` leave, in its unit."""
    name = call["table"]
    rows = stored(name)
    for other in _JOINS.get(name, ()):
        rows = rows.merge(stored(other), how="left")
    if "unit" in call:
        rows = rows.assign(value=_FROM_KELVIN[call["unit"]](_kelvin(rows)).round(11))
    for column, values in call.get("series", {}).items():
        rows = rows[rows[column].isin(values)]
    rows = _filtered(rows, call.get("where", ()))
    if call.get("dedupe") or "after_dedupe" in call:
        rows = rows.sort_values(versions_of(name) + fields_of(name), na_position="first")
        rows = rows.drop_duplicates([*key_of(name), "time"], keep="last")
    return _filtered(rows, call.get("after_dedupe", ()))


def _kelvin(rows):
    celsius = rows.value.mask(rows.unit == "degF", (rows.value - 32) / 1.8)
    return rows.value.where(rows.unit == "K", celsius + 273.15)


def _filtered(rows, tests):
    for test in tests:
        cells, value = rows[test["column"]], test.get("value")
        if test["op"] in ("is_null", "not_null"):
            rows = rows[cells.isna() == (test["op"] == "is_null")]
        elif test["op"] == "contains":
            rows = rows[cells.str.lower().str.contains(value.lower(), regex=False, na=False)]
        elif test["op"] in ("in", "not_in"):
            rows = rows[cells.notna() & (cells.isin(value) == (test["op"] == "in"))]
        else:
            rows = rows[cells.notna() & _OPERATORS[test["op"]](cells, value)]
    return rows


def within(rows, start, end):
    rows = rows if start is None else rows[rows.time >= pd.Timestamp(start)]
    return rows if end is None else rows[rows.time < pd.Timestamp(end)]


def raw(call):
    name, asked = call["table"], call.get("columns")
    rows = within(chosen(call), call.get("start"), call.get("end"))
    rows = rows.dropna(subset=asked, how="all") if asked else rows
    fields = asked or fields_of(name)
    rows = rows.sort_values(["time", *key_of(name), *versions_of(name), *fields])
    return rows[[*key_of(name), "time", *fields]].to_dict("records")


def latest(call):
    name, asked = call["table"], call.get("columns")
    rows = chosen(call).dropna(subset=asked or measures_of(name), how="all")
    rows = rows[rows.time <= pd.Timestamp(call["at"])] if "at" in call else rows
    fields = asked or fields_of(name)
    rows = rows.sort_values(["time", *versions_of(name), *fields], na_position="first")
    rows = rows.drop_duplicates(key_of(name), keep="last").sort_values(key_of(name))
    return rows[[*key_of(name), "time", *fields]].to_dict("records")


def edges(start, end, call):
    if "bucket" not in call:
        return [start, end]
    bucket, zone = call["bucket"], call.get("time_zone", "UTC")
    origin = start.tz_convert(zone).tz_localize(None)
    if call.get("align") != "start":
        origin = origin.to_period({"1w": "W", "1mo": "Y", "3mo": "Y"}.get(bucket, "D")).start_time

    def placed(wall):
        return wall.tz_localize(zone, nonexistent=pd.Timedelta(hours=1), ambiguous=True)

    found = [placed(origin)]
    while found[-1] < end:
        step = STEPS[bucket] * len(found)
        found.append(found[0] + step if isinstance(step, pd.Timedelta) else placed(origin + step))
    return found[sum(edge <= start for edge in found) - 1 :]


def aggregated(call):
    by, how = call.get("group_by", []), call.get("combine", "pool" if "group_by" in call else None)
    if how == "pool":
        return _lines(call, by)
    records = _lines(call, list(dict.fromkeys([*by, *key_of(call["table"])])))
    if not how or not records:
        return records
    columns = call.get("columns") or measures_of(call["table"])
    each = pd.DataFrame(records).assign(place=lambda rows: rows.column.map(columns.index))
    each["given"] |= each[[name for name in call["aggregates"] if name != "count"]].notna().any(axis=1)
    return [
        rows.iloc[0].to_dict()
        | {name: rows[name].dropna().agg(how) if rows[name].notna().any() else None for name in call["aggregates"]}
        | {"n_series": rows.given.sum()}
        for _, rows in each.groupby([*by, "place", "time"], dropna=False)
    ]


def _lines(call, keys):
    name, fill = call["table"], call.get("fill", "null")
    columns = call.get("columns") or measures_of(name)
    rows = chosen(call)
    inside = within(rows, call.get("start"), call.get("end")).dropna(subset=columns, how="all")
    if inside.empty and not ("start" in call and "end" in call):
        return []
    start = pd.Timestamp(call["start"]) if "start" in call else inside.time.min()
    end = pd.Timestamp(call["end"]) if "end" in call else inside.time.max() + TICK
    cuts = edges(start, end, call)
    carries = fill in ("previous", "linear") or "time_weighted_mean" in call["aggregates"]
    records = []
    for key, series in rows[rows.time < end].assign(all=0).groupby([*keys, "all"], dropna=False):
        for column in columns:
            line = series.dropna(subset=[column]).sort_values(["time", *versions_of(name), column])
            line = pd.Series(line[column].astype(float).to_numpy(), index=pd.DatetimeIndex(line.time))
            if line.empty or (line.index[-1] < start and not carries):
                continue
            for edge, after in pairwise(cuts):
                low, high = max(edge, start), min(after, end)
                given = line.index.searchsorted(low) < line.index.searchsorted(high)
                if fill != "none" or given:
                    values = {agg: _value(agg, line, start, low, high, fill) for agg in call["aggregates"]}
                    labels = dict(zip(keys, key, strict=False))
                    records.append(labels | {"column": column, "time": edge, "given": given} | values)
    return records


def _value(name, line, start, low, high, fill):
    opening, first, stop = line.index.searchsorted(
        [start.tz_convert("UTC"), low.tz_convert("UTC"), high.tz_convert("UTC")]
    )
    readings = line.iloc[first:stop]
    if readings.empty:
        return _filled(name, line.iloc[:first], line.iloc[stop:], low, high, fill)
    if name in ("mean", "min", "max", "sum", "count", "median"):
        return readings.agg(name)
    if name.startswith("p"):
        return readings.quantile(float(name[1:]) / 100)
    if name == "slope":
        hours = (readings.index - readings.index[0]) / pd.Timedelta(hours=1)
        return np.polyfit(hours, readings - readings.iloc[0], 1)[0] if hours[-1] else None
    if name.startswith("first_"):
        level = float(name.partition("(")[2][:-1])
        return readings.index[readings > level if "above" in name else readings < level].min()
    if name == "time_weighted_mean":
        held = line.iloc[max(first - 1, 0) : stop]
        times = [*(max(time, low) for time in held.index), high]
        return np.average(held, weights=[(b - a) / TICK for a, b in pairwise(times)])
    steps = line.iloc[max(first - 1, opening) : stop]
    return {
        "stddev": readings.std,
        "first": lambda: readings.iloc[0],
        "last": lambda: readings.iloc[-1],
        "time_of_min": readings.idxmin,
        "time_of_max": readings.idxmax,
        "increase": lambda: steps.diff().mask(steps.diff() < 0, steps.to_numpy()).sum(),
        "max_gap": lambda: steps.index.diff().max() / pd.Timedelta(seconds=1) if len(steps) > 1 else None,
    }[name]()


def _filled(name, before, after, low, high, fill):
    level = name in LEVELS or name.startswith("p")
    if name == "count" or (fill == "zero" and (level or name in ("sum", "increase"))):
        return 0
    if not level or before.empty:
        return None
    if fill == "linear":
        if after.empty:
            return None
        share = (low + (high - low) / 2 - before.index[-1]) / (after.index[0] - before.index[-1])
        return before.iloc[-1] + share * (after.iloc[0] - before.iloc[-1])
    return before.iloc[-1] if fill == "previous" or name == "time_weighted_mean" else None
