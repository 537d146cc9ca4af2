"""Running a run's remaining episodes: one arm at a time, and several episodes at once within it."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import anyio

from bench.agents.base import Agent, Briefing, Conversation
from bench.agents.loop import brief, run_episode
from bench.arms.definitions import Arm
from bench.arms.launch import open_arm
from bench.core import units
from bench.core.arm import ArmDown, RunningArm, Runtime, Variant
from bench.core.cost import Usage
from bench.core.progress import Advance, progress
from bench.core.transcript import Reply, Transcript, Turn
from bench.runs.budget import Budget
from bench.runs.folder import RunFolder
from bench.runs.measure import measure
from bench.runs.records import Charge, EpisodeKey
from bench.runs.status import Status
from bench.runs.writer import RunWriter
from bench.settings import Settings
from bench.suites.base import Suite

MAX_FAILURES_IN_A_ROW = 25
_LARGEST_ROUND = 64


@dataclass(frozen=True)
class Entry:
    """A variant, and where it will run."""

    arm: Arm
    variant: Variant
    runtime: Runtime


class _Stopped(Exception):
    """No further request may be made. The episode is left for a resume."""


class Scheduler:
    def __init__(self, writer: RunWriter, suite: Suite, agent: Agent, settings: Settings) -> None:
        self._writer = writer
        self._dataset = suite.dataset
        self._tasks = {task.id: task for task in suite.tasks}
        self._agent = agent
        self._settings = settings
        earlier = (charge.usage for charge in RunFolder(writer.path).charges())
        self._budget = Budget(settings.max_usd, writer.manifest.agent.price, earlier)
        planned, paid = sum(1 for _ in writer.manifest.planned()), writer.manifest.agent.kind == "model"
        self._status = Status(planned, len(writer.finished), self._budget if paid else None)
        self._failures_in_a_row = 0
        self._last_failure = ""

    @property
    def stop_reason(self) -> str | None:
        if self._writer.disk_full:
            return "the disk is full"
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            return f"{MAX_FAILURES_IN_A_ROW} infrastructure errors came in a row, the last: {self._last_failure}"
        return self._budget.stop_reason

    async def run(self, entries: Sequence[Entry]) -> None:
        units.registry()  # Loaded at the first answer instead, it would hold up every episode in flight.
        planned = {entry.variant: list(self._writer.manifest.planned(entry.variant)) for entry in entries}
        places = {task_id: place for place, task_id in enumerate(self._writer.manifest.task_ids)}
        # A round has the same tasks in every arm, less those that do not apply there.
        due = {(key.repeat, places[key.task_id]) for keys in planned.values() for key in keys}
        for part in self._rounds(len(due), len(entries)):
            now = set(sorted(due)[part])
            for entry in entries:
                keys = (key for key in planned[entry.variant] if (key.repeat, places[key.task_id]) in now)
                pending = [key for key in keys if key not in self._writer.finished]
                if pending and not self.stop_reason:
                    await self._run_arm(entry, pending)

    def _rounds(self, episodes: int, arms: int) -> Iterator[slice]:
        """Under a budget the arms take turns, so that they share tasks wherever the money runs out."""
        if self._settings.max_usd is None or arms == 1:
            yield slice(None)
            return
        start, size = 0, self._settings.jobs
        while start < episodes:
            yield slice(start, start + size)
            start, size = start + size, max(size, min(2 * size, _LARGEST_ROUND))

    async def _run_arm(self, entry: Entry, pending: list[EpisodeKey]) -> None:
        async with open_arm(entry.arm, entry.variant.without, self._dataset, self._settings, entry.runtime) as arm:
            self._writer.record_arm(entry.variant, arm.info)
            queue = iter(pending)
            self._status.restart_clock()
            with progress(f"Running {entry.variant.label}", len(pending), lambda: str(self._status)) as advance:
                async with anyio.create_task_group() as workers:
                    for _ in range(min(self._settings.jobs, len(pending))):
                        workers.start_soon(self._work, arm, queue, advance)

    async def _work(self, arm: RunningArm, queue: Iterator[EpisodeKey], advance: Advance) -> None:
        for key in queue:
            if self.stop_reason:
                return
            await self._attempt(arm, key, advance)
            await anyio.lowlevel.checkpoint()  # An episode with no tool call never yields, and would hold off Ctrl-C.

    async def _attempt(self, arm: RunningArm, key: EpisodeKey, advance: Advance) -> None:
        manifest, task, attempt = self._writer.manifest, self._tasks[key.task_id], uuid.uuid4().hex[:16]
        began, saved, limit = time.monotonic(), False, self._settings.episode_seconds

        def charge(usage: Usage) -> None:
            self._budget.charge(usage)
            self._writer.add_charge(Charge(attempt=attempt, usage=usage))
            advance(0)  # A log hears of the spend even while no episode ends.

        def save(transcript: Transcript) -> None:
            seconds = time.monotonic() - began
            episode = measure(
                key, task, transcript, manifest.agent, attempt=attempt, seconds=seconds, manifest=manifest
            )
            self._writer.add_episode(episode)
            broken = transcript.outcome == "infra_error"
            self._failures_in_a_row = self._failures_in_a_row + 1 if broken else 0
            self._last_failure = transcript.detail
            self._status.count(error=broken)
            advance(1)

        agent = _Metered(self._agent.begin(task, arm.info), charge, lambda: self.stop_reason is not None)
        try:
            async with arm.episode() as session:
                began = time.monotonic()  # Waiting for an interpreter or a restart is not the agent's time.
                briefing = await brief(
                    task, arm.info, session, manifest.mode, manifest.max_turns, manifest.system_prompt
                )
                try:
                    save(await run_episode(agent, session, briefing, task.form, manifest.max_turns, limit))
                except _Stopped:
                    return
                finally:
                    saved = True
        except ArmDown as error:
            if not saved:
                save(Transcript(prompt=task.question, turns=(), outcome="infra_error", detail=str(error)))


@dataclass(frozen=True)
class _Metered:
    """Asks before each request whether the run may go on, and writes down each reply's cost at once."""

    conversation: Conversation
    charge: Callable[[Usage], None]
    must_stop: Callable[[], bool]

    async def reply(self, briefing: Briefing, turns: Sequence[Turn]) -> Reply:
        if self.must_stop():
            raise _Stopped
        reply = await self.conversation.reply(briefing, turns)
        if reply.usage is not None:
            self.charge(reply.usage)
        return reply
