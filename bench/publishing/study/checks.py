"""Holding a study's runs to its registration. A problem fails verification; a deviation is published."""

from collections import Counter
from collections.abc import Callable, Iterator

from bench.core.frozen import digest
from bench.publishing.study.causes import Causes
from bench.publishing.study.folder import Part, Study, finished_in
from bench.publishing.study.registration import draw, engine_of
from bench.publishing.study.sittings import sittings
from bench.report.wording import count, listing
from bench.runs.folder import MANIFEST, RunFolder
from bench.runs.plan import WHOLE
from bench.runs.replay import Replay
from bench.runs.verify import stored_problems
from bench.settings import Settings
from bench.suites.base import Suite

SuiteOf = Callable[[RunFolder], Suite]


def offline_problems(study: Study) -> Iterator[str]:
    """Each episode is scored again from the stored tasks, whose hashes the registration holds. No data is made."""
    expected = {part.staged for part in study.parts}
    for stranger in sorted({file.parent for file in study.path.glob(f"*/{MANIFEST}")} - expected):
        yield f"{stranger}: is no part of the registration"
    for part in study.parts:
        if run := study.runs.get(part.label):
            problems = [f"it differs from the registration in {what}" for what in _differences(study, part, run)]
            yield from (f"{run.path}: {problem}" for problem in problems or stored_problems(run, whole=False))
    causes = Causes(study)
    yield from causes.problems(complete=study.ended and causes.file.exists())


def _differences(study: Study, part: Part, run: RunFolder) -> list[str]:
    registration, manifest, conditions = study.registration, run.manifest, study.registration.conditions
    limits = {(arm.info.limits.call_seconds, arm.info.limits.call_memory_mb) for arm in manifest.arms}
    same = {
        "the registration's hash": manifest.registration == registration.hash,
        "its date, which is earlier": manifest.created >= registration.registered,
        "the seed": digest(manifest.suite.seed) == registration.commitment,
        "the suite": manifest.suite.model_copy(update={"seed": 0}) == part.drawn.spec,
        "the suite's fingerprint": manifest.suite_fingerprint == part.drawn.fingerprint,
        "the choice of tasks": (manifest.task_ids, manifest.shard) == (tuple(part.drawn.tasks), WHOLE)
        and not manifest.inapplicable,
        "the stored tasks": {task.id: digest(task) for task in run.tasks.values()} == part.drawn.tasks,
        "the arm": manifest.variants == (part.variant,) and not any(arm.info.changes for arm in manifest.arms),
        "the agent": (manifest.agent, manifest.mode, manifest.system_prompt) == (registration.agent, "agent", None),
        "the kit's words": manifest.words == registration.words,
        "the engine's words": all(
            arm.words == registration.engine_words[engine_of(part.variant.arm)] for arm in manifest.arms
        ),
        "the limits": limits <= {(conditions.call_seconds, conditions.call_memory_mb)}
        and (manifest.max_turns, manifest.episode_seconds) == (conditions.max_turns, conditions.episode_seconds),
        "the repeats": manifest.repeats == conditions.repeats,
    }
    return [what for what, holds in same.items() if not holds]


def regenerated_problems(study: Study, suite_of: SuiteOf) -> Iterator[str]:
    """Whether the seed gives the registered data, and draws the registered tasks."""
    for drawn, wanted in zip(study.registration.suites, study.protocol.draw, strict=True):
        if run := next((run for run in study.runs.values() if run.manifest.suite.name == drawn.spec.name), None):
            suite = suite_of(run)
            if suite.fingerprint != drawn.fingerprint:
                yield f"{study.path}: {drawn.spec.name} now has other data or tasks than were registered"
            elif {task.id: digest(task) for task in draw(suite, wanted)} != drawn.tasks:
                yield f"{study.path}: the seed draws other tasks from {drawn.spec.name} than were registered"


def replay_problems(
    study: Study, suite_of: SuiteOf, settings: Settings, tell: Callable[[str], object]
) -> Iterator[str]:
    for run in study.runs.values():
        replay = Replay(run, suite_of(run), settings, excuse=True)
        yield from (f"{run.path}: {problem}" for problem in replay.find_problems())
        tell(f"{run.path}: {replay.summary}.")


def deviations(study: Study) -> Iterator[str]:
    if study.stop:
        yield f"The study was {'withdrawn' if study.stop.withdrawn else 'stopped'}: {study.stop.reason}"
    yield from study.declared()
    for part in study.parts:
        if missing := study.missing.get(part.label):
            yield f"{part.label} lacks {missing:,} of {count(part.planned, 'episode')}."
        if run := study.runs.get(part.label):
            yield from (f"{part.label}: {deviation}" for deviation in _of_run(study, run))
    if study.ended and (unlabelled := Causes(study).unlabelled):
        yield f"No cause is given for {count(len(unlabelled), 'wrong episode')}."


def _of_run(study: Study, run: RunFolder) -> Iterator[str]:
    broken = Counter(each.reason for each in run.attempt_measures() if each.correct is None)
    for reason, times in broken.items():
        yield f"{count(times, 'attempt')} broke off unscored ({reason})."
    if run.manifest.kit_version != study.registration.kit_version:
        yield f"version {run.manifest.kit_version} of the kit ran it, not {study.registration.kit_version}."
    if len({digest(arm.info.versions) for arm in run.manifest.arms}) > 1:
        yield "it went on under another patch release."
    if agent := study.protocol.agent:
        ended = finished_in(run.path)
        for tasks in sittings(run, agent.tasks_per_sitting):
            order = [number for task_id in ended for number in tasks if tasks[number] == task_id]
            if order != sorted(order):
                yield f"tasks {listing(list(map(str, order)))} ended in that order."
