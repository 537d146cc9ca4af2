"""Has the engine reduce each bucket of each series to the few numbers from which every aggregate follows.

It uses plain window functions and integer arithmetic. The engines' own time-series functions and percentiles differ in
their origins, time zones and precision, and one call must give one reply on every engine.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from bench.core.catalog import Column
from bench.server.dialect import Dialect, Sort
from bench.server.timeseries.buckets import Grid
from bench.server.timeseries.filters import beyond
from bench.server.timeseries.selection import NUMERIC, Selection, Span, ref
from bench.server.timeseries.source import Key

WHOLE = 100_000
"""A percentile is a whole number of parts in this many, so that ranks need no floats."""


@dataclass(frozen=True)
class Threshold:
    op: Literal["<", ">"]
    level: float


@dataclass(frozen=True)
class Partial:
    """One bucket's readings. A field that was not asked for keeps its default."""

    count: int
    low: float
    high: float
    total: float
    magnitude: float
    """The sum of the absolute values, which tells how many digits of `total` are rounding noise."""
    first_time: int
    last_time: int
    first: float = math.nan
    last: float = math.nan
    low_time: int = 0
    high_time: int = 0
    stddev: float | None = None
    area: float = 0
    """Under the steps from the first reading to the last, in value times microseconds."""
    lost: float = 0
    """The sum of the readings just before each fall."""
    gap: int | None = None
    gap_end: int = 0
    times: int = 0
    """How many distinct times."""
    neighbours: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """For each percentile, the readings on either side of it."""
    slope: float | None = None
    """Of the least-squares line, per microsecond."""
    crossings: Mapping[Threshold, int | None] = field(default_factory=dict)
    """The time of the first reading beyond each."""


@dataclass(frozen=True)
class Reading:
    time: int
    value: float


_ALWAYS = {
    "count": "count(*)",
    "low": "min(v)",
    "high": "max(v)",
    "total": "sum(v)",
    "magnitude": "sum(abs(v))",
    "first_time": "min(t)",
    "last_time": "max(t)",
}
_STEPS = {"area", "lost", "gap", "gap_end"}
"""These compare a reading with the one before."""
_SLOPE = "(avg(x * y) - avg(x) * avg(y)) / nullif(avg(x * x) - avg(x) * avg(x), 0)"
"""Times and values are counted from the bucket's least, so that a meter's large readings cost no digits."""


async def partials(
    selection: Selection,
    column: Column,
    grid: Grid,
    needs: Collection[str],
    percentiles: Collection[int],
    thresholds: Collection[Threshold] = (),
) -> dict[Key, dict[int, Partial]]:
    """For each series, its buckets that hold readings, by number."""
    dialect = selection.source.dialect
    keys = [f"k{i}" for i in range(len(selection.key))]
    versions = [f"a{i}" for i in range(len(selection.versions))]
    time = dialect.micros.format(ref(selection.time))
    named = [f"{ref(c)} AS {name}" for c, name in zip(selection.key + selection.versions, keys + versions, strict=True)]
    rows = selection.rows_sql(Span(grid.start, grid.end), [column])
    sql = f"SELECT {', '.join([*named, f'{time} AS t', f'{_number(column, dialect)} AS v'])} {rows}"
    sql = f"SELECT *, {grid.index_sql('t', dialect)} AS b FROM ({sql}) AS readings"

    group = ", ".join([*keys, "b"])
    order = ["t"] if selection.table.unique and not selection.pooled else ["t", *versions, "v"]
    forward: list[Sort] = [(name, "nulls_first") for name in order]
    optional = {
        "first": dialect.first_by("v", forward),
        "last": dialect.first_by("v", [(name, "descending") for name in order]),
        "low_time": dialect.first_by("t", [("v", "ascending"), ("t", "ascending")]),
        "high_time": dialect.first_by("t", [("v", "highest_first"), ("t", "ascending")]),
        "stddev": dialect.stddev.format("v"),
        "area": "coalesce(sum(before * step), 0)",
        "lost": "coalesce(sum(CASE WHEN v < before THEN before END), 0)",
        "gap": "max(step)",
        "gap_end": dialect.first_by("t", [("step", "descending"), ("t", "ascending")]),
        "times": "count(DISTINCT t)",
        "slope": _SLOPE,
    }
    fields = _ALWAYS | {name: optional[name] for name in sorted(needs)}
    windows = []
    if _STEPS.intersection(needs):
        over = f"PARTITION BY {group} ORDER BY {dialect.order(forward)}"
        before, earlier = (dialect.lag.format(name, window=over) for name in "vt")
        windows += [f"{before} AS before", f"t - {earlier} AS step"]
    if percentiles:
        place = dialect.to_bigint.format(f"row_number() OVER (PARTITION BY {group} ORDER BY v)")
        windows.append(f"{place} - 1 AS place")
        windows.append(f"count(*) OVER (PARTITION BY {group}) - 1 AS top")
    if "slope" in needs:
        elapsed = dialect.to_double.format(f"t - min(t) OVER (PARTITION BY {group})")
        windows += [f"{elapsed} AS x", f"v - min(v) OVER (PARTITION BY {group}) AS y"]
    if windows:
        sql = f"SELECT *, {', '.join(windows)} FROM ({sql}) AS bucketed"
    sides = [
        f"{pick}(CASE WHEN place * {WHOLE} {side} top * {parts} THEN v END)"
        for parts in percentiles
        for pick, side in (("max", "<="), ("min", ">="))
    ]
    converted = column.name in selection.view.values
    tests = (beyond(selection.source, "v", each.op, each.level, converted=converted) for each in thresholds)
    firsts = [f"min(CASE WHEN {test} THEN t END)" for test in tests]
    outputs = ", ".join(f"{output} AS c{i}" for i, output in enumerate([*fields.values(), *sides, *firsts]))

    found: defaultdict[Key, dict[int, Partial]] = defaultdict(dict)
    for row in await selection.source.rows(f"SELECT {group}, {outputs} FROM ({sql}) AS q GROUP BY {group}"):
        values = iter(row[len(keys) + 1 :])
        found[row[: len(keys)]][row[len(keys)]] = Partial(
            **{name: next(values) for name in fields},
            neighbours={parts: (next(values), next(values)) for parts in percentiles},
            crossings={threshold: next(values) for threshold in thresholds},
        )
    return dict(found)


async def readings_before(selection: Selection, column: Column, time: int) -> dict[Key, Reading]:
    """Each series' last reading before a time."""
    dialect = selection.source.dialect
    outputs = [*map(ref, selection.key), dialect.micros.format(ref(selection.time)), _number(column, dialect)]
    named = ", ".join(f"{output} AS c{i}" for i, output in enumerate(outputs))
    rows = await selection.source.rows(f"SELECT {named} {selection.latest_sql(Span(end=time), [column], [column])}")
    return {row[:-2]: Reading(*row[-2:]) for row in rows}


def _number(column: Column, dialect: Dialect) -> str:
    """A column as a float. Text and times can only be counted, so any number stands in for them."""
    if column.type == "bool":
        return dialect.to_double.format(f"CASE WHEN {ref(column)} THEN 1 ELSE 0 END")
    return dialect.to_double.format(ref(column) if column.type in NUMERIC else 0)
