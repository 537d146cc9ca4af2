"""Which arm of one run is set against which of another, on which tasks, and what differs in their set-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bench import __version__
from bench.core.errors import InputError
from bench.report.pool import Entry, Pool, pool_runs, provider_name, shared_tasks
from bench.report.wording import listing, printable
from bench.runs.folder import RunFolder
from bench.runs.measure import measure
from bench.runs.plan import arm_differences, experiment_differences, setup_differences
from bench.runs.records import Manifest
from bench.scoring.task import Task


@dataclass(frozen=True, eq=False)
class Side:
    """One arm of one run."""

    pool: Pool
    entry: Entry

    @property
    def run(self) -> RunFolder:
        return self.pool.runs[0]

    @property
    def label(self) -> str:
        return self.entry.variant.label

    @property
    def origin(self) -> str:
        """The kit's arm that it is, or is a variant of."""
        info = self.entry.info
        return info.changes.base if info and info.changes else self.entry.variant.arm


@dataclass(frozen=True)
class Pair:
    base: Side
    new: Side

    @property
    def scripted(self) -> bool:
        return any(side.run.manifest.agent.kind == "scripted" for side in (self.base, self.new))

    @cached_property
    def altered(self) -> set[str]:
        """Tasks that both runs have under one id, but which are not the same."""
        old, new = self.base.pool.tasks, self.new.pool.tasks
        return {task_id for task_id in old.keys() & new.keys() if _essence(old[task_id]) != _essence(new[task_id])}

    @cached_property
    def task_ids(self) -> list[str]:
        return [task_id for task_id in shared_tasks([self.base.entry, self.new.entry]) if task_id not in self.altered]

    def differences(self) -> list[str]:
        old, new = self.base.run.manifest, self.new.run.manifest
        if min(old.format, new.format) == 1:
            old, new = _as_format_1(old), _as_format_1(new)
        named = {"arm": (self.base.label, self.new.label), "kit version": (old.kit_version, new.kit_version)}
        found = [f"{name} ({before}, then {after})" for name, (before, after) in named.items() if before != after]
        found += experiment_differences(old, new)
        before, after = old.started(self.base.entry.variant), new.started(self.new.entry.variant)
        if before and after:
            found += arm_differences(before, after) + setup_differences(before.info, after.info)
            files = before.info.declaration or {}, after.info.declaration or {}
            keys = (key for key in files[0] | files[1] if key != "name" and files[0].get(key) != files[1].get(key))
            found += (f"the arm file's {key}" for key in keys)
        return found


def sides_of(run: RunFolder) -> list[Side]:
    pool = pool_runs([run])
    return [Side(pool, entry) for entry in pool.entries]


def choose(sides: Sequence[Side], label: str | None) -> list[Side]:
    """All, if none is named. The arm's name alone will do, unless it also ran with nothing switched off."""
    if label is None:
        return list(sides)
    found = [side for side in sides if side.label == label]
    found = found or [side for side in sides if side.entry.variant.arm == label]
    if not found:
        raise InputError(printable(f"{sides[0].run.path} has no arm {label!r}. It has {labels(sides)}."))
    return found


def labels(sides: Sequence[Side]) -> str:
    return listing([side.label for side in sides])


def pair_within(sides: Sequence[Side], base_arm: str | None, new_arm: str | None) -> list[Pair]:
    """The first arm, or the named one, is the base of all the others."""
    named = choose(sides, new_arm) if new_arm else []
    bases = choose(sides, base_arm) if base_arm else [side for side in sides if side not in named]
    news = [side for side in named or sides if bases and side is not bases[0]]
    if not news:
        advice = "Give a second run" + ", or name two arms with --base-arm and --new-arm" * (len(sides) > 1)
        raise InputError(printable(f"{sides[0].run.path} has {labels(sides)}. {advice}."))
    if not base_arm and len(sides) > 2:
        raise InputError(printable(f"{sides[0].run.path} has {labels(sides)}. Say which is the base with --base-arm."))
    return [Pair(bases[0], new) for new in news]


def pair_across(bases: Sequence[Side], news: Sequence[Side]) -> list[Pair]:
    """By name, else by the arm that both are variants of, else because each is the only one left on its side."""
    _check_same_data(bases[0].run, news[0].run)
    pairs, spare = [], []
    for new in news:
        kin = [
            base
            for base in bases
            if (base.origin, base.entry.variant.without) == (new.origin, new.entry.variant.without)
        ]
        found = [base for base in bases if base.label == new.label] or kin
        if len(found) == 1:
            pairs.append(Pair(found[0], new))
        else:
            spare.append(new)
    unused = [base for base in bases if all(pair.base is not base for pair in pairs)]
    if len(unused) == len(spare) == 1:
        pairs.append(Pair(unused[0], spare[0]))
    if not pairs:
        raise InputError(
            printable(
                f"{bases[0].run.path} has {labels(bases)}, and {news[0].run.path} has {labels(news)}. "
                "Say which to compare with --base-arm and --new-arm."
            )
        )
    return pairs


def mark_again(pool: Pool) -> int:
    """Mark an earlier version's episodes as today, so that a corrected rule flips no task. Returns how many moved."""
    [run], moved = pool.runs, 0
    if run.manifest.kit_version == __version__:
        return 0
    entries = pool.counted_from(run)
    for episode in run.episodes():
        stored = episode.measures
        if stored.outcome == "answered" and stored.key in entries:
            task, agent = pool.tasks[stored.task_id], run.manifest.agent
            today = measure(stored.key, task, episode.transcript, agent, attempt="", seconds=0).measures
            if today.correct != stored.correct:
                marks = today.model_dump(include={"correct", "score", "reason", "diagnosis"})
                entries[stored.key].episodes[stored.key] = stored.model_copy(update=marks)
                moved += 1
    return moved


def _essence(task: Task) -> tuple[object, ...]:
    """What the agent is asked and how it is marked. Labels and traps decide neither."""
    return task.question, task.form, task.expected, task.check


def _check_same_data(base: RunFolder, new: RunFolder) -> None:
    def describe(run: RunFolder) -> str:
        manifest = run.manifest
        return f"{run.path} has {manifest.suite.name} (seed {manifest.suite.seed}, {manifest.data_fingerprint[:8]})"

    if base.manifest.data_fingerprint != new.manifest.data_fingerprint:
        raise InputError(
            printable(
                f"These runs have different data, so no task is the same in both: {describe(base)}, and "
                f"{describe(new)}. Run both with one --suite and --seed."
            )
        )


def _as_format_1(manifest: Manifest) -> Manifest:
    """Without what format 1 did not record, which would seem to differ."""
    agent = manifest.agent
    agent = agent.model_copy(update={"settings": {**agent.settings, "provider": provider_name(agent)}})
    arms = tuple(arm.model_copy(update={"words": None}) for arm in manifest.arms)
    return manifest.model_copy(update={"agent": agent, "arms": arms, "words": {}, "episode_seconds": None})
