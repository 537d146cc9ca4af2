"""A seeded sample of the user's series, of a size that does not grow with their tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from bench.core.catalog import Column, Table
from bench.core.dataset import Dataset
from bench.core.rng import Rng
from bench.server.dialect import group_by, quoted
from bench.suites.composed.plan import Kind
from bench.suites.composed.store import instant
from bench.suites.yours.questions.database import opened

MOST_SERIES = 240
MOST_READINGS = 20_000
FEWEST_READINGS = 24
_MOST_TABLES, _MOST_COLUMNS, _MOST_KEYS = 60, 12, 60
_MOST_STATES = 5


@dataclass(frozen=True)
class Stretch:
    """Consecutive readings of one column of one series, without its NULLs."""

    table: Table
    column: Column
    key: dict[str, Any]
    times: NDArray[np.int64]
    """Microseconds since 1970, ascending and distinct."""
    values: NDArray[np.float64]
    """Where a time repeats, its highest."""
    nullable: bool
    repeats: bool

    @property
    def name(self) -> str:
        key = ", ".join(map(str, self.key.values()))
        return f"{self.table.name}.{self.column.name}" + (f" ({key})" if key else "")

    @cached_property
    def kind(self) -> Kind:
        """A state has a few whole values. A counter often rises, and falls only to restart."""
        values, steps = self.values, np.diff(self.values)
        if len(np.unique(values)) <= _MOST_STATES and (values == np.round(values)).all():
            return "state"
        restarts = (values[1:] < values[:-1] / 2)[steps < 0]
        rises = int((steps > 0).sum())
        return "counter" if values.min() >= 0 and restarts.all() and rises >= 10 * (len(restarts) + 1) else "gauge"


def sample(dataset: Dataset, seed: int) -> list[Stretch]:
    rng = Rng(seed, "sample")
    tables = rng.sample([table for table in dataset.catalog.tables if _measures(table)], _MOST_TABLES)
    with opened(dataset) as session:
        room = MOST_SERIES // max(len(tables), 1)
        return [each for table in tables for each in _stretches(session, table, room, rng.child(table.name))]


def quantile(values: NDArray[Any], percent: int) -> float:
    """One of the values, so the same on every CPU."""
    return float(np.sort(values)[len(values) * percent // 100])


def _measures(table: Table) -> list[Column]:
    if not table.time_column or any(table.column(name).type == "timestamp" for name in table.series_key):
        return []
    return [
        each for each in table.columns if each.type in ("float", "int", "bool") and each.name not in table.series_key
    ]


def _stretches(session: duckdb.DuckDBPyConnection, table: Table, room: int, rng: Rng) -> Iterator[Stretch]:
    columns = rng.sample(_measures(table), min(_MOST_COLUMNS, room))
    time, source, keys = quoted(str(table.time_column)), quoted(table.name), list(map(quoted, table.series_key))
    named = " AND ".join([f"{key} IS NOT NULL" for key in keys] or ["true"])
    # By the first key, so that the sample holds several measures of one subject.
    shuffled = ", ".join([f"md5(concat({key}, '{rng.integer(0, 2**32)}'))" for key in keys] or ["1"])
    found = session.execute(
        f"SELECT {', '.join([*keys, 'count(*)'])}, epoch_us(min({time})), epoch_us(max({time})) FROM {source} "
        f"WHERE {named} {group_by(keys)} HAVING count(*) >= {FEWEST_READINGS} "
        f"ORDER BY {shuffled} LIMIT {min(_MOST_KEYS, room // len(columns))}"
    ).fetchall()
    place = rng.uniform()  # The same for all, so that long series are sampled at the same times.
    values = ", ".join(f"CAST({quoted(column.name)} AS DOUBLE)" for column in columns)
    tests = " AND ".join([*(f"{key} = ?" for key in keys), f"{time} >= ?"])
    for *key, count, first, last in found:
        start = first + int(place * (last - first) * max(1 - MOST_READINGS / count, 0))
        query = (
            f"SELECT epoch_us({time}), {values} FROM {source} WHERE {tests} ORDER BY {time} LIMIT {MOST_READINGS + 1}"
        )
        rows = session.sql(query, params=[*key, instant(start)]).to_arrow_table()
        times, *read = (each.to_numpy() for each in rows.columns)
        # The limit may have parted rows of one time.
        whole = times < times[-1] if len(times) > MOST_READINGS else np.full(len(times), True)
        for column, cells in zip(columns, read, strict=True):
            kept = whole & ~np.isnan(cells)
            distinct, firsts = np.unique(times[kept], return_index=True)
            if len(distinct) >= FEWEST_READINGS:
                yield Stretch(
                    table,
                    column,
                    dict(zip(table.series_key, key, strict=True)),
                    distinct,
                    np.maximum.reduceat(cells[kept], firsts),
                    nullable=bool((whole & ~kept).any()),
                    repeats=bool(len(distinct) < kept.sum()),
                )
