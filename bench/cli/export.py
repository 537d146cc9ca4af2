"""`bench export`."""

from pathlib import Path
from urllib.parse import quote

import click

from bench.cli import options
from bench.core.progress import say
from bench.report import export
from bench.report.atif import write_trajectories
from bench.report.output import check_destination, deliver, warn_of_suffix
from bench.report.repricing import open_runs
from bench.report.wording import count, printable
from bench.runs.folder import RunFolder

_TABLES = {"jsonl": export.as_jsonl, "csv": export.as_csv, "parquet": export.as_parquet}


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.RUN_FOLDER)
@click.option(
    "--format",
    "form",
    type=click.Choice([*_TABLES, "atif"]),
    help="[default: what the name of --out suggests, else jsonl]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A file, or for atif a folder.  [default for jsonl and csv: standard output]",
)
@click.option("--prices", type=click.Path(path_type=Path), metavar="FILE", help="Price the stored tokens again.")
def command(runs: tuple[Path, ...], form: str | None, out: Path | None, prices: Path | None = None) -> None:
    """Write the episodes of one or more runs for other tools: a row for each, or with atif its whole transcript."""
    suffix = out.suffix.lower().removeprefix(".") if out else ""
    form = form or (suffix if suffix in _TABLES else "jsonl")
    if out is None and form in ("parquet", "atif"):
        raise click.UsageError(f"--format {form} needs --out.")
    folders = open_runs(list({run.resolve(): run for run in runs}.values()), prices)
    warn_of_suffix(out, form)
    if out and form == "atif":
        for folder, place in zip(folders, _places(folders, out), strict=True):
            say(printable(f"Wrote {count(write_trajectories(folder, place), 'file')} in {place}"))
    else:
        check_destination(out)
        deliver(_TABLES[form](*folders), out)


def _places(runs: list[RunFolder], out: Path) -> list[Path]:
    """Several runs get a folder each, since their episodes may have the same names."""
    return [out / quote(name, safe=" ") for name in export.run_names(runs)] if len(runs) > 1 else [out]
