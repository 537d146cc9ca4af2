"""Has DuckDB's own tokenizer and parser say whether a statement only reads."""

import re
from itertools import pairwise

import duckdb

from bench.server import guard
from bench.server.toolkit import QueryFailure

_READING = ("SELECT", "MULTI", "CALL", "PRAGMA")
"""PIVOT is MULTI, and CALL is another way to select from a function."""
_PRAGMAS = re.compile(
    rb"table_info|show|show_(?:tables|tables_expanded|databases)|database_(?:list|size)|storage_info"
    rb"|functions|collations|version|platform"
)
_FORBIDDEN = re.compile(
    # These change or reveal the state of the whole instance.
    rb"(?:enable|disable)_(?:logging|profiling)|truncate_duckdb_logs|write_log|duckdb_external_file_cache"
    rb"|(?:add|remove)_grammar_extension|[a-z]+_external_resource(?:_type)?|(?:force_)?checkpoint|read_duckdb"
    # These take raw pointers, or take SQL that the guard has not seen.
    rb"|arrow_scan(?:_dumb)?|pandas_scan|python_arrow_scan|python_map_function"
    rb"|json_execute_serialized_sql|json_serialize_plan|query"
)


def reading_statement(session: duckdb.DuckDBPyConnection, sql: str) -> duckdb.Statement:
    """The agent's statement, parsed. Raises `QueryFailure` unless it only reads."""
    _opening(sql)
    statement = _parsed(session, sql)
    explained = _opening(statement.query)
    read = statement if explained is None else _parsed(session, statement.query[explained:])
    if read.type.name not in _READING:
        raise QueryFailure(guard.READ_ONLY)
    _check_words(session, statement.query, read.type.name == "PRAGMA")
    return statement


def _parsed(session: duckdb.DuckDBPyConnection, sql: str) -> duckdb.Statement:
    """The parser turns Unicode spaces into plain ones in `query`. The text to check is one that it leaves alone."""
    statements = session.extract_statements(sql)
    if len(statements) != 1:
        raise QueryFailure(guard.READ_ONLY)
    return statements[0] if statements[0].query == sql else _parsed(session, statements[0].query)


def _opening(sql: str) -> int | None:
    return guard.read_opening(sql, also=("call", "pragma")).explained


def _check_words(session: duckdb.DuckDBPyConnection, sql: str, is_pragma: bool) -> None:
    """A word is only a name if the statement still parses with another there, one that can be nothing but a name."""
    text = sql.encode()
    tokens = [
        (start, text[start:end].strip(), kind)
        for (start, kind), (end, _) in pairwise([*duckdb.tokenize(sql), (len(text), None)])
        if kind != duckdb.token_type.comment
    ]
    words = [word.lower() for _, word, _ in tokens]
    if is_pragma and not _PRAGMAS.fullmatch(words[words.index(b"pragma") + 1]):
        raise QueryFailure(guard.READ_ONLY)
    for place, (word, before, after) in enumerate(zip(words, [b"", *words], [*words[1:], b""], strict=False)):
        start = tokens[place][0]
        head, tail, name = text[:start], text[start + len(word) :], word.strip(b"\"'")
        # DuckDB calls `WITH a AS (COPY ... TO ...) SELECT` a SELECT.
        if word == b"copy" and not _parses(session, head + b"copy_" + tail):
            raise QueryFailure(guard.READ_ONLY)
        # BIGINT can name a table or an alias before its columns, but no function, except after a dot.
        suspect = after.startswith(b"(") and _FORBIDDEN.fullmatch(name)
        if suspect and (before.endswith(b".") or not _parses(session, head + b" bigint " + tail)):
            if name != b"query":
                raise guard.unavailable(name.decode())
            _check_inner_query(session, tokens[place + 2 : place + 4])


def _check_inner_query(
    session: duckdb.DuckDBPyConnection, rest: list[tuple[int, bytes, duckdb.token_type | None]]
) -> None:
    """`rest` follows `query(`. A computed text could be another one by the time that it runs."""
    match rest:
        case [(_, literal, duckdb.token_type.string_const), (_, b")", _)]:
            [(inner,)] = session.execute(f"SELECT {literal.decode()}").fetchall()
            reading_statement(session, inner)
        case _:
            raise QueryFailure("query() takes one plain string here, which must be a statement that only reads.")


def _parses(session: duckdb.DuckDBPyConnection, text: bytes) -> bool:
    try:
        session.extract_statements(text.decode())
    except duckdb.Error:
        return False
    return True
