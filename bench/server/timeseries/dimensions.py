"""The tables that say what a table's series are: its series table, a host's inventory, the depot of a truck."""

from collections.abc import Collection
from dataclasses import dataclass

from bench.core.catalog import Column, Table
from bench.server.dialect import quoted
from bench.server.timeseries.mistakes import Mistake, unknown
from bench.server.timeseries.source import Source


@dataclass(frozen=True)
class Dimension:
    table: Table
    link: tuple[str, ...]
    """The columns that pick one of its rows. They are in the series key, or else in `parent`."""
    parent: "Dimension | None" = None

    @property
    def key(self) -> tuple[str, ...]:
        """The part of the series key that decides its row."""
        return self.parent.key if self.parent else self.link

    def sql(self, column: str) -> str:
        """A subquery of `key`, and of one of its columns as `_label`."""
        step, depth, tables = self, 0, f"{quoted(self.table.name)} AS d0"
        while step.parent:
            tables += f" JOIN {quoted(step.parent.table.name)} AS d{depth + 1}"
            tables += f" ON {same(step.link, f'd{depth}', f'd{depth + 1}')}"
            step, depth = step.parent, depth + 1
        key = ", ".join(f"d{depth}.{name} AS {name}" for name in map(quoted, self.key))
        return f'(SELECT {key}, d0.{quoted(column)} AS "_label" FROM {tables})'


@dataclass(frozen=True)
class Label:
    """A column by which rows are chosen or grouped: the table's own, or a dimension's."""

    column: Column
    dimension: Dimension | None = None


def same(columns: Collection[str], left: str, right: str) -> str:
    return " AND ".join(f"{left}.{name} = {right}.{name}" for name in map(quoted, columns))


async def dimensions(source: Source, table: Table) -> list[Dimension]:
    """The series table first, and then the nearest first.

    A catalogue names only the series table. Another is one with no time column that adds a column, and in which
    the columns that it shares with the series key, or with a dimension, pick one row and match some.
    """
    about = source.series_table(table)
    found = [Dimension(about, table.series_key)] if about else []
    known = _names(table) | (_names(about) if about else set())
    parents: list[Dimension | None] = [None, *found]
    for parent in parents:
        owner = parent.table if parent else about or table
        offered = {(c.name, c.type) for c in owner.columns if parent or c.name in table.series_key}
        for other in source.db.catalog.tables:
            link = tuple(c.name for c in other.columns if (c.name, c.type) in offered and not c.holds_metadata)
            if link and not other.time_column and _names(other) - known and await _links(source, owner, other, link):
                found.append(Dimension(other, link, parent))
                parents.append(found[-1])
                known |= _names(other)
    return found


async def find_label(source: Source, table: Table, name: str) -> Label | None:
    if name in _names(table):
        return Label(table.column(name))
    holders = (each for each in await dimensions(source, table) if name in _names(each.table))
    return next((Label(each.table.column(name), each) for each in holders), None)


async def label_of(source: Source, table: Table, name: str) -> Label:
    if label := await find_label(source, table, name):
        return label
    names = _names(table).union(*(_names(each.table) for each in await dimensions(source, table)))
    raise unknown(f"column of {table.name}", name, names, "describe_table lists them.")


async def check_joinable(source: Source, dimension: Dimension) -> None:
    """A series table is taken on trust, but a series listed twice would have its readings counted twice."""
    if dimension.parent:
        await check_joinable(source, dimension.parent)
    elif not await _picks_one(source, dimension.table, dimension.link):
        raise Mistake(f"{dimension.table.name} does not have one row a series.", "Choose series by their key instead.")


def _names(table: Table) -> set[str]:
    return {column.name for column in table.columns}


async def _picks_one(source: Source, table: Table, link: tuple[str, ...]) -> bool:
    return len((await source.distinct(table, *link)).rows) == source.db.catalog.fingerprints[table.name].rows


async def _links(source: Source, owner: Table, other: Table, link: tuple[str, ...]) -> bool:
    if not await _picks_one(source, other, link):
        return False
    theirs, ours = await source.distinct(other, *link), await source.distinct(owner, *link)
    return not set(theirs.rows).isdisjoint(ours.rows)
