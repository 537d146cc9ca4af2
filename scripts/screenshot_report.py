"""Picture the top of the HTML report, as docs/reports.md shows it.

    python scripts/screenshot_report.py RUN... OUT.png

Needs Playwright, and Chromium on the PATH.
"""

import shutil
import tempfile
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from bench.cli import options
from bench.report.page.html import render_html
from bench.report.page.series import Plots
from bench.report.pool import pool_runs
from bench.report.summary import summarize_pool
from bench.runs.folder import RunFolder

WIDTH = 1360


@click.command(help=__doc__)
@click.argument("runs", nargs=-1, required=True, type=options.RUN_FOLDER)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(runs: tuple[Path, ...], out: Path) -> None:
    chromium = shutil.which("chromium")
    if chromium is None:
        raise click.ClickException("There is no chromium on the PATH.")
    pool = pool_runs([RunFolder(path) for path in runs])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        file.write_text(render_html(summarize_pool(pool), pool, Plots()), encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=1.5)
        page.goto(file.as_uri())
        page.locator(".cost-chart svg").first.wait_for()
        bottom = page.locator(".cards").first.evaluate("cards => cards.getBoundingClientRect().bottom")
        page.screenshot(path=out, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom})


if __name__ == "__main__":
    main()
