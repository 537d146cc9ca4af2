"""The `query_range` tool: raw rows, aggregates over a whole range, or aggregates by bucket."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from bench.server.formatting import row_cap
from bench.server.timeseries.aggregates import aggregate_named
from bench.server.timeseries.arguments import QueryRange
from bench.server.timeseries.buckets import Grid, Width
from bench.server.timeseries.conversion import select_in_unit
from bench.server.timeseries.downsampling import downsample, fitted, with_peaks
from bench.server.timeseries.groups import check_meaning, grouped, members
from bench.server.timeseries.mistakes import Mistake, unknown
from bench.server.timeseries.reply import Reply, absent_note, add_row_units, extent_note, nothing_note
from bench.server.timeseries.selection import NUMERIC, Selection, Span, Survey, column_of, select_list
from bench.server.timeseries.source import MOST_ROWS, Source
from bench.server.timeseries.summary import Summary

_MOST_BUCKETS = 2 * MOST_ROWS
"""More than `MOST_ROWS`, because a filter may leave most of them empty."""


async def query_range(source: Source, call: QueryRange) -> str:
    selection, note = await select_in_unit(source, call, dedupe=call.dedupe or bool(call.after_dedupe))
    selection = replace(selection, kept=await selection.conditions_of(call.after_dedupe))
    span = Span(*(None if text is None else selection.clock.read(text) for text in (call.start, call.end)))
    if span.start is not None and span.end is not None and span.start >= span.end:
        raise Mistake("start must be before end.", "The range excludes end. For one moment, use latest_values with at.")
    if call.aggregates or call.bucket or call.group_by or call.combine:
        reply = await _aggregated(selection, span, call)
    else:
        reply = await _raw(selection, span, call)
    if note and reply.rows:
        reply.notes.append(note)
    return reply.text(source.options, call.limit)


def _may_downsample(selection: Selection, call: QueryRange) -> bool:
    """A call that sorts or limits its rows wants exactly those rows."""
    return "downsampling" not in selection.source.options.without and not call.limit and not call.order_by


async def _raw(selection: Selection, span: Span, call: QueryRange) -> Reply:
    source, fields = selection.source, selection.asked or selection.fields
    columns = (*selection.key, selection.time, *fields)
    order = selection.order((selection.time, *selection.key, *selection.versions, *fields))
    if call.order_by:
        column = column_of(selection.table, call.order_by.removeprefix("-"))
        order = f"{selection.order([column], descending=call.order_by.startswith('-'))}, {order}"
    reply = Reply([column.name for column in columns], [])
    survey = await selection.survey(span, selection.asked)
    if not survey:
        reply.notes.append(await nothing_note(selection, span, selection.asked))
        return reply

    numeric = selection.measures and all(column.type in NUMERIC for column in selection.measures)
    may_downsample = numeric and _may_downsample(selection, call)
    if may_downsample and survey.rows > source.options.limits.rows:
        return await downsample(selection, survey)
    most = min(call.limit or survey.rows, row_cap(source.options))
    sql = f"SELECT {select_list(columns)} {selection.rows_sql(span, selection.asked)} ORDER BY {order} LIMIT {most}"
    rows = (await source.query(sql, most)).rows
    keys = [row[: len(selection.key)] for row in rows]
    reply.rows, reply.total = [tuple(map(selection.clock.cell, row)) for row in rows], survey.rows
    if survey.series == 1:
        reply.state_once(range(len(selection.key)))
    if len(set(keys)) == survey.series:
        reply.notes += absent_note(selection, set(keys))
    await add_row_units(reply, selection, keys, fields)
    return await downsample(selection, survey) if may_downsample and not reply.fits(source.options) else reply


async def _aggregated(selection: Selection, span: Span, call: QueryRange) -> Reply:
    summary = await _summary(selection, span, call)
    selection = summary.selection
    width = Width.read(call.bucket) if call.bucket else None
    start, end, survey = span.start, span.end, None
    if width or start is None or end is None:
        survey = await selection.survey(span, summary.columns)
    if survey:
        start, end = survey.first if start is None else start, survey.last + 1 if end is None else end

    if start is None or end is None:
        reply = await summary.reply([], None)
    elif width:
        reply = await _bucketed(summary, start, end, width, survey, call)
    else:
        reply = await summary.reply(await summary.lines(Grid.whole(start, end)), None)
    if start is None or end is None or not reply.rows:
        reply.notes = [await nothing_note(selection, span, summary.columns)]
        return reply
    reply.notes += await extent_note(selection, start, end)
    if call.order_by:
        _sort(reply, call.order_by, {"time", *(a.name for a in summary.aggregates if a.kind == "time")})
    return reply


async def _summary(selection: Selection, span: Span, call: QueryRange) -> Summary:
    columns = selection.measures or (selection.time,)
    wordy = [column.name for column in columns if column.type not in NUMERIC]
    names = call.aggregates or (["count"] if wordy else ["mean"])
    aggregates = list(dict.fromkeys(map(aggregate_named, dict.fromkeys(names))))
    if wordy and any(aggregate.name != "count" for aggregate in aggregates):
        raise Mistake(f"{wordy[0]} is not a number, so it can only be counted.", "Name numeric columns in columns.")
    summary = Summary(selection, columns, aggregates, call.fill if call.bucket else "null")
    if not call.group_by and not call.combine:
        return summary
    selection, grouping = await grouped(selection, call.group_by, call.combine or "pool")
    check_meaning(selection, grouping, aggregates, summary.fill)
    reach = Span(end=span.end) if summary.carries_in else span
    found = await members(selection, grouping, columns, reach, sized=any(a.sized for a in aggregates))
    return replace(summary, selection=selection, grouping=grouping, members=found)


async def _bucketed(
    summary: Summary, start: int, end: int, width: Width, survey: Survey | None, call: QueryRange
) -> Reply:
    selection, from_start = summary.selection, call.align == "start"
    options = selection.source.options
    series = summary.members.groups if summary.members else survey.series if survey else 1
    lines = max(series, 1) * len(summary.columns)
    count = (end - start) // width.typical
    may_widen = _may_downsample(selection, call)

    exact = None
    if count <= _MOST_BUCKETS and (call.fill == "none" or count * lines <= options.limits.rows or not may_widen):
        exact = await _exact(summary, Grid.cut(start, end, width, selection.clock, from_start=from_start), call)
        if not may_widen or exact.fits(options):
            return exact
    if may_widen and (found := await fitted(with_peaks(summary), start, end, lines, from_start=from_start)):
        wider, _, reply = found
        if wider.typical > width.typical:
            peaks = "" if summary.combines else "; min and max keep every peak"
            reply.notes.append(
                f"Downsampled: {width} buckets would not fit, so these are {wider}{peaks}. "
                f"For {width}, narrow the range or set limit."
            )
            return reply
    if count > _MOST_BUCKETS:
        raise Mistake(f"That is {count} buckets; the most is {_MOST_BUCKETS}.", "Widen the bucket or narrow the range.")
    return exact or await _exact(summary, Grid.cut(start, end, width, selection.clock, from_start=from_start), call)


async def _exact(summary: Summary, grid: Grid, call: QueryRange) -> Reply:
    reply = await summary.reply(await summary.lines(grid), grid)
    if (call.start and grid.edges[0] < grid.start) or (call.end and grid.edges[-1] > grid.end):
        reply.notes.append("A bucket at either end holds only its part of the range.")
    return reply


def _sort(reply: Reply, order_by: str, times: set[str]) -> None:
    """NULLs go last, and ties keep their order."""
    name = order_by.removeprefix("-")
    if name not in reply.columns:
        raise unknown("column of the result", name, reply.columns)
    place = len(reply.columns) - 1 - reply.columns[::-1].index(name)

    def rank(row: tuple[Any, ...]) -> Any:
        return datetime.fromisoformat(row[place]) if name in times else row[place]

    known = sorted((row for row in reply.rows if row[place] is not None), key=rank, reverse=order_by != name)
    reply.rows = known + [row for row in reply.rows if row[place] is None]
