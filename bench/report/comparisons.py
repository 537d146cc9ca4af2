"""Which arms are set against which, and the paired figures of each such pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from statistics import fmean
from typing import Any

from bench.core.arm import Variant
from bench.core.protocol import EngineName, Toolset
from bench.engines import ENGINES
from bench.report.activity import watched_features
from bench.report.budgets import BUDGETS, curve_of
from bench.report.figures import AMOUNTS, CALL_KINDS, CORRECT
from bench.report.pool import Entry, Pool, shared_tasks
from bench.report.records import Comparison, ComparisonKind, ComparisonTable
from bench.scoring import statistics
from bench.scoring.statistics import Contrast
from bench.server.spec import EngineSpec

DEFAULT_SUBJECTS = ("timelake-mcp", "timelake-sql")
"""The arm that the kit's question is about, fixed beforehand so that no result can choose it."""

_COSTS = ("tokens", *CALL_KINDS, "bytes_read", "bytes_returned", "usd", "seconds")
_TOOLSETS: dict[Toolset, str] = {"generic": "generic tools", "timeseries": "time-series tools"}

Grid = dict[tuple[EngineName, Toolset], Entry]


@dataclass(frozen=True)
class _Pair:
    label: str
    a: Sequence[Entry]
    b: Sequence[Entry]

    @cached_property
    def task_ids(self) -> list[str]:
        return shared_tasks([*self.a, *self.b])


def subject_of(entries: Sequence[Entry], wanted: str | None) -> Entry:
    """The arm that the others are compared with."""
    names = [*filter(None, [wanted]), *DEFAULT_SUBJECTS]

    def preference(entry: Entry) -> tuple[int, int, bool]:
        arm = entry.variant.arm
        return names.index(arm) if arm in names else len(names), len(entry.variant.without), bool(entry.rerun)

    return min(entries, key=preference)


def can_differ(templates: int, tests: int = 1) -> bool:
    """Whether so many kinds of question could show any difference, in one of `tests` pairs that are judged together."""
    return statistics.detectable_effect(1, 1, templates, tests) is not None


def compare(pool: Pool, subject: str | None) -> list[ComparisonTable]:
    tables = []
    for agent, planned in pool.by_agent().items():
        if entries := [entry for entry in planned if entry.scored]:
            tables += [
                _table(pool, "arms", agent, _against_subject(entries, subject_of(entries, subject))),
                _table(pool, "engine", agent, _engine_pairs(_grid(entries))),
                _table(pool, "tools", agent, _toolset_pairs(_grid(entries))),
                _table(pool, "ablation", agent, _ablation_pairs(entries)),
            ]
    for first, second in combinations(pool.by_agent().values(), 2):
        one, other = first[0].manifest, second[0].manifest
        no_script = "scripted" not in (one.agent.kind, other.agent.kind)
        if one.mode != other.mode and one.agent == other.agent:
            exploring, one_shot = (first, second) if one.mode == "agent" else (second, first)
            tables.append(_table(pool, "mode", one.agent.label, _same_arm_pairs(exploring, one_shot)))
        elif one.mode == other.mode and (no_script or first[0].agent == _first_agent(pool, one.mode)):
            agents = f"{second[0].agent} against {first[0].agent}"
            tables.append(_table(pool, "agents", agents, _same_arm_pairs(second, first)))
    return [table for table in tables if table.rows]


def _first_agent(pool: Pool, mode: str) -> str:
    return next(entry.agent for entry in pool.entries if entry.manifest.mode == mode)


def _against_subject(entries: Sequence[Entry], subject: Entry) -> Iterator[_Pair]:
    for entry in entries:
        if entry is not subject and entry.variant.without == subject.variant.without:
            yield _Pair(f"{subject.named(subject.variant.arm)} vs {entry.named(entry.variant.arm)}", [subject], [entry])


def _grid(entries: Sequence[Entry]) -> Grid:
    """The kit's own arms, each once, with nothing changed or switched off."""
    return {
        (info.engine, info.toolset): entry
        for entry in entries
        if (info := entry.info) and info.engine and info.toolset
        if not (info.changes or entry.variant.without or entry.rerun)
    }


def _engines() -> list[EngineSpec]:
    """In the order in which they are paired: the default subject's first, and the baselines last."""

    def place(spec: EngineSpec) -> tuple[bool, ...]:
        return DEFAULT_SUBJECTS[0] not in spec.arms, "timeseries" not in spec.arms.values(), spec.reference

    return sorted(ENGINES.values(), key=place)


def _engine_pairs(grid: Grid) -> Iterator[_Pair]:
    for a, b in combinations(_engines(), 2):
        if toolsets := [toolset for toolset in _TOOLSETS if (a.name, toolset) in grid and (b.name, toolset) in grid]:
            held = "both toolsets" if len(toolsets) > 1 else _TOOLSETS[toolsets[0]]
            sides = ([grid[engine.name, toolset] for toolset in toolsets] for engine in (a, b))
            yield _Pair(f"{a.title} vs {b.title}, {held}", *sides)


def _toolset_pairs(grid: Grid) -> Iterator[_Pair]:
    pairs = [
        _Pair(f"on {engine.title}", [grid[engine.name, "timeseries"]], [grid[engine.name, "generic"]])
        for engine in _engines()
        if all((engine.name, toolset) in grid for toolset in _TOOLSETS)
    ]
    yield from pairs
    if len(pairs) > 1:
        yield _Pair(f"mean of {len(pairs)} engines", [pair.a[0] for pair in pairs], [pair.b[0] for pair in pairs])


def _ablation_pairs(entries: Sequence[Entry]) -> Iterator[_Pair]:
    """Of an arm that was run more than once, the whole one is that of the ablation's own run, if it has one."""
    for entry in entries:
        wholes = [each for each in entries if each.variant == Variant(arm=entry.variant.arm)]
        if entry.variant.without and wholes:
            whole = min(wholes, key=lambda each: (entry.runs[0] not in each.runs, bool(each.rerun)))
            yield _Pair(entry.named(f"{' + '.join(entry.variant.without)} in {entry.variant.arm}"), [whole], [entry])


def _same_arm_pairs(a: Sequence[Entry], b: Sequence[Entry]) -> Iterator[_Pair]:
    for one, other in product(a, b):
        if one.variant == other.variant:
            yield _Pair(" vs ".join(dict.fromkeys((one.label, other.label))), [one], [other])


def _table(pool: Pool, kind: ComparisonKind, agent: str, candidates: Iterable[_Pair]) -> ComparisonTable:
    pairs = [pair for pair in candidates if pair.task_ids]
    columns = {
        name: statistics.holm([_contrast(pool, pair, name, len(pairs)) for pair in pairs])
        for name in ("accuracy", *_COSTS)
    }
    gaps = {name: statistics.holm([_gap(pool, pair, name, len(pairs)) for pair in pairs]) for name in BUDGETS}
    rows = (
        Comparison(
            label=pair.label,
            a=tuple(entry.position for entry in pair.a),
            b=tuple(entry.position for entry in pair.b),
            tasks=len(pair.task_ids),
            templates=len(set(pool.clusters(pair.task_ids))),
            **dict[str, Any](zip(columns, contrasts, strict=True)),
            within={name: gap for name, column in gaps.items() if (gap := column[place])},
            acted=_acted(pair) if kind == "ablation" else None,
        )
        for place, (pair, *contrasts) in enumerate(zip(pairs, *columns.values(), strict=True))
    )
    return ComparisonTable(kind=kind, agent=agent, rows=tuple(rows))


def _acted(pair: _Pair) -> int | None:
    """None where a feature that cannot be seen may have acted."""
    [whole], [ablated] = pair.a, pair.b
    off = set(ablated.variant.without)
    if not off.issubset(watched_features(whole.variant, whole.info)):
        return None
    return sum(bool(off & each.acted) for each in whole.activity(pair.task_ids))


def _gap(pool: Pool, pair: _Pair, name: str, tests: int) -> Contrast | None:
    a, b = (curve_of(side, pair.task_ids, AMOUNTS[name]) for side in (pair.a, pair.b))
    if not a or not b or not (a.steps.any() or b.steps.any()):
        return None
    return statistics.curve_gap(a, b, pool.clusters(pair.task_ids), tests)


def _contrast(pool: Pool, pair: _Pair, name: str, tests: int) -> Contrast | None:
    """Of each task's mean over a side's entries. None if one of them lacks the figure."""
    figure, clusters = CORRECT if name == "accuracy" else AMOUNTS[name], pool.clusters(pair.task_ids)
    sides = ([entry.means(figure, pair.task_ids) or [] for entry in side] for side in (pair.a, pair.b))
    a, b = ([fmean(values) for values in zip(*side, strict=False)] for side in sides)
    if not a or not b:
        return None
    return statistics.difference(a, b, clusters, tests) if figure is CORRECT else statistics.ratio(a, b, clusters)
