"""Times `find_series` in each time-series arm, as the agent loop meets it.

    python scripts/search_speed.py [--suite estate] [--arm duckdb-mcp]... [--runtime local]

Each query is the first call of an episode of its own, and the first of them is the server's first call. The queries
are the suite's first questions, whole, and a few that match very many series. Exits 1 if one misses the target.
"""

import sys
from statistics import median
from time import perf_counter

import anyio
import click
from tabulate import tabulate

from bench.arms.definitions import ARMS
from bench.arms.launch import choose_runtime, open_arm
from bench.cli import options
from bench.settings import Settings, load_settings
from bench.suites.base import Suite
from bench.suites.loading import load_suite

TARGET_SECONDS = 0.2
QUESTIONS = 40
BROAD = ("pressure", "chiller 3", "high alarm limit", "presure temprature", "")
SEARCHING = [name for name, arm in ARMS.items() if arm.toolset == "timeseries"]


async def seconds_in(name: str, suite: Suite, settings: Settings) -> list[float]:
    arm, seconds = ARMS[name], []
    async with open_arm(arm, (), suite.dataset, settings, choose_runtime(arm, settings, trusted=True)) as running:
        for query in (*BROAD, *(task.question for task in suite.tasks[:QUESTIONS])):
            async with running.episode() as session:
                start = perf_counter()
                reply = await session.call("find_series", {"query": query})
                seconds.append(perf_counter() - start)
            if reply.is_error:
                raise click.ClickException(f"{name}, {query!r}: {reply.text}")
    return seconds


@click.command(help=__doc__)
@click.option("--suite", default="estate-small", show_default=True)
@click.option("--arm", "arms", multiple=True, type=click.Choice(SEARCHING), default=SEARCHING)
@options.runtime
def main(arms: tuple[str, ...], **flags: str | None) -> None:
    settings = load_settings(**flags)
    suite = load_suite(settings)
    timed = {arm: anyio.run(seconds_in, arm, suite, settings) for arm in arms}
    rows = [(arm, len(each), each[0], median(each), max(each)) for arm, each in timed.items()]
    click.echo(tabulate(rows, ("Arm", "Calls", "First (s)", "Median (s)", "Slowest (s)"), floatfmt=".3f"))
    sys.exit(any(max(each) > TARGET_SECONDS for each in timed.values()))


if __name__ == "__main__":
    main()
