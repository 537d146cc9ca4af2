"""What `make verify`, `reproduce`, `publish`, `tables`, `site` and `experiment` run."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import click

from bench.agents.choice import describe_agent, require_model_access
from bench.core.commands import ExplainingGroup
from bench.core.errors import BenchError
from bench.publishing.checks import Checker
from bench.publishing.designs import SCRIPTED, full_study, run_whole
from bench.publishing.pages import findings_of, pages
from bench.publishing.site import site_pages
from bench.publishing.staging import RESULTS, WORK, published_runs, stage
from bench.publishing.study import conduct
from bench.publishing.study.findings import Findings
from bench.publishing.study.folder import REGISTRATION, Study, is_study, published_studies
from bench.publishing.study.pages import write_chart
from bench.publishing.study.registration import register
from bench.report.output import deliver
from bench.report.text import render
from bench.report.wording import printable
from bench.runs.budget import settle_price
from bench.runs.folder import RunFolder
from bench.runs.signals import interruptible
from bench.settings import load_settings

_SHOWN = 100


@click.group(cls=ExplainingGroup)
def main() -> None:
    """Keep results/ and the tables made from it."""


@main.command()
def verify() -> None:
    """Check every published run and study, and the pages, with no key, network or Docker."""
    runs, studies = published_runs(), published_studies()
    _require_none(Checker(runs, load_settings(), studies).offline())
    click.echo(f"Verified {_size(runs, studies)}, and their tables.")


@main.command()
def reproduce() -> None:
    """Verify, then run scripted runs again and replay the others. Every figure but time must be the same."""
    runs, studies = published_runs(), published_studies()
    checker = Checker(runs, load_settings(), studies)
    _require_none(checker.offline())
    _require_none(checker.again())
    click.echo(f"Reproduced {_size(runs, studies)}.")


@main.command()
@click.argument("names", nargs=-1, type=click.Choice([design.name for design in SCRIPTED]))
def scripted(names: tuple[str, ...]) -> None:
    """Run the scripted agents and stage their runs. What runs/ holds of them already is resumed."""
    for design in SCRIPTED:
        if not names or design.name in names:
            stage(run_whole(design.plan(load_settings(runtime="docker")), WORK / design.name), design.name)
    _write_tables()


@main.command()
@click.option("--max-usd", type=float, help="Stop at this spend. Running again with a higher one resumes.")
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
@interruptible()
def experiment(max_usd: float | None, yes: bool) -> None:
    """Show the full study's cost and ask. Then register it, run it in the kit's own loop, and publish it."""
    settings = load_settings(max_usd=max_usd)
    protocol = full_study(settings)
    folder, seed = RESULTS / protocol.name, None
    if is_study(folder):
        study = Study.open(folder)
    elif folder.exists():
        raise BenchError(f"{folder} holds something that is no study. Move it away, or choose another BENCH_SEED.")
    else:
        settle_price(describe_agent(settings), settings)
        registration, seed = register(protocol, settings)
        study = Study(folder, registration)
    settings = conduct.as_registered(study, settings)
    click.echo(conduct.forecast(study, settings))
    if study.registration.agent.kind == "model":
        require_model_access(settings)
    cap = f"at most about ${settings.max_usd:g}" if settings.max_usd else "with no cap (MAX_USD sets one)"
    if not yes and not click.confirm(f"\nSpend this, {cap}?", err=True):
        raise BenchError("Nothing was run.")
    if seed is not None:
        study.save(seed)
    if not yes and conduct.uncommitted(study):
        click.pause(f"Commit {folder / REGISTRATION} now, so that it precedes the runs. Then press a key.", err=True)
    try:
        conduct.run_in_loop(study, settings)
    finally:
        _write_tables()
    findings = Findings(Study.open(folder))
    click.echo(render(findings.report, "table", first=findings.tables()))
    click.echo(f"\nFor the page: bench report {folder} --out report.html")


@main.command()
def tables() -> None:
    """Write the pages and charts again, after a change to results/."""
    _write_tables()


@main.command()
@click.option("--out", type=click.Path(path_type=Path), default="site/index.html", show_default=True)
def site(out: Path) -> None:
    """Write the HTML report on what the README leads with."""
    for file, text in site_pages(published_runs(), published_studies(), load_settings(), out).items():
        deliver([text.encode()], file)
    click.echo(f"The page is in {out}")


def _write_tables() -> None:
    studies = published_studies()
    found = findings_of(studies)
    for page, text in pages(published_runs(), studies, found).items():
        page.write_text(text, encoding="utf-8")
    for each in found:
        write_chart(each)


def _size(runs: Sequence[RunFolder], studies: Sequence[Study]) -> str:
    every = [*runs, *(run for study in studies for run in study.runs.values())]
    return f"{len(every)} runs with {sum(len(run.measures()) for run in every):,} episodes"


def _require_none(problems: Iterable[str]) -> None:
    if found := list(islice(problems, _SHOWN)):
        click.echo("\n".join(map(printable, found)))
        raise BenchError("The published results do not hold.")


if __name__ == "__main__":
    main(prog_name="python -m bench.publishing")
