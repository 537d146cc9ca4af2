"""A dataset on disk: Parquet files and a catalogue that arms may see, beside notes that they may not."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from filelock import FileLock
from pydantic import ValidationError

from bench.core.catalog import Catalog, Fingerprint, Table, parquet_files
from bench.core.fingerprint import RowHasher

ROW_GROUP_ROWS = 65_536


@dataclass(frozen=True)
class Dataset:
    root: Path
    catalog: Catalog

    @property
    def public(self) -> Path:
        """All that an arm is given: `catalog.json`, and a folder of Parquet files for each table."""
        return self.root / "public"

    @property
    def private(self) -> Path:
        """Event logs and other notes from which truth is drawn."""
        return self.root / "private"

    @property
    def fingerprint(self) -> str:
        return self.catalog.fingerprint

    def read(
        self, table: str, where: pc.Expression | None = None, columns: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """The stored rows that match, in the order they were written."""
        source = ds.dataset(parquet_files(self.public, table), format="parquet")
        frame: pd.DataFrame = source.to_table(filter=where, columns=columns and list(columns)).to_pandas()
        return frame

    def without_metadata(self) -> "Dataset":
        """The same readings with no description or unit anywhere, so that no engine has one to reveal."""

        def fill(writer: DatasetWriter) -> None:
            for table in self.catalog.tables:
                bare = table.without_metadata()
                for file in parquet_files(self.public, table.name):
                    writer.write(bare, pq.read_table(file))

        return cached_dataset(self.root.parent, f"bare-{self.fingerprint[:16]}", fill)


class DatasetWriter:
    """Writes tables piece by piece, one file a piece, so that memory does not grow with the dataset."""

    def __init__(self, root: Path) -> None:
        self._public = root / "public"
        self.private = root / "private"
        self._public.mkdir(parents=True)
        self.private.mkdir()
        self._tables: dict[str, Table] = {}
        self._hashers: dict[str, RowHasher] = {}
        self._pieces: dict[str, int] = {}
        self._adopted: dict[str, Fingerprint] = {}

    def write(self, table: Table, rows: pa.Table) -> None:
        """Add a piece, best of 100,000 to 1,000,000 rows and sorted by series and time."""
        schema = table.arrow_schema()
        rows = rows.select(schema.names).cast(schema).replace_schema_metadata(None)
        for column in table.columns:
            if column.type == "float" and pc.any(pc.invert(pc.is_finite(rows[column.name]))).as_py():
                raise ValueError(f"{table.name}.{column.name} holds NaN or an infinity, on which engines disagree")
        if table.name not in self._tables:
            self._tables[table.name], self._hashers[table.name], self._pieces[table.name] = table, RowHasher(table), 0
            (self._public / table.name).mkdir()
        file = self._public / table.name / f"part-{self._pieces[table.name]:06d}.parquet"
        pq.write_table(rows, file, row_group_size=ROW_GROUP_ROWS, compression="zstd")
        self._pieces[table.name] += 1
        self._hashers[table.name].add(rows)

    def adopt(self, dataset: Dataset) -> None:
        """Add all of another dataset's tables as they are, by hard links where the file system has them."""
        for table in dataset.catalog.tables:
            source, target = dataset.public / table.name, self._public / table.name
            try:
                shutil.copytree(source, target, copy_function=os.link)
            except OSError:
                shutil.rmtree(target)
                shutil.copytree(source, target)
            self._tables[table.name] = table
        self._adopted |= dataset.catalog.fingerprints

    def finish(self) -> None:
        fingerprints = self._adopted | {name: hasher.result() for name, hasher in self._hashers.items()}
        Catalog(tables=tuple(self._tables.values()), fingerprints=fingerprints).write(self._public)


def cached_dataset(folder: Path, key: str, fill: Callable[[DatasetWriter], None]) -> Dataset:
    """The dataset at `folder/key`, made by `fill` unless it is there. Only a finished one gets that name."""
    root = folder.resolve() / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{key}.lock"):
        with suppress(FileNotFoundError, ValidationError):  # One whose catalogue is damaged is made again.
            return Dataset(root, Catalog.read(root / "public"))
        partial = folder / f"{key}.partial"
        for unfinished in (root, partial):
            shutil.rmtree(unfinished, ignore_errors=True)
        writer = DatasetWriter(partial)
        fill(writer)
        writer.finish()
        partial.rename(root)
        return Dataset(root, Catalog.read(root / "public"))
