"""`bench tasks`: a suite's tasks, without running an experiment."""

import importlib
import json
import signal
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from bench.cli import options
from bench.core.errors import BenchError, InputError
from bench.core.progress import say
from bench.report.output import deliver
from bench.report.wording import printable
from bench.runs.plan import select_tasks
from bench.scoring.task import Task
from bench.settings import load_settings
from bench.suites import KINDS
from bench.suites.loading import kind_of, load_suite, read_spec

_WIDTH = 120


@click.group()
def command() -> None:
    """List, audit or export a suite's tasks."""


@command.command("list")
@options.suite
@options.data
@options.seed
@options.family
@options.limit
@click.option("--format", "format_", type=click.Choice(["table", "jsonl"]), default="table", show_default=True)
def list_(families: Sequence[str], limit: int | None, format_: str, **flags: Any) -> None:
    """Print each task's question and expected answer."""
    suite = load_suite(load_settings(**flags))
    tasks = select_tasks(suite, families, limit)
    for remark in suite.notes.remarks:
        say(remark)
    for skipped in suite.notes.skipped:
        say(f"Skipped {skipped.task_id}: {skipped.reason}")
    lines = map(_json_line, tasks) if format_ == "jsonl" else _table(tasks)
    deliver((f"{line}\n".encode() for line in lines), None)


@command.command()
@options.suite
@options.data
@options.seed
@click.option("--arm", "arms", multiple=True, metavar="NAME|FILE", help="[default: all]")
@options.runtime
def audit(arms: Sequence[str], **flags: Any) -> None:
    """Check with scripted agents that a suite is sound, and exit 1 if it is not."""
    from bench.runs import audit as by_agents  # It takes a while to import, and `list` does not need it.

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = load_settings(**flags)
    spec = read_spec(settings.suite, settings.seed)
    method = kind_of(spec).audit
    if method is None:
        raise InputError(f"Suite {spec.name} is of kind {spec.kind}, which has no audit.")
    if method == "agents":
        found = by_agents.audit(spec, settings, arms)
    elif arms:
        raise InputError(f"The audit of a {spec.kind} suite runs no arm, so leave out --arm.")
    else:
        found = importlib.import_module(f"{KINDS[spec.kind]}.audit").audit(spec, settings)
    click.echo(found.text())
    if found.failures:
        raise BenchError("\n".join(["The audit failed.", *found.failures]))


@command.command()
@click.option("--suite", default="composed", show_default=True, metavar="NAME|FILE", help="A composed suite.")
@options.seed
@click.option("--count", type=click.IntRange(min=1), help="Pairs to write.  [default: the suite's count]")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
def pairs(count: int | None, out: Path, **flags: Any) -> None:
    """Write questions with their SQL, split for training, validation and testing."""
    from bench.suites.composed.pairs import export_pairs

    settings = load_settings(**flags)
    for split, lines in export_pairs(read_spec(settings.suite, settings.seed), settings, out, count).items():
        click.echo(f"{out / split}.jsonl: {lines:,} pairs")


def _json_line(task: Task) -> str:
    line = task.model_dump(mode="json", include={"id", "template", "family", "workload", "question"})
    expected = task.expected.model_dump(mode="json", exclude_none=True)
    return json.dumps({**line, "expected": expected, "intents": task.intents, "band": task.band})


def _table(tasks: Sequence[Task]) -> Iterator[str]:
    """A row for each task, with its question and answer below, since they are too long for a cell."""
    rows = [("id", "template", "family", "workload", "band")]
    rows += [(task.id, task.template, task.family, task.workload, task.band or "") for task in tasks]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *lines = (printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)
    yield header
    for line, task in zip(lines, tasks, strict=True):
        yield f"\n{line}"
        for text in (task.question, f"Expected: {task.expected.model_dump_json(exclude_none=True)}"):
            yield textwrap.fill(printable(text), _WIDTH, initial_indent="    ", subsequent_indent="    ")
