"""What the README and `results/README.md` hold between two markers, and the other generated pages."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from bench.core.errors import BenchError
from bench.publishing.staging import RESULTS
from bench.publishing.study.findings import Findings
from bench.publishing.study.folder import Study
from bench.publishing.study.pages import PAGE, front, leading, study_page
from bench.report import models, tables, wording
from bench.report.opening import opening
from bench.report.records import ArmSummary, Report
from bench.report.summary import summarize
from bench.report.text import markdown_grid, render_opening
from bench.runs.folder import RunFolder

README = Path("README.md")
DETAILS = RESULTS / "README.md"
HEADLINE_SUITE = "standard"

_COUNTS = {figure: name for figure, name in tables.COUNTS.items() if figure != "tokens"}
_BLOCK = re.compile(r"(?<=<!-- results:start -->\n).*?(?=<!-- results:end -->)", re.DOTALL)


def findings_of(studies: Sequence[Study]) -> list[Findings]:
    return [Findings(study) for study in studies if study.has_answer]


def pages(runs: Sequence[RunFolder], studies: Sequence[Study] = (), found: Sequence[Findings] = ()) -> dict[Path, str]:
    """Each page's whole text, made afresh. `found` are the findings of those studies that have any."""
    ordered = sorted(
        runs,
        key=lambda run: (run.manifest.suite.name != HEADLINE_SUITE, run.manifest.suite_fingerprint, agent_order(run)),
    )
    reports = [summarize(list(same)) for _, same in groupby(ordered, lambda run: run.manifest.suite_fingerprint)]
    by_path = {each.study.path: each for each in found}
    return {
        README: _filled(README, front(studies, leading(found))),
        DETAILS: _filled(DETAILS, [_section(each) for each in reports]),
        **{study.path / PAGE: study_page(study, by_path.get(study.path)) for study in studies},
    }


def agent_order(run: RunFolder) -> tuple[bool, bool, str]:
    agent = run.manifest.agent
    return agent.kind == "scripted", agent.name != "reference", agent.label


def _filled(page: Path, sections: Sequence[str]) -> str:
    text, found = _BLOCK.subn(lambda _: "\n\n".join(sections) + "\n", page.read_text(encoding="utf-8"))
    if found != 1:
        raise BenchError(f"{page} needs one pair of the markers <!-- results:start --> and <!-- results:end -->.")
    return text


def _section(report: Report) -> str:
    modelled = any(arm.tokens for arm in report.arms)
    headers = ["Agent", "Arm", "Correct", "Accuracy (95% interval)", *_COUNTS.values(), *["Tokens", "USD"] * modelled]
    rows = [_row(arm)[: len(headers)] for arm in report.arms]
    heading = (
        f"`{report.suite}`, seed {report.seed}: {report.tasks} tasks from {report.templates} templates. "
        "Figures are means for one episode."
    )
    if any(map(report.is_scripted, report.arms_by_agent())):
        heading += f"\n{wording.SCRIPT_CAUTION}"
    table = markdown_grid(tables.Table("", headers, rows, text_columns=2))
    return "\n\n".join([*_findings(report), heading, table])


def _findings(report: Report) -> list[str]:
    """The opening of the report, without its scripts."""
    scripts = {verdict.sentence for verdict in report.verdicts if verdict.subject is None}
    leads = [lead for lead in opening(report) if lead.sentence not in scripts]
    caveats = [caveat for caveat in report.caveats if caveat != wording.SCRIPT_CAUTION]
    return [render_opening(leads, caveats, "markdown")] if leads else []


def _row(arm: ArmSummary) -> list[str]:
    return [
        arm.agent,
        f"{arm.label} ({arm.edition} edition)" if arm.edition else arm.label,
        f"{arm.correct} of {arm.scored}",
        wording.share(arm.accuracy),
        *(wording.value(getattr(arm, figure), wording.number) for figure in (*_COUNTS, "tokens")),
        models.cost(arm),
    ]
