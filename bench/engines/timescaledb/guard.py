"""Has PostgreSQL's own parser say whether a statement only reads, and which functions and tables it uses."""

import re
from itertools import islice, pairwise
from typing import Any

import psycopg

from bench.server import guard
from bench.server.toolkit import QueryFailure

# What any role may call, even in a read-only transaction.
_FORBIDDEN = guard.names(
    # These change the session or the server.
    r"set_config|setseed|pg_notify|pg_logical_emit_message|pg_(?:try_)?advisory_[a-z_]+",
    r"lo_(?:create?|import|export|unlink|from_bytea|put|open|get)",
    # These see or stop other sessions.
    r"pg_(?:cancel|terminate)_backend|pg_stat_activity|pg_stat_get_[a-z_]+|pg_stat_statements",
    # These run SQL that the guard has not seen, or read a table that the plan does not name.
    r"(?:query|cursor|table|schema|database)_to_xml[a-z_]*|ts_stat|ts_rewrite|dblink[a-z_]*|pg_stats",
    r"crosstab[2-4]?|connectby|xpath_table",
)

_PRINT_TREES = """
    SAVEPOINT tree;
    SET LOCAL client_min_messages = log; SET LOCAL debug_pretty_print = off; SET LOCAL debug_print_parse = on"""
_NAMES = """
    SELECT proname FROM pg_proc WHERE oid = ANY(%s::oid[]) UNION ALL
    SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = ANY(%s::oid[]) AND nspname <> %s"""
_OTHERS_TABLES = """
    SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND has_any_column_privilege(c.oid, 'SELECT')
      AND n.nspname NOT IN (%s, 'pg_catalog', 'information_schema')
      AND NOT EXISTS (SELECT FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
                      WHERE d.objid = c.oid AND d.deptype = 'e' AND e.extname = 'timescaledb')"""
_TOUCHED = "SELECT 1 FROM pg_locks WHERE pid = pg_backend_pid() AND relation = ANY(%s::oid[])"


class Guard:
    def __init__(self, connection: psycopg.Connection[Any], schema: str, *, shared_server: bool) -> None:
        self._connection, self._schema = connection, schema
        others = connection.execute(_OTHERS_TABLES, [schema]) if shared_server else ()
        self._others_tables: list[int] = [oid for (oid,) in others]

    def check(self, sql: str) -> guard.Opening:
        """Raises unless the statement only reads. Call it inside the statement's own transaction."""
        opening = guard.read_opening(sql, also=("copy",))
        query = sql
        if opening.explained is not None:
            query = self._pure_read(sql[opening.explained :], sql)
        elif opening.word == "copy":
            query = self._pure_read(self._copied(sql), sql)
        if _FORBIDDEN.search(query):
            self._refuse_forbidden_names(query)
        if self._others_tables:
            self._refuse_others_tables(query)
        return opening

    def _pure_read(self, query: str, sql: str) -> str:
        """Even a read-only transaction runs EXPLAIN ANALYZE SELECT INTO. A cursor takes only a pure read.

        Where the agent's own statement is at fault, it gets the server's error for that.
        """
        if self._parse_error(f"DECLARE c CURSOR FOR {query}"):
            raise self._parse_error(sql) or self._parse_error(query) or QueryFailure(guard.READ_ONLY)
        return query

    def _copied(self, sql: str) -> str:
        """What a COPY TO STDOUT reads, as a query. That ends where the parser first stumbles without the word COPY."""
        self._parse(sql)  # One statement, and no more.
        _, (start, first) = islice((token for token in guard.tokens(sql) if token[1] != ";"), 2)
        source = sql[start:] if first == "(" else f"TABLE {sql[start:]}"
        stumble = self._parse_error(source)
        end = int(stumble.diag.statement_position or 1) - 1 if stumble else 0
        after = (word for _, word in guard.tokens(source[end:]))
        if ("to", "stdout") not in pairwise(after):  # The role may write no file or table in any case.
            raise QueryFailure(guard.READ_ONLY)
        return source[:end]

    def _refuse_forbidden_names(self, query: str) -> None:
        """The parsed query has the number of each function and table that it uses, however the name was spelled."""
        tree = self._tree(query)
        used = [list(map(int, re.findall(rf":{field}\s+(\d+)", tree))) for field in ("funcid", "relid")]
        for (name,) in self._connection.execute(_NAMES, [*used, self._schema]):
            if _FORBIDDEN.search(name):
                raise guard.unavailable(name)

    def _tree(self, query: str) -> str:
        details: list[str] = []

        def keep(notice: psycopg.errors.Diagnostic) -> None:
            details.append(notice.message_detail or "")

        self._connection.execute(_PRINT_TREES)
        self._connection.add_notice_handler(keep)
        try:
            self._parse(query)
        finally:
            self._connection.remove_notice_handler(keep)
        self._connection.execute("ROLLBACK TO tree")
        if not details:
            raise QueryFailure("The server did not say what the statement uses, so it was not run.")
        return "\n".join(details)

    def _refuse_others_tables(self, query: str) -> None:
        """A user's server may have tables that are granted to everyone. Parsing a query locks each that it names."""
        self._parse(query)
        if self._connection.execute(_TOUCHED, [self._others_tables]).fetchone():
            raise QueryFailure("A query may only read the benchmark's tables.")

    def _parse(self, sql: str) -> None:
        if error := self._parse_error(sql):
            raise error

    def _parse_error(self, sql: str) -> psycopg.Error | None:
        """Has the server look up every name in a statement, and run nothing."""
        self._connection.execute("SAVEPOINT parsing")
        result = self._connection.pgconn.prepare(b"", sql.encode())
        if result.status == psycopg.pq.ExecStatus.COMMAND_OK:
            return None
        self._connection.execute("ROLLBACK TO parsing")
        return psycopg.errors.error_from_result(result)
