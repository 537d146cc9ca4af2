"""The report's tables as plain text cells, for every format to lay out and escape in its own way."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench.engines import ENGINES
from bench.report import wording
from bench.report.records import (
    ArmSummary,
    Breakdown,
    Comparison,
    ComparisonKind,
    ComparisonTable,
    Report,
    RunProvenance,
)
from bench.report.wording import Style
from bench.scoring.statistics import Estimate

COMPARISONS: dict[ComparisonKind, tuple[str, str]] = {
    "arms": ("Differences between arms", "The first arm against the second."),
    "engine": ("The engine's effect", "The first engine against the second, with the toolset held fixed."),
    "tools": ("The tools' effect", "Time-series tools against generic SQL tools, with the engine held fixed."),
    "ablation": ("What each feature is worth", "The arm with the feature against the arm without it."),
    "mode": ("Gain of agent mode over one shot", "Exploring first against one query with no tools."),
    "agents": ("Differences between agents", "The first agent against the second, in the same arm."),
}
COMPARISON_KEY = (
    "Comparisons are paired by task, with 95% intervals clustered by template. Accuracy is a difference in points, and "
    "costs are ratios. A star marks p < 0.05 after Holm's correction within a column. Detectable is the smallest "
    "difference in accuracy that would be found 80% of the time."
)
_ACTED = "Acted counts the episodes in which the feature did anything."
_NOT_EXERCISED = (
    "Where it was not exercised, the run says nothing of its worth, and only clear differences are shown: they come "
    "from the tools' descriptions or from chance."
)
_PARTIAL_CREDIT = "The mean score gives partial credit."
_PASS_K = "pass^k is the chance that k tries at a task are all correct."
COUNTS = {
    "tokens": "Tokens",
    "bytes_read": "Bytes read",
    "tool_calls": "Calls",
    "discovery_calls": "Discovery calls",
    "query_calls": "Query calls",
}
COUNTS_KEY = (
    "Bytes read are the system prompt, tool definitions, question and tool results, each once. "
    "Discovery calls only ask what there is, and query calls are the rest."
)
RATIOS = {**COUNTS, "usd": "USD", "seconds": "Time"}
_BRIEF_RATIOS = ("tokens", "bytes_read", "tool_calls")


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    text_columns: int = 1
    """How many columns, from the left, hold words rather than figures."""
    arms: Sequence[int] = ()
    """For each row, the position in `Report.arms` whose episodes it may link to."""


def rates(arms: Sequence[ArmSummary]) -> dict[str, list[Estimate | None]]:
    """The rates beside accuracy that these arms have, each as a column."""
    k = max((k for arm in arms for k in arm.pass_k), default=1)
    columns = {
        "Mean score": [arm.score or arm.accuracy for arm in arms] if any(arm.score for arm in arms) else [],
        f"pass^{k}": [arm.pass_k.get(k) for arm in arms],
    }
    return {name: column for name, column in columns.items() if any(column)}


def shown_amounts(arms: Sequence[ArmSummary]) -> dict[str, tuple[str, Style]]:
    """Each figure's heading and style. Where one arm's cost is only bounded, all are shown as bounds."""
    counts = {**COUNTS, "tool_errors": "Errors", "seconds": "Seconds"}
    if any(arm.usd_at_most and not arm.usd for arm in arms):
        costs = {"usd_at_most": "USD, at most", "usd_per_correct_at_most": "Per correct, at most"}
    else:
        costs = {"usd": "USD", **({"usd_per_correct": "USD per correct"} if any(arm.usd for arm in arms) else {})}
    return {
        **{figure: (name, wording.number) for figure, name in counts.items()},
        **{figure: (name, wording.dollars) for figure, name in costs.items()},
    }


def arms_table(agent: str, arms: Sequence[ArmSummary], *, intervals: bool) -> Table:
    write = wording.with_bounds if intervals else wording.value
    amounts = shown_amounts(arms)
    headers = ["Arm", "Tasks", "Accuracy (95% interval)", *(name for name, _ in amounts.values()), "Infra errors"]
    rows = [
        [
            arm.label,
            f"{arm.tasks:,}",
            wording.share(arm.accuracy),
            *(write(getattr(arm, figure), style) for figure, (_, style) in amounts.items()),
            f"{arm.infra_errors:,}",
        ]
        for arm in arms
    ]
    if not intervals and not any(arm.infra_errors for arm in arms):  # So that the rest fits one line of a terminal.
        headers, *rows = (row[:-1] for row in (headers, *rows))
    caption = f"Tokens, bytes, calls, errors, seconds and USD are per episode. {COUNTS_KEY}"
    return Table(f"By arm: {agent}", headers, rows, caption)


def rates_table(agent: str, arms: Sequence[ArmSummary]) -> Table:
    columns = rates(arms)
    by_arm = zip(arms, *columns.values(), strict=True) if columns else ()
    rows = [[arm.label, *map(wording.share, shares)] for arm, *shares in by_arm]
    meanings = (_PARTIAL_CREDIT if name == "Mean score" else _PASS_K for name in columns)
    return Table(f"Other rates: {agent}", ["Arm", *columns], rows, " ".join(meanings))


def variants_table(report: Report) -> Table:
    rows = list(dict.fromkeys((arm.label, arm.changes) for arm in report.arms if arm.changes))
    return Table("What each variant changes", ["Variant", "Base and changes"], rows, text_columns=2)


def dialect_table(report: Report, agent: str) -> Table:
    arms = {position: arm for position, arm in enumerate(report.arms) if arm.agent == agent and arm.executed}
    rows = [[arm.engine or "", arm.label, *map(wording.share, (arm.accuracy, arm.executed))] for arm in arms.values()]
    headers = ["Dialect", "Arm", "Execution accuracy", "Successful execution rate"]
    return Table(f"By dialect: {agent}", headers, rows, text_columns=2, arms=list(arms))


def breakdown_table(report: Report, breakdown: Breakdown, agent: str) -> Table:
    positions = [position for position, arm in enumerate(report.arms) if arm.agent == agent]
    rows = []
    for each in breakdown.slices:
        cells = [each.cells[position] for position in positions]
        shown = [(cell.accuracy, cell.executed) if cell else () for cell in cells]
        if any(cells):
            figures = (" / ".join(wording.whole_percent(rate.value) for rate in both if rate) for both in shown)
            rows.append([each.name, f"{max(cell.tasks for cell in cells if cell):,}", *figures])
    headers = [breakdown.by.capitalize(), "Tasks", *(report.arms[position].label for position in positions)]
    queries = any(report.arms[position].executed for position in positions)
    what = "Execution accuracy / successful execution rate" if queries else "Accuracy"
    return Table(f"{what} by {breakdown.by}: {agent}", headers, rows)


def failure_kinds(arms: Sequence[ArmSummary]) -> list[str]:
    """The most frequent first."""
    totals = sum((Counter(arm.failures) for arm in arms), Counter[str]())
    return sorted(totals, key=lambda kind: (-totals[kind], kind))


def failures_table(agent: str, arms: Sequence[ArmSummary], most: int | None = None) -> Table:
    kinds = failure_kinds(arms)
    rows = [[kind, *(f"{arm.failures.get(kind, 0):,}" for arm in arms)] for kind in kinds[:most]]
    caption = f"The {len(rows)} most frequent of {len(kinds)}." if len(rows) < len(kinds) else ""
    by = "class" if any(arm.executed for arm in arms) else "trap"
    return Table(f"Failures by {by}: {agent}", [by.capitalize(), *(arm.label for arm in arms)], rows, caption)


def shown_comparisons(report: Report) -> list[ComparisonTable]:
    """A script is set only against other agents: between its own arms, a star would read as a finding."""
    return [table for table in report.comparisons if table.kind == "agents" or not report.is_scripted(table.agent)]


def shown_ratios(table: ComparisonTable) -> dict[str, str]:
    return {figure: name for figure, name in RATIOS.items() if any(getattr(row, figure) for row in table.rows)}


def comparison_caption(table: ComparisonTable) -> str:
    counted, idle = shows_acted(table), any(row.not_exercised for row in table.rows)
    return " ".join([COMPARISONS[table.kind][1], *[_ACTED] * counted, *[_NOT_EXERCISED] * idle])


def shows_acted(table: ComparisonTable) -> bool:
    return any(row.acted is not None for row in table.rows)


def acted(row: Comparison) -> str:
    return "" if row.acted is None else wording.NOT_EXERCISED if row.not_exercised else f"{row.acted:,}"


def _accuracy_cells(row: Comparison) -> list[str]:
    gap = row.telling(row.accuracy)
    if gap is None:
        return [""] * 3
    return [wording.with_bounds(gap, wording.points), wording.p_value(gap.p_holm), wording.detectable(gap)]


def comparison_table(table: ComparisonTable, *, intervals: bool) -> Table:
    write = wording.with_bounds if intervals else wording.value
    ratios = {f: name for f, name in shown_ratios(table).items() if intervals or f in _BRIEF_RATIOS}
    counted = shows_acted(table)
    rows = [
        [
            row.label,
            f"{row.tasks:,}",
            *[acted(row)] * counted,
            *_accuracy_cells(row),
            *(write(row.telling(getattr(row, figure)), wording.times) for figure in ratios),
        ]
        for row in table.rows
    ]
    headers = ["Comparison", "Tasks", *["Acted"] * counted, "Accuracy (95% interval)", "p (Holm)", "Detectable"]
    title = f"{COMPARISONS[table.kind][0]}: {table.agent}"
    return Table(title, [*headers, *ratios.values()], rows, comparison_caption(table))


def spend_table(report: Report) -> Table:
    rows = [
        [spend.agent, *(f"{tokens:,}" for _, tokens in spend.usage), wording.cost(spend.usd, spend.usd_at_most)]
        for spend in report.spend
        if spend.usage
    ]
    headers = ["Agent", "Input tokens", "Output tokens", "Cache reads", "Cache writes", "USD"]
    return Table("Total spend", headers, rows, "Over every attempt, also the failed and the interrupted.")


def judging_tables(report: Report) -> Iterator[Table]:
    for judging in report.judging:
        judged = [(report.arms[each.arm], each) for each in judging.arms]
        rows = [
            [arm.agent, arm.label, f"{each.judged:,} of {arm.scored:,}", wording.share(each.score)]
            for arm, each in judged
        ]
        caption = (
            f"Model-graded against rubric {judging.rubric_hash[:8]}, with no part in accuracy. "
            f"Its cost, which no other total includes: {wording.cost(judging.usd, judging.usd_at_most)}."
        )
        headers = ["Agent", "Arm", "Episodes judged", "Rubric score (95% interval)"]
        title = f"Explanations, as judged by {judging.model}"
        yield Table(title, headers, rows, caption, text_columns=2, arms=[each.arm for each in judging.arms])


def published_table(report: Report) -> Table:
    rows = [[each.system, each.metric, each.source, f"{each.percent:.2f}%"] for each in report.notes.published]
    for arm in report.arms if rows else ():
        if arm.accuracy:
            metric = f"{'execution ' if arm.executed else ''}accuracy on {wording.count(arm.tasks, 'task')}"
            rows.append([f"{arm.agent} in {arm.label}", metric, "this report", f"{arm.accuracy.value:.2%}"])
    caption = " ".join(report.notes.conditions)
    return Table("Published figures beside ours", ["System", "Metric", "Source", "Result"], rows, caption, 3)


def skipped_table(report: Report) -> Table:
    by_reason: dict[str, list[str]] = {}
    for skipped in report.notes.skipped:
        by_reason.setdefault(skipped.reason, []).append(skipped.task_id)
    rows = [[", ".join(task_ids), reason] for reason, task_ids in by_reason.items()]
    return Table(f"Skipped tasks: {len(report.notes.skipped):,}", ["Tasks", "Reason"], rows, text_columns=2)


def remarks(report: Report) -> list[str]:
    titles: dict[str | None, str] = {spec.name: spec.title for spec in ENGINES.values()}
    editions = [f"{titles.get(a.engine, a.engine)} edition in {a.arm}: {a.edition}." for a in report.arms if a.edition]
    return [*dict.fromkeys(editions), *report.notes.remarks]


def provenance_table(run: RunProvenance) -> Table:
    price = run.agent.price
    facts = {
        "Agent": f"{run.agent.label}, {run.mode} mode",
        "Model settings": _pairs(run.agent.settings),
        "USD per million tokens": price and str(price),
        "Source of the price": price and price.source,
        "Plan": f"{wording.count(run.repeats, 'repeat')}, at most {wording.count(run.max_turns, 'turn')}, "
        f"shard {run.shard.index} of {run.shard.count}",
        "Created": f"{run.created.isoformat(timespec='seconds')}, with ts-agent-bench {run.kit_version}",
        "Suite fingerprint": run.suite_fingerprint,
        "Data fingerprint": run.data_fingerprint,
        "Prompt hash": run.prompt_hash,
        "Own system prompt": run.system_prompt and wording.brief(run.system_prompt, 600),
    }
    rows = [[name, fact] for name, fact in facts.items() if fact]
    for arm in run.arms:
        built = {"runtime": arm.runtime, "image": arm.image_id, "base image": arm.base_image}
        rows.append([f"Arm {arm.label}", _pairs({**arm.versions, **built, "tools hash": arm.tools_hash[:16]})])
    for setup in dict.fromkeys(tuple(arm.setup.items()) for arm in run.arms if arm.setup):
        alike = dict.fromkeys(arm.label for arm in run.arms if tuple(arm.setup.items()) == setup)
        text = " ".join(f"{part.capitalize()}: {words}." for part, words in setup)
        rows.append([f"Set-up of {wording.listing(list(alike))}", text])
    for limits in dict.fromkeys(arm.limits for arm in run.arms):
        limited = [arm.label for arm in run.arms if arm.limits == limits]
        whose = "" if len(limited) == len(run.arms) else f" of {wording.listing(limited)}"
        rows.append([f"Limits{whose}", _pairs(limits.model_dump())])
    return Table(f"Provenance of {run.folder}", ["Item", "Value"], rows, text_columns=2)


def _pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)
