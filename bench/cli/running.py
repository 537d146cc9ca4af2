"""What `bench run` and `bench ablate` share: their flags, and the printed report."""

import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click

from bench.agents.choice import AGENTS
from bench.cli import options
from bench.core.protocol import Feature
from bench.core.transcript import Mode
from bench.runs.folder import RunFolder
from bench.runs.request import carry_out
from bench.settings import Effort

_FLAGS = [
    options.suite,
    options.data,
    options.seed,
    options.family,
    click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this task. Repeatable."),
    options.limit,
    click.option("--agent", type=click.Choice(AGENTS), help="All but `model` are scripts.  [default: model]"),
    options.provider,
    click.option("--model", metavar="ID", help="[default: claude-sonnet-5-6]"),
    click.option("--effort", type=click.Choice(get_args(Effort)), help="`none` sends no effort.  [default: medium]"),
    click.option(
        "--mode",
        type=click.Choice(get_args(Mode)),
        default="agent",
        show_default=True,
        help="With `query`, the model writes one query from the schema and has no tools.",
    ),
    click.option(
        "--system-prompt",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Your text in place of the kit's. Each arm's instructions follow it.",
    ),
    click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Resumed if it holds a run."),
    options.runtime,
    click.option("--repeats", type=click.IntRange(min=1), help="Episodes for each task and arm.  [default: 1]"),
    click.option("--jobs", type=click.IntRange(1, 256), help="Episodes at once.  [default: 4]"),
    click.option("--max-turns", type=click.IntRange(min=1), help="Replies in an episode.  [default: 20]"),
    click.option("--max-usd", type=float, help="Stop once the run, with its earlier attempts, has cost this much."),
    click.option("--prices", type=click.Path(path_type=Path), metavar="FILE", help="Your own price file."),
    click.option("--shard", metavar="I/N", help="Run every Nth task, starting with the Ith."),
    click.option("--dry-run", is_flag=True, help="Print the episodes and their likely cost, and run nothing."),
]


def run_flags(command: Callable[..., None]) -> Callable[..., None]:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def run_and_report(arms: Sequence[str], switches: Sequence[Sequence[Feature]], **flags: Any) -> None:
    gc.set_threshold(50_000)  # At the default, collecting among the SDKs' many objects takes a tenth of an episode.
    carry_out({"arms": arms, **flags}, "run the same command with --out {}", switches, _print_report)


def _print_report(run: RunFolder) -> None:
    from bench.report.summary import summarize  # SciPy takes a while to import, and a refusal should be quick.
    from bench.report.text import render

    if any(True for _ in run.attempt_measures()):
        click.echo(render(summarize([run]), "table"))
