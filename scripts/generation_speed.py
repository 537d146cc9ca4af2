"""Times the generation of `standard`, data and tasks, from an empty cache, and again with ten times the rows.

Exits 1 unless the first takes at most 60 s and 2 GB, and the second at most 12 times the time and twice the memory.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import click

from bench.settings import load_settings
from bench.suites.loading import build_suite, read_spec

MAX_SECONDS, MAX_BYTES = 60, 2e9
MAX_TIME_RATIO, MAX_MEMORY_RATIO = 12, 2


@dataclass(frozen=True)
class Cost:
    rows: int
    tasks: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def generate(scale: float) -> Cost:
    started, spec = time.perf_counter(), read_spec("standard")
    spec = spec.model_copy(update={"options": {**spec.options, "scale": scale}})
    with tempfile.TemporaryDirectory() as cache:
        suite = build_suite(spec, load_settings(cache_dir=cache))
        seconds = time.perf_counter() - started
    rows = sum(table.rows for table in suite.dataset.catalog.fingerprints.values())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(rows, len(suite.tasks), seconds, time.process_time(), peak)


def measure(scale: float) -> Cost:
    """In a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        cost = pool.submit(generate, scale).result()
    print(
        f"scale {scale:g}: {cost.rows:,} rows and {cost.tasks} tasks in {cost.seconds:.1f} s "
        f"({cost.cpu_seconds:.1f} s of CPU), at most {cost.peak_bytes / 1e6:,.0f} MB",
        flush=True,
    )
    return cost


@click.command(help=__doc__)
@click.option("--tenfold/--no-tenfold", default=True, help="Also generate ten times the rows.")
def main(tenfold: bool) -> None:
    one = measure(1.0)
    holds = one.seconds <= MAX_SECONDS and one.peak_bytes <= MAX_BYTES
    if tenfold:
        ten = measure(10.0)
        slower, larger = ten.seconds / one.seconds, ten.peak_bytes / one.peak_bytes
        print(f"{ten.rows / one.rows:.1f} times the rows: {slower:.1f} times the time, {larger:.2f} times the memory")
        holds &= slower <= MAX_TIME_RATIO and larger <= MAX_MEMORY_RATIO
    sys.exit(not holds)


if __name__ == "__main__":
    main()
