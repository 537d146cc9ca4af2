"""The episodes of one or more runs, sorted by agent and arm, each counted once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from bench.core.agent import AgentInfo
from bench.core.arm import ArmInfo, Variant
from bench.core.errors import BenchError, InputError
from bench.core.frozen import digest
from bench.report.activity import Activity, activity_of, watched_features
from bench.report.calls import Call, calls_of
from bench.runs.folder import TASKS, RunFolder
from bench.runs.records import EpisodeKey, Manifest, Measures, StartedArm
from bench.scoring.task import Task
from bench.settings import DEFAULT_PROVIDER

Figure = Callable[[Measures], float | None]


@dataclass
class Entry:
    """One agent in one arm."""

    position: int
    agent: str
    manifest: Manifest
    """Of the first run that has this entry."""
    variant: Variant
    info: ArmInfo | None = None
    planned: set[EpisodeKey] = field(default_factory=set)
    episodes: dict[EpisodeKey, Measures] = field(default_factory=dict)
    sources: dict[EpisodeKey, RunFolder] = field(default_factory=dict)
    activities: dict[EpisodeKey, Activity] = field(default_factory=dict)
    calls: dict[EpisodeKey, list[Call]] = field(default_factory=dict)
    runs: list[RunFolder] = field(default_factory=list)
    """Those that planned its episodes."""
    set_up: str | None = None
    """A hash of all that makes the arm this one, once a run has started it."""
    rerun: str = ""
    """Its first run's name, if another entry of this agent and arm, with no fewer tasks, stands for the arm."""

    @property
    def label(self) -> str:
        return self.named(self.variant.label)

    def named(self, name: str) -> str:
        return f"{name} ({self.rerun})" if self.rerun else name

    @cached_property
    def scored(self) -> dict[str, list[Measures]]:
        """Each task's repeats, without the `infra_error`s."""
        by_task = defaultdict(list)
        for _, measures in sorted(self.episodes.items()):
            if measures.correct is not None:
                by_task[measures.task_id].append(measures)
        return dict(by_task)

    @property
    def inapplicable(self) -> dict[str, set[str]]:
        """By reason, the tasks of its runs that do not apply to the arm."""
        found: dict[str, set[str]] = defaultdict(set)
        for manifest in (run.manifest for run in self.runs):
            for reason, task_ids in manifest.inapplicable.get(self.variant.arm, {}).items():
                found[reason] |= set(task_ids) & set(manifest.own_task_ids)
        return {reason: task_ids for reason, task_ids in found.items() if task_ids}

    def means(self, figure: Figure, task_ids: Iterable[str]) -> list[float] | None:
        """Each task's mean over its repeats, or None if an episode lacks the figure."""
        means = []
        for task_id in task_ids:
            values = [value for each in self.scored[task_id] if (value := figure(each)) is not None]
            if len(values) < len(self.scored[task_id]):
                return None
            means.append(fmean(values))
        return means or None

    def activity(self, task_ids: Iterable[str]) -> list[Activity]:
        """Of each scored episode of these tasks."""
        return [self.activities[each.key] for task_id in task_ids for each in self.scored[task_id]]


@dataclass(frozen=True)
class Pool:
    runs: tuple[RunFolder, ...]
    agents: tuple[str, ...]
    """Of each run."""
    tasks: dict[str, Task]
    entries: tuple[Entry, ...]
    repeated: int
    """Episodes left out because an earlier run holds the very same ones, as a merge holds those of its shards."""

    def by_agent(self) -> dict[str, list[Entry]]:
        return {agent: [entry for entry in self.entries if entry.agent == agent] for agent in self.agents}

    def runs_of(self, agent: str) -> list[RunFolder]:
        return [run for run, label in zip(self.runs, self.agents, strict=True) if label == agent]

    def clusters(self, task_ids: Iterable[str]) -> list[str]:
        return [self.tasks[task_id].template for task_id in task_ids]

    def compared_tasks(self, entry: Entry) -> list[str]:
        """The tasks that all of this agent's arms have scored or, if they share none, the entry's own.

        A rerun of a few tasks takes none from the other arms.
        """
        started = [each for each in self.by_agent()[entry.agent] if each.scored and not each.rerun]
        return (shared_tasks([entry, *started]) or list(entry.scored)) if entry.scored else []

    def counted_from(self, run: RunFolder) -> dict[EpisodeKey, Entry]:
        return {key: entry for entry in self.entries for key, source in entry.sources.items() if source is run}

    def only(self, task_ids: Collection[str]) -> "Pool":
        entries = (
            replace(
                entry,
                planned={key for key in entry.planned if key.task_id in task_ids},
                episodes={key: each for key, each in entry.episodes.items() if key.task_id in task_ids},
            )
            for entry in self.entries
        )
        tasks = {task_id: task for task_id, task in self.tasks.items() if task_id in task_ids}
        return replace(self, tasks=tasks, entries=tuple(entries))


def shared_tasks(entries: Sequence[Entry]) -> list[str]:
    return sorted(set.intersection(*(set(entry.scored) for entry in entries))) if entries else []


def provider_name(agent: AgentInfo) -> str:
    """Version 0.1.0 had one provider, and did not record it."""
    return str(agent.settings.get("provider", DEFAULT_PROVIDER))


class _Attempt(NamedTuple):
    id: str
    measures: Measures
    activity: Activity
    calls: list[Call]


def pool_runs(runs: Sequence[RunFolder]) -> Pool:
    """Entries are in the order of the runs, with each agent's together."""
    _check_same_suite(runs)
    agents = _agent_labels([run.manifest for run in runs])
    entries: list[Entry] = []
    held: dict[int, dict[EpisodeKey, str]] = defaultdict(dict)  # By an entry's position, its scored attempts.
    tasks = {task_id: task for run in runs for task_id, task in _chosen_tasks(run).items()}
    repeated = 0
    for run, agent in sorted(zip(runs, agents, strict=True), key=lambda pair: agents.index(pair[1])):
        for variant, attempts in _last_attempts(run).items():
            namesakes = (each for each in entries if (each.agent, each.variant) == (agent, variant))
            entry = next((each for each in namesakes if _continues(each, held[each.position], run, attempts)), None)
            if entry is None:
                entries.append(entry := Entry(len(entries), agent, run.manifest, variant))
            if entry.info is None and (started := run.manifest.started(variant)):
                entry.info, entry.set_up = started.info, _set_up(started)
            entry.planned.update(run.manifest.planned(variant))
            entry.runs.append(run)
            for key, each in attempts.items():
                if key in held[entry.position]:
                    repeated += held[entry.position][key] == each.id
                elif key.task_id in tasks:  # Else the task's line is damaged.
                    entry.episodes[key], entry.sources[key] = each.measures, run
                    entry.activities[key], entry.calls[key] = each.activity, each.calls
                    if each.measures.correct is not None:
                        held[entry.position][key] = each.id
    _tell_apart(entries, runs)
    return Pool(tuple(runs), tuple(agents), tasks, tuple(entries), repeated)


def _last_attempts(run: RunFolder) -> dict[Variant, dict[EpisodeKey, _Attempt]]:
    """In one pass, since reading the transcripts is most of a report's time."""
    manifest, planned = run.manifest, set(run.manifest.planned())
    infos = {arm.variant: arm.info for arm in manifest.arms}
    watched = {variant: watched_features(variant, infos.get(variant)) for variant in manifest.variants}
    found: dict[Variant, dict[EpisodeKey, _Attempt]] = {variant: {} for variant in manifest.variants}
    for each in run.attempts():
        key, variant = each.measures.key, each.measures.variant
        if key not in planned:
            raise BenchError(f"{run.path} holds an episode that it did not plan: {key}.")
        activity = activity_of(each.transcript, watched[variant], schema_in_prompt=manifest.mode == "query")
        found[variant][key] = _Attempt(
            each.attempt, each.measures, activity, calls_of(each.transcript, infos.get(variant))
        )
    return found


def _continues(entry: Entry, held: dict[EpisodeKey, str], run: RunFolder, attempts: dict[EpisodeKey, _Attempt]) -> bool:
    """Whether the run has the entry's very arm, and has scored none of its episodes anew."""
    started = run.manifest.started(entry.variant)
    if started and entry.set_up not in (None, _set_up(started)):
        return False
    scored = {key: each.id for key, each in attempts.items() if each.measures.correct is not None}
    return all(held.get(key, id) == id for key, id in scored.items())


def _set_up(arm: StartedArm) -> str:
    return digest(arm.info.tools_hash, arm.words, arm.info.changes)


def _tell_apart(entries: Sequence[Entry], runs: Sequence[RunFolder]) -> None:
    by_name = defaultdict(list)
    for entry in entries:
        by_name[entry.agent, entry.variant].append(entry)
    for namesakes in (each for each in by_name.values() if len(each) > 1):
        names = [entry.runs[0].path.resolve().name for entry in namesakes]
        fullest = max(namesakes, key=lambda entry: len(entry.scored))
        for entry, name in zip(namesakes, names, strict=True):
            if entry is not fullest:
                entry.rerun = name if names.count(name) == 1 else f"run {runs.index(entry.runs[0]) + 1}"


def _chosen_tasks(run: RunFolder) -> dict[str, Task]:
    planned = dict.fromkeys(key.task_id for key in run.manifest.planned())
    missing = [task_id for task_id in planned if task_id not in run.tasks]
    if missing and TASKS not in run.damaged:
        raise BenchError(f"{run.path / TASKS} lacks the task {missing[0]}.")
    return {task_id: run.tasks[task_id] for task_id in planned if task_id in run.tasks}


def _check_same_suite(runs: Sequence[RunFolder]) -> None:
    def describe(run: RunFolder) -> str:
        manifest = run.manifest
        return f"{run.path} has {manifest.suite.name} (seed {manifest.suite.seed}, {manifest.suite_fingerprint[:8]})"

    for run in runs[1:]:
        if run.manifest.suite_fingerprint != runs[0].manifest.suite_fingerprint:
            raise InputError(
                f"These runs have different tasks or data, so they cannot be paired: {describe(runs[0])}, "
                f"and {describe(run)}. Report them one at a time."
            )


def _agent_labels(manifests: Sequence[Manifest]) -> list[str]:
    """A label for each run's agent, the same only where the runs' episodes are alike enough to pool."""
    modes_matter = any(manifest.mode != "agent" for manifest in manifests)
    labels = []
    for manifest in manifests:
        own, name = _conditions(manifest), (manifest.agent.label, manifest.mode)
        namesakes = [_conditions(other) for other in manifests if (other.agent.label, other.mode) == name]
        alike = [each for each in namesakes if each["provider"] == own["provider"]]  # Another differs in much else.
        via = f" via {own['provider']}" if alike != namesakes else ""
        differing = [f"{key} {value}" for key, value in own.items() if any(n.get(key) != value for n in alike)]
        mode = [f"{manifest.mode} mode"] if modes_matter else []
        labels.append(", ".join([manifest.agent.label + via, *mode, *differing]))
    return labels


def _conditions(manifest: Manifest) -> dict[str, object]:
    return {
        **manifest.agent.settings,
        "provider": provider_name(manifest.agent),
        "max_turns": manifest.max_turns,
        "episode_seconds": manifest.episode_seconds,
        "prompt": manifest.prompt_hash[:8],
        "words": digest(manifest.words)[:8],
        "prices": digest(manifest.agent.price and manifest.agent.price.bare())[:8],
    }
