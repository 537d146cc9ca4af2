"""What the README says of the published studies, and each study's own page and chart."""

from collections.abc import Sequence
from pathlib import Path

from bench.core.frozen import digest
from bench.publishing.study.findings import Findings, design_table
from bench.publishing.study.folder import REGISTRATION, Study
from bench.report.opening import opening
from bench.report.text import escape_markdown, markdown_table, render_opening

PAGE, CHART = "README.md", "chart.svg"


def leading(found: Sequence[Findings]) -> Findings | None:
    """Of studies that have their answer, latest first, the one that the README leads with. Never a script's."""
    return next((each for each in found if each.study.registration.agent.kind != "scripted"), None)


def front(studies: Sequence[Study], lead: Findings | None) -> list[str]:
    """The README's paragraphs. No study is left unmentioned, and none shows a figure before its main one is final."""
    others = [
        f"The study {_link(each)} {_state(each)}." for each in studies if not (lead and each.path == lead.study.path)
    ]
    if not lead:
        return [" ".join(["**No study has answered this yet.**", *others])]
    study, report = lead.study, lead.report
    notes = [
        *(escape_markdown(_without_agent(caveat, report.verdicts[0].agent)) for caveat in report.caveats),
        f"[The study's page]({(study.path / PAGE).as_posix()}) has its registration and every figure.",
    ]
    chart = f"![Each arm's accuracy and cost, with 95% intervals]({(study.path / CHART).as_posix()})"
    return [f"**{escape_markdown(report.verdicts[0].sentence)}**", chart, "\n".join([*notes, *others])]


def _without_agent(caveat: str, agent: str) -> str:
    rest = caveat.removeprefix(f"{agent}: ")
    return rest if rest == caveat else rest[0].upper() + rest[1:]


def _link(study: Study) -> str:
    return f"[{escape_markdown(study.protocol.name)}]({study.path.as_posix()}/{PAGE})"


def _state(study: Study) -> str:
    if study.has_answer:
        return f"has its own result, with {escape_markdown(study.registration.agent.label)}"
    if study.stop:
        return "was withdrawn" if study.stop.withdrawn else "was stopped before it had a result"
    return "is registered and not finished, so it shows no figure"


def study_page(study: Study, findings: Findings | None) -> str:
    """`findings` is None until the study has its answer. Until then, staging an episode leaves the page as it is."""
    blocks = [f"# The study {escape_markdown(study.protocol.name)}"]
    if findings:
        blocks += [
            render_opening(opening(findings.report), findings.report.caveats, "markdown"),
            f"![Each arm's accuracy and cost, with 95% intervals]({CHART})",
            *map(markdown_table, findings.tables()),
        ]
    else:
        reason = f" {escape_markdown(study.stop.reason)}" if study.stop else ""
        blocks += [f"It {_state(study)}.{reason}", markdown_table(design_table(study))]
    return "\n\n".join(
        [
            *blocks,
            f"This page is generated. [`{REGISTRATION}`]({REGISTRATION}) holds the whole protocol, with any brief, and "
            "[the method](../../docs/study.md) says how to check it.\n",
        ]
    )


def write_chart(findings: Findings) -> None:
    from bench.report.plot import draw  # Matplotlib takes a while to import.

    picture = draw(findings.report, findings.pool, ("accuracy", "cost"), "svg")
    _chart(findings).write_bytes(picture + _seal(findings, picture))


def chart_holds(findings: Findings) -> bool:
    """Whether it is unedited, and was drawn from today's figures. Drawing it again might differ by a rounding."""
    file = _chart(findings)
    picture, mark, rest = (file.read_bytes() if file.exists() else b"").rpartition(b"<!--")
    return mark + rest == _seal(findings, picture)


def _chart(findings: Findings) -> Path:
    return findings.study.path / CHART


def _seal(findings: Findings, picture: bytes) -> bytes:
    figures = render_opening(opening(findings.report), findings.report.caveats, "markdown")
    return f"<!-- {digest(figures, picture.decode(errors='replace'))} -->\n".encode()
