"""Checking published runs: offline, and by running them again."""

from collections.abc import Iterator, Sequence

from bench.core.progress import say
from bench.publishing.designs import entries_for
from bench.publishing.pages import findings_of, pages
from bench.publishing.study import checks
from bench.publishing.study.folder import Study
from bench.publishing.study.pages import CHART, chart_holds
from bench.runs.experiment import Experiment
from bench.runs.folder import RunFolder
from bench.runs.replay import Replay
from bench.runs.trial import unkept_measures
from bench.runs.verify import find_problems, suite_builder
from bench.settings import Settings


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
        manifest, suite = run.manifest, self._suite(run)
        recorded = {"agent": manifest.agent.name, "repeats": manifest.repeats, "max_turns": manifest.max_turns}
        settings = self._settings.model_copy(update=recorded)
        tasks = [run.tasks[task_id] for task_id in manifest.task_ids]
        entries = entries_for(manifest.variants, settings)
        fresh = unkept_measures(Experiment.plan(settings, suite, tasks, entries, manifest.mode, manifest.shard))
        now = {measures.key: measures for measures in fresh}
        for published in run.measures():
            for name, value in vars(now[published.key]).items():
                if name != "seconds" and value != getattr(published, name):
                    yield f"{published.key}: {name} is published as {getattr(published, name)!r}, and is now {value!r}"
