"""What an engine's backend.py provides, as its `ENGINE`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeAlias, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from bench.core.catalog import Catalog, ColumnType, Table, parquet_files
from bench.core.progress import Advance, unheard
from bench.core.protocol import Limits
from bench.server.instructions import engine_instructions
from bench.server.toolkit import Tool, ToolOptions

Result: TypeAlias = Generator[tuple[Any, ...], None, None]
"""The column names, then the rows. The reader may close it early."""
Execute: TypeAlias = Callable[[str, int], Result]
"""Guards and runs a statement, of which at most this many rows will be read.

It leaves no state behind. It raises `MemoryError` at the engine's memory limit and `StoreError` if the engine is gone.
Any other exception's message goes to the agent.
"""


class StoreError(Exception):
    """A store cannot be loaded, opened or reached. The message says why."""


class Setup(TypedDict):
    """How an engine keeps the data, in the words that a run records and its report prints."""

    storage: str
    indexes: str
    rollups: str


@dataclass(frozen=True)
class Engine(ABC):
    store: Path
    scratch: Path
    """A folder of this server's own, which it may write to."""
    limits: Limits
    settings: Mapping[str, str] = field(default_factory=dict)
    """A variant's, on top of the kit's. They hold wherever the store is read, and not while it is loaded."""
    advance: Advance = unheard
    """Takes the count of rows that `load` has just stored."""

    @abstractmethod
    def load(self, source: Path, catalog: Catalog) -> None:
        """Fill the empty store from a dataset's public folder, a piece at a time."""

    def pieces(self, source: Path, table: Table) -> Iterator[Path]:
        """A table's files, for `load`. Each counts as progress once the next is asked for."""
        for file in parquet_files(source, table.name):
            yield file
            self.advance(pq.read_metadata(file).num_rows)

    def unload(self) -> None:
        """Remove whatever `load` made outside the store."""
        return

    def started(self) -> AbstractContextManager[None]:
        """Run whatever must be running for the methods below."""
        return nullcontext()

    @abstractmethod
    def read_back(self, table: Table) -> Iterator[pa.Table | pa.RecordBatch]:
        """All of a table's rows, as the engine gives them."""

    @abstractmethod
    def comments(self, table: Table) -> list[str]:
        """The table's description and then each column's comment, as the engine keeps them."""

    @abstractmethod
    def versions(self) -> dict[str, str]: ...

    def setup(self) -> Setup | None:
        """With none, the report says nothing of it."""
        return None

    def instructions(self) -> str:
        """What the model is told of the engine."""
        return engine_instructions(type(self).__module__.split(".")[-2], self.versions())


class PythonEngine(Engine):
    @property
    def data(self) -> Path:
        """The folder that an agent's code may read."""
        return self.store / "data"


class ToolEngine(Engine):
    """Has a language of its own, and so its own tools. Its instructions end with the paragraph about them."""

    @abstractmethod
    def tools(self, options: ToolOptions) -> AbstractAsyncContextManager[tuple[list[Tool], list[Tool]]]:
        """Those that are listed, and the driver's `FETCH` and `SCHEMA`. They keep to the limits themselves."""


class SqlEngine(Engine):
    type_names: ClassVar[Mapping[ColumnType, str]]
    environment: ClassVar[tuple[str, ...]] = ()
    """Prefixes of the environment variables that a worker needs."""

    @abstractmethod
    def connect(self) -> Execute:
        """Called once in each worker process."""


def rows_per_day(source: Path, table: Table) -> float:
    """Over the days that have any, from which an engine sizes its chunks. The table must have a time column."""
    rows, days = 0, set()
    for file in parquet_files(source, table.name):
        times = pq.ParquetFile(file).read([table.time_column]).column(0)
        rows += len(times)
        days.update(times.cast(pa.timestamp("us")).cast(pa.date32()).cast(pa.int32()).unique().to_pylist())
    return rows / max(len(days), 1)
