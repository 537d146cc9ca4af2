"""The tables that tell arms apart where accuracy does not: budgets, the use of tools and features, and the parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bench.report import tables, wording
from bench.report.activity import SIGNS
from bench.report.budgets import BUDGETS, shown_budgets
from bench.report.caveats import FEW_TEMPLATES
from bench.report.records import ArmSummary, ComparisonKind, ComparisonTable, ErrorGroup, Report, Use
from bench.report.tables import Table

_KINDS: dict[ComparisonKind, str] = {
    "arms": "Arms",
    "engine": "Engine",
    "tools": "Tools",
    "ablation": "Features",
    "mode": "Mode",
    "agents": "Agents",
}


def _arms_of(report: Report, agent: str) -> dict[int, ArmSummary]:
    return {position: arm for position, arm in enumerate(report.arms) if arm.agent == agent and arm.accuracy}


def _caption(report: Report, agent: str, caption: str) -> str:
    return f"{caption} {wording.SCRIPT_FIGURES}" if report.is_scripted(agent) else caption


def budget_table(report: Report, agent: str) -> Table:
    arms = {position: arm for position, arm in _arms_of(report, agent).items() if arm.within}
    known = {figure: points for arm in arms.values() for figure, points in arm.within.items()}
    columns = [(figure, each.budget) for figure in shown_budgets(list(known)) for each in known[figure]]
    rows = []
    for arm in arms.values():
        shares = {(figure, each.budget): each.share for figure, points in arm.within.items() for each in points}
        rows.append([arm.label, *(wording.value(shares.get(column), wording.whole_percent) for column in columns)])
    headers = ["Arm", *(wording.budget(budget, BUDGETS[figure]) for figure, budget in columns)]
    caption = "The share of tasks answered correctly at no more than this cost."
    return Table(f"Solved within a budget: {agent}", headers, rows, caption, arms=list(arms))


def gap_table(comparisons: Sequence[ComparisonTable], agent: str) -> Table:
    pairs = [(table.kind, row) for table in comparisons if table.agent == agent for row in table.rows if row.within]
    figures = shown_budgets([figure for _, row in pairs for figure in row.within])
    rows = []
    for kind, row in pairs:
        gaps = [wording.with_bounds(row.telling(row.within.get(figure)), wording.points) for figure in figures]
        rows.append([_KINDS[kind], row.label, *(gap or wording.NOT_EXERCISED * row.not_exercised for gap in gaps)])
    caption = (
        "How many points more of the tasks the first side solves within a budget, as a mean over all budgets, with its "
        "95% interval. A star marks p < 0.05 after Holm's correction within a kind and column."
    )
    headers = ["Kind", "Comparison", *(BUDGETS[figure].capitalize() for figure in figures)]
    return Table(f"Lead over all budgets: {agent}", headers, rows, caption, text_columns=2)


def _uses(report: Report, agent: str) -> list[tuple[int, str, Use]]:
    return [(position, arm.label, arm.use) for position, arm in _arms_of(report, agent).items() if arm.use]


def tools_table(report: Report, agent: str) -> Table:
    tools = [(at, label, use, *each) for at, label, use in _uses(report, agent) for each in use.tools.items()]
    timed = any(tool.seconds is not None for *_, tool in tools)
    headers = ["Arm", "Tool", "Episodes", "Calls", "Errors", "Bytes", "Bytes a call", "Seconds", "Seconds a call"]
    headers, rows = headers[: None if timed else -2], []
    for _, label, use, name, tool in tools:
        size, seconds = (
            [style(total), style(total / tool.calls)] if total is not None and tool.calls else ["", ""]
            for total, style in ((tool.bytes_returned, "{:,.0f}".format), (tool.seconds, wording.seconds))
        )
        counts = [wording.whole_percent(tool.episodes / use.episodes), f"{tool.calls:,}", f"{tool.errors:,}"]
        rows.append([label, name, *counts, *size, *seconds][: len(headers)])
    caption = (
        "The share of episodes that called each tool, and the totals of its calls. Bytes are those of its replies."
    )
    caption = _caption(report, agent, caption + " These calls were not timed." * (not timed))
    return Table(f"Use of tools: {agent}", headers, rows, caption, text_columns=2, arms=[at for at, *_ in tools])


def shown_errors(report: Report, agent: str, *, everything: bool) -> list[tuple[int, ErrorGroup]]:
    """So many of each arm, so that one arm's errors do not hide another's."""
    return [(at, group) for at, _, use in _uses(report, agent) for group in use.errors[: 10 if everything else 3]]


def errors_table(report: Report, agent: str, *, everything: bool) -> Table:
    shown = shown_errors(report, agent, everything=everything)
    headers = ["Arm", "Tool and message", "Example", "Errors", "Wasted", *["Episodes", "Wrong"] * everything]
    rows = [
        [
            report.arms[position].label,
            f"{group.tool}: {group.message}",
            wording.brief(group.statement),
            *(f"{count:,}" for count in (group.errors, group.wasted_calls, group.episodes, group.wrong)),
        ][: len(headers)]
        for position, group in shown
    ]
    groups = sum(len(use.errors) for *_, use in _uses(report, agent))
    sentences = (
        "Wasted counts the failed calls, and the discovery calls that followed before a query worked again.",
        "Wrong counts the episodes that met the error and ended wrong." * everything,
        f"These {len(shown)} of {groups:,} wasted the most in their arms. The JSON has all." * (len(shown) < groups),
    )
    caption = _caption(report, agent, " ".join(filter(None, sentences)))
    return Table(f"Tool errors: {agent}", headers, rows, caption, text_columns=3)


def features_table(report: Report, agent: str) -> Table:
    arms = {position: (label, use) for position, label, use in _uses(report, agent) if use.features}
    uses = arms.values()
    names = [name for name in SIGNS if any(name in use.features for _, use in uses)]
    rows = [
        [label, f"{use.episodes:,}", *(f"{use.features[name]:,}" if name in use.features else "" for name in names)]
        for label, use in uses
    ]
    meanings = wording.listing([SIGNS[name].meaning for name in names], "or")
    caption = _caption(report, agent, f"Episodes in which {meanings}. Empty where the feature is off or absent.")
    return Table(f"Features that acted: {agent}", ["Arm", "Episodes", *names], rows, caption, arms=list(arms))


def options_table(report: Report, agent: str) -> Table:
    arms = {position: arm for position, arm in _arms_of(report, agent).items() if arm.use and arm.use.options}
    uses = [(arm.label, arm.use) for arm in arms.values() if arm.use]
    names = list(dict.fromkeys(name for _, use in uses for name in use.options))
    rows = [
        [label, f"{use.episodes:,}", *(f"{use.options[name]:,}" if name in use.options else "" for name in names)]
        for label, use in uses
    ]
    caption = _caption(report, agent, "Episodes in which a call used each and worked. Empty where the arm lacks it.")
    return Table(f"Use of the tools' options: {agent}", ["Arm", "Episodes", *names], rows, caption, arms=list(arms))


def part_tables(report: Report, agent: str, kinds: Sequence[ComparisonKind]) -> Iterator[Table]:
    """The investigations beside the other tasks, and then these kinds of comparison on each."""
    positions = list(_arms_of(report, agent)) if report.parts else []
    size = "tokens" if any(report.arms[position].tokens for position in positions) else "bytes_read"
    costs = () if report.is_scripted(agent) else ("tool_calls", size)
    headers, rows = ["Arm"], [[report.arms[position].label] for position in positions]
    for part in report.parts:
        headers += [f"{part.name.capitalize()}: accuracy", *(tables.COUNTS[cost] for cost in costs)]
        for row, position in zip(rows, positions, strict=True):
            arm = part.arms[position]
            row += [wording.share(arm.accuracy), *(wording.value(getattr(arm, cost), wording.number) for cost in costs)]
    sizes = (
        f"{part.name.capitalize()}: {part.tasks:,}, from {wording.count(part.templates, 'template')}"
        f"{', so intervals are rough' * (part.templates < FEW_TEMPLATES)}."
        for part in report.parts
    )
    gaps = any(part.arms[position].tasks < part.tasks for part in report.parts for position in positions)
    unscored = ["Not all were scored in every arm, so compare only paired figures."] * gaps
    caption = " ".join(["An investigation leaves the method to be found.", *sizes, *unscored])
    yield Table(f"Investigations apart: {agent}", headers, rows, caption, arms=positions)
    for part in report.parts:
        for each in part.comparisons:
            if each.agent == agent and each.kind in kinds:
                title = f"{tables.COMPARISONS[each.kind][0]}, on the {part.name}: {agent}"
                yield replace(tables.comparison_table(each, intervals=False), title=title)
