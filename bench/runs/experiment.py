"""From what the user asked for to a run folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.agents.choice import describe_agent, open_agent
from bench.agents.scripted import require_dialect, require_readable_replies, search_obstacle, sql_obstacle
from bench.arms.definitions import MAIN_ARMS, Arm, resolve_arm, variant_of
from bench.arms.launch import Unavailable, choose_runtime, open_arm, pin_changes, require_disk
from bench.arms.lease import take_lease
from bench.core.agent import AgentInfo
from bench.core.errors import BenchError, InputError
from bench.core.progress import say
from bench.core.protocol import Feature
from bench.core.transcript import Mode
from bench.engines import ENGINES
from bench.runs.budget import require_price
from bench.runs.folder import RunFolder
from bench.runs.plan import WHOLE, change_differences, new_manifest
from bench.runs.records import Manifest, Shard
from bench.runs.scheduler import Entry, Scheduler
from bench.runs.signals import run_until_signalled
from bench.runs.writer import RunWriter
from bench.scoring.task import Task
from bench.settings import Settings
from bench.suites.applicability import inapplicable
from bench.suites.base import Suite


def choose_entries(
    names: Sequence[str], switches: Sequence[Sequence[Feature]], settings: Settings, *, sql_only: bool = False
) -> list[Entry]:
    """Each named arm under each set of switches. With no names, the main arms that can run here."""
    entries: dict[str, Entry] = {}
    for arm in map(resolve_arm, names or MAIN_ARMS):
        if sql_only and (arm.declaration or not ENGINES[str(arm.engine)].takes_queries):
            if names:
                raise InputError(f"This suite asks for SQL queries, which only the kit's SQL arms run, not {arm.name}.")
            say(f"Left out {arm.name}: this suite asks for SQL queries.")
            continue
        require_dialect(settings.agent, arm)
        variants = [variant_of(arm, without) for without in switches]
        try:
            runtime = choose_runtime(arm, settings, trusted=settings.agent != "model")
        except Unavailable as error:
            if names:
                raise
            say(f"Left out {arm.name}: {error}")
            continue
        pin_changes(arm, settings, runtime)  # A wheel that does not fit is refused before any data is made.
        for variant in variants:
            if entries.setdefault(variant.label, Entry(arm, variant, runtime)).arm != arm:
                raise InputError(f"Two different arms are named {arm.name}.")
    if not entries:
        raise BenchError("No arm can run here. `bench doctor` says what is missing.")

    def obstacle(entry: Entry) -> str | None:
        if sql_only and "sql" in entry.variant.without:
            return "this suite asks for SQL queries."
        return sql_obstacle(settings.agent, entry.variant)

    return _feasible(list(entries.values()), obstacle)


def tasks_skipped(arm: Arm, tasks: Sequence[Task]) -> dict[str, tuple[str, ...]]:
    """Those that do not apply to the arm, by reason. An arm that is left with none is refused."""
    skipped = inapplicable(arm.engine, tasks)
    if sum(map(len, skipped.values())) == len(tasks):
        raise InputError(f"None of these tasks applies to {arm.name}: {'; or '.join(skipped)}.")
    return skipped


def _feasible(entries: Sequence[Entry], obstacle: Callable[[Entry], str | None]) -> list[Entry]:
    """What cannot be run is refused, unless it is one of the ablations beside a whole arm that can."""
    reasons = [(entry, obstacle(entry)) for entry in entries]
    whole = {entry.arm.name for entry, reason in reasons if not reason and not entry.variant.without}
    for entry, reason in reasons:
        if reason and entry.arm.name not in whole:
            raise InputError(f"Cannot run {entry.variant.label}: {reason}")
        if reason:
            say(f"Left out {entry.variant.label}: {reason}")
    return [entry for entry, reason in reasons if not reason]


@dataclass(frozen=True)
class Experiment:
    settings: Settings
    suite: Suite
    tasks: Sequence[Task]
    entries: Sequence[Entry]
    manifest: Manifest

    @classmethod
    def plan(
        cls,
        settings: Settings,
        suite: Suite,
        tasks: Sequence[Task],
        entries: Sequence[Entry],
        mode: Mode = "agent",
        shard: Shard = WHOLE,
        agent: AgentInfo | None = None,
        own_prompt: str | None = None,
    ) -> "Experiment":
        agent = agent or describe_agent(settings)
        require_price(agent, settings.max_usd)
        if not tasks:
            raise BenchError(f"The suite {suite.spec.name} has no task to run.")
        if mode == "query" and any(task.form != "query" for task in tasks):
            raise InputError("--mode query needs a suite that asks for queries, such as --suite composed.")
        if agent.name == "naive" and not any(task.traps for task in tasks):
            raise InputError("The naive agent submits a task's first trap, and none of these tasks has one.")
        entries = _feasible(entries, lambda each: search_obstacle(agent.name, each.arm, each.variant, suite, tasks))
        skipped = {entry.arm.name: tasks_skipped(entry.arm, tasks) for entry in entries}
        variants = [entry.variant for entry in entries]
        manifest = new_manifest(
            suite,
            tasks,
            variants,
            agent,
            max_turns=settings.max_turns,
            episode_seconds=settings.episode_seconds,
            mode=mode,
            repeats=settings.repeats,
            shard=shard,
            own_prompt=own_prompt,
            inapplicable=skipped,
        )
        return cls(settings, suite, tasks, entries, manifest)

    def run(self, out: Path) -> str | None:
        """Run what `out` does not hold yet. Returns why it stopped early, if it did."""
        return run_until_signalled(lambda: self._run(out))

    def finish(self, out: Path, advice: str, ended: Callable[[RunFolder], None] = lambda run: None) -> RunFolder:
        """The whole run, or an error that ends with `advice` on resuming. `ended` is shown the run in either case."""
        resume = f"Finished episodes are kept. {advice}"
        try:
            stop_reason = self.run(out)
        except KeyboardInterrupt:
            say(resume)
            raise
        run = RunFolder(out)
        ended(run)
        totals = run.totals()
        if totals.finished < totals.planned:
            why = stop_reason or f"{totals.infra_errors:,} met an infrastructure error"
            raise BenchError(f"Only {totals.finished:,} of {totals.planned:,} episodes finished: {why}.\n{resume}")
        return run

    async def _run(self, out: Path) -> str | None:
        with take_lease(self.settings.cache_dir), RunWriter.open(out, self.manifest, self.tasks) as writer:
            self._require_same_changes(writer)
            if writer.finished:
                say(f"Resuming {out}: {len(writer.finished):,} episodes are finished.")
            due = (each for each in self.entries if not writer.finished.issuperset(self.manifest.planned(each.variant)))
            require_disk(
                [(each.arm, each.variant.without, each.runtime) for each in due], self.suite.dataset, self.settings
            )
            for entry in self.entries:
                await require_readable_replies(entry.arm, self.suite, self.settings, entry.runtime)
            await self._try_arm_files(writer)
            async with open_agent(self.settings, self.suite) as agent:
                scheduler = Scheduler(writer, self.suite, agent, self.settings)
                await scheduler.run(self.entries)
                return scheduler.stop_reason

    def _require_same_changes(self, writer: RunWriter) -> None:
        """A finished arm is not started again, so a new build under its name would pass for the one that ran."""
        for entry in self.entries:
            if started := writer.manifest.started(entry.variant):
                changes, _ = pin_changes(entry.arm, self.settings, entry.runtime)
                if differences := change_differences(started.info.changes, changes):
                    raise InputError(
                        f"Cannot resume {writer.path}: {entry.variant.label} differs in {'; '.join(differences)}. "
                        "Choose another --out."
                    )

    async def _try_arm_files(self, writer: RunWriter) -> None:
        """Start each arm that comes from a file, so that a broken one stops the run before an episode is paid for."""
        due = [
            entry for entry in self.entries if not writer.finished.issuperset(writer.manifest.planned(entry.variant))
        ]
        tried = {entry.arm.name for entry in due[:1]}  # The first is about to start anyway.
        for entry in due:
            if entry.arm.name not in tried and (entry.arm.recipe or entry.arm.declaration):
                tried.add(entry.arm.name)
                async with open_arm(entry.arm, entry.variant.without, self.suite.dataset, self.settings, entry.runtime):
                    pass
