"""Whether the data will fit, asked before any of it is loaded."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from bench.core.catalog import parquet_files
from bench.core.dataset import Dataset
from bench.core.errors import BenchError
from bench.server.spec import DataSize

GIGABYTE = 10**9


@dataclass(frozen=True)
class Need:
    """The disk that one engine's copy of a dataset is still to take."""

    title: str
    store: str
    """The same for arms that share the copy."""
    folder: Path
    kept: float
    passing: float = 0
    """Taken only while the arm is built or runs. Arms take turns, so they can share it."""


def size_of(dataset: Dataset) -> DataSize:
    """The plain size is judged from each table's first rows."""
    parquet = plain = 0
    for table, fingerprint in dataset.catalog.fingerprints.items():
        files = parquet_files(dataset.public, table)
        parquet += sum(file.stat().st_size for file in files)
        if sample := next((batch for file in files for batch in pq.ParquetFile(file).iter_batches(1000)), None):
            plain += fingerprint.rows * sample.nbytes // len(sample)
    return DataSize(dataset.catalog.rows, parquet, plain)


def require_room(needs: Iterable[Need]) -> None:
    """A folder that cannot be seen from here, such as that of a Docker engine in a virtual machine, is not checked."""
    by_disk: dict[int, list[Need]] = {}
    for need in {(need.store, need.folder): need for need in needs}.values():
        if need.folder.is_dir():
            by_disk.setdefault(need.folder.stat().st_dev, []).append(need)
    for sharing in by_disk.values():
        shares: Counter[str] = Counter()
        for need in sharing:
            shares[need.title] += round(need.kept)
        shares["room to work in"] = round(max(need.passing for need in sharing))
        if shares.total() > (free := shutil.disk_usage(sharing[0].folder).free):
            parts = ", ".join(f"{title} {_gigabytes(size)}" for title, size in shares.items() if size)
            raise BenchError(
                f"Loading the data takes about {_gigabytes(shares.total())} of disk ({parts}), and "
                f"{sharing[0].folder} has {_gigabytes(free)} free. Make room, as with `bench clean --data --images`, "
                "or choose fewer arms or a smaller suite."
            )


def _gigabytes(size: int) -> str:
    return f"{size / GIGABYTE:.2f} GB"
