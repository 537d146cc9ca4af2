"""What a run will do, and whether two runs do the same."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

from bench import __version__
from bench.agents.prompts import prompt_hash, system_prompt
from bench.agents.submission import SUBMIT_TOOLS
from bench.core.agent import AgentInfo
from bench.core.arm import ArmInfo, Variant
from bench.core.changes import Changes
from bench.core.cost import Price
from bench.core.errors import InputError
from bench.core.frozen import digest
from bench.core.transcript import Mode
from bench.engines import ENGINES
from bench.runs.records import Manifest, Shard, StartedArm
from bench.runs.words import engine_words, word_hashes
from bench.scoring.task import Task
from bench.suites.base import Suite

WHOLE = Shard()

_FROM_THE_SYSTEM = {name: parts for spec in ENGINES.values() for name, parts in spec.system_versions.items()}
"""Debian updates these under any image that is built anew. So many parts of the version name a release."""
_CHANGED_AFTER = {
    "0.1.0": "every arm's instructions, list_tables, describe_table, run_python, the guards and error texts"
}


def select_tasks(
    suite: Suite, families: Sequence[str] = (), limit: int | None = None, ids: Sequence[str] = ()
) -> tuple[Task, ...]:
    known = sorted({task.family for task in suite.tasks})
    if unknown := [family for family in families if family not in known]:
        raise InputError(f"The suite {suite.spec.name} has no family {unknown[0]!r}. It has {', '.join(known)}.")
    tasks = {task.id: task for task in suite.tasks if not families or task.family in families}
    for task_id in ids:
        if task_id not in tasks:
            among = f" in the family {' or '.join(families)}" if families else ""
            nearest = "".join(f" The nearest is {each}." for each in get_close_matches(task_id, tasks, n=1))
            raise InputError(
                f"The suite {suite.spec.name} has no task {task_id!r}{among}.{nearest} "
                "To rerun a task, give its run's --suite and --seed."
            )
    return tuple(task for task in tasks.values() if not ids or task.id in ids)[:limit]


def new_manifest(
    suite: Suite,
    tasks: Sequence[Task],
    variants: Sequence[Variant],
    agent: AgentInfo,
    *,
    max_turns: int,
    mode: Mode = "agent",
    repeats: int = 1,
    shard: Shard = WHOLE,
    episode_seconds: float | None = None,
    own_prompt: str | None = None,
    inapplicable: Mapping[str, dict[str, tuple[str, ...]]] | None = None,
) -> Manifest:
    return Manifest(
        kit_version=__version__,
        created=datetime.now(UTC).replace(microsecond=0),
        suite=suite.spec,
        suite_fingerprint=suite.fingerprint,
        data_fingerprint=suite.dataset.fingerprint,
        notes=suite.notes,
        task_ids=tuple(task.id for task in tasks),
        variants=tuple(variants),
        inapplicable={arm: reasons for arm, reasons in (inapplicable or {}).items() if reasons},
        repeats=repeats,
        shard=shard,
        agent=agent,
        mode=mode,
        max_turns=max_turns,
        episode_seconds=episode_seconds,
        prompt_hash=prompt_hash(mode, own_prompt),
        system_prompt=own_prompt,
        words=word_hashes(outside=agent.kind == "outside"),
        submit_tools={task.form: SUBMIT_TOOLS[task.form] for task in tasks},
    )


def started_arm(manifest: Manifest, variant: Variant, info: ArmInfo) -> StartedArm:
    prompt = system_prompt(manifest.mode, manifest.max_turns, info.instructions, manifest.system_prompt, info.language)
    words = engine_words(info.engine) if info.engine and info.toolset else None
    return StartedArm(variant=variant, info=info, tools_hash=info.tools_hash, system_prompt=prompt, words=words)


def experiment_differences(old: Manifest, new: Manifest) -> list[str]:
    """What differs, apart from the arms and the shard. Episodes that differ in these must not be added up."""
    differences = list(_differences(_experiment(old), _experiment(new)))
    if old.task_ids != new.task_ids and old.suite_fingerprint == new.suite_fingerprint:
        counts = f"{len(old.task_ids)}, then {len(new.task_ids)}"
        differences.append(f"choice of tasks ({counts}; see --family, --task and --limit)")
    return differences


def price_to_resume_with(recorded: Price | None, today: Price | None) -> Price | None:
    """A run keeps its price, whatever the price list says since. One that the user gives must match it."""
    return today if today and today.source is None else recorded


def resume_differences(old: Manifest, new: Manifest) -> list[str]:
    agent = new.agent.model_copy(update={"price": price_to_resume_with(old.agent.price, new.agent.price)})
    new = new.model_copy(update={"agent": agent})
    return experiment_differences(old, new) + list(_differences(_share(old), _share(new)))


def arm_differences(old: StartedArm, new: StartedArm) -> list[str]:
    """Image ids are left out, since no two builds give the same one."""
    changed = change_differences(old.info.changes, new.info.changes)
    return [*changed, *_differences(_arm(old), _arm(new)), *tool_differences(old.info, new.info)]


def setup_differences(old: ArmInfo, new: ArmInfo) -> list[str]:
    """In storage, indexes and rollups, where both recorded them. One build may fail to make what another does."""
    return list(_differences(old.setup, new.setup)) if old.setup and new.setup else []


def change_differences(old: Changes | None, new: Changes | None) -> list[str]:
    """What differs between two variants. None stands for an arm that is no variant."""
    return list(_differences(_changes(old), _changes(new)))


def tool_differences(old: ArmInfo, new: ArmInfo) -> list[str]:
    before, after = ({tool.name: tool for tool in each.tools} for each in (old, new))
    changed = [f"the tool {name}" for name in before | after if before.get(name) != after.get(name)]
    if old.instructions != new.instructions:
        changed.insert(0, "the instructions")
    return changed or (["the order of the tools"] if old.tools != new.tools else [])


def other_version(manifest: Manifest, verb: str) -> str:
    """To add to a refusal: if another version of the kit made the run, that this is the one to use."""
    made_by = manifest.kit_version
    if made_by == __version__:
        return ""
    since = f" Since then the kit has changed {_CHANGED_AFTER[made_by]}." if made_by in _CHANGED_AFTER else ""
    return f" Version {made_by} of the kit made this run, and can {verb} it.{since}"


def _experiment(manifest: Manifest) -> dict[str, Any]:
    agent = manifest.agent
    return {
        "agent": f"{agent.name} ({agent.kind})",
        "model": agent.model,
        **{f"model setting {name}": value for name, value in agent.settings.items()},
        "price": agent.price and agent.price.bare(),
        "suite": manifest.suite.name,
        "seed": manifest.suite.seed,
        "suite fingerprint": manifest.suite_fingerprint[:16],
        "data fingerprint": manifest.data_fingerprint[:16],
        "prompt": manifest.prompt_hash[:16],
        "--system-prompt": manifest.system_prompt and digest(manifest.system_prompt)[:8],
        **{f"the words of {speaker}": value[:8] for speaker, value in manifest.words.items()},
        "mode": manifest.mode,
        "max turns": manifest.max_turns,
        "episode seconds": manifest.episode_seconds,
        "repeats": manifest.repeats,
        "study": manifest.registration and manifest.registration[:16],
    }


def _share(manifest: Manifest) -> dict[str, Any]:
    labels = sorted(variant.label for variant in manifest.variants)
    return {
        "arms": " + ".join(labels),
        "shard": f"{manifest.shard.index}/{manifest.shard.count}",
        **{f"tasks that do not apply to {arm}": len(manifest.skipped(arm)) for arm in manifest.inapplicable},
    }


def _arm(arm: StartedArm) -> dict[str, Any]:
    return {
        "runtime": arm.info.runtime,
        "error_pattern": (arm.info.declaration or {}).get("error_pattern"),
        "the words of the engine": arm.words and arm.words[:8],
        **{f"limit {name}": value for name, value in vars(arm.info.limits).items()},
        **{
            f"version of {name}": ".".join(value.split(".")[: _FROM_THE_SYSTEM.get(name)])
            for name, value in arm.info.versions.items()
        },
    }


def _changes(changes: Changes | None) -> dict[str, Any]:
    if not changes:
        return {}
    return {
        "base": changes.base,
        "wheel": changes.wheel and str(changes.wheel),
        "own instructions": None if changes.instructions is None else digest(changes.instructions)[:8],
        **{f"own description of {tool}": digest(text)[:8] for tool, text in changes.descriptions.items()},
        **{f"setting {name}": value for name, value in changes.settings.items()},
    }


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in old | new:
        if old.get(name) != new.get(name):
            before, after = ("not set" if each.get(name) is None else each[name] for each in (old, new))
            yield f"{name} ({before}, then {after})"
