"""Checking published runs: offline, and by running them again."""

from collections.abc import Iterator, Sequence

from bench.core.arm import Variant
from bench.core.progress import say
from bench.publishing.designs import entries_for
from bench.publishing.pages import findings_of, pages
from bench.publishing.study import checks
from bench.publishing.study.folder import Study
from bench.publishing.study.pages import CHART, chart_holds
from bench.runs.experiment import Experiment
from bench.runs.folder import RunFolder
from bench.runs.plan import WHOLE
from bench.runs.records import Measures, Shard
from bench.runs.replay import Replay
from bench.runs.trial import unkept_measures
from bench.runs.verify import find_problems, suite_builder
from bench.scoring.task import Task
from bench.settings import Settings

_FURTHER_RUNS = 20
_MOST_RETRIED = 10
"""More episodes than this do not change by chance."""


class Checker:
    def __init__(self, runs: Sequence[RunFolder], settings: Settings, studies: Sequence[Study] = ()) -> None:
        self._runs = runs
        self._studies = studies
        self._settings = settings
        self._suite = suite_builder(settings)

    def offline(self) -> Iterator[str]:
        if not self._runs and not self._studies:
            yield "results/ holds no run"
            return
        for run in self._runs:
            yield from (f"{run.path}: {problem}" for problem in find_problems(run, self._suite(run)))
        if problems := [problem for study in self._studies for problem in checks.offline_problems(study)]:
            yield from problems  # A report on runs that do not hold may not be possible.
            return
        found = findings_of(self._studies)
        for page, text in pages(self._runs, self._studies, found).items():
            if not page.exists() or page.read_text(encoding="utf-8") != text:
                yield f"{page}: its tables are not those that results/ gives"
        for each in found:
            if not chart_holds(each):
                yield f"{each.study.path / CHART}: it is not the chart that the study's runs give"

    def again(self) -> Iterator[str]:
        """A script is run again. A model cannot be, so its tool calls are."""
        for run in self._runs:
            scripted = run.manifest.agent.kind == "scripted"
            problems = self._rerun(run) if scripted else Replay(run, self._suite(run), self._settings).find_problems()
            yield from (f"{run.path}: {problem}" for problem in problems)
        for study in self._studies:
            if not (study.stop and study.stop.withdrawn):  # Its tasks or tools have been changed since.
                changed = list(checks.regenerated_problems(study, self._suite))
                yield from changed or checks.replay_problems(study, self._suite, self._settings, say)

    def _rerun(self, run: RunFolder) -> Iterator[str]:
        manifest = run.manifest
        tasks = [run.tasks[task_id] for task_id in manifest.task_ids]
        now = {each.key: each for each in self._fresh(run, tasks, manifest.variants, manifest.repeats, manifest.shard)}
        changed = [each for each in run.measures() if _changes(each, now[each.key])]
        for published in changed:
            if len(changed) <= _MOST_RETRIED and self._comes_again(run, published):
                say(f"{run.path}: {published.key} varies from run to run, and gave the published figures again.")
            else:
                yield from (f"{published.key}: {change}" for change in _changes(published, now[published.key]))

    def _comes_again(self, run: RunFolder, published: Measures) -> bool:
        """An engine adds floats in any order, which can tip a rounding and so change a reply's length."""
        tries = self._fresh(run, [run.tasks[published.task_id]], [published.variant], _FURTHER_RUNS, WHOLE)
        return any(not _changes(published, each) for each in tries)

    def _fresh(
        self, run: RunFolder, tasks: Sequence[Task], variants: Sequence[Variant], repeats: int, shard: Shard
    ) -> list[Measures]:
        manifest = run.manifest
        recorded = {"agent": manifest.agent.name, "repeats": repeats, "max_turns": manifest.max_turns}
        settings = self._settings.model_copy(update=recorded)
        entries = entries_for(variants, settings)
        return unkept_measures(Experiment.plan(settings, self._suite(run), tasks, entries, manifest.mode, shard))


def _changes(published: Measures, now: Measures) -> list[str]:
    return [
        f"{name} is published as {getattr(published, name)!r}, and is now {value!r}"
        for name, value in vars(now).items()
        if name not in ("seconds", "repeat") and value != getattr(published, name)
    ]
