"""ClickHouse: a MergeTree table for each table, ordered by series and time, merged into one part, with comments."""

import json
import os
import shutil
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from types import MappingProxyType

import pyarrow as pa
import pyarrow.parquet as pq

from bench.core.catalog import Catalog, Column, Table, parquet_files
from bench.server.backend import Execute, Result, Setup, SqlEngine
from bench.server.confine import confine
from bench.server.dialect import quoted

from .dialect import DIALECT
from .guard import Guard, Reading
from .instance import DATABASE, Session, ask, connect, own_folder, reader_address
from .values import TextOnly, binary_rows, text_rows

_BINARY, _TEXT = "RowBinaryWithNamesAndTypes", "TabSeparatedWithNamesAndTypes"


class ClickHouse(SqlEngine):
    type_names = MappingProxyType(
        {"timestamp": "DateTime64(6, 'UTC')", "float": "Float64", "int": "Int64", "string": "String", "bool": "Bool"}
    )

    def load(self, source: Path, catalog: Catalog) -> None:
        self._data.mkdir()
        link = own_folder(self.scratch) / "data"
        link.symlink_to(self._data)  # An address is no place for a path that may hold a question mark.
        with closing(connect(str(link))) as session:
            ask(session, f"CREATE DATABASE {DATABASE}")
            ask(session, f"USE {DATABASE}")
            for table in catalog.tables:
                ask(session, self._definition(table, _columns_with_nulls(parquet_files(source, table.name))))
                for file in self.pieces(source, table):
                    insert = session.send_insert(f"INSERT INTO {quoted(table.name)}", "Parquet")
                    session.insert_append(insert, file.read_bytes())
                    session.insert_done(insert)
                ask(session, f"OPTIMIZE TABLE {quoted(table.name)} FINAL")
            merged = ask(session, "SELECT path FROM system.parts WHERE NOT active", "JSONColumns")
        for part in json.loads(merged)["path"]:  # ClickHouse would remove them only after some minutes.
            shutil.rmtree(part, ignore_errors=True)

    def read_back(self, table: Table) -> Iterator[pa.Table]:
        with self._session() as session:
            for chunk in _chunks(session, f"SELECT * FROM {quoted(table.name)}", "ArrowStream"):
                yield pa.ipc.open_stream(chunk).read_all()

    def comments(self, table: Table) -> list[str]:
        query = """
            SELECT comment FROM (
                SELECT comment, 0 AS place FROM system.tables WHERE database = database() AND name = {name:String}
                UNION ALL
                SELECT comment, position FROM system.columns WHERE database = database() AND table = {name:String}
            ) ORDER BY place"""
        with self._session() as session:
            comments: list[str] = json.loads(ask(session, query, "JSONColumns", name=table.name))["comment"]
        return comments

    def versions(self) -> dict[str, str]:
        """chdb-core is numbered for the ClickHouse that it holds, and starting that only to ask takes a second."""
        return {"clickhouse": version("chdb-core"), "chdb": version("chdb")}

    def setup(self) -> Setup:
        return Setup(
            storage="MergeTree tables in one part each, with LowCardinality series keys",
            indexes="a sparse primary key on series and time",
            rollups="none: no projections or materialized views were made",
        )

    def connect(self) -> Execute:
        folder = own_folder(self.scratch)
        os.environ["TMPDIR"] = str(folder)  # Importing chdb starts an engine there, for a moment.
        confine([self.store], [folder])
        address = reader_address(self._data, folder, self.limits, self.settings)
        guard = Guard(connect(address))

        def execute(sql: str, max_rows: int) -> Result:
            try:
                reading = guard.check(sql)
                with closing(connect(address)) as session:  # Whatever a statement sets ends with its session.
                    yield from _result(session, sql, reading)
            except RuntimeError as error:
                if str(error).startswith("Code: 241."):  # MEMORY_LIMIT_EXCEEDED
                    raise MemoryError from None
                raise

        return execute

    @property
    def _data(self) -> Path:
        return self.store / "data"

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with closing(
            connect(reader_address(self._data, own_folder(self.scratch), self.limits, self.settings))
        ) as session:
            yield session

    def _definition(self, table: Table, with_nulls: set[str]) -> str:
        """As ClickHouse's docs advise: no partitions, Nullable only where needed, and LowCardinality for series."""

        def definition(column: Column) -> str:
            kind = self.type_names[column.type]
            if column.name in with_nulls:
                kind = f"Nullable({kind})"
            if column.name in table.series_key and column.type == "string":
                kind = f"LowCardinality({kind})"
            return f"{quoted(column.name)} {kind} COMMENT {DIALECT.literal(column.comment)}"

        key = [*table.series_key, *filter(None, [table.time_column])]
        settings = "SETTINGS allow_nullable_key = 1" if with_nulls.intersection(key) else ""
        return (
            f"CREATE TABLE {quoted(table.name)} ({', '.join(map(definition, table.columns))}) ENGINE = MergeTree "
            f"ORDER BY ({', '.join(map(quoted, key))}) {settings} COMMENT {DIALECT.literal(table.description)}"
        )


def _columns_with_nulls(files: list[Path]) -> set[str]:
    batches = (batch for file in files for batch in pq.ParquetFile(file).iter_batches())
    return {name for batch in batches for name in batch.column_names if batch[name].null_count}


def _result(session: Session, sql: str, reading: Reading) -> Result:
    """Binary rows are exact, but lack the row of WITH TOTALS, and a few types can be read only as text."""
    if reading.totals:
        yield from text_rows([ask(session, sql, _TEXT)], totals=True)
        return
    given = 0
    try:
        with closing(_chunks(session, sql, _BINARY, streams=reading.streams)) as chunks:
            for row in binary_rows(chunks):
                yield row
                given += 1
    except TextOnly:
        with closing(_chunks(session, sql, _TEXT, streams=reading.streams)) as chunks:
            yield from islice(text_rows(chunks), given, None)


def _chunks(session: Session, sql: str, form: str, *, streams: bool = True) -> Generator[bytes, None, None]:
    """A result in pieces, each with a header of its own. Closing this early stops the query."""
    if not streams:
        yield ask(session, sql, form)
        return
    stream = session.send_query(sql, form)
    chunk = session.streaming_fetch_result(stream)
    try:
        yield chunk.bytes()
        while chunk.rows_read() and (chunk := session.streaming_fetch_result(stream)).rows_read():
            yield chunk.bytes()
    except GeneratorExit:
        session.streaming_cancel_query(stream)
        raise


ENGINE = ClickHouse
