"""Keeps replies short: what is the same in every row is said once, and a cut says how much there was."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from bench.core.catalog import Column
from bench.server.formatting import format_rows, format_value
from bench.server.timeseries.selection import Selection, Span
from bench.server.timeseries.source import Key
from bench.server.toolkit import Rows, ToolOptions

_MOST_NAMES = 8
_UNCOVERED = 0.05
"""The share of a range that may lie outside the data unremarked: the last row is rarely at the very end."""


@dataclass
class Reply:
    columns: list[str]
    rows: list[tuple[object, ...]]
    notes: list[str] = field(default_factory=list)
    total: int = 0
    """How many rows there are, if more than `rows`."""

    def fold(self, names: Collection[str]) -> None:
        """Moves those of the named columns that hold one value throughout into a note."""
        if len(self.rows) < 2 or self.total > len(self.rows):
            return
        self.state_once([i for i, name in enumerate(self.columns) if name in names and self._constant(i)])

    def state_once(self, places: Sequence[int]) -> None:
        """Moves columns that are known to hold one value into a note."""
        if not places or not self.rows:
            return
        values = ", ".join(f"{self.columns[i]}={one_line(self.rows[0][i])}" for i in places)
        self.notes.insert(0, f"Every row: {values}")
        self.columns = [name for i, name in enumerate(self.columns) if i not in places]
        self.rows = [tuple(value for i, value in enumerate(row) if i not in places) for row in self.rows]

    def add_units(self, units: Sequence[str], name: str = "unit") -> None:
        """Takes each row's unit."""
        if len(set(units)) > 1:
            self.columns.append(name)
            self.rows = [(*row, unit or None) for row, unit in zip(self.rows, units, strict=True)]
        elif any(units):
            self.notes.append(f"Unit: {one_line(units[0])}")

    def text(self, options: ToolOptions, limit: int | None = None) -> str:
        total = max(self.total, len(self.rows))
        rows = Rows(tuple(self.columns), self.rows[:limit], more=len(self.rows) < min(total, limit or total))
        text = format_rows(rows, options, self.notes)
        if len(rows.rows) < total or is_cut(text):
            text = format_rows(rows, options, [*self.notes, f"The whole result has {total} rows."])
        return text

    def fits(self, options: ToolOptions) -> bool:
        """Whether the caps would leave it whole, even if they are switched off."""
        return self.total <= len(self.rows) and not is_cut(self.text(replace(options, without=frozenset())))

    def _constant(self, place: int) -> bool:
        return all(row[place] == self.rows[0][place] for row in self.rows)


def is_cut(text: str) -> bool:
    return text.rpartition("\n")[2].startswith("[cut")


def one_line(value: object) -> str:
    return " ".join(format_value(value).splitlines())


def some(names: Sequence[object]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(one_line, names[:_MOST_NAMES])) + more


async def units_of(selection: Selection, lines: Sequence[tuple[Key, Column]]) -> list[str]:
    """A column's own unit, or else its series': in `COLUMN_unit`, or in `unit` for a table's only measure."""
    by_series = {}
    for column in dict.fromkeys(column for _, column in lines):
        by_series[column] = await selection.source.units(selection.table, _unit_names(selection, column))
    return [selection.unit_of(column) or by_series[column].get(key, "") for key, column in lines]


def _unit_names(selection: Selection, column: Column) -> list[str]:
    alone = replace(selection, asked=()).measures == (column,)
    return [f"{column.name}_unit", *(["unit"] if alone else [])]


async def add_row_units(reply: Reply, selection: Selection, keys: Sequence[Key], columns: Sequence[Column]) -> None:
    """For a reply whose columns are the table's own."""
    stated = []
    for column in columns:
        units = await units_of(selection, [(key, column) for key in keys])
        if len(set(units)) > 1:
            reply.add_units(units, _unit_names(selection, column)[-1])
        elif any(units):
            stated.append(f"{column.name} in {one_line(units[0])}")
    if stated:
        reply.notes.append(f"Units: {', '.join(stated)}")


def absent_note(selection: Selection, present: Collection[Key]) -> list[str]:
    absent = [value for value in selection.named if (value,) not in present]
    return [f"No rows for {some(absent)}."] if absent else []


def repeats_note(repeats: int) -> list[str]:
    note = f"{repeats} readings repeat a series and time, and all count. dedupe keeps one of each."
    return [note] if repeats else []


async def nothing_note(selection: Selection, span: Span, columns: Sequence[Column]) -> str:
    """Says where the nearest rows are, which tells a gap from a range outside the data."""
    show = selection.clock.show
    parts = ["No rows match."]
    if span.start is not None and (earlier := await selection.survey(Span(end=span.start), columns)):
        parts.append(f"The last one before is at {show(earlier.last)}.")
    if span.end is not None and (later := await selection.survey(Span(start=span.end), columns)):
        parts.append(f"The first one after is at {show(later.first)}.")
    return " ".join(parts)


async def extent_note(selection: Selection, start: int, end: int) -> list[str]:
    """Warns that an aggregate stands for less than the range that was asked for."""
    extent = await selection.source.extent(selection.table)
    if not extent or max(extent[0] - start, end - extent[1]) <= (end - start) * _UNCOVERED:
        return []
    return [f"The table's rows run only from {' to '.join(map(selection.clock.show, extent))}."]
