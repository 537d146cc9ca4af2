"""Checking a run folder against its regenerated suite, with no key, network or Docker."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from pydantic import BaseModel, ValidationError

from bench import __version__
from bench.agents.prompts import prompt_hash, system_prompt
from bench.agents.submission import SUBMIT_TOOLS, accepted_arguments
from bench.core.cost import Usage
from bench.engines import ENGINES
from bench.runs.folder import TOTALS, RunFolder
from bench.runs.measure import measure, usages
from bench.runs.records import Episode, EpisodeKey, Manifest, Totals
from bench.scoring.earlier import marked_by, worded_by
from bench.scoring.task import Task
from bench.settings import Settings
from bench.suites.applicability import inapplicable
from bench.suites.base import Suite
from bench.suites.loading import build_suite
from bench.suites.spec import SuiteSpec


def suite_builder(settings: Settings) -> Callable[[RunFolder], Suite]:
    """Regenerates a run's suite, once for all the runs that share it."""
    build = cache(lambda spec: build_suite(SuiteSpec.model_validate_json(spec), settings))
    return lambda run: build(run.manifest.suite.model_dump_json())


def find_problems(run: RunFolder, suite: Suite, note: Callable[[str], object] = lambda _: None) -> Iterator[str]:
    """Each way in which the folder differs from what its transcripts and its suite give. None means it holds.

    A run is held to the questions and marks of the version that made it. `note` is told what has been corrected since.
    """
    manifest, today = run.manifest, suite.tasks
    if manifest.kit_version != __version__:
        suite = replace(suite, tasks=tuple(worded_by(task, manifest.kit_version) for task in today))
    tasks = {task.id: task for task in suite.tasks}
    if mismatch := list(_suite_problems(manifest, suite, tasks)):
        yield from mismatch  # Against other tasks, every episode would seem wrong.
        return
    yield from run.damage()
    yield from _pin_problems(manifest)
    if suite.notes != manifest.notes:
        yield "the manifest's notes are not the suite's"
    for task_id in manifest.task_ids:
        if run.tasks.get(task_id) != tasks[task_id]:
            yield f"task {task_id}: the stored copy is missing or differs from the regenerated one"
    reworded = Counter(task.template for task in today if task.id in run.tasks and task != tasks[task.id])
    for template, count in reworded.items():
        note(f"{template} has been reworded since version {manifest.kit_version} ({count} of this run's tasks)")
    yield from _episode_problems(run, tasks, note)
    if manifest.format == 1 and not (run.path / TOTALS).exists():
        note(f"{TOTALS} is missing, as after an episode that version {manifest.kit_version} could not read back")
    else:
        yield from _totals_problems(run)


def stored_problems(run: RunFolder, *, whole: bool = True) -> Iterator[str]:
    """The same, but against the tasks that the folder holds, so no data is made. Unless `whole`, episodes may lack."""
    yield from run.damage()
    yield from _pin_problems(run.manifest)
    if lost := [task_id for task_id in run.manifest.task_ids if task_id not in run.tasks]:
        yield f"task {lost[0]}: the stored copy is missing"
        return
    yield from _episode_problems(run, run.tasks, lambda _: None, whole=whole)
    yield from _totals_problems(run)


def _suite_problems(manifest: Manifest, suite: Suite, tasks: dict[str, Task]) -> Iterator[str]:
    hint = "" if manifest.kit_version == __version__ else f"; verify with version {manifest.kit_version} of the kit"
    if suite.dataset.fingerprint != manifest.data_fingerprint:
        yield f"the regenerated data has another fingerprint than the manifest's{hint}"
    elif suite.fingerprint != manifest.suite_fingerprint:
        yield f"the regenerated tasks have another fingerprint than the manifest's{hint}"
    elif strangers := [task_id for task_id in manifest.task_ids if task_id not in tasks]:
        yield f"task {strangers[0]} is planned, but is not in the suite"
    elif not manifest.task_ids or not manifest.variants or manifest.repeats < 1:
        yield "the manifest plans no episode"


def _pin_problems(manifest: Manifest) -> Iterator[str]:
    same_prompts = manifest.prompt_hash == prompt_hash(manifest.mode, manifest.system_prompt)
    if not same_prompts and manifest.kit_version == __version__:
        yield "the prompt hash is not that of this version's prompts"
    submits = manifest.submit_tools.items()
    if manifest.kit_version == __version__ and not (submits and submits <= SUBMIT_TOOLS.items()):
        yield "the stored submit_answer is not this version's"
    for arm in manifest.arms:
        if arm.tools_hash != arm.info.tools_hash:
            yield f"{arm.variant.label}: the stored tools do not match their hash"
        if same_prompts and arm.system_prompt != system_prompt(
            manifest.mode, manifest.max_turns, arm.info.instructions, manifest.system_prompt, arm.info.language
        ):
            yield f"{arm.variant.label}: the stored system prompt is not the kit's"


def _skipping_problems(manifest: Manifest, tasks: dict[str, Task]) -> Iterator[str]:
    """A task that an arm failed must not pass for one that does not apply. Another version's rules may differ."""
    infos = {arm.variant.arm: arm.info for arm in manifest.arms}
    for arm, info in infos.items():
        if not info.language:
            expected = {}
        elif manifest.kit_version == __version__ and info.engine in ENGINES:
            expected = inapplicable(info.engine, (tasks[task_id] for task_id in manifest.task_ids))
        else:
            continue
        if manifest.inapplicable.get(arm, {}) != expected:
            yield f"{arm}: the tasks listed as not applicable are not those that its engine's rules give"


def _episode_problems(
    run: RunFolder, tasks: dict[str, Task], note: Callable[[str], object], *, whole: bool = True
) -> Iterator[str]:
    manifest = run.manifest
    yield from _skipping_problems(manifest, tasks)
    planned = dict.fromkeys(manifest.planned())
    started = {(arm.variant.arm, arm.variant.without) for arm in manifest.arms}
    charged: dict[str, list[Usage]] = defaultdict(list)
    for charge in run.charges():
        charged[charge.attempt].append(charge.usage)
    finished: Counter[EpisodeKey] = Counter()
    tried: set[EpisodeKey] = set()
    for episode in run.attempts():
        key = episode.measures.key
        if key not in planned or (key.arm, key.without) not in started:
            yield f"{key}: is not in the manifest's plan"
            continue
        if finished[key]:
            yield f"{key}: is there again after it finished"
        finished[key] += episode.transcript.outcome != "infra_error"
        tried.add(key)
        yield from (f"{key}: {fault}" for fault in _faults(episode, tasks[key.task_id], manifest, note))
        if usages(episode.transcript) != charged.pop(episode.attempt, []):
            yield f"{key}: the transcript's token counts are not those charged"
    for key in planned:
        if whole and not finished[key]:
            yield f"{key}: " + ("met an infrastructure error and was not run again" if key in tried else "is missing")


def _faults(episode: Episode, task: Task, manifest: Manifest, note: Callable[[str], object]) -> Iterator[str]:
    stored, transcript = episode.measures, episode.transcript
    again = measure(
        stored.key, task, transcript, manifest.agent, attempt=episode.attempt, seconds=stored.seconds, manifest=manifest
    )
    if (then := _as_marked_then(again, task, manifest.kit_version)).measures.correct != again.measures.correct:
        mark = "correct" if again.measures.correct else f"wrong ({again.measures.reason})"
        note(f"{stored.key}: a rule corrected since version {manifest.kit_version} would mark it {mark}")
    again = then
    if again.answer != episode.answer:
        yield "the answer is not the one that the transcript submits"
    yield from _differences(stored, again.measures, "the transcript gives")
    if task.question not in transcript.prompt:
        yield "the prompt does not hold the task's question"
    if transcript.outcome != "infra_error" and (transcript.outcome == "answered") != (again.answer is not None):
        yield f"the outcome {transcript.outcome} does not fit the transcript"
    if manifest.agent.kind != "outside" and again.measures.turns > manifest.max_turns:
        yield f"it has more than {manifest.max_turns} turns"
    if any((turn.reply.usage is None) == (manifest.agent.kind == "model") for turn in transcript.turns):
        yield f"its token counts do not fit an agent of the kind {manifest.agent.kind}"


def _as_marked_then(episode: Episode, task: Task, kit_version: str) -> Episode:
    transcript = episode.transcript
    earlier = marked_by(kit_version, task, accepted_arguments(transcript), transcript.query_result)
    if earlier is None:
        return episode
    answer, verdict = earlier
    return episode.model_copy(update={"answer": answer, "measures": episode.measures.model_copy(update=vars(verdict))})


def _totals_problems(run: RunFolder) -> Iterator[str]:
    try:
        stored = Totals.model_validate_json((run.path / TOTALS).read_bytes())
    except (FileNotFoundError, ValidationError):
        yield f"{TOTALS} is missing or damaged; if the run was killed, resume it"
    else:
        yield from (f"{TOTALS}: {fault}" for fault in _differences(stored, run.totals(), "the episodes give"))


def _differences(stored: BaseModel, computed: BaseModel, source: str) -> Iterator[str]:
    for name, value in vars(computed).items():
        if getattr(stored, name) != value:
            yield f"{name} is stored as {getattr(stored, name)!r}, but {source} {value!r}"
