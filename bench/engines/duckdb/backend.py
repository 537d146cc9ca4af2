"""DuckDB over Parquet: a view for each table, with comments, in a database that is opened read-only."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from types import MappingProxyType

import duckdb
import pyarrow as pa

from bench.core.catalog import Catalog, Table
from bench.server.backend import Execute, Result, Setup, SqlEngine
from bench.server.confine import confine

from .dialect import DIALECT
from .guard import reading_statement
from .values import exact_rows

_MEMORY_SHARE = 0.8
"""DuckDB's own default share of the memory there is."""
_BATCH_ROWS = 65_536


class DuckDB(SqlEngine):
    type_names = MappingProxyType(
        {"timestamp": "TIMESTAMPTZ", "float": "DOUBLE", "int": "BIGINT", "string": "VARCHAR", "bool": "BOOLEAN"}
    )

    def load(self, source: Path, catalog: Catalog) -> None:
        with duckdb.connect(self.store / "bench.duckdb") as connection:
            for table in catalog.tables:
                folder = self.store / "parquet" / table.name
                folder.mkdir(parents=True)
                files = [str(shutil.copyfile(file, folder / file.name)) for file in self.pieces(source, table)]
                scan = f"read_parquet([{', '.join(map(DIALECT.literal, files))}], hive_partitioning = false)"
                connection.execute(f'CREATE VIEW "{table.name}" AS SELECT * FROM {scan}')
                if table.description:
                    connection.execute(f'COMMENT ON VIEW "{table.name}" IS {DIALECT.literal(table.description)}')
                for column in table.columns:
                    if column.comment:
                        target = f'"{table.name}"."{column.name}"'
                        connection.execute(f"COMMENT ON COLUMN {target} IS {DIALECT.literal(column.comment)}")

    def read_back(self, table: Table) -> Iterator[pa.RecordBatch]:
        with self._open() as connection:
            yield from connection.sql(f'SELECT * FROM "{table.name}"').to_arrow_reader(_BATCH_ROWS)

    def comments(self, table: Table) -> list[str]:
        query = """
            SELECT comment, 0 AS place FROM duckdb_views() WHERE view_name = $1 AND NOT internal UNION ALL
            SELECT comment, column_index FROM duckdb_columns() WHERE table_name = $1 AND NOT internal ORDER BY place"""
        with self._open() as connection:
            return [comment or "" for comment, _ in connection.execute(query, [table.name]).fetchall()]

    def versions(self) -> dict[str, str]:
        return {"duckdb": duckdb.__version__}

    def setup(self) -> Setup:
        return Setup(
            storage="views over the dataset's Parquet files, with the metadata cache on",
            indexes="the least and greatest values of each row group",
            rollups="none: the engine has no materialized views",
        )

    def connect(self) -> Execute:
        confine([self.store])
        return partial(_execute, self._open())

    def _open(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(
            self.store / "bench.duckdb",
            read_only=True,
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_persistent_secrets": False,
                "memory_limit": f"{int(self.limits.call_memory_mb * _MEMORY_SHARE)}MiB",
                "threads": self.limits.cpus,
            },
        )
        for setting in (
            "TimeZone = 'UTC'",
            "arrow_lossless_conversion = true",
            "temp_directory = ''",
            "python_enable_replacements = false",
            "parquet_metadata_cache = true",
            *(f'"{name}" = {DIALECT.literal(value)}' for name, value in self.settings.items()),
            f"allowed_directories = [{DIALECT.literal(str(self.store / 'parquet'))}]",
            "enable_external_access = false",
            "lock_configuration = true",
        ):
            connection.execute(f"SET GLOBAL {setting}")
        return connection


def _execute(instance: duckdb.DuckDBPyConnection, sql: str, max_rows: int) -> Result:
    # A cursor is a session of its own: its temporary objects, variables and random seed end with it.
    with closing(instance.cursor()) as session, closing(instance.cursor()) as converter:
        statement = reading_statement(session, sql)
        try:
            result = _result(session, statement)
            yield tuple(result.columns)
            for batch in result.to_arrow_reader(max_rows):
                yield from exact_rows(converter, batch, result.types)
        except (duckdb.OutOfMemoryException, OSError) as error:  # Arrow passes on a late error as an OSError.
            if str(error).startswith("Out of Memory Error"):
                raise MemoryError from None
            raise


def _result(session: duckdb.DuckDBPyConnection, statement: duckdb.Statement) -> duckdb.DuckDBPyRelation:
    try:
        return session.sql(statement)
    except duckdb.Error:
        if statement.type == duckdb.StatementType.SELECT:
            session.execute(statement)  # It could not be bound. This raises the same error, with the line at fault.
        raise


ENGINE = DuckDB
