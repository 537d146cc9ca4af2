"""The sentences that open a report: one verdict for each agent, and the clear differences that no verdict covers."""

from collections.abc import Iterator, Mapping, Sequence

from bench.report import wording
from bench.report.comparisons import can_differ, subject_of
from bench.report.pool import Entry, Pool
from bench.report.records import ArmSummary, Comparison, ComparisonTable, Part, Verdict, rivals_of
from bench.scoring.statistics import Contrast

_KINDS = ("model", "outside", "scripted")
_MOST_NAMED = 2
"""Past this many rivals, a verdict counts them, and leaves their names to its table."""
_COSTS = {"tokens": "tokens", "bytes_read": "bytes of input", "tool_calls": "calls"}

Rivals = Mapping[str, Contrast]


def answer(
    pool: Pool,
    arms: Sequence[ArmSummary],
    tables: Sequence[ComparisonTable],
    wanted: str | None,
    parts: Sequence[Part] = (),
) -> str:
    """All the opening sentences, a paragraph each."""
    found = verdicts(pool, arms, tables, wanted)
    further = [*differences(pool, arms, tables, found), *_by_part(found, parts)]
    return "\n\n".join([*(each.sentence for each in found), *further])


def verdicts(
    pool: Pool, arms: Sequence[ArmSummary], tables: Sequence[ComparisonTable], wanted: str | None
) -> list[Verdict]:
    """Models come first and scripts last, and exploring before one shot."""

    def place(entries: Sequence[Entry]) -> tuple[bool, int, bool]:
        manifest = entries[0].manifest
        return not any(each.scored for each in entries), _KINDS.index(manifest.agent.kind), manifest.mode != "agent"

    found = []
    for entries in sorted(pool.by_agent().values(), key=place):
        agent, scored = entries[0].agent, [entry for entry in entries if entry.scored]
        if not scored:
            found.append(Verdict(agent=agent, sentence=f"There is no result: no episode of {agent} has been scored."))
        elif scored[0].manifest.agent.kind == "scripted":
            found.append(Verdict(agent=agent, sentence=_script_check([arms[each.position] for each in scored])))
        else:
            subject = subject_of(scored, wanted).position
            found.append(Verdict(agent=agent, sentence=_finding(subject, arms, tables), subject=subject))
    return found


def _script_check(arms: Sequence[ArmSummary]) -> str:
    """Names no arm above another, and no cost."""
    shares = _span([wording.percent(share) for share in sorted(arm.accuracy.value for arm in arms if arm.accuracy)])
    tasks = _span([f"{count:,}" for count in sorted(arm.tasks for arm in arms)])
    where = arms[0].label if len(arms) == 1 else f"each of {len(arms)} arms"
    got = f"got {shares} of {tasks} task{'s' * (tasks != '1')} right"
    return f"This is no model's result: {arms[0].agent} {got} in {where}."


def _finding(subject: int, arms: Sequence[ArmSummary], tables: Sequence[ComparisonTable]) -> str:
    """Accuracy decides. Where it shows nothing, every clear difference in tokens and calls is given."""
    arm = arms[subject]
    share = wording.value(arm.accuracy, wording.percent)
    opening = f"With {arm.agent}, {arm.label} got {share} of {wording.count(arm.tasks, 'task')} right"
    rows = {arms[at].label: row for at, row in rivals_of(subject, tables).items() if row.telling(row.accuracy)}
    if not rows:
        interval = wording.bounds(arm.accuracy, wording.percent)
        return f"{opening}{interval and f' (95% interval {interval})'}."
    ahead, behind = _split(rows, "accuracy")
    level = [name for name in rows if name not in ahead and name not in behind]
    others = wording.listing(level, "or") if len(level) <= _MOST_NAMED else f"the {len(level)} other arms"
    if ahead or behind:
        sides = (("behind", behind), ("ahead of", ahead))
        places = [f"{words} {_whom(found, wording.points, ' points')}" for words, found in sides if found]
        rest = f", with no clear difference in accuracy from {others}" * bool(level)
        return f"{opening}, {' and '.join(places)}{rest}."
    size = "tokens" if arm.tokens else "bytes_read"
    uses = [
        f"{words} {_COSTS[figure]} than {_whom(found, wording.times)}"
        for figure in (size, "tool_calls")
        for words, found in zip(("more", "fewer"), _split(rows, figure), strict=True)
        if found
    ]
    if uses:
        return f"{opening}, with no clear difference in accuracy from {others}, and used {wording.listing(uses)}."
    if not any(can_differ(row.templates, len(rows)) for row in rows.values()):
        return f"{opening}, on too few kinds of question to compare it with {others}."
    return f"{opening}, with no clear difference from {others} in accuracy, {_COSTS[size]} or calls."


def _split(rows: Mapping[str, Comparison], figure: str) -> tuple[Rivals, Rivals]:
    """Those in which the first side is clearly higher, and those in which it is clearly lower."""
    even = 0 if figure == "accuracy" else 1
    clear = {name: each for name, row in rows.items() if (each := getattr(row, figure)) and each.significant}
    return (
        {name: contrast for name, contrast in clear.items() if contrast.value > even},
        {name: contrast for name, contrast in clear.items() if contrast.value < even},
    )


def _whom(rivals: Rivals, style: wording.Style, unit: str = "") -> str:
    if len(rivals) <= _MOST_NAMED:
        return wording.listing([f"{name} ({style(each.value)}{unit})" for name, each in rivals.items()])
    return (
        f"{len(rivals)} arms ({_span([style(size) for size in sorted(each.value for each in rivals.values())])}{unit})"
    )


def _span(ascending: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys((ascending[0], ascending[-1])))


def differences(
    pool: Pool, arms: Sequence[ArmSummary], tables: Sequence[ComparisonTable], found: Sequence[Verdict]
) -> Iterator[str]:
    """Between agents, and in accuracy between arms that are not a verdict's subject. Never of a script."""
    sides = [(table, pool.entries[table.rows[0].a[0]], pool.entries[table.rows[0].b[0]]) for table in tables]
    findings = [
        (table, a, b) for table, a, b in sides if "scripted" not in (a.manifest.agent.kind, b.manifest.agent.kind)
    ]
    for table, a, b in findings:
        if a.agent != b.agent and (gaps := list(_between_agents(table, a, b))):
            (words, where), *rest = gaps
            clauses = [f"{words} than {b.agent} in {where}", *(f"{words} in {where}" for words, where in rest)]
            yield f"{a.agent} {wording.listing(clauses)}."
    for verdict in found:
        rows = (row for table, a, b in findings if a.agent == b.agent == verdict.agent for row in table.rows)
        others = [row for row in rows if row.accuracy.significant and verdict.subject not in row.a + row.b]
        if others:
            yield f"Among the other arms with {verdict.agent}, {'; '.join(_between_arms(others, arms))}."


def _between_agents(table: ComparisonTable, a: Entry, b: Entry) -> Iterator[tuple[str, str]]:
    """What `a` did, and in which arms. Two models count tokens differently, so they are compared in bytes."""
    rows = {row.label: row for row in table.rows}
    for words, found in zip(("more", "less"), _split(rows, "accuracy"), strict=True):
        if found:
            yield f"was {words} accurate", _whom(found, wording.points, " points")
    same_tokens = a.manifest.agent.model == b.manifest.agent.model and table.rows[0].tokens
    for figure in ("tokens" if same_tokens else "bytes_read", "tool_calls"):
        for words, found in zip(("more", "fewer"), _split(rows, figure), strict=True):
            if found:
                yield f"used {words} {_COSTS[figure]}", _whom(found, wording.times)


def _between_arms(rows: Sequence[Comparison], arms: Sequence[ArmSummary]) -> Iterator[str]:
    leads: dict[str, list[str]] = {}
    for row in rows:
        names = [" + ".join(arms[position].label for position in side) for side in (row.a, row.b)]
        winner, loser = names if row.accuracy.value > 0 else reversed(names)
        leads.setdefault(winner, []).append(f"{loser} ({wording.points(abs(row.accuracy.value))} points)")
    return (f"{winner} was ahead of {wording.listing(losers)}" for winner, losers in leads.items())


def _by_part(found: Sequence[Verdict], parts: Sequence[Part]) -> Iterator[str]:
    """Investigations are so much harder that one share over all tasks describes neither part."""
    for subject in (verdict.subject for verdict in found if verdict.subject is not None):
        arms = {part.name: arm for part in parts if (arm := part.arms[subject]).accuracy}
        shares = [f"{wording.value(arm.accuracy, wording.percent)} of the {name}" for name, arm in arms.items()]
        if len(shares) > 1:
            yield f"With {arm.agent}, {arm.label} solved {wording.listing(shares)}."
