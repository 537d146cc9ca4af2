"""The tools that any SQL database offers, and the driver's own two that work on SQL arms."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic import Field, JsonValue

from bench.core.catalog import Table
from bench.core.frozen import Frozen
from bench.core.protocol import FETCH, FETCH_ROWS, SCHEMA, QueryResult
from bench.server.backend import SqlEngine
from bench.server.formatting import byte_cap, cut_text, format_rows, format_value, row_cap
from bench.server.paging import OFFSET_SCHEMA, paged_rows, with_room
from bench.server.search import Index, query_words
from bench.server.store import engine_class
from bench.server.toolkit import Database, QueryFailure, Rows, Some, Tool, ToolFailure, ToolOptions, short

_MOST_NAMED = 20


class NoArguments(Frozen):
    pass


class ListArguments(Frozen):
    query: str = Field("", max_length=1_000)
    offset: int = Field(0, ge=0)


class TableArguments(ListArguments):
    table: str | None = None
    tables: Some[str] = ()


class SqlArguments(Frozen):
    sql: str


def text_schema(**descriptions: str) -> dict[str, Any]:
    """The schema of a tool whose arguments are all required text."""
    properties = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _listing_schema(query: str, **others: dict[str, Any]) -> dict[str, Any]:
    properties = {**others, "query": {"type": "string", "description": query}, "offset": OFFSET_SCHEMA}
    return {"type": "object", "properties": properties, "required": [], "additionalProperties": False}


_LIST_SCHEMA = _listing_schema("Words to look for in the tables and their columns.")
_DESCRIBE_SCHEMA = _listing_schema(
    "Words to look for in the columns.",
    table={"type": "string", "description": "One table's name."},
    tables={"type": "array", "items": {"type": "string"}, "description": "Or the names of several."},
)


def call_limits(options: ToolOptions) -> str:
    limits = options.limits
    return f"A call is stopped after {limits.call_seconds:g} seconds or at {limits.call_memory_mb} MB of memory."


def generic_tools(db: Database, options: ToolOptions) -> list[Tool]:
    described = "metadata" not in options.without
    capped = "result-caps" not in options.without
    limits = options.limits

    tables, index = db.catalog.tables, _table_index(db.catalog.tables)

    async def list_tables(call: ListArguments) -> str:
        words = query_words(call.query)
        found = index.search(words)
        rows = [(table.name, db.catalog.fingerprints[table.name].rows, table.description) for table in tables]
        listed = _described(("table", "rows"), [rows[entry] for entry in found.entries])
        return paged_rows(listed, found.notes(words), options, call.offset)

    def table_named(name: str) -> Table:
        try:
            return db.catalog.table(name)
        except KeyError:
            raise ToolFailure(f"Table {short(name)!r} does not exist.") from None

    async def run_sql(arguments: SqlArguments) -> str:
        return format_rows(await db.query(arguments.sql, row_cap(options)), options)

    return [
        Tool(
            "list_tables",
            f"List the tables, with their row counts{' and descriptions' if described else ''}.",
            _LIST_SCHEMA,
            ListArguments,
            list_tables,
        ),
        Tool(
            "describe_table",
            f"List one or more tables' columns, with their types{', descriptions and units' if described else ''}.",
            _DESCRIBE_SCHEMA,
            TableArguments,
            lambda call: describe_tables(db, options, call, table_named),
        ),
        Tool(
            "run_sql",
            "Run one read-only SQL statement and return its rows as CSV. "
            + (f"A reply holds the first {limits.rows} rows, in at most {limits.reply_bytes} bytes. " if capped else "")
            + call_limits(options),
            text_schema(sql="The statement."),
            SqlArguments,
            run_sql,
        ),
    ]


def driver_tools(db: Database, options: ToolOptions) -> list[Tool]:
    async def fetch(arguments: SqlArguments) -> str:
        try:
            rows = await db.query(arguments.sql, FETCH_ROWS)
        except QueryFailure as failure:
            return QueryResult(error=str(failure)[: options.limits.reply_bytes]).model_dump_json()
        return query_result(rows, options.limits.ceiling_bytes).model_dump_json()

    async def schema(_: NoArguments) -> str:
        uncapped = replace(options, without=options.without | {"result-caps"})
        return "\n\n".join(f"Table {t.name}\n{_describe(db, t, uncapped, ListArguments())}" for t in db.catalog.tables)

    return [Tool(FETCH, "", {}, SqlArguments, fetch), Tool(SCHEMA, "", {}, NoArguments, schema)]


async def describe_tables(
    db: Database,
    options: ToolOptions,
    call: TableArguments,
    table_named: Callable[[str], Table],
    facts: Callable[[Table], Awaitable[list[str]]] | None = None,
) -> str:
    """As many descriptions as fit in a reply, and the names of the tables left out."""
    names = list(dict.fromkeys(call.tables if call.table is None else (call.table, *call.tables)))
    if not names:
        raise ToolFailure("Give a table's name in table, or several in tables.")
    tables = list(map(table_named, names))

    async def describe(table: Table, room: int) -> str:
        return _describe(db, table, with_room(options, room), call, await facts(table) if facts else [])

    cap, parts = byte_cap(options), list[str]()
    if len(tables) == 1:
        return await describe(tables[0], cap)
    for count, table in enumerate(tables, 1):
        title, note = f"Table {table.name}\n", _left_out(names[count:])
        parts.append(title + await describe(table, max(cap // 2, cap - len("\n\n".join([title, *note])))))
        if count > 1 and len("\n\n".join([*parts, *note]).encode()) > cap:
            parts.pop()
            break
    return cut_text("\n\n".join([*parts, *_left_out(names[len(parts) :])]), options)


def _left_out(names: Sequence[str]) -> list[str]:
    more = f" and the {len(names) - _MOST_NAMED} after them" if len(names) > _MOST_NAMED else ""
    return [f"[cut: no room for {', '.join(names[:_MOST_NAMED])}{more}; ask again for those]"] if names else []


def _describe(db: Database, table: Table, options: ToolOptions, call: ListArguments, facts: Sequence[str] = ()) -> str:
    """The texts come from the catalogue. `check` has made sure that the engine holds the same."""
    engine = engine_class(db.engine)
    assert issubclass(engine, SqlEngine)
    words, index = query_words(call.query), Index(len(table.columns))
    for entry, column in enumerate(table.columns if words else ()):
        index.add(column.name, [entry])
        index.add(column.comment, [entry])
    found = index.search(words)
    columns = (table.columns[entry] for entry in found.entries)
    rows = [(column.name, engine.type_names[column.type], column.comment) for column in columns]
    notes = [*filter(None, [table.description]), *facts, *found.notes(words)]
    return paged_rows(_described(("column", "type"), rows), notes, options, call.offset)


def _table_index(tables: Sequence[Table]) -> Index:
    index = Index(len(tables))
    for entry, table in enumerate(tables):
        index.add(table.name, [entry])
        index.add(table.description, [entry])
        index.add_context(" ".join(f"{column.name} {column.comment}" for column in table.columns), [entry])
    return index


def _described(columns: tuple[str, ...], rows: list[tuple[Any, ...]]) -> Rows:
    """Rows that end in a description, which is left out if none has one."""
    if any(row[-1] for row in rows):
        return Rows((*columns, "description"), rows)
    return Rows(columns, [row[:-1] for row in rows])


def query_result(result: Rows, room: int) -> QueryResult:
    rows = []
    for row in result.rows:
        cells = tuple(map(_json_value, row))
        room -= sum(len(str(cell).encode()) + 1 for cell in cells)
        if room < 0:
            break
        rows.append(cells)
    return QueryResult(columns=result.columns, rows=tuple(rows), cut=result.more or room < 0)


def _json_value(value: object) -> JsonValue:
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return int(value) if isinstance(value, Decimal) and value.as_tuple().exponent == 0 else float(value)
    return format_value(value)
