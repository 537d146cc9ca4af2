"""Checking published runs: offline, and by running them again."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.publishing.designs import entries_for, run_whole
from bench.publishing.pages import pages
from bench.runs.experiment import Experiment, run_until_signalled
from bench.runs.folder import RunFolder
from bench.runs.replay import Replay
from bench.runs.verify import find_problems
from bench.settings import Settings
from bench.suites.base import Suite
from bench.suites.loading import build_suite


class Checker:
    def __init__(self, runs: Sequence[RunFolder], settings: Settings) -> None:
        self._runs = runs
        self._settings = settings
        self._suites: dict[str, Suite] = {}

    def offline(self) -> Iterator[str]:
        if not self._runs:
            yield "results/ holds no run"
            return
        for run in self._runs:
            yield from (f"{run.path}: {problem}" for problem in find_problems(run, self._suite(run)))
        for page, text in pages(self._runs).items():
            if page.read_text(encoding="utf-8") != text:
                yield f"{page}: its tables are not those that results/ gives"

    def again(self) -> Iterator[str]:
        """A script is run again. A model cannot be, so its tool calls are."""
        for run in self._runs:
            problems = self._rerun(run) if run.manifest.agent.kind == "scripted" else self._replay(run)
            yield from (f"{run.path}: {problem}" for problem in problems)

    def _rerun(self, run: RunFolder) -> Iterator[str]:
        manifest, suite = run.manifest, self._suite(run)
        recorded = {"agent": manifest.agent.name, "repeats": manifest.repeats, "max_turns": manifest.max_turns}
        settings = self._settings.model_copy(update=recorded)
        tasks = [run.tasks[task_id] for task_id in manifest.task_ids]
        entries = entries_for(manifest.variants, settings)
        with tempfile.TemporaryDirectory(prefix="bench-reproduce-") as folder:
            fresh = run_whole(
                Experiment.plan(settings, suite, tasks, entries, manifest.mode, manifest.shard), Path(folder)
            )
            now = {measures.key: measures for measures in fresh.measures()}
        for published in run.measures():
            for name, value in vars(now[published.key]).items():
                if name != "seconds" and value != getattr(published, name):
                    yield f"{published.key}: {name} is published as {getattr(published, name)!r}, and is now {value!r}"

    def _replay(self, run: RunFolder) -> Iterator[str]:
        replay = Replay(run, self._suite(run), self._settings)
        run_until_signalled(replay.check)
        yield from sorted(replay.problems)

    def _suite(self, run: RunFolder) -> Suite:
        spec = run.manifest.suite.model_dump_json()
        if spec not in self._suites:
            self._suites[spec] = build_suite(run.manifest.suite, self._settings)
        return self._suites[spec]
