"""How long each engine takes to load `estate`, and in how much memory and disk. Exits 1 if a target is missed.

It needs Docker on this machine, and no image of that data there yet: `bench clean --images` removes them.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import anyio
import click
import psutil
from tabulate import tabulate

from bench.arms.daemon import connect
from bench.arms.definitions import ARMS, MAIN_ENGINES
from bench.arms.launch import open_arm
from bench.core.dataset import Dataset
from bench.engines import ENGINES
from bench.settings import Settings, load_settings
from bench.suites.loading import load_suite

MOST_SECONDS = 15 * 60
MOST_GIGABYTES = 40


@dataclass
class Use:
    """By the id of a loading or checking process, with all that it started."""

    cpu: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    memory: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))

    def sample(self, engine: str, action: str) -> None:
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[1:6] == ["-m", "bench.server", action, "--engine", engine]:
                with suppress(psutil.Error):
                    tree = [process, *process.children(recursive=True)]
                    cpu = sum(sum(each.cpu_times()[:4]) for each in tree)
                    memory = sum(each.memory_full_info().pss for each in tree)
                    self.cpu[process.pid] = max(self.cpu[process.pid], cpu)
                    self.memory[process.pid] = max(self.memory[process.pid], memory)

    def of_busiest(self) -> tuple[float, int]:
        """Another run on the machine may load smaller data meanwhile."""
        pid = max(self.cpu, key=self.cpu.__getitem__, default=0)
        return self.cpu[pid], self.memory[pid]


@contextmanager
def sampled(engine: str) -> Iterator[dict[str, Use]]:
    uses, ended = {"load": Use(), "check": Use()}, threading.Event()

    def sample() -> None:
        while not ended.wait(0.5):
            for action, use in uses.items():
                use.sample(engine, action)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield uses
    finally:
        ended.set()
        sampler.join()


async def start(engine: str, dataset: Dataset, settings: Settings) -> tuple[float, str]:
    """The seconds until the engine's first arm answers, and its image."""
    began = time.monotonic()
    async with open_arm(ARMS[next(iter(ENGINES[engine].arms))], (), dataset, settings, "docker") as arm:
        return time.monotonic() - began, str(arm.info.image_id)


@click.command(help=__doc__)
@click.option("--suite", default="estate", show_default=True)
@click.option("--engine", "engines", multiple=True, type=click.Choice(list(ENGINES)), help="[default: the main ones]")
def main(suite: str, engines: tuple[str, ...]) -> None:
    settings = load_settings(suite=suite)
    dataset = load_suite(settings).dataset
    rows, slowest, kept, copy = [], 0.0, 0.0, 0.0
    for engine in engines or MAIN_ENGINES:
        with sampled(engine) as uses:
            first, image = anyio.run(start, engine, dataset, settings)
        later, _ = anyio.run(start, engine, dataset, settings)
        with connect() as client:
            built = client.images.get(image)
            size, store = built.attrs["Size"] / 1e9, max(layer["Size"] for layer in built.history()[:3]) / 1e9
        (loading, memory), (checking, more) = (use.of_busiest() for use in uses.values())
        rows.append([engine, first, loading, checking, max(memory, more) / 1e6, store, size, later])
        slowest, kept, copy = max(slowest, first), kept + size, max(copy, store)
    headers = ["Engine", "First start s", "Load CPU s", "Check CPU s", "Memory MB", "Store GB", "Image GB", "Later s"]
    click.echo(tabulate(rows, headers, floatfmt=["", ".0f", ".0f", ".0f", ".0f", ".2f", ".2f", ".0f"]))
    click.echo(f"The images and a second copy of the largest store take {kept + copy:.1f} GB.")
    if slowest > MOST_SECONDS or kept + copy > MOST_GIGABYTES:
        raise click.ClickException(f"The targets are {MOST_SECONDS} s for an engine and {MOST_GIGABYTES} GB in all.")


if __name__ == "__main__":
    main()
