"""All that `find_series` searches: series, the rows of tables with no time column, and columns.

It is made once, from the catalogue and the rows alone, so it holds nothing of any episode.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from bench.core.catalog import Table
from bench.server.search import Index, words_of
from bench.server.timeseries.dimensions import dimensions
from bench.server.timeseries.reply import one_line
from bench.server.timeseries.source import MOST_ROWS, Source
from bench.server.toolkit import QueryFailure, Rows

Row = tuple[Any, ...]

_MOST_NAMED = 3


@dataclass(frozen=True)
class Listing:
    """Things to search among, one a row."""

    title: str
    columns: tuple[str, ...]
    rows: Sequence[Row]
    key: tuple[str, ...]
    """The columns that are always shown."""
    index: Index = field(default_factory=lambda: Index(0))
    tables: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The rows that concern each table."""


@dataclass(frozen=True)
class Directory:
    listings: list[Listing]
    unread: list[str]
    """Tables that the engine could not read within a call's limits."""


async def directory_of(source: Source) -> Directory:
    return await source.once("directory", lambda: _directory(source))


async def _directory(source: Source) -> Directory:
    catalog = source.db.catalog
    timed = [table for table in catalog.tables if table.time_column]
    directory = Directory([], [])
    static: dict[str, Rows] = {}
    for table in catalog.tables:
        key = next((each.series_key for each in timed if each.series_table == table.name), ())
        try:
            if key or not table.time_column:
                names = dict.fromkeys([*key, *(column.name for column in table.columns)])
                static[table.name] = await source.distinct(table, *names)
        except QueryFailure:
            directory.unread.append(table.name)

    for name in static:
        members = [table for table in timed if table.series_table == name and table.series_key]
        directory.listings.append(await _of_static(source, catalog.table(name), members, static))
    for table in timed:
        listed = any(
            table.name in each.tables and {*table.series_key} <= {*each.columns} for each in directory.listings
        )
        try:
            if table.series_key and not listed:
                keys = await source.distinct(table, *table.series_key)
                directory.listings.append(await _of_keys(source, table, keys, static))
        except QueryFailure:
            directory.unread.append(table.name)
    directory.listings.append(_of_columns(source, timed))
    return directory


async def _of_static(source: Source, table: Table, members: Sequence[Table], static: Mapping[str, Rows]) -> Listing:
    own = static[table.name]
    rows, joined = await _joined(source, members[0], own, static) if members else (own, [])
    index, every = _indexed(rows, [table, *joined]), range(len(rows.rows))
    registered = _registered(source, table, static)
    for text in (table.name, table.description, *(value for _, cells in registered for value in cells.values())):
        index.add_context(text, every)

    tables: dict[str, Sequence[int]] = {each.name: every for each in (table, *members)}
    if members:
        # A tag list that says in which table each series is stored knows better than the catalogue.
        timed = {each.name for each in source.db.catalog.tables if each.time_column}
        for place in _naming_columns(own, timed):
            tables |= _by_value(own.rows, place)
    if not members:
        title = f"Rows of {table.name}"
    elif len(members) > _MOST_NAMED:
        title = f"Series listed in {table.name}"
    else:
        title = f"Series of {', '.join(each.name for each in members)}"
    key = members[0].series_key if members else ()
    more = [f"see {name}: {', '.join(f'{k}={one_line(v)}' for k, v in cells.items())}" for name, cells in registered]
    return Listing(
        _title(title, key, own, joined, more), rows.columns, rows.rows, key or own.columns[:1], index, tables
    )


async def _of_keys(source: Source, table: Table, keys: Rows, static: Mapping[str, Rows]) -> Listing:
    rows, joined = await _joined(source, table, keys, static)
    title = _title(f"Series of {table.name}", table.series_key, keys, joined)
    index = _indexed(rows, [table, *joined])
    return Listing(title, rows.columns, rows.rows, table.series_key, index, {table.name: range(len(rows.rows))})


def _of_columns(source: Source, tables: Sequence[Table]) -> Listing:
    names = ("table", "column", "unit", "description")[: 2 if "metadata" in source.options.without else 4]
    rows = [
        (table.name, column.name, column.unit or None, column.description or None)[: len(names)]
        for table in tables
        for column in table.columns
        if column.name != table.time_column and column.name not in table.series_key
    ]
    return Listing("Columns", names, rows, names[:2], _indexed(Rows(names, rows), []), _by_value(rows, 0))


def _title(start: str, key: Sequence[str], own: Rows, joined: Sequence[Table], more: Sequence[str] = ()) -> str:
    remarks = [
        f"key: {', '.join(key)}" if key else "",
        f"among the first {MOST_ROWS}" if own.more else "",
        f"with {', '.join(table.name for table in joined)}" if joined else "",
        *more,
    ]
    return f"{start} ({'; '.join(filter(None, remarks))})" if any(remarks) else start


async def _joined(source: Source, table: Table, own: Rows, static: Mapping[str, Rows]) -> tuple[Rows, list[Table]]:
    """A table's series, with what its dimension tables say of each."""
    columns, rows, joined = own.columns, own.rows, []
    for dimension in await dimensions(source, table):
        other = static.get(dimension.table.name)
        if other is None or other is own or not {*dimension.link} <= {*columns}:
            continue
        ours, theirs = (itemgetter(*map(names.index, dimension.link)) for names in (columns, other.columns))
        added = [place for place, name in enumerate(other.columns) if name not in columns]
        labels = {theirs(row): tuple(row[place] for place in added) for row in other.rows}
        rows = [row + labels.get(ours(row), (None,) * len(added)) for row in rows]
        columns += tuple(other.columns[place] for place in added)
        joined.append(dimension.table)
    return Rows(columns, rows), joined


def _registered(source: Source, table: Table, static: Mapping[str, Rows]) -> list[tuple[str, dict[str, str]]]:
    """The labels in the one row of another table that names this one, as a register of sites names each tag list."""
    found = []
    for name, other in static.items():
        columns = source.db.catalog.table(name).columns
        labels = {column.name for column in columns if column.type == "string" and not column.holds_metadata}
        for place in _naming_columns(other, static):
            if len(rows := [row for row in other.rows if row[place] == table.name]) == 1:
                cells = zip(other.columns, rows[0], strict=True)
                found.append((name, {k: v for k, v in cells if k in labels and v not in (None, table.name)}))
    return [(name, cells) for name, cells in found if cells]


def _naming_columns(rows: Rows, tables: Collection[str]) -> list[int]:
    """Those that hold nothing but names of these tables."""
    return [
        place
        for place in range(len(rows.columns))
        if all(row[place] is None or row[place] in tables for row in rows.rows)
    ]


def _indexed(rows: Rows, tables: Sequence[Table]) -> Index:
    """A row is known by its text and whole numbers, and by the names of the columns that it fills."""
    index = Index(len(rows.rows))
    columns = {column.name: column for table in reversed(tables) for column in table.columns}
    for place, name in enumerate(rows.columns):
        prose = name not in columns or columns[name].holds_metadata
        label = [] if prose else words_of(name)
        for value, entries in _by_value(rows.rows, place).items():
            if isinstance(value, str | int) and not isinstance(value, bool):
                index.add(str(value), entries, label=label, prose=prose)
        if label:
            index.add_context(name, [n for n, row in enumerate(rows.rows) if row[place] is not None])
    return index


def _by_value(rows: Sequence[Row], place: int) -> dict[Any, list[int]]:
    entries = defaultdict(list)
    for entry, row in enumerate(rows):
        if row[place] is not None:
            entries[row[place]].append(entry)
    return dict(entries)
