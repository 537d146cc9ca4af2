"""What a report opens with, in every format: for each agent its verdict, and the table that bears it out."""

from collections.abc import Iterator
from dataclasses import dataclass

from bench.report import wording
from bench.report.records import Comparison, Report, Verdict, rivals_of
from bench.report.tables import COUNTS, Table
from bench.scoring.statistics import Contrast

_CONTRASTS = {
    "accuracy": ("Gap, points", wording.points),
    "tokens": ("Token ratio", wording.times),
    "bytes_read": ("Byte ratio", wording.times),
    "tool_calls": ("Call ratio", wording.times),
}


@dataclass(frozen=True)
class Lead:
    sentence: str
    table: Table | None = None


def opening(report: Report) -> Iterator[Lead]:
    """The paragraphs of the answer. Those on differences between agents have no table."""
    tables = {each.sentence: verdict_table(report, each) for each in report.verdicts}
    for sentence in report.paragraphs():
        table = tables.get(sentence)
        yield Lead(sentence, table if table and table.rows else None)


def verdict_table(report: Report, verdict: Verdict) -> Table:
    arms = {at: arm for at, arm in enumerate(report.arms) if arm.agent == verdict.agent and arm.accuracy}
    costs = ("tokens" if any(arm.tokens for arm in arms.values()) else "bytes_read", "tool_calls")
    columns = {"Arm": [arm.label for arm in arms.values()]}
    if len({arm.tasks for arm in arms.values()}) > 1:
        columns["Tasks"] = [f"{arm.tasks:,}" for arm in arms.values()]
    columns["Accuracy (95% interval)"] = [wording.share(arm.accuracy) for arm in arms.values()]
    caption = ""
    if verdict.subject is not None:  # A script's costs are no finding.
        for cost in costs:
            columns[COUNTS[cost]] = [wording.value(getattr(arm, cost), wording.number) for arm in arms.values()]
        caption = "Costs are per episode."
        if rivals := rivals_of(verdict.subject, report.comparisons):
            rows = [rivals.get(at) for at in arms]
            for figure in ("accuracy", *costs):
                name, style = _CONTRASTS[figure]
                columns[name] = [wording.value(_turned(row, figure) if row else None, style) for row in rows]
            caption += (
                f" The gap in accuracy and the ratios set each arm against {arms[verdict.subject].label}. "
                "A star marks a clear difference (p < 0.05, corrected)."
            )
    return Table("", list(columns), list(zip(*columns.values(), strict=True)), caption, arms=list(arms))


def _turned(row: Comparison, figure: str) -> Contrast | None:
    """The second side against the first, since a figure in an arm's row is read as that arm's."""
    contrast = row.telling(getattr(row, figure))
    if contrast is None or not (contrast.value or figure == "accuracy"):
        return None
    return Contrast(value=-contrast.value if figure == "accuracy" else 1 / contrast.value, p_holm=contrast.p_holm)


def scope(report: Report) -> str:
    size = f"{wording.count(report.tasks, 'task')} from {wording.count(report.templates, 'template')}"
    return f"Suite {report.suite}, seed {report.seed}: {size}."
