"""Timelake over a lake that the kit's loader filled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import timelake

from bench.core.arm import ArmInfo
from bench.core.dataset import Dataset
from bench.server.store import load
from scripts.differential.bare import SHOWN, Outcome, Run


@contextmanager
def bare(dataset: Dataset, arm: ArmInfo) -> Iterator[Run]:
    def run(sql: str) -> Outcome:
        try:
            table = lake.sql(sql)
        except (RuntimeError, ValueError) as error:
            return str(error)
        columns = (column.to_pylist() for column in table.slice(0, SHOWN).columns)
        return table.column_names, list(zip(*columns, strict=True)), len(table)

    with TemporaryDirectory() as store:
        load("timelake", dataset.public, Path(store))
        # Some of its faults depend on the count of partitions, which by default is the machine's count of cores.
        settings = {"datafusion.execution.target_partitions": str(arm.limits.cpus)}
        # The arms have rollups, which must change no result.
        lake = timelake.Lake(f"{store}/lake", settings={**settings, "rollup_routing": "false"})
        yield run
