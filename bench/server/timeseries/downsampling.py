"""Fits a long range into one reply, keeping its peaks and its gaps, and says what was done."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from bench.server.formatting import format_value
from bench.server.timeseries.aggregates import AGGREGATES, longest_gap
from bench.server.timeseries.buckets import LADDER, Grid, Width
from bench.server.timeseries.clock import Clock
from bench.server.timeseries.reply import Reply, one_line
from bench.server.timeseries.selection import NUMERIC, Selection, Survey
from bench.server.timeseries.summary import Line, Summary

_MOST_BUCKETS = 100
"""For one line: enough to show a shape, from which the agent can ask for a narrower range."""
_DETAILED_LINES = 4
"""Up to so many lines get the times of their extremes and gaps."""
_GAPS_NAMED = 3
_GAP_FACTOR = 5
"""A wait of this many times the usual spacing is a gap."""


def finest_grid(
    start: int, end: int, most: int, clock: Clock, *, from_start: bool = False
) -> tuple[Width, Grid] | None:
    """The narrowest round width that cuts a range into at most so many buckets."""
    for width in LADDER:
        if (end - start) // width.typical <= most:
            grid = Grid.cut(start, end, width, clock, from_start=from_start)
            if len(grid) <= most:
                return width, grid
    return None


async def fitted(
    summary: Summary, start: int, end: int, lines: int, *, from_start: bool = False, also: Sequence[str] = ()
) -> tuple[Width, list[Line], Reply] | None:
    """The finest buckets whose reply is within the caps, or None if not even two a line would be."""
    options = summary.selection.source.options
    # The notes that are still to come need room too.
    room = options.limits.model_copy(update={"reply_bytes": options.limits.reply_bytes * 7 // 8})
    most = min(_MOST_BUCKETS, options.limits.rows // lines)
    while most >= 2 and (choice := finest_grid(start, end, most, summary.selection.clock, from_start=from_start)):
        width, grid = choice
        found = await summary.lines(grid, also)
        reply = await summary.reply(found, grid)
        if reply.fits(replace(options, limits=room)):
            return width, found, reply
        most = len(grid) * 2 // 3
    return None


def with_peaks(summary: Summary) -> Summary:
    """A sum or mean across series of their extremes would be no peak of anything."""
    if summary.combines or any(column.type not in NUMERIC for column in summary.columns):
        return summary
    extra = [AGGREGATES[name] for name in ("min", "max") if AGGREGATES[name] not in summary.aggregates]
    return replace(summary, aggregates=[*summary.aggregates, *extra])


async def downsample(selection: Selection, survey: Survey) -> Reply:
    """Stands in for raw rows that are too many to show."""
    columns = selection.measures
    summary = Summary(selection, columns, [AGGREGATES[name] for name in ("min", "mean", "max", "count")], "null")
    count = survey.series * len(columns)
    details = ("low_time", "high_time", "gap", "gap_end") if count <= _DETAILED_LINES else ()
    start, end = survey.first, survey.last + 1
    if found := await fitted(summary, start, end, count, also=details):
        width, lines, reply = found
        how = f"{width} buckets"
    else:
        lines = await summary.lines(Grid.whole(start, end), details)
        reply, how = await summary.reply(lines, None), "one row a series"
    show = selection.clock.show
    reply.notes.append(
        f"Downsampled: {survey.rows} rows from {show(survey.first)} to {show(survey.last)} into {how}; "
        "min and max keep every peak. For raw rows, narrow the range or set limit."
    )
    if details:
        reply.notes += [_details(line, selection.clock, named=len(lines) > 1) for line in lines]
    return reply


def _details(line: Line, clock: Clock, *, named: bool) -> str:
    filled = [(bucket.partial, bucket) for bucket in line.buckets if bucket.partial]
    high = max((partial for partial, _ in filled), key=lambda partial: partial.high)
    low = min((partial for partial, _ in filled), key=lambda partial: partial.low)
    text = (
        f"Highest {format_value(high.high)} at {clock.show(high.high_time)}, "
        f"lowest {format_value(low.low)} at {clock.show(low.low_time)}."
    )
    spacings = [(p.last_time - p.first_time) / (p.count - 1) for p, _ in filled if p.last_time > p.first_time]
    least = _GAP_FACTOR * statistics.median(spacings) if spacings else float("inf")
    gaps = [gap for partial, bucket in filled if (gap := longest_gap(partial, bucket)) and gap[0] >= least]
    if longest := sorted(gaps, key=lambda gap: -gap[0])[:_GAPS_NAMED]:
        spans = ", ".join(f"{clock.show(end - length)} to {clock.show(end)}" for length, end in longest)
        text += f" Longest gaps (at most one a bucket), from reading to reading: {spans}."
    return f"{' '.join(map(one_line, (*line.key, line.column.name)))}: {text}" if named else text
