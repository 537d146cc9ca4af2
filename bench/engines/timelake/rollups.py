"""Rollups: aggregates by series and day or hour, from which Timelake answers a matching query on the raw table."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import timelake

from bench.core.catalog import Table
from bench.server.acting import note
from bench.server.dialect import quoted

NAMESPACE = "information_schema"
"""The one namespace whose tables SQL neither lists nor names. So every listing is what it would be with no rollups."""

_WIDTHS = ("day", "hour")
"""The widest first, since release 0.7.0 takes the first that can answer."""
_FEWEST_READINGS = 4
_FEWEST_FOR_SIGNALS = 32
"""The readings per row of a rollup from which, by Timelake's docs, it pays: at all, and for a time-weighted mean."""
_PLAIN = {
    "int": ("count({x})", "sum({x})", "min({x})", "max({x})"),
    "float": ("count({x})", "sum({x})", "min({x})", "max({x})", "avg({x})"),
}
"""No first or last values: merged over several series, those of a rollup are wrong. See docs/engine-faults.md."""
_SIGNALS = {"float": ("m4({time}, {x})", "time_weighted_mean({time}, {x})")}

_BUCKETED = re.compile("time_bucket|date_bin", re.I)
_ROUTES_ONLY_BUCKETS = re.compile(r"0\.[0-7]\.")
_SCAN = re.compile(rf"^ *TableScan: {NAMESPACE}\.\w+_by_(?:{'|'.join(_WIDTHS)})\b", re.M)


def create(lake: timelake.Lake, table: Table) -> None:
    """Those that pay. A release that lacks the signals' aggregates gets the rest, and one that lacks rollups none."""
    time, keys = quoted(table.time_column or ""), list(map(quoted, table.series_key))
    for width in _WIDTHS:
        bucket = f"time_bucket(INTERVAL '1 {width}', {time})"
        rows = f"FROM {quoted(table.name)} GROUP BY {', '.join([*keys, bucket])}"
        readings = lake.sql(f"SELECT avg(n) FROM (SELECT count(*) AS n {rows})").column(0)[0].as_py() or 0
        if readings < _FEWEST_READINGS:
            return
        name, plain = f"{NAMESPACE}.{table.name}_by_{width}", ["count(*)", *_aggregates(table, _PLAIN)]
        signals = _aggregates(table, _SIGNALS) if readings >= _FEWEST_FOR_SIGNALS else []
        for aggregates in ([*plain, *signals], plain):
            outputs = [*keys, *(f"{output} AS _{place}" for place, output in enumerate([bucket, *aggregates]))]
            with suppress(RuntimeError, ValueError):
                lake.sql(f"DROP MATERIALIZED ROLLUP IF EXISTS {name}")
                lake.sql(f"CREATE MATERIALIZED ROLLUP {name} AS SELECT {', '.join(outputs)} {rows}")
                break


def _aggregates(table: Table, forms: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [
        form.format(time=quoted(table.time_column or ""), x=quoted(column.name))
        for column in table.columns
        for form in forms.get(column.type, ())
        if column.name not in table.series_key
    ]


def names(lake: timelake.Lake) -> set[str]:
    return {name for name in lake.tables() if name.startswith(f"{NAMESPACE}.")}


def summary(lake: timelake.Lake) -> str:
    days, hours = (sum(name.endswith(f"_by_{width}") for name in names(lake)) for width in _WIDTHS)
    if not days + hours:
        return "none: no table is dense enough, or this release cannot make them"
    return f"by series and day for {days} of the tables, and by series and hour for {hours}"


@dataclass(frozen=True)
class Router:
    """Runs statements so that rollups change their speed alone, and notes when one answered."""

    lake: timelake.Lake
    unrouted: timelake.Lake
    """The same lake with routing off. The very same object, if there is nothing to route to."""
    release: str

    def run(self, sql: str) -> pa.Table:
        if self.unrouted is self.lake or (_ROUTES_ONLY_BUCKETS.match(self.release) and not _BUCKETED.search(sql)):
            return self.lake.sql(sql)
        try:
            result = self.lake.sql(sql)
        except RuntimeError:  # Routing makes some sound statements fail. See docs/engine-faults.md.
            return self.unrouted.sql(sql)
        with suppress(RuntimeError, ValueError):  # Not every statement has a plan: an EXPLAIN has none.
            if _SCAN.search(self.lake.sql(f"EXPLAIN {sql}").column("plan")[0].as_py()):
                note("rollups")
        return result
