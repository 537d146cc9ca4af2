"""`bench plot`."""

from pathlib import Path

import click

from bench.cli import options
from bench.cli.report import prices_option, read, subject_option
from bench.core.errors import InputError
from bench.core.progress import say
from bench.report.output import check_destination, deliver

_CHARTS = ("accuracy", "cost", "budgets")


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.RUN_FOLDER)
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="FILE", help="An .svg, .png or .pdf.")
@click.option("--chart", "charts", type=click.Choice(_CHARTS), multiple=True, help="Only this one.  [default: all]")
@subject_option
@prices_option
def command(
    runs: tuple[Path, ...], out: Path, charts: tuple[str, ...], subject: str | None, prices: Path | None
) -> None:
    """Draw accuracy, cost and the budget curves of runs of the same suite, or of a study, as one figure."""
    check_destination(out)
    form = out.suffix.lower().removeprefix(".")
    if form not in ("svg", "png", "pdf"):
        raise InputError(f"{out} must end in .svg, .png or .pdf, which chooses the format.")
    from bench.report.plot import draw  # Matplotlib takes a while to import, and a refusal should be quick.

    report, pool, _ = read(runs, subject, prices)
    deliver([draw(report, pool, charts or _CHARTS, form)], out)
    say(f"The figure is in {out}")
