"""`bench compare`."""

from pathlib import Path

import click

from bench.cli import options
from bench.core.errors import BenchError, InputError
from bench.report.output import deliver
from bench.report.versus import text
from bench.report.versus.changes import compare_runs
from bench.report.versus.layout import lay_out
from bench.runs.folder import RunFolder
from bench.scoring.gate import GATES


@click.command()
@click.argument("base", type=options.RUN_FOLDER)
@click.argument("new", type=options.RUN_FOLDER, required=False)
@click.option("--fail-on", type=click.Choice(GATES), multiple=True, help="Exit 1 if this is significantly worse.")
@click.option("--format", "form", type=click.Choice(["table", "markdown", "json"]), default="table", show_default=True)
@click.option("--arm", metavar="ARM", help="Only this arm, in both runs.")
@click.option("--base-arm", metavar="ARM", help="The arm to take from BASE.")
@click.option("--new-arm", metavar="ARM", help="The arm to take from NEW, or from the only run.")
def command(
    base: Path,
    new: Path | None,
    fail_on: tuple[str, ...],
    form: str,
    arm: str | None,
    base_arm: str | None,
    new_arm: str | None,
) -> None:
    """Pair two runs, or two arms of one, task by task, and say what changed.

    It exits 1 only if a gate trips, and 2 if it could not compare.
    """
    try:
        change = compare_runs(RunFolder(base), new and RunFolder(new), fail_on, base_arm or arm, new_arm or arm)
        parts = text.describe(change)
        written = change.model_dump_json(indent=1) if form == "json" else lay_out(parts, markdown=form == "markdown")
        deliver([written.encode(errors="backslashreplace"), b"\n"], None)
    except (BenchError, OSError) as error:
        raise InputError(str(error)) from None
    if change.tripped:
        raise SystemExit(1)
