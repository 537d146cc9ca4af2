"""A suite over the user's own files."""

from pathlib import Path

import duckdb
from pydantic import JsonValue

from bench.core.catalog import Column, ColumnType, Table
from bench.core.dataset import Dataset, DatasetWriter
from bench.core.errors import InputError
from bench.core.frozen import Frozen
from bench.core.resources import source_digest
from bench.core.userfiles import validate
from bench.query.script import Assignment, Script
from bench.suites.base import Kind, Sources, Suite
from bench.suites.cache import keyed_dataset
from bench.suites.spec import SuiteSpec


class ColumnOptions(Frozen):
    type: ColumnType
    description: str = ""
    unit: str = ""


class TableOptions(Frozen):
    files: tuple[str, ...]
    description: str = ""
    time_column: str | None = None
    series_key: tuple[str, ...] = ()
    columns: dict[str, ColumnOptions]


class Options(Frozen):
    folder: str
    time_zone: str = "UTC"
    tables: dict[str, TableOptions]
    questions: dict[str, JsonValue] = {}


def load_tables(options: Options, sources: Sources) -> Dataset:
    folder = Path(options.folder)
    files = {name: sorted(f for p in table.files for f in folder.glob(p)) for name, table in options.tables.items()}

    def fill(writer: DatasetWriter) -> None:
        for name, table in options.tables.items():
            columns = tuple(Column(name=key, **column.model_dump()) for key, column in table.columns.items())
            described = Table(name=name, columns=columns, **table.model_dump(exclude={"files", "columns"}))
            for file in files[name]:
                read = duckdb.read_parquet if file.suffix == ".parquet" else duckdb.read_csv
                writer.write(described, read(str(file)).to_arrow_table())

    inputs = [options.tables, [source_digest(*paths) for paths in files.values()]]
    return keyed_dataset(sources.datasets, "yours", inputs, [Path(__file__)], fill)


def build(spec: SuiteSpec, sources: Sources) -> Suite:
    options = validate(Options, spec.options, f"Suite {spec.name}")
    return Suite(spec=spec, dataset=load_tables(options, sources), tasks=(), solve=solve)


def solve(assignment: Assignment) -> Script:
    raise InputError(f"There is no solution to {assignment.template}.")


KIND = Kind(build, solve, audit="agents")
