"""Timelake: chunks sorted by series and compacted, with rollups, and descriptions and units in table properties."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import timelake

from bench.core.catalog import Catalog, Table
from bench.core.frozen import digest
from bench.server import guard
from bench.server.backend import Execute, Result, Setup, SqlEngine, StoreError, rows_per_day
from bench.server.confine import confine
from bench.server.dialect import quoted

from . import SPEC, rollups
from .values import exact_values

COMMENTS = guard.Comments(line=r"--[^\n]*|/\*![0-9]*\s*\*/", code=("/*!",))
"""A carriage return ends no comment. Timelake runs what stands between /*! and */: only an empty one is a comment."""
_PAGE_ROWS = 20_000
"""Of one of Timelake's Parquet pages. A table with fewer rows a day gets a file a month, not hundreds of tiny ones."""


class Timelake(SqlEngine):
    type_names = MappingProxyType(
        {"timestamp": "Timestamp(UTC)", "float": "Float64", "int": "Int64", "string": "Utf8", "bool": "Boolean"}
    )

    def load(self, source: Path, catalog: Catalog) -> None:
        lake = self._open()
        for table in catalog.tables:
            texts = (table.description, *(column.comment for column in table.columns))
            sparse = table.time_column and rows_per_day(source, table) < _PAGE_ROWS
            stored = lake.create_table(
                table.name,
                table.arrow_schema(),
                time_column=table.time_column,
                series_key=list(table.series_key) if table.time_column else None,
                chunk="month" if sparse else None,
                dedup=table.unique if table.time_column else None,
                ingest_time=False,  # It would add a column of wall-clock times that no other arm has.
                properties={key: text for key, text in zip(_property_keys(table), texts, strict=True) if text},
            )
            for file in self.pieces(source, table):
                stored.append(pq.ParquetFile(file).read(), maintain=False)
            stored.maintain()
            if table.time_column:
                rollups.create(lake, table)

    def unload(self) -> None:
        self._link.unlink(missing_ok=True)

    def read_back(self, table: Table) -> Iterator[pa.Table]:
        lake, everything = self._open(), f'SELECT * FROM "{table.name}"'
        if not table.time_column:
            yield lake.sql(everything)
            return
        # Results do not stream, so ask for a chunk at a time.
        time, chunk = quoted(table.time_column), lake.table(table.name).info()["chunk"]
        starts = lake.sql(f"SELECT DISTINCT date_trunc('{chunk}', {time}) FROM {quoted(table.name)} ORDER BY 1")
        for start, end in pairwise([*exact_values(starts.column(0)), None]):
            yield lake.sql(f"{everything} WHERE {time} >= '{start}'" + (f" AND {time} < '{end}'" if end else ""))

    def comments(self, table: Table) -> list[str]:
        """No call returns a table's properties, so they are read from its metadata file."""
        current = self._open().table(table.name).version
        file = self.store / "lake" / "default" / table.name / "metadata" / f"v{current}.metadata.json"
        properties = json.loads(file.read_bytes())["properties"]
        return [properties.get(key, "") for key in _property_keys(table)]

    def versions(self) -> dict[str, str]:
        banner = self._open().sql("SELECT version()").column(0)[0].as_py()
        return {"timelake": version("timelake"), "datafusion": banner.split(",")[0].split()[-1]}

    def setup(self) -> Setup:
        lake = self._open()
        stored = [lake.table(name).info() for name in set(lake.tables()) - rollups.names(lake)]
        days, months = (sum(table["chunk"] == chunk for table in stored) for chunk in ("day", "month"))
        indexed = sum(bool(table.get("last_value_index")) for table in stored)
        return Setup(
            storage=f"compacted Parquet sorted by series and time, in day chunks for {days} of the tables and month "
            f"chunks for {months}",
            indexes=f"the latest value of each series, for {indexed} of the tables",
            rollups=rollups.summary(lake),
        )

    def connect(self) -> Execute:
        confine([self._location()])
        lake = self._open()
        off = SPEC.switches["rollups"]
        unrouted = self._open(**off) if rollups.names(lake) and not off.items() <= self.settings.items() else lake
        return partial(_execute, rollups.Router(lake, unrouted, version("timelake")))

    def _open(self, **changed: str) -> timelake.Lake:
        settings = {"datafusion.execution.target_partitions": str(self.limits.cpus), **self.settings, **changed}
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


def _execute(router: rollups.Router, sql: str, max_rows: int) -> Result:
    """Timelake itself refuses several statements, and a write inside a query.

    Results do not stream, so the whole of one counts against the call's memory. An added LIMIT would spare that, but
    Timelake can apply it before a window function, which changes the values.
    """
    guard.read_opening(sql, comments=COMMENTS)
    result = router.run(sql)
    yield tuple(result.column_names)
    yield from zip(*map(exact_values, result.slice(0, max_rows).columns), strict=True)


ENGINE = Timelake
