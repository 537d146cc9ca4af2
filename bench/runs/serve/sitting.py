"""From a suite and an arm to a served test and its run folder."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import anyio

from bench.arms.launch import open_arm
from bench.arms.lease import take_lease
from bench.core.agent import AgentInfo
from bench.core.progress import say
from bench.runs.experiment import tasks_skipped
from bench.runs.plan import new_manifest
from bench.runs.scheduler import Entry
from bench.runs.serve.desk import Desk
from bench.runs.serve.transports import mcp_server, serve_http, serve_stdio
from bench.runs.signals import run_until_signalled
from bench.runs.writer import RunWriter
from bench.scoring.task import Task
from bench.settings import Settings
from bench.suites.applicability import applicable
from bench.suites.base import Suite


@dataclass(frozen=True)
class Sitting:
    settings: Settings
    suite: Suite
    tasks: Sequence[Task]
    entry: Entry
    agent_name: str
    registration: str | None = None
    """The hash of a study. A part of one is served only until its last task is finished."""

    def serve(self, out: Path, listener: socket.socket | None, ready: Callable[[], None]) -> bool:
        """Serve on the listener, or else on stdio, until stopped. Returns whether every task is finished."""
        agent = AgentInfo(name=self.agent_name, kind="outside")
        manifest = new_manifest(
            self.suite,
            self.tasks,
            [self.entry.variant],
            agent,
            max_turns=self.settings.max_turns,
            episode_seconds=self.settings.episode_seconds,
            inapplicable={self.entry.arm.name: tasks_skipped(self.entry.arm, self.tasks)},
        ).model_copy(update={"registration": self.registration})
        with take_lease(self.settings.cache_dir), RunWriter.open(out, manifest, self.tasks) as writer:
            try:
                run_until_signalled(lambda: self._serve(writer, listener, ready))
            except KeyboardInterrupt:
                if len(writer.finished) < len(self._offered):
                    say(f"{self._progress(writer)} The same command resumes.")
                    raise
            say(self._progress(writer) + ("" if self.registration else f" To see the scores: bench report {out}"))
            return len(writer.finished) == len(self._offered)

    @cached_property
    def _offered(self) -> list[Task]:
        return applicable(self.entry.arm.engine, self.tasks)

    async def _serve(self, writer: RunWriter, listener: socket.socket | None, ready: Callable[[], None]) -> None:
        entry = self.entry
        async with open_arm(entry.arm, entry.variant.without, self.suite.dataset, self.settings, entry.runtime) as arm:
            writer.record_arm(entry.variant, arm.info)
            async with anyio.create_task_group() as workers:
                server = mcp_server(Desk(writer, self._offered, arm, workers, self.settings.episode_seconds))
                say(f"Serving {entry.variant.label}. {self._progress(writer)}")
                ready()
                if self.registration:
                    workers.start_soon(self._stop_when_finished, writer, workers.cancel_scope)
                await (serve_http(server, listener) if listener else serve_stdio(server))
                workers.cancel_scope.cancel()

    async def _stop_when_finished(self, writer: RunWriter, serving: anyio.CancelScope) -> None:
        while len(writer.finished) < len(self._offered):
            await anyio.sleep(0.5)
        await anyio.sleep(1)  # The last submission is saved before it is acknowledged.
        serving.cancel()

    def _progress(self, writer: RunWriter) -> str:
        return f"{len(writer.finished):,} of {len(self._offered):,} tasks are finished."
