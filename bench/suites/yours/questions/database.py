"""SQL over the user's tables in the kit's own process, in bounded memory and with no other file in reach."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from bench.core.catalog import parquet_files
from bench.core.dataset import Dataset

MEMORY = "1GB"


@contextmanager
def opened(dataset: Dataset, seconds: float = 0) -> Iterator[duckdb.DuckDBPyConnection]:
    """`seconds` limits each statement. One thread adds floats in one order, so that a sum is the same each time."""
    with duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}) as session:
        for table in dataset.catalog.tables:
            files = [str(file) for file in parquet_files(dataset.public, table.name)]
            session.read_parquet(files, hive_partitioning=False).create_view(table.name)
        settings = {
            "TimeZone": "UTC",
            "threads": 1,
            "memory_limit": MEMORY,
            "temp_directory": "",
            "max_execution_time": int(seconds * 1000),
            "enable_progress_bar": False,
            "parquet_metadata_cache": True,
            "python_enable_replacements": False,
            "allowed_directories": [str(dataset.public)],
            "enable_external_access": False,
            "lock_configuration": True,
        }
        for name, value in settings.items():
            session.execute(f"SET {name} = ?", [value])
        yield session
