"""The database as the tools see it: names looked up with care, and facts about its series, each measured once."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio

from bench.core.catalog import Column, Table
from bench.server.dialect import dialect_of, group_by, quoted
from bench.server.timeseries.mistakes import Mistake, unknown
from bench.server.toolkit import Database, Rows, ToolOptions

MOST_ROWS = 100_000
"""The most rows that a tool works on outside the engine."""
_SAMPLE_ROWS = 200
"""About how many of a series' first rows show its sampling period."""

T = TypeVar("T")
Key = tuple[Any, ...]
"""A series: the values of its table's series key columns."""


@dataclass(frozen=True)
class Profile:
    key: Key
    first: int
    last: int
    period: int | None
    """The spacing of the middle half of the sampled rows, if they agree to within a fifth."""


class Source:
    def __init__(self, db: Database, options: ToolOptions) -> None:
        self.db = db
        self.options = options
        self.dialect = dialect_of(db.engine)
        self._facts: dict[str, Any] = {}
        self._locks: defaultdict[str, anyio.Lock] = defaultdict(anyio.Lock)

    def table(self, name: str) -> Table:
        tables = {table.name: table for table in self.db.catalog.tables}
        if name not in tables:
            raise unknown("table", name, tables, "list_tables names them all.")
        return tables[name]

    def series_table(self, table: Table) -> Table | None:
        return self.db.catalog.table(table.series_table) if table.series_table and table.series_key else None

    def sortable(self, column: Column, sql: str) -> str:
        return self.dialect.bytewise.format(sql) if column.type == "string" else sql

    async def query(self, sql: str, max_rows: int) -> Rows:
        """The first rows of a query that a tool wrote."""
        return await self.db.query(self.dialect.statement.format(sql), max_rows)

    async def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """All the rows of a query."""
        result = await self.query(sql, MOST_ROWS)
        if result.more:
            raise Mistake("Too many series and buckets for one call.", "Choose fewer series, or a wider bucket.")
        return result.rows

    async def once(self, name: str, make: Callable[[], Awaitable[T]]) -> T:
        """Something that no agent shaped. The data never changes, so it is kept."""
        async with self._locks[name]:
            if name not in self._facts:
                self._facts[name] = await make()
        made: T = self._facts[name]
        return made

    async def fact(self, sql: str) -> Rows:
        return await self.once(sql, lambda: self.query(sql, MOST_ROWS))

    async def distinct(self, table: Table, *names: str) -> Rows:
        columns = ", ".join(map(quoted, names))
        order = ", ".join(f"{self.sortable(table.column(name), quoted(name))} NULLS LAST" for name in names)
        inner = f"SELECT DISTINCT {columns} FROM {quoted(table.name)}"
        return await self.fact(f"SELECT {columns} FROM ({inner}) AS d ORDER BY {order}")

    async def units(self, table: Table, names: Sequence[str]) -> dict[Key, str]:
        """Each series' unit, from the first of these columns that its series table has."""
        about = self.series_table(table)
        texts = {column.name for column in about.columns if column.type == "string"} if about else set()
        name = next((name for name in names if name in texts), None)
        if not about or not name:
            return {}
        found = await self.distinct(about, *table.series_key, name)
        return {row[:-1]: row[-1] for row in found.rows if row[-1]}

    async def extent(self, table: Table) -> tuple[int, int] | None:
        """The first and last time in a table that has a time column and rows."""
        time = quoted(table.time_column or "")
        first, last = (
            self.dialect.micros.format(self.dialect.aggregate.format(time, name=pick)) for pick in ("min", "max")
        )
        [(start, end)] = (await self.fact(f"SELECT {first} AS t0, {last} AS t1 FROM {quoted(table.name)}")).rows
        return None if start is None else (start, end)

    async def profiles(self, table: Table) -> list[Profile] | None:
        """Every series of a table with a time column, or None if they are too many."""
        found = await self.fact(self._profile_sql(table))
        if found.more:
            return None
        profiles = []
        for *key, first, last, low, middle, high in found.rows:
            regular = middle is not None and high - low <= middle / 5
            profiles.append(Profile(tuple(key), first, last, middle if regular else None))
        return sorted(profiles, key=lambda profile: key_order(profile.key))

    def _profile_sql(self, table: Table) -> str:
        keys = [f"k{i}" for i in range(len(table.series_key))]
        named = [f"{quoted(name)} AS {key}" for name, key in zip(table.series_key, keys, strict=True)]
        time = self.dialect.micros.format(quoted(table.time_column or ""))
        rows = f"SELECT {', '.join([*named, f'{time} AS t'])} FROM {quoted(table.name)}"
        spans = f"SELECT {', '.join([*keys, 'min(t) AS t0, max(t) AS t1, count(*) AS n'])} FROM ({rows}) AS r"
        early = f"r.t - s.t0 <= {self.dialect.to_double.format('s.t1 - s.t0')} * {_SAMPLE_ROWS} / s.n"
        same = [self._same(table.column(name), key) for name, key in zip(table.series_key, keys, strict=True)]
        series = ", ".join([*keys, "t0", "t1"])
        conditions = " AND ".join([*same, early])
        pairing = "JOIN {table} ON {condition}" if keys else self.dialect.range_join
        sample = (
            f"SELECT DISTINCT {', '.join([*(f's.{key}' for key in keys), 's.t0, s.t1, r.t'])} "
            f"FROM ({spans} {group_by(keys)}) AS s {pairing.format(table=f'({rows}) AS r', condition=conditions)}"
        )
        before = self.dialect.lag.format("t", window=f"PARTITION BY {series} ORDER BY t")
        gaps = f"SELECT {series}, t - {before} AS gap FROM ({sample}) AS a"
        place = self.dialect.to_bigint.format(f"row_number() OVER (PARTITION BY {series} ORDER BY gap NULLS LAST)")
        ranked = (
            f"SELECT {series}, gap, count(gap) OVER (PARTITION BY {series}) AS n, {place} AS place FROM ({gaps}) AS b"
        )
        quartiles = ", ".join(f"min(CASE WHEN place * 4 >= n * {q} THEN gap END) AS q{q}" for q in (1, 2, 3))
        return f"SELECT {series}, {quartiles} FROM ({ranked}) AS c GROUP BY {series}"

    def _same(self, column: Column, key: str) -> str:
        """NULL equals NULL, spelled so that an engine can still join by hashing."""
        time = self.dialect.compared_timestamp.format("2000-01-01T00:00:00Z")
        blank = {"string": "''", "bool": "FALSE", "timestamp": time}.get(column.type, "0")
        return f"coalesce(r.{key}, {blank}) = coalesce(s.{key}, {blank}) AND (r.{key} IS NULL) = (s.{key} IS NULL)"


def key_order(key: Key) -> tuple[tuple[bool, Any], ...]:
    """Sorts series, NULLs last."""
    return tuple((value is None, value) for value in key)
