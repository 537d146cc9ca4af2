"""Timelake: day chunks sorted by series, compacted, with descriptions and units in table properties."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import MappingProxyType
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import timelake

from bench.core.catalog import Catalog, Table, parquet_files
from bench.core.frozen import digest
from bench.server import guard
from bench.server.backend import Execute, Result, SqlEngine, StoreError
from bench.server.confine import confine

from .values import exact_values

COMMENTS = guard.Comments(line=r"--[^\n]*|/\*![0-9]*\s*\*/", code=("/*!",))
"""A carriage return ends no comment. Timelake runs what stands between /*! and */: only an empty one is a comment."""


class Timelake(SqlEngine):
    type_names = MappingProxyType(
        {"timestamp": "Timestamp(UTC)", "float": "Float64", "int": "Int64", "string": "Utf8", "bool": "Boolean"}
    )

    def load(self, source: Path, catalog: Catalog) -> None:
        lake = self._open()
        for table in catalog.tables:
            texts = (table.description, *(column.comment for column in table.columns))
            stored = lake.create_table(
                table.name,
                table.arrow_schema(),
                time_column=table.time_column,
                series_key=list(table.series_key) if table.time_column else None,
                dedup=table.unique if table.time_column else None,
                ingest_time=False,  # It would add a column of wall-clock times that no other arm has.
                properties={key: text for key, text in zip(_property_keys(table), texts, strict=True) if text},
            )
            for file in parquet_files(source, table.name):
                stored.append(pq.ParquetFile(file).read(), maintain=False)
            stored.maintain()

    def unload(self) -> None:
        self._link.unlink(missing_ok=True)

    def read_back(self, table: Table) -> Iterator[pa.Table]:
        lake, everything = self._open(), f'SELECT * FROM "{table.name}"'
        if not table.time_column:
            yield lake.sql(everything)
            return
        # Results do not stream, so ask for a day at a time.
        time = f'"{table.time_column}"'
        days = lake.sql(f"SELECT DISTINCT date_trunc('day', {time}) FROM \"{table.name}\"")
        for day in exact_values(days.column(0)):
            yield lake.sql(f"{everything} WHERE {time} >= '{day}' AND {time} < '{day + timedelta(days=1)}'")

    def comments(self, table: Table) -> list[str]:
        """No call returns a table's properties, so they are read from its metadata file."""
        current = self._open().table(table.name).version
        file = self.store / "lake" / "default" / table.name / "metadata" / f"v{current}.metadata.json"
        properties = json.loads(file.read_bytes())["properties"]
        return [properties.get(key, "") for key in _property_keys(table)]

    def versions(self) -> dict[str, str]:
        banner = self._open().sql("SELECT version()").column(0)[0].as_py()
        return {"timelake": version("timelake"), "datafusion": banner.split(",")[0].split()[-1]}

    def connect(self) -> Execute:
        confine([self._location()])
        return partial(_execute, self._open())

    def _open(self) -> timelake.Lake:
        settings = {"datafusion.execution.target_partitions": str(self.limits.cpus), **self.settings}
        return timelake.Lake(f"file://{self._location()}/lake", settings=settings)

    def _location(self) -> Path:
        """Timelake 0.7.0 loses its files under a path that a URL would escape, so such a store is reached by a link."""
        if quote(str(self.store)) == str(self.store):
            return self.store
        with suppress(FileExistsError):
            self._link.symlink_to(self.store)
        if self._link.lstat().st_uid != os.getuid() or self._link.resolve() != self.store:
            raise StoreError(f"{self._link} is in the way. Remove it, or keep the data under a path of plain letters.")
        return self._link

    @property
    def _link(self) -> Path:
        """A lake records absolute paths, so this must be the same in every process, whatever its TMPDIR."""
        return Path("/tmp") / f"ts-agent-bench-{digest(self.store)[:16]}"


def _property_keys(table: Table) -> list[str]:
    return ["comment", *(f"comment.{column.name}" for column in table.columns)]


def _execute(lake: timelake.Lake, sql: str, max_rows: int) -> Result:
    """Timelake itself refuses several statements, and a write inside a query.

    Results do not stream, so the whole of one counts against the call's memory. An added LIMIT would spare that, but
    Timelake can apply it before a window function, which changes the values.
    """
    guard.read_opening(sql, comments=COMMENTS)
    result = lake.sql(sql)
    yield tuple(result.column_names)
    yield from zip(*map(exact_values, result.slice(0, max_rows).columns), strict=True)


ENGINE = Timelake
