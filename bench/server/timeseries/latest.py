"""The `latest_values` tool."""

from collections.abc import Sequence

from bench.core.catalog import Column
from bench.server.acting import note
from bench.server.dialect import quoted
from bench.server.formatting import row_cap
from bench.server.timeseries.arguments import LatestValues
from bench.server.timeseries.conversion import select_in_unit
from bench.server.timeseries.reply import Reply, absent_note, add_row_units, nothing_note
from bench.server.timeseries.selection import Selection, Span, select_list
from bench.server.timeseries.source import Source
from bench.server.toolkit import Rows


async def latest_values(source: Source, call: LatestValues) -> str:
    selection, conversion = await select_in_unit(source, call)
    span = Span() if call.at is None else Span(end=selection.clock.read(call.at) + 1)
    fields = selection.asked or selection.fields
    present = selection.asked or selection.measures
    columns = (*selection.key, selection.time, *fields)
    found = await _from_index(selection, call, columns, present)
    found = found or await _read(selection, columns, selection.latest_sql(span, fields, present))

    reply = Reply([column.name for column in columns], [tuple(map(selection.clock.cell, row)) for row in found.rows])
    keys = [row[: len(selection.key)] for row in found.rows]
    if not keys:
        reply.notes.append(await nothing_note(selection, span, present))
        return reply.text(source.options)
    if not found.more:
        reply.notes += absent_note(selection, set(keys))
    elif survey := await selection.survey(span, present):
        reply.total = survey.series
    if any(row[columns.index(column)] is None for row in found.rows for column in present):
        reply.notes.append("For a column's last value that is not NULL, ask for that column alone.")
    await add_row_units(reply, selection, keys, fields)
    reply.notes += [conversion] if conversion else []
    return reply.text(source.options)


async def _read(selection: Selection, columns: Sequence[Column], rows_sql: str) -> Rows:
    source, order = selection.source, selection.order((*selection.key, selection.time))
    return await source.query(f"SELECT {select_list(columns)} {rows_sql} ORDER BY {order}", row_cap(source.options))


async def _from_index(
    selection: Selection, call: LatestValues, columns: Sequence[Column], present: Sequence[Column]
) -> Rows | None:
    """None unless the engine has an index of each series' last row, and those are the very rows that are asked for."""
    table, form = selection.table, selection.source.dialect.newest_rows
    if not form or "rollups" in selection.source.options.without or not table.unique or not table.series_key:
        return None
    chosen_by = set(call.series) if isinstance(call.series, dict) else set()
    if call.at is not None or call.where or call.unit or not chosen_by <= set(table.series_key):
        return None
    key = ", ".join(map(quoted, table.series_key))
    newest = form.format(table=quoted(table.name), key=key, time=quoted(selection.time.name))
    conditions = " AND ".join(selection.conditions) or "true"
    found = await _read(selection, columns, f"FROM ({newest}) AS r WHERE {conditions}")
    if found.more or any(all(row[columns.index(column)] is None for column in present) for row in found.rows):
        return None
    note("rollups")
    return found
