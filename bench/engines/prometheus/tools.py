"""The tools that Prometheus's MCP servers commonly offer, and the driver's own two."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bench.core.catalog import Catalog, Table
from bench.core.frozen import Frozen
from bench.core.protocol import FETCH, FETCH_ROWS, SCHEMA, QueryResult
from bench.engines.prometheus import SPEC, layout
from bench.engines.prometheus.layout import Contents, Metric
from bench.engines.prometheus.pool import Pool
from bench.engines.prometheus.results import moment, rows_of, without_shared_labels
from bench.server.formatting import format_rows, format_value, row_cap
from bench.server.generic import ListArguments, NoArguments, SqlArguments, call_limits, query_result
from bench.server.paging import OFFSET_SCHEMA, paged_rows
from bench.server.search import Index, query_words
from bench.server.toolkit import QueryFailure, Rows, Tool, ToolFailure, ToolOptions, short

_TIME = "RFC 3339, or seconds since 1970."
_RANGE = re.compile(r"\s*#\s*start=(?P<start>\S+)\s+end=(?P<end>\S+)\s+step=(?P<step>\S+)")
"""How a submitted query asks to be run as a range query."""


class MetricArguments(Frozen):
    metric: str


class LabelArguments(Frozen):
    label: str = Field(pattern=r"^[a-zA-Z_][a-zA-Z0-9_]*$")
    match: str = ""
    offset: int = Field(0, ge=0)


class InstantArguments(Frozen):
    query: str
    time: Annotated[str | float | None, AfterValidator(lambda time: None if time == "" else time)] = None
    """Prometheus would take an empty one for today, which has no data."""


class RangeArguments(Frozen):
    query: str
    start: str | float
    end: str | float
    step: str | float


class Tools:
    def __init__(self, pool: Pool, catalog: Catalog, contents: Contents, options: ToolOptions) -> None:
        self._pool, self._catalog, self._contents, self._options = pool, catalog, contents, options
        self._metrics = {metric.name: metric for metric in contents.metrics}
        self._index = Index(len(contents.metrics))
        for entry, metric in enumerate(contents.metrics):
            table = catalog.table(metric.table)
            self._index.add(f"{metric.name} {metric.help}", [entry])
            labels = (f"{column.name} {column.comment}" for column in layout.label_columns(table))
            self._index.add_context(" ".join([table.description, *labels]), [entry])

    def listed(self) -> list[Tool]:
        limits, without = self._options.limits, self._options.without
        caps = f"A reply holds the first {limits.rows} rows, in at most {limits.reply_bytes} bytes. "
        replies = f"as CSV. {'' if 'result-caps' in without else caps}{call_limits(self._options)}"
        return [
            Tool(
                "list_metrics",
                f"List the metrics, with their types{'' if 'metadata' in without else ', units and help texts'}.",
                _schema([], query="Words to look for in the metrics and their labels.", offset=OFFSET_SCHEMA),
                ListArguments,
                self._list_metrics,
            ),
            Tool(
                "describe_metric",
                "Give a metric's metadata, its labels and the period of its samples.",
                _schema(["metric"], metric="Its name."),
                MetricArguments,
                self._describe_metric,
            ),
            Tool(
                "list_label_values",
                "List the values of a label.",
                _schema(["label"], label="Its name.", match="A selector, for only its series.", offset=OFFSET_SCHEMA),
                LabelArguments,
                self._list_label_values,
            ),
            Tool(
                "execute_query",
                f"Run a PromQL instant query and return its result {replies}",
                _schema(["query"], query="The expression.", time=f"{_TIME} Default: the end of the data."),
                InstantArguments,
                self._execute_query,
            ),
            Tool(
                "execute_range_query",
                "Run a PromQL query at each step from start to end, both included. It replies as execute_query does.",
                _schema(
                    ["query", "start", "end", "step"],
                    query="The expression.",
                    start=_TIME,
                    end=_TIME,
                    step="Such as 5m or 1h.",
                ),
                RangeArguments,
                self._execute_range_query,
            ),
        ]

    def hidden(self) -> list[Tool]:
        return [Tool(FETCH, "", {}, SqlArguments, self._fetch), Tool(SCHEMA, "", {}, NoArguments, self._schema)]

    async def _list_metrics(self, call: ListArguments) -> str:
        words = query_words(call.query)
        found = self._index.search(words)
        rows = _metric_rows([self._contents.metrics[entry] for entry in found.entries])
        return paged_rows(rows, found.notes(words), self._options, call.offset)

    async def _describe_metric(self, call: MetricArguments) -> str:
        if not (metric := self._metrics.get(call.metric)):
            name = short(call.metric)
            near = [each for each in self._metrics if each.startswith(name)] or get_close_matches(name, self._metrics)
            hint = f" Did you mean {' or '.join(near[:3])}?" if near else ""
            raise ToolFailure(f"Metric {name!r} does not exist.{hint}")
        return self._describe(self._catalog.table(metric.table), [metric], self._options)

    async def _list_label_values(self, call: LabelArguments) -> str:
        reply = await self._pool.ask(f"label/{call.label}/values", {"match[]": call.match} if call.match else {})
        notes = ["There are too many values to list them all. Give a narrower match."] if reply.cut else []
        return paged_rows(Rows((call.label,), [(value,) for value in reply.data]), notes, self._options, call.offset)

    async def _execute_query(self, call: InstantArguments) -> str:
        rows, notes = await self._run(call, row_cap(self._options))
        if call.time is None and not rows.rows:
            notes.append(f"No time was given, so this is at the end of the data, {_shown(self._contents.now)}.")
        return self._reply(rows, notes)

    async def _execute_range_query(self, call: RangeArguments) -> str:
        return self._reply(*await self._run(call, row_cap(self._options)))

    async def _fetch(self, call: SqlArguments) -> str:
        ranged, limits = _RANGE.match(call.sql), self._options.limits
        query = RangeArguments(query=call.sql, **ranged.groupdict()) if ranged else InstantArguments(query=call.sql)
        try:
            result = query_result((await self._run(query, FETCH_ROWS))[0], limits.ceiling_bytes)
        except QueryFailure as failure:
            result = QueryResult(error=str(failure)[: limits.reply_bytes])
        return result.model_copy(update={"engine": SPEC.name}).model_dump_json()

    async def _schema(self, _: NoArguments) -> str:
        uncapped = replace(self._options, without=self._options.without | {"result-caps"})
        held = ((table, metrics) for table in self._catalog.tables if (metrics := self._contents.of(table)))
        return "\n\n".join(self._describe(table, metrics, uncapped) for table, metrics in held)

    async def _run(self, call: InstantArguments | RangeArguments, most: int) -> tuple[Rows, list[str]]:
        parameters = {name: str(value) for name, value in call if value is not None}
        if isinstance(call, RangeArguments):
            reply = await self._pool.ask("query_range", parameters)
        else:
            reply = await self._pool.ask("query", {"time": str(self._contents.now), **parameters})
        return rows_of(reply, most), sorted(reply.warnings)

    def _reply(self, rows: Rows, notes: list[str]) -> str:
        rows, shared = without_shared_labels(rows) if rows.columns[-2:] == ("time", "value") else (rows, [])
        return format_rows(rows, self._options, [*shared, *notes])

    def _describe(self, table: Table, metrics: Sequence[Metric], options: ToolOptions) -> str:
        notes = [] if all(table.description.rstrip(".") in metric.help for metric in metrics) else [table.description]
        for column in layout.label_columns(table):
            texts = self._contents.pairs.get(table.name, ()) if column.name == layout.PAIRS else ()
            if names := sorted({name for text in texts for name in layout.pairs_in(table, text)}):
                notes.append(f"Labels that a series may have: {', '.join(names)}")
            elif not (table.time_column and column.name == layout.STEM):
                notes.append(f"Label {column.name}: {column.comment}".removesuffix(": "))
        if span := self._contents.spans.get(table.name):
            first, last = (_shown(millis / 1000) for millis in span)
            notes.append(f"Samples: from {first} to {last}. {table.column(str(table.time_column)).comment}".strip())
        return format_rows(_metric_rows(metrics), options, notes)


def _metric_rows(metrics: Sequence[Metric]) -> Rows:
    if any(metric.unit or metric.help for metric in metrics):
        return Rows(("metric", "type", "unit", "help"), [(m.name, m.type, m.unit or None, m.help) for m in metrics])
    return Rows(("metric", "type"), [(metric.name, metric.type) for metric in metrics])


def _shown(second: float) -> str:
    return format_value(moment(second))


def _schema(required: list[str], **arguments: str | dict[str, Any]) -> dict[str, Any]:
    properties = {
        name: {"type": "string", "description": each} if isinstance(each, str) else each
        for name, each in arguments.items()
    }
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
