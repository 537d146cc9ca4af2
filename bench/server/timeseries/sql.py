"""The `run_sql` tool: the engine's own SQL, with the size of what was cut and advice on what went wrong."""

import re
from collections.abc import Iterable
from contextlib import suppress

from bench.core.catalog import Table
from bench.core.protocol import EngineName
from bench.server.formatting import format_rows, row_cap
from bench.server.hints import Advice, hints_of
from bench.server.timeseries.dimensions import Dimension, find_label
from bench.server.timeseries.mistakes import nearest, suggest
from bench.server.timeseries.reply import is_cut
from bench.server.timeseries.source import Source
from bench.server.timeseries.spellings import IN_QUERY_RANGE, spellings
from bench.server.toolkit import QueryFailure, Rows

_COUNTED_ROWS = 10_000
"""A result is read this far, to say how much of it was cut."""
_CHECKED_LITERALS = 5


async def run_sql(source: Source, sql: str) -> str:
    helpful = "helpful-errors" not in source.options.without
    try:
        rows = await source.db.query(sql, max(_COUNTED_ROWS, row_cap(source.options)))
    except QueryFailure as failure:
        if helpful and (advice := await _advice(source, sql, str(failure))):
            error = re.sub(hints_of(source.db.engine).own_guess, "", str(failure))
            raise QueryFailure("\n".join([error.rstrip(), *advice])) from None
        raise
    notes = await _warnings(source, sql, rows) if helpful else []
    text = format_rows(rows, source.options, notes)
    if not is_cut(text):
        return text
    size = f"The whole result has {'more than ' if rows.more else ''}{len(rows.rows)} rows."
    return format_rows(rows, source.options, [*notes, size])


async def _advice(source: Source, sql: str, error: str) -> list[str]:
    engine = source.db.engine
    hints = hints_of(engine)
    advice = _fitting(hints.advice, sql, error)
    if name := _named(hints.no_table, error):
        advice.append(suggest(name, [table.name for table in source.db.catalog.tables], "list_tables names them all."))
    elif name := _named(hints.no_column, error):
        advice.append(await _column_advice(source, sql, name))
    elif name := _named(hints.no_function, error):
        advice.append(_spelling(engine, name.lower()) or await _nearest_functions(source, name))
    elif name := _named(hints.ambiguous_column, error):
        more = _fitting(hints.on_ambiguity, sql, error)
        advice.append(" ".join([f"Put a table's name or alias before {name}.", *more]))
    elif ways_round := _fitting(hints.faults, sql, error):
        advice.append(ways_round[0])
    elif (name := _named(hints.misused_function, error)) and not advice:
        advice.append(_spelling(engine, name.lower()))
    return [f"Hint: {text}" for text in advice if text]


def _fitting(advice: Iterable[Advice], sql: str, error: str = "") -> list[str]:
    return [each.text for each in advice if re.search(each.sql, sql, re.I) and re.search(each.error, error)]


def _named(pattern: str, error: str) -> str:
    """The name that an error complains of, without its qualifiers."""
    match = re.search(pattern, error)
    name = next(filter(None, match.groups())) if match else ""
    whole = f'"{name}"' in error or f"`{name}`" in error or name.startswith('"')
    return name.strip('"') if whole else name.rpartition(".")[2]


def _tables_in(source: Source, sql: str) -> list[Table]:
    words = set(re.findall(r"\w+", sql.lower()))
    return [table for table in source.db.catalog.tables if table.name in words]


async def _column_advice(source: Source, sql: str, name: str) -> str:
    tables = _tables_in(source, sql)
    columns = {column.name for table in tables for column in table.columns}
    if name in columns:
        owners = ", ".join(table.name for table in tables if any(column.name == name for column in table.columns))
        return f"{name} is a column of {owners}. Check the table's alias, and that each subquery selects it."
    for table in tables:
        if (label := await find_label(source, table, name)) and label.dimension:
            return f"{name} is in {label.dimension.table.name}: {_joins(label.dimension)}."
        for key in table.series_key:
            if name in await _series_names(source, table, key):
                return f"That is a value of {key}, not a column. Text goes in single quotes: {key} = '{name}'."
    if re.search(rf"\bAS\s+{re.escape(name)}\b", sql, re.I):
        return f"The alias {name} is not known there: repeat its expression, or use it in an outer query."
    if name.lower() in ("ts", "timestamp", "datetime", "date", "time") and (times := {t.time_column for t in tables}):
        return f"The time column is {', '.join(sorted(filter(None, times)))}." if any(times) else ""
    return suggest(name, columns, "describe_table lists the columns.")


def _joins(dimension: Dimension) -> str:
    join = f"JOIN {dimension.table.name} USING ({', '.join(dimension.link)})"
    return f"{_joins(dimension.parent)} {join}" if dimension.parent else join


def _spelling(engine: EngineName, name: str) -> str:
    if name in IN_QUERY_RANGE:
        return f"Use query_range with {IN_QUERY_RANGE[name]}."
    found = (sql for names, sql in spellings(engine).items() if name in names.split())
    return next((f"Here it is written like {sql}" for sql in found), "")


async def _nearest_functions(source: Source, name: str) -> str:
    hints = hints_of(source.db.engine)
    known = {row[0] for row in (await source.fact(hints.functions)).rows} | hints.more_functions
    if name.lower() in known:
        return f"{name} exists, but not for these arguments. Check their number, and CAST them."
    close = nearest(name, known)
    return f"Nearest: {', '.join(close)}." if close else ""


async def _warnings(source: Source, sql: str, rows: Rows) -> list[str]:
    hints = hints_of(source.db.engine)
    found = _fitting(hints.warnings, sql)
    if rows.rows and hints.check:
        with suppress(QueryFailure):
            found += await hints.check(sql, source.rows)
    if len(rows.rows) <= 1 and not any(value for row in rows.rows for value in row):
        with suppress(QueryFailure):  # The agent's own query worked, and its result stands.
            found += await _unknown_series(source, sql)
    return [f"Hint: {text}" for text in found]


async def _unknown_series(source: Source, sql: str) -> list[str]:
    """A misspelt series gives no error in SQL, only an empty result that looks like a gap."""
    tables = _tables_in(source, sql)
    found = []
    for key in dict.fromkeys(key for table in tables for key in table.series_key):
        literals = re.findall(rf"""\b{key}"?\s*(?:=|IN\s*\()\s*'((?:[^']|'')*)'""", sql, re.I)
        if not literals:
            continue
        known = {name for t in tables if key in t.series_key for name in await _series_names(source, t, key)}
        for text in dict.fromkeys(text.replace("''", "'") for text in literals[:_CHECKED_LITERALS]):
            if known and text not in known:
                found.append(f"No {key} is {text!r}. {suggest(text, known, 'find_series searches by words.')}")
    return found


async def _series_names(source: Source, table: Table, key: str) -> set[str]:
    if table.column(key).type != "string":
        return set()
    found = await source.distinct(source.series_table(table) or table, key)
    return set() if found.more else {name for (name,) in found.rows if name is not None}
