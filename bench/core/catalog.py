"""What a dataset holds, in words that every engine's loader and toolset share."""

from pathlib import Path
from typing import Annotated, Literal

import pyarrow as pa
from pydantic import StringConstraints

from bench.core.frozen import Frozen, digest

CATALOG_FILE = "catalog.json"

ColumnType = Literal["timestamp", "float", "int", "string", "bool"]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,62}$")]

ARROW_TYPES: dict[ColumnType, pa.DataType] = {
    "timestamp": pa.timestamp("us", tz="UTC"),
    "float": pa.float64(),
    "int": pa.int64(),
    "string": pa.string(),
    "bool": pa.bool_(),
}


class Column(Frozen):
    name: Name
    type: ColumnType
    description: str = ""
    unit: str = ""
    holds_metadata: bool = False
    """The values are themselves descriptions or units, so the `metadata` switch removes the whole column."""

    @property
    def comment(self) -> str:
        """The one text that every arm shows for this column."""
        return f"{self.description} [unit: {self.unit}]".strip() if self.unit else self.description


class Table(Frozen):
    name: Name
    description: str = ""
    columns: tuple[Column, ...]
    time_column: str | None = None
    series_key: tuple[str, ...] = ()
    unique: bool = False
    """No two rows share a series key and a time. Only then may an engine deduplicate."""
    series_table: str | None = None
    """A table with one row per series, which has this table's series key columns and says what each series is."""

    def column(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    def arrow_schema(self) -> pa.Schema:
        return pa.schema([(column.name, ARROW_TYPES[column.type]) for column in self.columns])

    def without_metadata(self) -> "Table":
        bare = tuple(Column(name=c.name, type=c.type) for c in self.columns if not c.holds_metadata)
        return self.model_copy(update={"description": "", "columns": bare})


class Fingerprint(Frozen):
    """Identifies a table's rows, in any order."""

    rows: int
    hash: str


class Catalog(Frozen):
    tables: tuple[Table, ...]
    fingerprints: dict[str, Fingerprint]

    @classmethod
    def read(cls, folder: Path) -> "Catalog":
        return cls.model_validate_json((folder / CATALOG_FILE).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / CATALOG_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")

    def table(self, name: str) -> Table:
        return {table.name: table for table in self.tables}[name]

    @property
    def rows(self) -> int:
        return sum(fingerprint.rows for fingerprint in self.fingerprints.values())

    @property
    def fingerprint(self) -> str:
        """Identifies all rows, descriptions and units."""
        return digest(self)


def parquet_files(folder: Path, table: str) -> list[Path]:
    """A table's files in a dataset's public folder, in the order they were written."""
    return sorted((folder / table).glob("*.parquet"))
