"""Prometheus, loaded by promtool's backfill."""

import math
import re
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bench.core.catalog import Catalog, Table
from bench.engines.prometheus import layout
from bench.engines.prometheus.backfill import Writer, make_blocks
from bench.engines.prometheus.instance import Instance, program
from bench.engines.prometheus.layout import Contents, Metric
from bench.engines.prometheus.pool import Pool
from bench.engines.prometheus.tools import Tools
from bench.server.backend import Setup, ToolEngine
from bench.server.toolkit import Tool, ToolOptions

_SAMPLES_AT_ONCE = 300_000


@dataclass(frozen=True)
class Prometheus(ToolEngine):
    _running: ExitStack = field(default_factory=ExitStack)

    def load(self, source: Path, catalog: Catalog) -> None:
        writer, tables = Writer(source, catalog), list(filter(layout.holds, catalog.tables))
        texts = self.store / "samples.txt", self.store / "at-zero.txt"
        with (
            texts[0].open("w", encoding="utf-8", newline="") as samples,
            texts[1].open("w", encoding="utf-8", newline="") as at_zero,
        ):
            for table in sorted(tables, key=lambda table: table.time_column is None):
                if table.time_column:
                    writer.readings(table, self.pieces(source, table), samples)
                else:
                    writer.listing(table, self.pieces(source, table), {0: at_zero, writer.now: samples})
        make_blocks(texts, self.store / "blocks")
        writer.contents().write(self.store)

    @contextmanager
    def started(self) -> Iterator[None]:
        with self._running:
            yield

    @asynccontextmanager
    async def tools(self, options: ToolOptions) -> AsyncIterator[tuple[list[Tool], list[Tool]]]:
        with closing(Pool(self._start, self.limits)) as pool:
            tools = Tools(pool, self._catalog, self._contents, options)
            yield tools.listed(), tools.hidden()

    def read_back(self, table: Table) -> Iterator[pa.Table]:
        metrics = {metric.name: metric for metric in self._contents.of(table)}
        selector = f'{{{layout.NAME}=~"{"|".join(metrics)}"}}'
        if table.time_column is None:
            for series in self._result(selector, 0):
                key = layout.key_of(table, series["metric"], layout.info_metric(table), self._contents)
                yield pa.Table.from_pylist([key] * int(series["value"][1]))
        elif metrics:
            first, last = self._contents.spans[table.name]
            samples = self._catalog.fingerprints[table.name].rows * len(layout.value_columns(table))
            width = (last - first) // math.ceil(samples / _SAMPLES_AT_ONCE) + 2
            for end in range(last, first - 1, -width):
                if found := self._result(f"{selector}[{width - 1}ms]", end):
                    yield self._rows(table, metrics, found)

    def comments(self, table: Table) -> list[str]:
        """A backfill keeps no help text, so the tools give those of the catalogue."""
        kept = self._catalog.table(table.name)
        return [kept.description, *(column.comment for column in kept.columns)]

    def versions(self) -> dict[str, str]:
        banner = subprocess.check_output([program("prometheus"), "--version"], text=True)
        return {"prometheus": re.findall(r"\d+\.\d+\.\d+", banner)[0]}

    def setup(self) -> Setup:
        return Setup(storage="backfilled TSDB blocks", indexes="every label", rollups="none")

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog.read(self.store)

    @cached_property
    def _contents(self) -> Contents:
        return Contents.read(self.store)

    @cached_property
    def _reader(self) -> Instance:
        instance = self._running.enter_context(closing(self._start()))
        instance.wait_until_ready()
        return instance

    def _start(self) -> Instance:
        return Instance(self.store / "blocks", self.scratch, self.limits)

    def _result(self, query: str, millis: int) -> list[dict[str, Any]]:
        return list(self._reader.ask("query", {"query": query, "time": f"{millis / 1000:.3f}"}).data["result"])

    def _rows(self, table: Table, metrics: dict[str, Metric], found: list[dict[str, Any]]) -> pa.Table:
        """The samples of a table's metrics, put side by side again."""
        own = [metrics[series["metric"][layout.NAME]] for series in found]
        keys = [layout.key_of(table, s["metric"], metric, self._contents) for s, metric in zip(found, own, strict=True)]
        owners = np.repeat(np.arange(len(found)), [len(series["values"]) for series in found])
        seconds = np.array([second for series in found for second, _ in series["values"]])
        values = pa.array([value for series in found for _, value in series["values"]]).cast(pa.float64()).to_numpy()
        columns = {name: pa.array([key[name] for key in keys], pa.string()).take(owners) for name in keys[0]}
        columns[str(table.time_column)] = pa.array(np.rint(seconds * 1000).astype(np.int64) * 1000)
        identity, names = list(columns), [column.name for column in layout.value_columns(table)]
        for name in names:
            columns[name] = pa.array(values, mask=np.array([metric.column != name for metric in own])[owners])
        rows = pa.table(columns).group_by(identity).aggregate([(name, "max") for name in names])
        return rows.rename_columns([*identity, *names])


ENGINE = Prometheus
