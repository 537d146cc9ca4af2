"""Turns the experiment workflow's inputs into its matrix, so that a bad input fails before any money is spent."""

import json
import math

import click

from bench.arms.definitions import ARMS

MAX_JOBS = 256


@click.command()
@click.option("--arms", required=True)
@click.option("--shards", required=True, type=click.IntRange(min=1))
@click.option("--max-usd", required=True, type=float)
def plan(arms: str, shards: int, max_usd: float) -> None:
    names = list(dict.fromkeys(arms.replace(",", " ").split()))
    if not names or not set(names) <= set(ARMS):
        raise click.BadParameter(f"choose from {', '.join(ARMS)}", param_hint="--arms")
    count = len(names) * shards
    if count > MAX_JOBS:
        raise click.BadParameter(f"{count} jobs is over GitHub's limit of {MAX_JOBS}", param_hint="--shards")
    if not math.isfinite(max_usd) or (cents := math.floor(max_usd * 100 / count)) < 1:
        raise click.BadParameter(
            f"give a finite amount, of at least a cent for each of {count} jobs", param_hint="--max-usd"
        )
    jobs = [
        {"arm": arm, "shard": f"{index}/{shards}", "name": f"{arm}-{index}", "max_usd": f"{cents / 100:.2f}"}
        for index in range(1, shards + 1)
        for arm in names
    ]
    click.echo(f"matrix={json.dumps({'include': jobs})}")


if __name__ == "__main__":
    plan()
