"""A worker's session on PostgreSQL, as a role that can read the benchmark's schema and nothing else.

It logs in as that role. A privileged session that only switched to it could switch back.
"""

import time
from collections import deque
from contextlib import closing, suppress
from itertools import islice

import psycopg
from psycopg import sql as composed
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

from bench.core.protocol import Limits
from bench.server import times
from bench.server.backend import Result, StoreError

from .guard import Guard

_NATIVE = {"bool", "bytea", "float4", "float8", "int2", "int4", "int8", "numeric", "oid"}
"""Python holds every value of these types. Apart from times, the others are shown as PostgreSQL writes them."""
_TIMES = {
    psycopg.adapters.types[name].oid: read
    for name, read in {
        "date": times.read_date,
        "timestamp": times.read_timestamp,
        "timestamptz": times.read_timestamp,
        "time": times.read_time,
        "timetz": times.read_time,
        "interval": times.read_interval,
    }.items()
}

_RECONNECT_TRIES = 20


class _TimeLoader(Loader):
    def load(self, data: Buffer) -> object:
        return _TIMES[self.oid](str(data, "ascii"))


class Session:
    def __init__(self, conninfo: str, schema: str, limits: Limits, *, shared_server: bool) -> None:
        self._conninfo, self._schema, self._limits, self._shared_server = conninfo, schema, limits, shared_server
        self._connect()

    def execute(self, sql: str, max_rows: int) -> Result:
        self._begin()
        try:
            run = self._copy if self._guard.check(sql).word == "copy" else self._stream
            yield from run(sql, max_rows)
        except psycopg.errors.OutOfMemory:
            raise MemoryError from None
        finally:
            try:
                self._connection.execute("ROLLBACK")
            except psycopg.OperationalError:
                self._reconnect()

    def _stream(self, sql: str, max_rows: int) -> Result:
        """A stream takes one statement only. Unlike a cursor or an added LIMIT, it changes neither plan nor errors."""
        with self._connection.cursor() as cursor:
            with closing(cursor.stream(sql.encode())) as stream:  # type: ignore[type-var]
                first = list(islice(stream, 1))
                if first:
                    yield tuple(column.name for column in cursor.description or ())
                    yield first[0]
                    yield from islice(stream, max_rows - 1)
                    return
            yield self._column_names(sql)

    def _column_names(self, sql: str) -> tuple[str, ...]:
        """An empty stream does not tell them."""
        wire = self._connection.pgconn
        wire.prepare(b"", sql.encode())
        described = wire.describe_prepared(b"")
        return tuple((described.fname(index) or b"").decode() for index in range(described.nfields))

    def _copy(self, sql: str, max_rows: int) -> Result:
        """A line of COPY's text in each row."""
        with self._connection.cursor() as cursor, cursor.copy(sql.encode()) as copy:
            lines = [(str(line, errors="backslashreplace").removesuffix("\n"),) for line in islice(copy, max_rows)]
            if len(lines) == max_rows:
                self._connection.cancel_safe()
                with suppress(psycopg.errors.QueryCanceled):
                    deque(copy, maxlen=0)
        yield ("copy",)
        yield from lines

    def _begin(self) -> None:
        try:
            self._connection.execute("BEGIN READ ONLY")
        except psycopg.OperationalError:
            self._reconnect()
            self._connection.execute("BEGIN READ ONLY")

    def _reconnect(self) -> None:
        """PostgreSQL is back within moments of a backend's crash. If it stays away, the agent is not to blame."""
        self._connection.close()
        for _ in range(_RECONNECT_TRIES):
            with suppress(psycopg.OperationalError):
                self._connect()
                return
            time.sleep(0.1)
        raise StoreError("The PostgreSQL server no longer answers.")

    def _connect(self) -> None:
        connection = psycopg.connect(
            self._conninfo, autocommit=True, prepare_threshold=None, connect_timeout=10, client_encoding="UTF8"
        )
        for kind in connection.adapters.types:
            if kind.name not in _NATIVE:
                connection.adapters.register_loader(kind.oid, _TimeLoader if kind.oid in _TIMES else TextLoader)
        settings = {
            "TimeZone": "UTC",
            "DateStyle": "ISO",
            "IntervalStyle": "postgres",
            "extra_float_digits": 1,
            # When a worker is killed at a limit, the first of these stops its query. The second is the fallback.
            "client_connection_check_interval": 100,
            "statement_timeout": min(int((self._limits.call_seconds + 5) * 1000), 2**31 - 1),
        }
        for name, value in settings.items():
            connection.execute(composed.SQL("SET {} = {}").format(composed.Identifier(name), value))
        self._connection, self._guard = connection, Guard(connection, self._schema, shared_server=self._shared_server)
