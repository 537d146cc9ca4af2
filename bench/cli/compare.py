"""`bench compare`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from bench.cli import options
from bench.core.errors import BenchError, InputError
from bench.core.frozen import Frozen
from bench.report.output import deliver
from bench.report.text import Part, lay_out
from bench.report.versus import text
from bench.report.versus.changes import compare_runs
from bench.runs.folder import RunFolder
from bench.scoring.gate import GATES
from bench.settings import load_settings


@click.command()
@click.argument("base", type=options.RUN_FOLDER)
@click.argument("new", type=options.RUN_FOLDER, required=False)
@click.option("--fail-on", type=click.Choice(GATES), multiple=True, help="Exit 1 if this is significantly worse.")
@click.option("--format", "form", type=click.Choice(["table", "markdown", "json"]), default="table", show_default=True)
@click.option("--arm", metavar="ARM", help="Only this arm, in both runs.")
@click.option("--base-arm", metavar="ARM", help="The arm to take from BASE.")
@click.option("--new-arm", metavar="ARM", help="The arm to take from NEW, or from the only run.")
@click.option("--replay-on", metavar="ARM|FILE", help="Send the recorded calls of one run to this arm. Needs no key.")
@options.data
@options.runtime
def command(
    base: Path,
    new: Path | None,
    fail_on: tuple[str, ...],
    form: str,
    arm: str | None,
    base_arm: str | None,
    new_arm: str | None,
    replay_on: str | None,
    **flags: Any,
) -> None:
    """Pair two runs, or two arms of one, task by task, and say what changed.

    It exits 1 only if a gate trips, and 2 if it could not compare.
    """
    if replay_on is not None and (new or new_arm):
        raise click.UsageError("--replay-on takes the place of NEW and --new-arm: give one run.")
    try:
        if replay_on is not None:
            from bench.report.versus import replayed  # It imports MCP, which comparing two runs does not need.

            replay = replayed.compare_replay(
                RunFolder(base), replay_on, load_settings(**flags), fail_on, base_arm or arm
            )
            tripped = replay.tripped
            _write(replay, replayed.describe(replay), form)
        else:
            other = RunFolder(new) if new else None
            change = compare_runs(RunFolder(base), other, fail_on, base_arm or arm, new_arm or arm)
            tripped = change.tripped
            _write(change, text.describe(change), form)
    except (BenchError, OSError) as error:
        raise InputError(str(error)) from None
    if tripped:
        raise SystemExit(1)


def _write(record: Frozen, parts: Iterable[Part], form: str) -> None:
    if form == "json":
        written = json.dumps(record.model_dump(), indent=1)
    else:
        written = lay_out(parts, "markdown" if form == "markdown" else "table")
    # A job's summary is appended to, and Markdown needs a blank line between blocks.
    deliver([written.encode(errors="backslashreplace"), b"\n\n" if form == "markdown" else b"\n"], None)
