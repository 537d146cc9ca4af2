"""Measures the peak memory of reading a user's large CSV file, and of drawing questions about it.

python -m scripts.table_memory [ROWS]
"""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from bench.core.catalog import Catalog
from bench.suites.yours.stage import literal

TARGET_MB = 2_048
SUITE = 'kind = "yours"\nfolder = "."\ntime_zone = "UTC"\n[tables.log]\nfiles = ["log.csv"]\n'


def write(rows: int, file: Path) -> None:
    """100 series in the order of time, as a logger writes them, so that every row must be sorted."""
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.execute(f"""COPY (
        SELECT TIMESTAMP '2026-01-01' + to_seconds(n // 100 * 10) AS time, 's' || n % 100 AS sensor,
            round(20 + sin(n / 1e5) + hash(n) % 1000 / 1000, 2) AS level
        FROM range({rows}) AS numbers(n)) TO {literal(str(file))}""")


def main(rows: int = 50_000_000) -> int:
    with TemporaryDirectory() as name:
        folder = Path(name)
        # A child's peak starts from its parent's size, so this process must stay small.
        writer = multiprocessing.get_context("spawn").Process(target=write, args=(rows, folder / "log.csv"))
        writer.start()
        writer.join()
        (folder / "large.toml").write_text(SUITE)
        command = [sys.executable, "-m", "bench", "tasks", "list", "--suite", "large.toml"]
        child = subprocess.Popen(command, cwd=folder, env={**os.environ, "BENCH_CACHE_DIR": name})
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            return 1
        stored = Catalog.read(next(folder.glob("datasets/yours-*/public"))).fingerprints["log"].rows
        size, peak = (folder / "log.csv").stat().st_size / 1e9, usage.ru_maxrss / 1024
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{stored:,} rows from {size:.1f} GB: {seconds:.0f} CPU seconds, {peak:,.0f} MB (target {TARGET_MB:,})")
    return int(stored != rows or peak > TARGET_MB)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
