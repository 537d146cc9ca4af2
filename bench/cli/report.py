"""`bench report`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from bench.cli import options
from bench.core.errors import InputError
from bench.core.progress import say
from bench.publishing.study.findings import Findings
from bench.publishing.study.folder import Study, is_study
from bench.report.comparisons import DEFAULT_SUBJECTS
from bench.report.latex import render_latex
from bench.report.output import check_destination, deliver, warn_of_suffix
from bench.report.pool import Pool, pool_runs
from bench.report.records import Report
from bench.report.repricing import open_runs
from bench.report.summary import summarize_pool
from bench.report.tables import Table
from bench.report.text import WIDTH, render
from bench.settings import load_settings

_SUFFIXES = {".md": "markdown", ".json": "json", ".html": "html", ".tex": "latex"}

subject_option = click.option(
    "--subject", metavar="ARM", help=f"The arm that the others are compared with.  [default: {DEFAULT_SUBJECTS[0]}]"
)
prices_option = click.option(
    "--prices", type=click.Path(path_type=Path), metavar="FILE", help="Price the stored tokens again."
)


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=options.RUN_FOLDER)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", *_SUFFIXES.values()]),
    help="[default: what the name of --out suggests, else table]",
)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="[default: standard output]")
@subject_option
@click.option("--no-plots", is_flag=True, help="Leave the series out of an HTML report, which then needs no data.")
@prices_option
@options.data
def command(
    runs: tuple[Path, ...],
    form: str | None,
    out: Path | None,
    subject: str | None,
    no_plots: bool,
    data: Path | None,
    prices: Path | None = None,
) -> None:
    """Compare the arms, ablations, models, agents or modes of one or more runs of the same suite, or a study."""
    check_destination(out)
    form = form or _SUFFIXES.get(out.suffix.lower() if out else "", "table")
    warn_of_suffix(out, form)
    report, pool, first = read(runs, subject, prices)
    match form:
        case "html":
            text = _page(report, pool, no_plots, data, first)
        case "json":
            text = report.model_dump_json(indent=1)
        case "latex":
            text = render_latex(report, first)
        case "markdown":
            text = render(report, "markdown", first=first)
        case _:
            text = render(report, "table", WIDTH if out else None, first)
    deliver([text.encode(), b"\n"], out)
    if out:
        say(f"The report is in {out}")


def read(runs: Sequence[Path], subject: str | None, prices: Path | None) -> tuple[Report, Pool, Iterable[Table]]:
    """Of runs, or of one study, which has some tables of its own."""
    if not any(map(is_study, runs)):
        pool = pool_runs(open_runs(list(dict.fromkeys(runs)), prices))
        return summarize_pool(pool, subject), pool, ()
    if len(runs) > 1 or subject or prices:
        raise InputError("A study is shown alone and as registered. For another view, name the runs in its folder.")
    findings = Findings(Study.open(runs[0]))
    return findings.report, findings.pool, findings.tables()


def _page(report: Report, pool: Pool, no_plots: bool, data: Path | None, first: Iterable[Table]) -> str:
    from bench.report.page.html import render_html  # pandas takes a while to import, and only plots need it.
    from bench.report.page.series import Plots, pool_plots

    plots = Plots() if no_plots else pool_plots(pool, load_settings(data=data))
    if plots.left_out:
        say(plots.left_out)
    return render_html(report, pool, plots, first)
