"""Aggregates of some series over some buckets, as a reply."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from bench.core.catalog import Column
from bench.server.timeseries.aggregates import Aggregate, Bucket, buckets
from bench.server.timeseries.arguments import Fill
from bench.server.timeseries.buckets import Grid
from bench.server.timeseries.groups import Grouping, Members
from bench.server.timeseries.mistakes import Mistake
from bench.server.timeseries.partials import partials, readings_before
from bench.server.timeseries.reply import Reply, absent_note, repeats_note, units_of
from bench.server.timeseries.selection import Selection
from bench.server.timeseries.source import MOST_ROWS, Key, key_order

_FILLED: dict[Fill, str] = {
    "null": "",
    "none": "are left out",
    "previous": "are filled with the last reading before them",
    "linear": "are filled from the line between the readings around them",
    "zero": "are filled with zero",
}


@dataclass(frozen=True)
class Line:
    """One column of one series, or of one pool."""

    key: Key
    column: Column
    buckets: list[Bucket]


@dataclass(frozen=True)
class _Row:
    key: Key
    column: Column
    index: int
    values: list[object]


@dataclass(frozen=True)
class Summary:
    selection: Selection
    columns: Sequence[Column]
    aggregates: Sequence[Aggregate]
    fill: Fill
    grouping: Grouping | None = None
    members: Members | None = None

    @property
    def combines(self) -> bool:
        return self.grouping is not None and not self.grouping.pools

    @property
    def carries_in(self) -> bool:
        """Whether the reading in force at the start of the range matters."""
        return self.fill in ("previous", "linear") or any(a.name == "time_weighted_mean" for a in self.aggregates)

    async def lines(self, grid: Grid, also: Collection[str] = ()) -> list[Line]:
        needs = {*also, *(need for aggregate in self.aggregates for need in aggregate.needs)}
        if self.fill in ("previous", "linear"):
            needs |= {"first", "last"}
        if self._finds_repeats:
            needs.add("times")
        percentiles = sorted({a.percentile for a in self.aggregates if a.percentile is not None})
        thresholds = list(dict.fromkeys(a.threshold for a in self.aggregates if a.threshold))
        every = self.fill != "none"
        lines: list[Line] = []
        for column in self.columns:
            found = await partials(self.selection, column, grid, needs, percentiles, thresholds)
            carried = await readings_before(self.selection, column, grid.start) if self.carries_in else {}
            keys = found.keys() | carried.keys() if every else found.keys()
            if every and (len(lines) + len(keys)) * len(grid) > MOST_ROWS:
                raise Mistake("Too many series and buckets for one call.", "Choose fewer series, or a wider bucket.")
            for key in keys:
                lines.append(Line(key, column, list(buckets(grid, found.get(key, {}), carried.get(key), every=every))))
        return sorted(lines, key=lambda line: key_order(line.key))

    async def reply(self, lines: Sequence[Line], grid: Grid | None) -> Reply:
        """With no grid, each line is one bucket over the whole range."""
        selection, clock = self.selection, self.selection.clock
        key = self.grouping.by if self.grouping else selection.key
        several = len(self.columns) > 1
        labels = [*(column.name for column in key), *(["column"] if several else []), *(["time"] if grid else [])]
        reply = Reply([*labels, *(a.name for a in self.aggregates), *(["n_series"] if self.combines else [])], [])
        rows = list(self._combined(lines, self.grouping) if self.grouping and self.combines else self._each(lines))
        for row in rows:
            label = (*row.key, row.column.name) if several else row.key
            time = [clock.show(grid.edges[row.index])] if grid else []
            reply.rows.append(tuple(map(clock.cell, (*label, *time, *row.values))))
        if grid and len({row.key for row in rows}) == 1:
            reply.state_once(range(len(key)))
        if self.members:
            reply.add_units([self.members.units.get((row.key, row.column), "") for row in rows])
        elif any(aggregate.name != "count" for aggregate in self.aggregates):
            reply.add_units(await units_of(selection, [(row.key, row.column) for row in rows]))
        reply.notes += self.members.notes if self.members else absent_note(selection, {line.key for line in lines})
        reply.notes += self._notes(lines, grid)
        return reply

    @property
    def _finds_repeats(self) -> bool:
        """In a pool, readings of different series share times."""
        return not self.selection.table.unique and not self.selection.pooled

    def _values(self, bucket: Bucket) -> list[object]:
        return [aggregate.value(bucket, self.fill) for aggregate in self.aggregates]

    def _each(self, lines: Sequence[Line]) -> Iterator[_Row]:
        return (_Row(x.key, x.column, bucket.index, self._values(bucket)) for x in lines for bucket in x.buckets)

    def _combined(self, lines: Sequence[Line], grouping: Grouping) -> Iterator[_Row]:
        """Each row ends with how many series had readings, or a value that stands in for them."""
        cells: defaultdict[tuple[Key, int, int], list[list[object]]] = defaultdict(list)
        for line in lines:
            group, place = line.key[: len(grouping.by)], self.columns.index(line.column)
            for bucket in line.buckets:
                values = self._values(bucket)
                given = (v is not None for a, v in zip(self.aggregates, values, strict=True) if a.name != "count")
                cells[group, place, bucket.index].append([*values, bool(bucket.partial) or any(given)])
        for group, place, index in sorted(cells, key=lambda cell: (key_order(cell[0]), *cell[1:])):
            *each, present = zip(*cells[group, place, index], strict=True)
            yield _Row(group, self.columns[place], index, [*map(grouping.combined, each), sum(present)])

    def _notes(self, lines: Sequence[Line], grid: Grid | None) -> list[str]:
        notes = []
        filled = [bucket.partial for line in lines for bucket in line.buckets if bucket.partial]
        if empty := len(lines) * (len(grid) if grid else 1) - len(filled):
            whose = "series' " if self.combines else ""
            how = f" and {_FILLED[self.fill]}" if _FILLED[self.fill] else ""
            notes.append(f"Gaps: {empty} of the {whose}buckets have no readings{how}.")
        if self._finds_repeats:
            notes += repeats_note(sum(p.count - p.times for p in filled))
        for aggregate in self.aggregates:
            if aggregate.name == "slope":
                notes.append("slope is per hour.")
            if (level := aggregate.threshold) and any(p.crossings[level] == p.first_time for p in filled):
                notes.append(
                    f"{aggregate.name}: a series is beyond it from its first reading, so may have crossed earlier."
                )
        return notes
