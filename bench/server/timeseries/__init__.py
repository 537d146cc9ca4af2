"""The time-series toolset: one implementation over every SQL engine, which knows only the catalogue and the rows."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from bench.server.generic import describe_tables
from bench.server.timeseries import descriptions
from bench.server.timeseries.arguments import FindSeries, LatestValues, QueryRange
from bench.server.timeseries.describe import series_facts
from bench.server.timeseries.directory import directory_of
from bench.server.timeseries.find import find_series
from bench.server.timeseries.latest import latest_values
from bench.server.timeseries.mistakes import Mistake
from bench.server.timeseries.query_range import query_range
from bench.server.timeseries.source import Source
from bench.server.timeseries.sql import run_sql
from bench.server.toolkit import Database, QueryFailure, Tool, ToolFailure, ToolOptions

Run = Callable[[Any], Awaitable[str]]

_INDEXING_SECONDS = 120
"""Past this the server starts anyway, and `find_series` goes on from what has been read."""


async def indexed_tools(db: Database, options: ToolOptions, generic: list[Tool]) -> list[Tool]:
    """The tools, once the series are indexed, so that no episode pays for that."""
    source = Source(db, options)
    with anyio.move_on_after(_INDEXING_SECONDS), suppress(QueryFailure):
        await directory_of(source)
    return timeseries_tools(db, options, generic, source)


def timeseries_tools(
    db: Database, options: ToolOptions, generic: list[Tool], source: Source | None = None
) -> list[Tool]:
    """The generic tools, two of them improved, and three more."""
    source, words = source or Source(db, options), descriptions.Descriptions(options)
    plain = {tool.name: tool for tool in generic}
    describe, sql = plain["describe_table"], plain["run_sql"]
    describe_table = partial(
        describe_tables, db, options, table_named=source.table, facts=partial(series_facts, source)
    )

    tools = [
        plain["list_tables"],
        replace(describe, description=words.describe_table(describe.description), run=describe_table),
        Tool(
            "find_series", words.find_series, descriptions.FIND_SERIES_SCHEMA, FindSeries, partial(find_series, source)
        ),
        Tool(
            "latest_values",
            words.latest_values,
            descriptions.LATEST_VALUES_SCHEMA,
            LatestValues,
            partial(latest_values, source),
        ),
        Tool(
            "query_range", words.query_range, descriptions.QUERY_RANGE_SCHEMA, QueryRange, partial(query_range, source)
        ),
        replace(sql, description=words.run_sql(sql.description), run=lambda call: run_sql(source, call.sql)),
    ]
    if "sql" in options.without:
        tools = [tool for tool in tools if tool.name != sql.name]
    if "helpful-errors" in options.without:
        return tools
    return [replace(tool, run=partial(_advising, tool.run)) for tool in tools]


async def _advising(run: Run, call: Any) -> str:
    try:
        return await run(call)
    except Mistake as mistake:
        raise ToolFailure(f"{mistake} {mistake.advice}".rstrip()) from None
