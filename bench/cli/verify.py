"""`bench verify`"""

from pathlib import Path
from typing import Any

import click

from bench.cli import options
from bench.core.errors import BenchError
from bench.report.wording import printable
from bench.runs.folder import RunFolder
from bench.runs.verify import find_problems, suite_builder
from bench.settings import load_settings

_SHOWN = 50


@click.command("verify")
@click.argument("runs", nargs=-1, required=True, type=options.RUN_FOLDER, metavar="RUN...")
@click.option("--replay", is_flag=True, help="Also run each recorded tool call again, in a fresh arm.")
@click.option(
    "--arm", "arm_files", multiple=True, metavar="FILE", help="For --replay: the file of a variant or an own arm."
)
@options.data
@options.runtime
def command(runs: tuple[Path, ...], replay: bool, arm_files: tuple[str, ...], **flags: Any) -> None:
    """Regenerate a run's tasks, rescore every episode from its transcript, and recompute every total.

    It needs no key and no network, and Docker only for --replay.
    """
    settings = load_settings(**flags)
    suite_of = suite_builder(settings)
    failed = []
    for run in [RunFolder(path) for path in runs]:
        notes: list[str] = []
        problems = list(find_problems(run, suite_of(run), notes.append))
        for note in notes:
            click.echo(printable(f"{run.path}: note: {note}"))
        checked = f"{sum(1 for _ in run.manifest.planned()):,} episodes of {run.manifest.agent.label} rescored"
        if replay and not problems:
            from bench.runs.replay import Replay  # It imports MCP, which plain checks do not need.

            replayed = Replay(run, suite_of(run), settings, arm_files)
            problems = replayed.find_problems()
            checked += f", and {replayed.summary}"
        for problem in problems[:_SHOWN]:
            click.echo(printable(f"{run.path}: {problem}"))
        if len(problems) > _SHOWN:
            click.echo(f"{run.path}: and {len(problems) - _SHOWN:,} more problems")
        if problems:
            failed.append(str(run.path))
        else:
            click.echo(printable(f"{run.path}: verified. {checked}."))
    if failed:
        raise BenchError(f"Verification failed: {', '.join(failed)}.")
