"""Results across series: their readings pooled, or their aggregates combined. Never across units."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bench.core.catalog import Column
from bench.server.dialect import group_by
from bench.server.timeseries.aggregates import Aggregate
from bench.server.timeseries.arguments import Combine, Fill
from bench.server.timeseries.conversion import unit_label
from bench.server.timeseries.dimensions import label_of
from bench.server.timeseries.mistakes import Mistake
from bench.server.timeseries.reply import absent_note, repeats_note, some
from bench.server.timeseries.selection import Selection, Span, ref
from bench.server.timeseries.source import Key

_BY_SERIES = {"increase": "sum", "time_weighted_mean": "mean"}
"""The aggregates that follow one series from reading to reading, and how they are usually combined."""


@dataclass(frozen=True)
class Grouping:
    by: tuple[Column, ...]
    """They begin the selection's key. Pooled, they are all of it."""
    how: Combine

    @property
    def pools(self) -> bool:
        return self.how == "pool"

    def combined(self, values: Sequence[Any]) -> object:
        """One aggregate of several series, leaving out those that have none."""
        known = [value for value in values if value is not None]
        if known and self.how in ("sum", "mean"):
            return math.fsum(known) / (len(known) if self.how == "mean" else 1)
        return (min if self.how == "min" else max)(known, default=None)


@dataclass(frozen=True)
class Members:
    """What the groups hold in a range."""

    groups: int
    units: Mapping[tuple[Key, Column], str]
    notes: Sequence[str]


async def grouped(selection: Selection, names: Sequence[str], how: Combine) -> tuple[Selection, Grouping]:
    by = []
    for name in dict.fromkeys(names):
        if name == selection.time.name:
            raise Mistake(f"{name} is the time column.", "Group by time with bucket.")
        label = await label_of(selection.source, selection.table, name)
        selection = await selection.joining(label)
        by.append(label.column)
    key = by if how == "pool" else dict.fromkeys([*by, *selection.series_key])
    return replace(selection, by=tuple(key)), Grouping(tuple(by), how)


def check_meaning(selection: Selection, grouping: Grouping, aggregates: Sequence[Aggregate], fill: Fill) -> None:
    for aggregate in aggregates:
        if aggregate.kind == "time" and grouping.how in ("sum", "mean"):
            raise Mistake(f"{aggregate.name} is a time, which has no {grouping.how}.", "Use combine pool, min or max.")
        if selection.pooled and (how := _BY_SERIES.get(aggregate.name)):
            raise Mistake(f"{aggregate.name} cannot be taken over pooled series.", f'Set combine, as to "{how}".')
    if selection.pooled and fill in ("previous", "linear"):
        raise Mistake(f"Pooled series cannot be filled by {fill}.", 'Set combine, as to "mean", to fill each series.')


async def members(
    selection: Selection, grouping: Grouping, columns: Sequence[Column], span: Span, *, sized: bool
) -> Members:
    """Refuses a group of several units, unless its readings are not `sized` but only counted or timed."""
    units: dict[tuple[Key, Column], str] = {}
    series: set[Key] = set()
    repeats, doubtful = 0, False
    for column in columns:
        held: defaultdict[Key, set[str]] = defaultdict(set)
        sizes: defaultdict[Key, int] = defaultdict(int)
        for group, key, unit, again in await _series(selection, grouping, column, span):
            held[group].add(unit)
            sizes[group] += 1
            series.add(key)
            repeats += again
        for group, found in held.items():
            if sized and len(found) > 1:
                names = some(sorted({unit or "none recorded" for each in held.values() for unit in each}))
                advice = "Set unit to convert them, or choose or group the series so that they agree."
                raise Mistake(f"The series of a group differ in the unit of {column.name}: {names}.", advice)
            units[group, column] = min(found) if sized else ""
            doubtful |= sized and column.type == "float" and sizes[group] > 1 and not min(found)
    how = "Pooled the readings of" if grouping.pools else f"Each value is the {grouping.how} across a group's series:"
    notes = [f"{how} {len(series)} series{'' if grouping.pools else ' in all'}."]
    if doubtful:
        notes.append("Nothing here says that they share a scale; they are taken as stored.")
    notes += absent_note(selection, series) + (repeats_note(repeats) if selection.pooled else [])
    return Members(len({group for group, _ in units}), units, notes)


async def _series(
    selection: Selection, grouping: Grouping, column: Column, span: Span
) -> list[tuple[Key, Key, str, int]]:
    """Each series with readings: its group, key and unit, and how many of them repeat a time."""
    stated = selection.unit_of(column)
    label = None if stated else await unit_label(selection, column)
    selection = await selection.joining(label) if label else selection
    keys = [*dict.fromkeys([*grouping.by, *selection.series_key, *([label.column] if label else [])])]
    counts = ["count(*)", "count(*)" if selection.table.unique else f"count(DISTINCT {ref(selection.time)})"]
    outputs = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate([*map(ref, keys), *counts]))
    sql = f"SELECT {outputs} {selection.rows_sql(span, [column])} {group_by(map(ref, keys))}"
    found = []
    for *values, rows, times in await selection.source.rows(sql):
        cells = dict(zip(keys, values, strict=True))
        group, key = (tuple(cells[each] for each in part) for part in (grouping.by, selection.series_key))
        found.append((group, key, (cells[label.column] or "") if label else stated, rows - times))
    return found
