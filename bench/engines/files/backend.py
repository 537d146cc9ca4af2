"""Raw files: CSV split by UTC day, with a data dictionary beside them."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from bench.core.catalog import Catalog, Table, parquet_files
from bench.server.backend import PythonEngine, Setup

DICTIONARY = "dictionary.md"
TABLES = "tables.md"
"""What `list_tables` gives in the other arms, for a catalogue whose dictionary is too long to print."""


class Files(PythonEngine):
    def load(self, source: Path, catalog: Catalog) -> None:
        self.data.mkdir()
        for table in catalog.tables:
            self._write(table, parquet_files(source, table.name))
            self.advance(catalog.fingerprints[table.name].rows)
        entries = (_entry(table, catalog.fingerprints[table.name].rows) for table in catalog.tables)
        (self.data / DICTIONARY).write_text("\n".join(("# Data dictionary\n", *entries)), encoding="utf-8")
        lines = (_line(table, catalog.fingerprints[table.name].rows) for table in catalog.tables)
        (self.data / TABLES).write_text("".join(lines), encoding="utf-8")

    def read_back(self, table: Table) -> Iterator[pa.RecordBatch]:
        parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        converting = csv.ConvertOptions(
            column_types=table.arrow_schema(),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        for file in self.data.glob(f"{table.name}/*.csv" if table.time_column else f"{table.name}.csv"):
            yield from csv.open_csv(file, parse_options=parsing, convert_options=converting)

    def comments(self, table: Table) -> list[str]:
        dictionary = (self.data / DICTIONARY).read_bytes().decode()
        texts = (table.description, *(column.comment for column in table.columns))
        return [text if text in dictionary else "" for text in texts]

    def versions(self) -> dict[str, str]:
        libraries = ("pandas", "numpy", "scipy", "pyarrow")
        return {"python": platform.python_version(), **{name: version(name) for name in libraries}}

    def setup(self) -> Setup:
        return Setup(storage="a CSV file for each table and UTC day", indexes="none", rollups="none")

    def _write(self, table: Table, source: list[Path]) -> None:
        units = {column.name: _time_unit(source, column.name) for column in table.columns if column.type == "timestamp"}
        if table.time_column:
            (self.data / table.name).mkdir()
        else:
            _append(self.data / f"{table.name}.csv", table.arrow_schema().empty_table(), units)
        for rows in _batches(source):
            if not table.time_column:
                _append(self.data / f"{table.name}.csv", rows, units)
                continue
            days = rows[table.time_column].cast(pa.date32())
            for day in days.unique():
                _append(self.data / table.name / f"{day}.csv", rows.filter(pc.equal(days, day)), units)


def _batches(source: list[Path], columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    for file in source:
        yield from pq.ParquetFile(file).iter_batches(columns=columns)


def _time_unit(source: list[Path], column: str) -> str:
    """One for the whole column, since pandas takes the format of all times from the first."""
    fractions = (pc.any(pc.not_equal(pc.subsecond(rows[column]), 0)).as_py() for rows in _batches(source, [column]))
    return "us" if any(fractions) else "s"


def _append(file: Path, rows: pa.Table | pa.RecordBatch, time_units: dict[str, str]) -> None:
    for name, unit in time_units.items():
        text = pc.replace_substring(rows[name].cast(pa.timestamp(unit)).cast(pa.string()), " ", "T")
        rows = rows.set_column(rows.schema.get_field_index(name), name, pc.binary_join_element_wise(text, "Z", ""))
    with file.open("ab") as sink:
        if not sink.tell():
            sink.write(",".join(rows.schema.names).encode() + b"\n")
        csv.write_csv(rows, sink, csv.WriteOptions(include_header=False))


def _line(table: Table, rows: int) -> str:
    return " ".join([f"- {table.name} ({rows} rows)", *table.description.splitlines()]) + "\n"


def _entry(table: Table, rows: int) -> str:
    files = f"{table.name}/YYYY-MM-DD.csv" if table.time_column else f"{table.name}.csv"
    columns = [f"- {c.name} ({c.type})" + (f": {c.comment}" if c.comment else "") for c in table.columns]
    return "\n".join(filter(None, (f"## {table.name}", table.description, f"{rows} rows in {files}", *columns))) + "\n"


ENGINE = Files
