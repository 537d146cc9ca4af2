"""Turns a call's table, series and filters into SQL. Names come from the catalogue, and values become literals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bench.core.catalog import Column, Table
from bench.server.dialect import Value, group_by, quoted
from bench.server.formatting import format_value
from bench.server.timeseries.arguments import Choice, Filter, Scalar
from bench.server.timeseries.clock import Clock, instant
from bench.server.timeseries.dimensions import Label, check_joinable, find_label, label_of, same
from bench.server.timeseries.filters import condition, typed
from bench.server.timeseries.mistakes import Mistake, unknown
from bench.server.timeseries.source import Source

NUMERIC = ("float", "int", "bool")


@dataclass(frozen=True)
class Span:
    """From `start` up to but not including `end`."""

    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Survey:
    series: int
    rows: int
    first: int
    last: int


@dataclass(frozen=True)
class View:
    """What is made of the stored rows: dimensions' columns are joined to them, and readings converted."""

    labels: tuple[Label, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    """SQL for each converted column."""
    unit: str = ""
    conditions: tuple[str, ...] = ()
    """On the converted columns."""

    def ref(self, label: Label) -> str:
        return f'j{self.labels.index(label)}."_label"' if label.dimension else ref(label.column)

    def over(self, table: Table, rows_sql: str) -> str:
        """Takes and gives FROM and WHERE."""
        if not self.labels and not self.values:
            return rows_sql
        outputs = [f"{self.values.get(c.name, ref(c))} AS {quoted(c.name)}" for c in table.columns]
        outputs += [f"{self.ref(label)} AS {quoted(label.column.name)}" for label in self.labels]
        joins = "".join(
            f" LEFT JOIN {label.dimension.sql(label.column.name)} AS j{i} ON {same(label.dimension.key, f'j{i}', 'r')}"
            for i, label in enumerate(self.labels)
            if label.dimension
        )
        rows = f"SELECT {', '.join(outputs)} FROM (SELECT {select_list(table.columns)} {rows_sql}) AS r{joins}"
        return f"FROM ({rows}) AS r WHERE {' AND '.join(self.conditions) or 'true'}"


@dataclass(frozen=True)
class Selection:
    """Some rows of a table with a time column. Its SQL calls the table `r`."""

    source: Source
    table: Table
    time: Column
    clock: Clock
    asked: tuple[Column, ...]
    """The columns that the call names, other than the key and the time."""
    conditions: tuple[str, ...]
    named: tuple[Value, ...]
    """The series that the call names outright, in a table whose key is one column."""
    dedupe: bool
    kept: tuple[str, ...] = ()
    """Conditions on the rows that `dedupe` leaves."""
    view: View = field(default_factory=View)
    by: tuple[Column, ...] | None = None

    @property
    def series_key(self) -> tuple[Column, ...]:
        return tuple(map(self.table.column, self.table.series_key))

    @property
    def key(self) -> tuple[Column, ...]:
        """What keeps rows apart: their series, unless they are grouped."""
        return self.series_key if self.by is None else self.by

    @property
    def pooled(self) -> bool:
        return not set(self.series_key) <= set(self.key)

    @property
    def fields(self) -> tuple[Column, ...]:
        return tuple(c for c in self.table.columns if c != self.time and c not in self.series_key)

    @property
    def measures(self) -> tuple[Column, ...]:
        """The columns to aggregate. Whole numbers beside floats are mostly flags and codes, so they must be named."""
        floats = tuple(c for c in self.fields if c.type == "float")
        return self.asked or floats or tuple(c for c in self.fields if c.type in NUMERIC)

    @property
    def versions(self) -> tuple[Column, ...]:
        """The other time columns, such as an arrival time, which order the rows that share a series and a time."""
        return () if self.table.unique else tuple(c for c in self.fields if c.type == "timestamp")

    def unit_of(self, column: Column) -> str:
        """The unit of all its readings, if one is known to be."""
        return self.view.unit if column.name in self.view.values else column.unit

    async def joining(self, label: Label) -> "Selection":
        """With this column among those of `r`."""
        if not label.dimension or label in self.view.labels:
            return self
        await check_joinable(self.source, label.dimension)
        return replace(self, view=replace(self.view, labels=(*self.view.labels, label)))

    async def conditions_of(self, tests: Sequence[Filter]) -> tuple[str, ...]:
        found = []
        for test in tests:
            label = await label_of(self.source, self.table, test.column)
            found.append(condition(self.source, label, test, self.clock, converted=test.column in self.view.values))
        return tuple(found)

    async def where(self, tests: Sequence[Filter]) -> "Selection":
        """Filters the stored rows."""
        return replace(self, conditions=self.conditions + await self.conditions_of(tests))

    def order(self, columns: Sequence[Column], *, descending: bool = False) -> str:
        direction = "DESC" if descending else "ASC"
        return ", ".join(f"{self.source.sortable(c, ref(c))} {direction} NULLS LAST" for c in dict.fromkeys(columns))

    def rows_sql(self, span: Span, present: Sequence[Column] = ()) -> str:
        """FROM and WHERE for the rows in a span that have a value in at least one of `present`."""
        conditions = [*self.conditions, f"{ref(self.time)} IS NOT NULL"]
        for operator, bound in ((">=", span.start), ("<", span.end)):
            if bound is not None:
                conditions.append(f"{ref(self.time)} {operator} {self.source.dialect.compared(instant(bound))}")
        sql = self.view.over(self.table, f"FROM {quoted(self.table.name)} AS r WHERE {' AND '.join(conditions)}")
        if self.dedupe and not self.table.unique:
            sql = self.newest_sql(sql, (*self.series_key, self.time), (*self.versions, *self.fields, self.time))
        sql = " AND ".join([sql, *self.kept])
        if present:
            sql += f" AND ({' OR '.join(f'{ref(column)} IS NOT NULL' for column in present)})"
        return sql

    def newest_sql(self, rows_sql: str, per: Sequence[Column], by: Sequence[Column]) -> str:
        """FROM and WHERE for the row of each group that sorts highest."""
        columns = select_list([*self.table.columns, *(label.column for label in self.view.labels)])
        partition = f"PARTITION BY {', '.join(map(ref, per))}" if per else ""
        place = f"row_number() OVER ({partition} ORDER BY {self.order(by, descending=True)})"
        return f'FROM (SELECT {columns}, {place} AS "_place" {rows_sql}) AS r WHERE r."_place" = 1'

    def latest_sql(self, span: Span, columns: Sequence[Column], present: Sequence[Column]) -> str:
        """FROM and WHERE for each series' last row. Finding the last times first spares a sort of the whole table."""
        rows = self.rows_sql(span, present)
        times = f"SELECT max({ref(self.time)}) {rows} {group_by(map(ref, self.key))}"
        return self.newest_sql(
            f"{rows} AND {ref(self.time)} IN ({times})", self.key, (self.time, *self.versions, *columns)
        )

    async def survey(self, span: Span, present: Sequence[Column] = ()) -> Survey | None:
        """How much there is, or None if there is nothing."""
        time = ref(self.time)
        each = f"SELECT count(*) AS n, min({time}) AS t0, max({time}) AS t1 {self.rows_sql(span, present)}"
        first, last = (self.source.dialect.micros.format(bound) for bound in ("min(t0)", "max(t1)"))
        total = self.source.dialect.to_bigint.format("sum(n)")
        [(series, rows, start, end)] = await self.source.rows(
            f"SELECT count(*) AS series, {total} AS total, {first} AS t0, {last} AS t1 "
            f"FROM ({each} {group_by(map(ref, self.key))}) AS s"
        )
        return Survey(series, rows, start, end) if rows else None


def ref(column: Column) -> str:
    return f"r.{quoted(column.name)}"


def select_list(columns: Sequence[Column]) -> str:
    return ", ".join(map(ref, columns))


async def select(source: Source, choice: Choice, *, dedupe: bool = False) -> Selection:
    table = source.table(choice.table)
    if table.time_column is None:
        raise Mistake(f"{table.name} has no time column.", "Read it with find_series.")
    clock = Clock.named(choice.time_zone)
    series = _series(table, choice)
    asked = [await _own_column(source, table, name) for name in dict.fromkeys(choice.columns)]
    fields = tuple(c for c in asked if c.name != table.time_column and c.name not in table.series_key)
    named: tuple[Value, ...] = ()
    if tuple(series) == table.series_key and len(series) == 1:
        [(name, values)] = series.items()
        named = tuple(dict.fromkeys(typed(table.column(name), value, clock) for value in values))
    selection = Selection(source, table, table.column(table.time_column), clock, fields, (), named, dedupe)
    chosen = [Filter(column=name, op="in", value=values) for name, values in series.items()]
    selection = await selection.where([*chosen, *choice.where])
    for name, values in series.items():
        await _check_known(source, table, name, values)
    return selection


def column_of(table: Table, name: str) -> Column:
    names = [column.name for column in table.columns]
    if name not in names:
        raise unknown(f"column of {table.name}", name, names, "describe_table lists them.")
    return table.column(name)


async def _own_column(source: Source, table: Table, name: str) -> Column:
    if (label := await find_label(source, table, name)) and label.dimension:
        advice = "It can choose series, in series or where, and label aggregates, in query_range's group_by."
        raise Mistake(f"{name} is a column of {label.dimension.table.name}, not of {table.name}.", advice)
    return column_of(table, name)


def _series(table: Table, choice: Choice) -> dict[str, tuple[Scalar, ...]]:
    if isinstance(choice.series, dict):
        return choice.series
    if choice.series and len(table.series_key) != 1:
        key = ", ".join(table.series_key) or "empty"
        raise Mistake("series must map columns to values.", f"The series key of {table.name} is {key}.")
    return {table.series_key[0]: choice.series} if choice.series else {}


async def _check_known(source: Source, table: Table, name: str, values: Sequence[Scalar]) -> None:
    """Refuses a misspelt series, whose lack of rows would pass for a gap. The small table is asked first."""
    known: set[str] = set()
    missing: list[str] = []
    dimension = (await label_of(source, table, name)).dimension
    for owner in [dimension.table] if dimension else [source.series_table(table), table]:
        if not owner or all(column.name != name for column in owner.columns):
            continue
        if owner.column(name).type != "string":
            return
        found = await source.distinct(owner, name)
        known.update(value for (value,) in found.rows if value is not None)
        missing = [text for text in map(format_value, values) if text not in known]
        if found.more or not missing:
            return
    raise unknown(name, missing[0], known, "find_series searches by words.")
