"""The figures of one arm: as a whole, and for each group of tasks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import get_args

from bench.core.agent import AgentInfo
from bench.report.activity import watched_features
from bench.report.budgets import BUDGETS, curve_of, shown_budgets, solved_within
from bench.report.calls import error_groups, tool_use
from bench.report.investigations import is_investigation
from bench.report.pool import Entry, Figure, Pool, provider_name
from bench.report.records import ArmSummary, Breakdown, Cell, Report, Slice, Use
from bench.report.tool_options import options_offered
from bench.runs.records import Measures
from bench.scoring import statistics
from bench.scoring.statistics import Estimate
from bench.scoring.task import INTENTS, Band, Task

CALL_KINDS = ("tool_calls", "discovery_calls", "query_calls")
TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
MAX_SLICES = 24
"""A label with more values than this identifies tasks rather than groups them."""

Points = list[tuple[float, float]]

_EASIEST_FIRST = (*get_args(Band), "foundation", "standard", "analytical", *INTENTS.values())
_PLAIN_FAILURES = {"answered": "other wrong answer", "no_answer": "no answer", "limit": "hit a limit"}


def _tokens(measures: Measures) -> float | None:
    counts = [getattr(measures, kind) for kind in TOKEN_KINDS]
    return None if None in counts else sum(counts)


CORRECT: Figure = attrgetter("correct")
AMOUNTS: dict[str, Figure] = {
    "tokens": _tokens,
    **{name: attrgetter(name) for name in (*TOKEN_KINDS, *CALL_KINDS, "tool_errors", "bytes_read", "bytes_returned")},
    **{name: attrgetter(name) for name in ("seconds", "usd", "usd_at_most")},
}


def failure_of(measures: Measures) -> str | None:
    return measures.diagnosis or _PLAIN_FAILURES[measures.outcome] if measures.correct is False else None


def groups_of(task: Task) -> dict[str, list[str]]:
    """For each way of grouping tasks, the groups that hold this one."""
    return {
        "family": [task.family],
        "workload": [task.workload],
        "kind": ["investigation"] if is_investigation(task) else [],
        **{key: [value] for key, value in task.labels.items()},
        "band": [task.band] if task.band else [],
        "intent": [INTENTS[intent] for intent in task.intents],
    }


def _provider(agent: AgentInfo) -> str | None:
    elsewhere = ", other server" if agent.settings.get("server") == "other" else ""
    return provider_name(agent) + elsewhere if agent.kind == "model" else None


def summarize_arm(pool: Pool, entry: Entry) -> ArmSummary:
    episodes = list(entry.episodes.values())
    task_ids = pool.compared_tasks(entry)
    clusters = pool.clusters(task_ids)
    correct = entry.means(CORRECT, task_ids)
    scores = entry.means(attrgetter("score"), task_ids)
    amounts = {name: entry.means(figure, task_ids) for name, figure in AMOUNTS.items()}

    def per_correct(costs: list[float] | None) -> Estimate | None:
        return statistics.amount(costs, clusters, correct) if costs else None

    return ArmSummary(
        agent=entry.agent,
        model=entry.manifest.agent.model,
        provider=_provider(entry.manifest.agent),
        label=entry.label,
        arm=entry.variant.arm,
        without=entry.variant.without,
        mode=entry.manifest.mode,
        engine=entry.info and entry.info.engine,
        edition=entry.info.versions.get("edition") if entry.info else None,
        changes=entry.info.changes.summary if entry.info and entry.info.changes else None,
        inapplicable=sum(map(len, entry.inapplicable.values())),
        planned=len(entry.planned),
        scored=sum(each.correct is not None for each in episodes),
        correct=sum(each.correct is True for each in episodes),
        infra_errors=sum(each.correct is None for each in episodes),
        outcomes=dict(sorted(Counter(each.outcome for each in episodes).items())),
        failures=dict(sorted(Counter(filter(None, map(failure_of, episodes))).items())),
        tasks=len(task_ids),
        templates=len(set(clusters)),
        accuracy=statistics.proportion(correct, clusters) if correct else None,
        score=statistics.proportion(scores, clusters) if scores and scores != correct else None,
        executed=_executed(pool, entry, task_ids),
        pass_k=_pass_k(pool, entry, task_ids),
        usd_per_correct=per_correct(amounts["usd"]),
        usd_per_correct_at_most=per_correct(amounts["usd_at_most"]),
        **{name: statistics.amount(values, clusters) for name, values in amounts.items() if values},
        within={name: solved for name in BUDGETS if (solved := solved_within(pool, entry, AMOUNTS[name]))},
        use=_use(entry, task_ids) if task_ids else None,
    )


def _use(entry: Entry, task_ids: Sequence[str]) -> Use:
    done = entry.activity(task_ids)
    offered = [tool.name for tool in entry.info.tools] if entry.info and entry.manifest.mode == "agent" else []
    episodes = [each for task_id in task_ids for each in entry.scored[task_id]]
    calls = [entry.calls[each.key] for each in episodes]
    features = watched_features(entry.variant, entry.info)
    options = options_offered(entry.info)
    return Use(
        episodes=len(done),
        tools=tool_use(calls, offered),
        features={feature: sum(feature in each.acted for each in done) for feature in features},
        errors=error_groups(calls, [each.correct for each in episodes]),
        options={name: sum(name in each.options for each in done) for name in options if offered},
    )


def curves_of(report: Report, pool: Pool, agent: str) -> dict[str, dict[int, Points]]:
    """For each kind of budget, the curve of each of the agent's arms, by its position."""
    entries = [entry for entry in pool.by_agent()[agent] if report.arms[entry.position].within]
    return {
        figure: {
            entry.position: curve.points()
            for entry in entries
            if (curve := curve_of([entry], pool.compared_tasks(entry), AMOUNTS[figure]))
        }
        for figure in shown_budgets([name for entry in entries for name in report.arms[entry.position].within])
    }


def break_down(pool: Pool) -> list[Breakdown]:
    members: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for task in pool.tasks.values():
        for by, names in groups_of(task).items():
            for name in names:
                members[by][name].add(task.id)
    compared = [(entry, pool.compared_tasks(entry)) for entry in pool.entries]

    def slice_of(name: str, held: set[str]) -> Slice:
        cells = (_cell(pool, entry, [each for each in task_ids if each in held]) for entry, task_ids in compared)
        return Slice(name=name, cells=tuple(cells))

    return [
        Breakdown(by=by, slices=tuple(slice_of(name, groups[name]) for name in sorted(groups, key=_slice_order)))
        for by, groups in members.items()
        if by in ("family", "tier", "intent") or 1 < len(groups) <= MAX_SLICES
    ]


def _slice_order(name: str) -> tuple[int, str]:
    return (_EASIEST_FIRST.index(name) if name in _EASIEST_FIRST else len(_EASIEST_FIRST), name)


def _cell(pool: Pool, entry: Entry, task_ids: Sequence[str]) -> Cell | None:
    correct = entry.means(CORRECT, task_ids)
    if correct is None:
        return None
    accuracy = statistics.proportion(correct, pool.clusters(task_ids))
    return Cell(tasks=len(task_ids), accuracy=accuracy, executed=_executed(pool, entry, task_ids))


def _executed(pool: Pool, entry: Entry, task_ids: Sequence[str]) -> Estimate | None:
    """An episode that submitted no query counts as one whose query did not run."""
    asking = [task_id for task_id in task_ids if pool.tasks[task_id].form == "query"]
    ran = entry.means(lambda measures: bool(measures.executed), asking)
    return statistics.proportion(ran, pool.clusters(asking)) if ran else None


def _pass_k(pool: Pool, entry: Entry, task_ids: Sequence[str]) -> dict[int, Estimate]:
    """For each k from 2 up, over the tasks with at least k scored repeats."""
    verdicts = {task_id: [bool(each.correct) for each in entry.scored[task_id]] for task_id in task_ids}
    estimates = {}
    for k in range(2, max(map(len, verdicts.values()), default=0) + 1):
        enough = {task_id: tries for task_id, tries in verdicts.items() if len(tries) >= k}
        chances = [statistics.pass_k(sum(tries), len(tries), k) for tries in enough.values()]
        estimates[k] = statistics.proportion(chances, pool.clusters(enough))
    return estimates
