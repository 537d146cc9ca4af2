"""Running a study's parts as registered. Each is written in `runs/`, and staged in the study's folder as it ends."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout

from bench.agents.choice import describe_agent
from bench.core.errors import BenchError, InputError
from bench.core.progress import say, warn
from bench.publishing.staging import pack, unpack
from bench.publishing.study.folder import REGISTRATION, STOPPED, Part, Study, finished_in
from bench.publishing.study.registration import code_hashes
from bench.report.wording import listing
from bench.runs.estimate import estimate
from bench.runs.experiment import Experiment, choose_entries
from bench.runs.folder import MANIFEST, RunFolder
from bench.runs.scheduler import Entry
from bench.runs.words import engine_words, word_hashes
from bench.scoring.task import Task
from bench.settings import Settings
from bench.suites.base import Suite
from bench.suites.loading import cached_suite


def as_registered(study: Study, settings: Settings) -> Settings:
    """The settings to run it with, once it is clear that the study may go on with this kit."""
    registration = study.registration
    if study.stop:
        raise InputError(f"The study has been stopped: see {study.path / STOPPED}.")
    then = registration.words | registration.engine_words
    now = word_hashes(outside=bool(study.protocol.agent)) | {
        name: engine_words(name) for name in registration.engine_words
    }
    if changed := [name for name in then if then[name] != now.get(name)]:
        raise BenchError(
            f"The words of {listing(changed)} have changed since the study was registered. Go on from the commit that "
            "registered it, or withdraw it with `bench study stop` and register again."
        )
    # An outside agent is no script of the kit's, so its Python must run in a container.
    fixed = {"agent": "model"} if study.protocol.agent else {"jobs": study.protocol.at_once}
    return settings.model_copy(update=vars(registration.conditions) | fixed)


def uncommitted(study: Study) -> bool:
    """Whether the registration lies in a git checkout that has not committed it as it is."""
    status = ["git", "status", "--porcelain", "--ignored", "--", REGISTRATION]
    return bool(shutil.which("git") and subprocess.run(status, cwd=study.path, capture_output=True).stdout)


def prepare(study: Study, part: Part, settings: Settings) -> tuple[Suite, list[Task], Entry]:
    [entry] = choose_entries([part.variant.arm], [part.variant.without], settings)
    suite = cached_suite(part.drawn.spec.model_copy(update={"seed": study.seed(settings.seed)}), settings)
    if suite.fingerprint != part.drawn.fingerprint:
        raise BenchError(f"The data or tasks of {suite.spec.name} have changed since the study was registered.")
    tasks = {task.id: task for task in suite.tasks}
    return suite, [tasks[task_id] for task_id in part.drawn.tasks], entry


@contextmanager
def held(part: Part) -> Iterator[bool]:
    """Whether this process now has the part to itself."""
    part.work.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(part.beside(".lock")).acquire(blocking=False)
    except Timeout:
        yield False
    else:
        with lock:
            yield True


@contextmanager
def under_way(study: Study, part: Part) -> Iterator[None]:
    """Take up what another machine staged, and stage the run however the block ends."""
    if _ahead(part) == "staged":
        unpack(RunFolder(part.staged), part.work)
        say(f"Going on from {part.staged}.")
    then = study.registration.code
    if changed := [folder for folder, now in code_hashes([part.variant.arm]).items() if then.get(folder) != now]:
        warn(deviation := f"{part.label} ran with other code than was registered, in {listing(changed)}.")
        study.declare(deviation)
    try:
        yield
    finally:
        stage(part)


def stage(part: Part) -> bool:
    """Copy the episodes that have ended, also of a part that is being run. Returns whether there were new ones."""
    if fresh := _ahead(part) == "work":
        pack(RunFolder(part.work), part.staged)
    return fresh


def _ahead(part: Part) -> str | None:
    work, staged = (
        {each.attempt for each in RunFolder(path).attempts()} if (path / MANIFEST).exists() else set()
        for path in (part.work, part.staged)
    )
    if work - staged and staged - work:
        raise BenchError(
            f"{part.work} and {part.staged} each hold episodes that the other lacks, so {part.label} was run in two "
            "places. Move the first away, and declare the episodes lost with it as a deviation."
        )
    return "work" if work - staged else "staged" if staged - work else None


def unfinished(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        stage(part)  # A killed process staged nothing.
        if len(finished_in(part.staged)) < part.planned:
            yield part


def plan(study: Study, part: Part, settings: Settings) -> Experiment:
    """For the kit's own loop. The price is the registered one."""
    registered, agent = study.registration.agent, describe_agent(settings)
    if agent.model_copy(update={"price": registered.price}) != registered:
        raise InputError(
            f"The study is registered for {registered.label} with {registered.settings}, "
            f"and the settings give {agent.label} with {agent.settings}."
        )
    suite, tasks, entry = prepare(study, part, settings)
    planned = Experiment.plan(settings, suite, tasks, [entry], agent=registered)
    manifest = planned.manifest.model_copy(update={"registration": study.registration.hash})
    return Experiment(settings, suite, tasks, planned.entries, manifest)


def forecast(study: Study, settings: Settings) -> str:
    """What the unfinished parts would cost, for each suite. A part that cannot run here is refused now."""
    lines = []
    for drawn in study.registration.suites:
        if parts := [part for part in study.parts if part.drawn == drawn and part.label in study.missing]:
            manifests = [plan(study, part, settings).manifest for part in parts]
            lines.append(estimate(manifests[0].model_copy(update={"variants": tuple(each.variant for each in parts)})))
    return "\n\n".join(lines) or "Every episode is finished."


def run_in_loop(study: Study, settings: Settings) -> None:
    """Every unfinished part. `max_usd` caps them all together."""
    if study.missing and uncommitted(study):
        warn(deviation := "Episodes began before the registration was committed.")
        study.declare(deviation)
    for part in unfinished(study.parts):
        others = (each.staged for each in study.parts if each != part and (each.staged / MANIFEST).exists())
        spent = sum(RunFolder(path).totals().usd_at_most or 0 for path in others)
        left = None if settings.max_usd is None else settings.max_usd - spent
        if left is not None and left <= 0:
            raise BenchError(f"The study has cost ${spent:,.2f}, which uses up the cap. A higher one resumes.")
        experiment = plan(study, part, settings.model_copy(update={"max_usd": left}))
        with held(part) as ours:
            if not ours:
                raise BenchError(f"Another process is running {part.label}.")
            with under_way(study, part):
                experiment.finish(part.work, "The same command resumes.")
