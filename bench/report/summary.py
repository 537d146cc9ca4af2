"""From run folders to the report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from bench.core.cost import total_usage, total_usd
from bench.core.errors import InputError
from bench.report import wording
from bench.report.answer import answer, verdicts
from bench.report.caveats import caveats, limits_of
from bench.report.comparisons import compare
from bench.report.figures import break_down, summarize_arm
from bench.report.investigations import is_investigation
from bench.report.judge.records import Judgement, judgements
from bench.report.pool import Entry, Pool, pool_runs
from bench.report.records import ArmProvenance, JudgedArm, Judging, Part, Report, RunProvenance, Spend
from bench.runs.folder import RunFolder
from bench.scoring import statistics


def summarize(runs: Sequence[RunFolder], subject: str | None = None) -> Report:
    """The report on runs of one suite. `subject` names the arm that the others are compared with."""
    return summarize_pool(pool_runs(runs), subject)


def summarize_pool(pool: Pool, subject: str | None = None) -> Report:
    names = list(dict.fromkeys(entry.variant.arm for entry in pool.entries))
    if subject is not None and subject not in names:
        raise InputError(f"These runs have no arm named {subject!r}. They have {wording.listing(names)}.")
    manifest = pool.runs[0].manifest
    arms = [summarize_arm(pool, entry) for entry in pool.entries]
    comparisons = compare(pool, subject)
    found, parts = verdicts(pool, arms, comparisons, subject), tuple(_parts(pool, subject))
    return Report(
        answer=answer(pool, arms, comparisons, subject, parts),
        verdicts=tuple(found),
        suite=manifest.suite.name,
        seed=manifest.suite.seed,
        tasks=len(pool.tasks),
        templates=len(set(pool.clusters(pool.tasks))),
        caveats=(*caveats(pool), *limits_of(found, arms, comparisons)),
        arms=tuple(arms),
        comparisons=tuple(comparisons),
        breakdowns=tuple(break_down(pool)),
        spend=tuple(_spend(pool, agent) for agent in pool.by_agent()),
        judging=tuple(_judging(pool)),
        notes=manifest.notes,
        provenance=tuple(_provenance(run) for run in pool.runs),
        parts=parts,
    )


def _parts(pool: Pool, subject: str | None) -> Iterator[Part]:
    chosen = {task.id for task in pool.tasks.values() if is_investigation(task)}
    others = pool.tasks.keys() - chosen
    for name, task_ids in (("investigations", chosen), ("other tasks", others)) if chosen and others else ():
        part = pool.only(task_ids)
        unscripted = (entry.agent for entry in pool.entries if entry.manifest.agent.kind != "scripted")
        yield Part(
            name=name,
            tasks=len(task_ids),
            templates=len(set(pool.clusters(task_ids))),
            arms=tuple(summarize_arm(part, entry) for entry in part.entries),
            comparisons=tuple(compare(replace(part, agents=tuple(unscripted)), subject)),
        )


def _spend(pool: Pool, agent: str) -> Spend:
    """As `RunFolder.totals`, but an attempt that two folders hold, such as a shard and its merge, counts once."""
    runs = pool.runs_of(agent)
    info = runs[0].manifest.agent
    if info.kind != "model":
        return Spend(agent=agent)
    holders: dict[str, int] = {}
    charges = ((index, charge) for index, run in enumerate(runs) for charge in run.charges())
    usages = [charge.usage for index, charge in charges if holders.setdefault(charge.attempt, index) == index]
    usd, at_most = total_usd(usages, info.price), total_usd(usages, info.price, at_most=True)
    return Spend(agent=agent, usage=total_usage(usages), usd=usd, usd_at_most=at_most)


def _judging(pool: Pool) -> Iterator[Judging]:
    replies: dict[tuple[str, str], dict[str, Judgement]] = defaultdict(dict)
    scores: dict[tuple[str, str, int], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in pool.runs:
        counted = pool.counted_from(run)
        for each in judgements(run):
            replies[each.model, each.rubric_hash][each.id] = each
            if each.grade and each.key in counted:
                scores[each.model, each.rubric_hash, counted[each.key].position][each.task_id].append(each.grade.score)
    for (model, rubric_hash), by_id in sorted(replies.items()):
        yield Judging(
            model=model,
            rubric_hash=rubric_hash,
            arms=tuple(
                _judged_arm(pool, entry, by_task)
                for entry in pool.entries
                if (by_task := scores.get((model, rubric_hash, entry.position)))
            ),
            usage=total_usage(each.usage for each in by_id.values()),
            usd=_total([total_usd([each.usage], each.price) for each in by_id.values()]),
            usd_at_most=_total([total_usd([each.usage], each.price, at_most=True) for each in by_id.values()]),
        )


def _total(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else round(sum(filter(None, costs)), 10)


def _judged_arm(pool: Pool, entry: Entry, by_task: dict[str, list[float]]) -> JudgedArm:
    task_ids = sorted(by_task)
    score = statistics.proportion([fmean(by_task[task_id]) for task_id in task_ids], pool.clusters(task_ids))
    return JudgedArm(arm=entry.position, judged=sum(map(len, by_task.values())), score=score)


def _provenance(run: RunFolder) -> RunProvenance:
    manifest = run.manifest
    facts = set(ArmProvenance.model_fields)
    arms = (
        ArmProvenance(label=arm.variant.label, tools_hash=arm.tools_hash, **arm.info.model_dump(include=facts))
        for arm in manifest.arms
    )
    copied = manifest.model_dump(include=set(RunProvenance.model_fields) - {"arms"})
    return RunProvenance(folder=run.path.resolve().name, arms=tuple(arms), **copied)
