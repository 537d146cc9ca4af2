"""What is missing, left out, unequal or uncertain in a report's runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bench.report import wording
from bench.report.comparisons import can_differ
from bench.report.pool import Entry, Pool, shared_tasks
from bench.report.records import ArmSummary, ComparisonTable, Verdict, rivals_of
from bench.report.repricing import GIVEN_LATER
from bench.runs.records import Manifest

FEW_TEMPLATES = 20
"""The fewest with which the intervals' coverage has been measured."""


def caveats(pool: Pool) -> Iterator[str]:
    for agent, entries in pool.by_agent().items():
        manifests = [run.manifest for run in pool.runs_of(agent)]
        found = (
            _missing_shards(entries),
            _inapplicable(entries),
            _gaps(entries),
            _reruns(entries),
            _inequalities(entries),
            _costs(entries, manifests),
        )
        yield from (f"{agent}: {caveat}" for each in found for caveat in each)
    models = [entry for entry in pool.entries if entry.scored and entry.manifest.agent.kind == "model"]
    models = [entry for entry in models if not entry.rerun]
    if (
        len({entry.agent for entry in models}) > 1
        and len({frozenset(pool.compared_tasks(each)) for each in models}) > 1
    ):
        yield "The models are not all shown on the same tasks. Between models, compare only the paired figures."
    if pool.repeated:
        yield (
            f"{wording.count(pool.repeated, 'episode')} came in more than one folder, as a copy's or a merge's do. "
            "Each counts once."
        )
    yield from _few_kinds(pool)
    if any(run.manifest.agent.kind == "scripted" for run in pool.runs):
        yield wording.SCRIPT_CAUTION


def limits_of(
    verdicts: Sequence[Verdict], arms: Sequence[ArmSummary], tables: Sequence[ComparisonTable]
) -> Iterator[str]:
    """What each verdict could not have seen."""
    for verdict in verdicts:
        rivals = {} if verdict.subject is None else rivals_of(verdict.subject, tables)
        ties = [row for row in rivals.values() if not (row.accuracy.significant or row.not_exercised)]
        if sizes := [row.accuracy.detectable for row in ties if can_differ(row.templates, len(rivals))]:
            size = "of any size" if None in sizes else f"under {100 * max(filter(None, sizes)):.0f} points"
            yield f"{verdict.agent}: a difference in accuracy {size} could have been missed."
        if idle := [" + ".join(arms[at].without) for at, row in rivals.items() if row.not_exercised]:
            verb = "was" if len(idle) == 1 else "were"
            yield f"{verdict.agent}: {wording.listing(idle)} never acted, and so {verb} {wording.NOT_EXERCISED}."


def _few_kinds(pool: Pool) -> Iterator[str]:
    """It goes by the tasks that the figures rest on, which are fewer than the suite's in a run that was cut short."""
    counts = {
        agent: min(len(set(pool.clusters(pool.compared_tasks(entry)))) for entry in shown)
        for agent, entries in pool.by_agent().items()
        if (shown := [entry for entry in entries if entry.scored and not entry.rerun])
    }
    for count in sorted({count for count in counts.values() if count < FEW_TEMPLATES}):
        agents = [agent for agent in counts if counts[agent] == count]
        whose = "The" if len(agents) == len(counts) else f"{wording.listing(agents)}: the"
        kinds = f"{whose} tasks are of only {wording.count(count, 'kind')} of question"
        if count == 1:
            yield f"{kinds}, too few to support an interval, so none is given."
        else:
            blind = "" if can_differ(count) else ", and no difference can be shown"
            yield (
                f"{kinds}, too few to support an interval: below {FEW_TEMPLATES} those given are rough{blind}. "
                "More tasks of the same kinds do not help."
            )


def _reruns(entries: Sequence[Entry]) -> Iterator[str]:
    for variant in dict.fromkeys(entry.variant for entry in entries if entry.rerun):
        namesakes = [entry for entry in entries if entry.variant == variant]
        other = ", with another set-up" * (len({each.set_up for each in namesakes} - {None}) > 1)
        rows = [
            f"{each.label} is {wording.count(len(each.scored), 'task')} from "
            + wording.listing(list(dict.fromkeys(run.path.resolve().name for run in each.runs)))
            for each in namesakes
        ]
        yield f"{variant.label} was run again{other}, and each is shown apart: {'; '.join(rows)}."


def _missing_shards(entries: Sequence[Entry]) -> Iterator[str]:
    arms: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        held = {key.task_id for key in entry.planned}.union(*entry.inapplicable.values())
        for task_ids, count in dict.fromkeys((run.manifest.task_ids, run.manifest.shard.count) for run in entry.runs):
            if absent := [str(at + 1) for at in range(count) if not held.issuperset(task_ids[at::count])]:
                noun, verb = ("shard", "is") if len(absent) == 1 else ("shards", "are")
                lost = f"{len(set(task_ids) - held):,} of {wording.count(len(task_ids), 'task')}"
                arms[f"{noun} {wording.listing(absent)} of {count} {verb} missing ({lost})"].append(entry.label)
    for gap, labels in arms.items():
        where = "" if len(labels) == len(entries) else f" in {wording.listing(labels)}"
        yield f"{gap}{where}. The figures and the spend cover only the rest."


def _inapplicable(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in {entry.variant.arm: entry for entry in entries if entry.inapplicable}.values():
        counts = {reason: len(task_ids) for reason, task_ids in sorted(entry.inapplicable.items())}
        skipped, run = sum(counts.values()), len({key.task_id for key in entry.planned})
        yield (
            f"not applicable to {entry.variant.arm}, and so neither run nor scored there: {skipped:,} of "
            f"{wording.count(skipped + run, 'task')} ({'; '.join(f'{n:,} since {why}' for why, n in counts.items())})."
        )


def _gaps(entries: Sequence[Entry]) -> Iterator[str]:
    planned = sum(len(entry.planned) for entry in entries)
    stored = [each for entry in entries for each in entry.episodes.values()]
    broken = sum(each.correct is None for each in stored)
    if len(stored) < planned:
        yield (
            f"{planned - len(stored):,} of {planned:,} planned episodes are missing: "
            "the run was cut short, or their lines are damaged."
        )
    if broken:
        yield f"{wording.count(broken, 'episode')} ended in an infrastructure error: left out, not counted as wrong."
    started = [entry for entry in entries if entry.scored and not entry.rerun]
    shared = len(shared_tasks(started))
    if any(len(entry.scored) > shared for entry in started):
        yield (
            f"arms are shown on the {wording.count(shared, 'task')} that all share, and each pair on those it shares."
            if shared
            else "no task is shared by all arms, so each is shown on its own tasks. Compare only the paired figures."
        )
    if started and (idle := [entry.label for entry in entries if not entry.scored]):
        yield f"nothing is scored in {wording.listing(idle, 'or')}."


def _inequalities(entries: Sequence[Entry]) -> Iterator[str]:
    infos = [entry.info for entry in entries if entry.info]
    if len({info.limits for info in infos}) > 1:
        yield "the arms ran under different limits, so they did not meet on equal terms."
    if len({info.runtime for info in infos}) > 1:
        yield "some arms ran in Docker and some locally, so their times are not comparable."


def _costs(entries: Sequence[Entry], manifests: Sequence[Manifest]) -> Iterator[str]:
    prices = [each.agent.price for each in manifests if each.agent.kind == "model"]
    if None in prices:
        yield "no price is known, so its costs are empty. bench report --prices FILE gives one."
    if any(price and price.assumed for price in prices):
        yield "costs are at the maker's list price, but another server took the requests and may charge otherwise."
    if any(price and price.source == GIVEN_LATER for price in prices):
        yield f"costs are from {GIVEN_LATER}."
    if estimated := sum(each.tokens_estimated for entry in entries for each in entry.episodes.values()):
        yield f"in {wording.count(estimated, 'episode')} the server left tokens uncounted, so they are estimated."
