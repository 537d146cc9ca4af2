"""Writing a dataset as OpenMetrics text, from which promtool makes Prometheus's blocks."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench.core.catalog import Catalog, Table, parquet_files
from bench.engines.prometheus import layout
from bench.engines.prometheus.instance import program
from bench.engines.prometheus.layout import PAIRS, Contents, Metric
from bench.server.backend import StoreError

Key = dict[str, str | None]

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
_BLOCK = "39366h"
"""The longest that promtool makes. It reads all the text again for each block."""


class Writer:
    """Writes samples, and notes what it has written."""

    def __init__(self, source: Path, catalog: Catalog) -> None:
        self._source, self._catalog = source, catalog
        self._metrics: dict[str, Metric] = {}
        self._helps: dict[str, dict[str, str | None]] = defaultdict(dict)
        self._spans: dict[str, tuple[int, int]] = {}
        self._pairs: dict[str, set[str]] = defaultdict(set)

    @property
    def now(self) -> int:
        return max((-(-last // 1000) for _, last in self._spans.values()), default=1)

    def contents(self) -> Contents:
        metrics = tuple(m.model_copy(update={"help": self._help(name)}) for name, m in sorted(self._metrics.items()))
        pairs = {table: tuple(sorted(texts)) for table, texts in self._pairs.items()}
        return Contents(metrics=metrics, spans=self._spans, pairs=pairs, now=self.now)

    def readings(self, table: Table, pieces: Iterable[Path], out: TextIO) -> None:
        listed = self._listed(table)
        for piece in pieces:
            if len(rows := pq.read_table(piece).sort_by(str(table.time_column))):
                self._piece(table, rows, listed, out)

    def listing(self, table: Table, pieces: Iterable[Path], outs: Mapping[int, TextIO]) -> None:
        """One series for each distinct row, with a sample at each of these seconds that counts its copies."""
        name = self._named(layout.info_metric(table))
        keys = (key for piece in pieces for key in _texts(pq.read_table(piece)))
        for series, copies in Counter(_series(name, layout.labels_of(table, key)) for key in keys).items():
            for second, out in outs.items():
                out.write(f"{series} {copies} {second}\n")

    def _piece(self, table: Table, rows: pa.Table, listed: Mapping[tuple[str | None, ...], Key], out: TextIO) -> None:
        names = [column.name for column in layout.label_columns(table)]
        numbered = rows.select(names).append_column("_row", pa.array(np.arange(len(rows))))
        groups = numbered.append_column("_all", pa.repeat(0, len(rows))).group_by([*names, "_all"], use_threads=False)
        series = groups.aggregate([("_row", "list")])
        members = series["_row_list"].combine_chunks()
        rows, keys = rows.take(members.flatten()), _texts(series.select(names))
        labels = [layout.labels_of(table, key) for key in keys]
        self._pairs[table.name] |= {text for key in keys if (text := key.get(PAIRS))}
        times = self._times(table, rows)
        for column in layout.value_columns(table):
            metrics = (
                self._named(layout.metric_of(table, column, key, listed.get(_identity(table, key), {})), key.get(PAIRS))
                for key in keys
            )
            heads = pa.array(map(_series, metrics, labels)).take(members.value_parent_indices())
            values = rows[column.name].cast(pa.float64(), safe=False).cast(pa.string())
            lines = pc.binary_join_element_wise(heads, values, times, " ").drop_null()
            out.write("\n".join([*lines.to_pylist(), ""]))

    def _times(self, table: Table, rows: pa.Table) -> pa.Array:
        millis, finer = np.divmod(rows[str(table.time_column)].cast(pa.int64()).to_numpy(), 1000)
        if finer.any() or millis.min() <= 0:
            raise StoreError(f"Prometheus cannot hold {table.name}: its times must be whole milliseconds after 1970.")
        ends = (int(millis.min()), int(millis.max()), *self._spans.get(table.name, ()))
        self._spans[table.name] = min(ends), max(ends)
        # promtool reads seconds as a float, and cuts off what is left of a millisecond.
        return pa.array((millis + 0.5) / 1000).cast(pa.string())

    def _listed(self, table: Table) -> dict[tuple[str | None, ...], Key]:
        files = parquet_files(self._source, table.series_table) if table.series_table else []
        rows = (row for file in files for row in _texts(pq.read_table(file)))
        return {_identity(table, row): row for row in rows}

    def _named(self, metric: Metric, pairs: str | None = None) -> str:
        bare = metric.model_copy(update={"help": ""})
        if self._metrics.setdefault(metric.name, bare) != bare:
            raise StoreError(f"Prometheus cannot hold {metric.table}: two of its metrics would be named {metric.name}.")
        self._helps[metric.name].setdefault(metric.help, pairs)
        return metric.name

    def _help(self, name: str) -> str:
        """A metric has one help text. Where its series' texts differ, each comes after the labels that it is for."""
        helps = self._helps[name]
        return " ".join(f"{{{pairs}}} {text}" if pairs and len(helps) > 1 else text for text, pairs in helps.items())


def make_blocks(texts: Sequence[Path], blocks: Path) -> None:
    """No two of the texts may cover the same time, or Prometheus would set about merging their blocks."""
    blocks.mkdir()
    for text in texts:
        with text.open("a") as out:
            out.write("# EOF\n")
        options = ("--quiet", f"--max-block-duration={_BLOCK}")
        command = [program("promtool"), "tsdb", "create-blocks-from", *options, "openmetrics", str(text), str(blocks)]
        done = subprocess.run(command, capture_output=True, text=True)
        text.unlink()
        if done.returncode:
            raise StoreError(f"promtool failed: {done.stderr.strip()}")


def _identity(table: Table, row: Key) -> tuple[str | None, ...]:
    return tuple(map(row.get, table.series_key))


def _texts(rows: pa.Table) -> list[Key]:
    texts = rows.cast(pa.schema((name, pa.string()) for name in rows.column_names))
    return list(texts.to_pylist()) if rows.num_columns else [{}]


def _series(name: str, labels: Mapping[str, str]) -> str:
    pairs = ",".join(f'{label}="{value.translate(_ESCAPES)}"' for label, value in labels.items())
    return f"{name}{{{pairs}}}" if pairs else name
