"""The HTML pages that GitHub Pages shows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.core.errors import BenchError
from bench.publishing.pages import HEADLINE_SUITE, agent_order, findings_of
from bench.publishing.staging import RESULTS
from bench.publishing.study.findings import Findings
from bench.publishing.study.folder import Study
from bench.publishing.study.pages import leading
from bench.report.page.html import render_html
from bench.report.page.series import pool_plots
from bench.report.pool import pool_runs
from bench.report.summary import summarize_pool
from bench.runs.folder import RunFolder
from bench.settings import Settings


def site_pages(runs: Sequence[RunFolder], studies: Sequence[Study], settings: Settings, index: Path) -> dict[Path, str]:
    """On the study that the README leads with or, until there is one, on the headline suite's runs."""
    if lead := leading(findings_of(studies)):
        return dict(_study_pages(lead, settings, index))
    headline = sorted((run for run in runs if run.manifest.suite.name == HEADLINE_SUITE), key=agent_order)
    if not headline:
        raise BenchError(f"{RESULTS} holds neither a finished study nor a run of {HEADLINE_SUITE}.")
    pool = pool_runs([run for run in headline if run.manifest.suite == headline[0].manifest.suite])
    return {index: render_html(summarize_pool(pool), pool, pool_plots(pool, settings))}


def _study_pages(found: Findings, settings: Settings, index: Path) -> Iterator[tuple[Path, str]]:
    """Ablations may have fewer tasks than the whole arms, so their episodes are on pages of their own."""
    plots, links = pool_plots(found.pool, settings), {}
    for number, (report, pool) in enumerate(zip(found.ablations, found.ablation_pools, strict=True), start=1):
        file = index.with_stem(f"{index.stem}-ablations-{number}")
        links[file.name] = f"Ablations, on {report.suite}"
        yield file, render_html(report, pool, plots, links={index.name: "The study"})
    yield index, render_html(found.report, found.pool, plots, found.tables(), links)
