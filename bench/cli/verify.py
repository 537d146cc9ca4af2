"""`bench verify`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from bench.cli import options
from bench.core.errors import BenchError
from bench.publishing.study import checks
from bench.publishing.study.checks import SuiteOf
from bench.publishing.study.folder import Study, is_study
from bench.report.wording import printable
from bench.runs.folder import RunFolder
from bench.runs.replay import Replay
from bench.runs.verify import find_problems, stored_problems, suite_builder
from bench.settings import Settings, load_settings

_SHOWN = 50


@click.command("verify")
@click.argument("runs", nargs=-1, required=True, type=options.RUN_FOLDER, metavar="RUN...")
@click.option("--replay", is_flag=True, help="Also run each recorded tool call again, in a fresh arm.")
@click.option(
    "--arm", "arm_files", multiple=True, metavar="FILE", help="For --replay: the file of a variant or an own arm."
)
@click.option("--stored-tasks", "stored", is_flag=True, help="Trust the stored tasks, and generate no data.")
@options.data
@options.runtime
def command(
    runs: tuple[Path, ...], replay: bool, arm_files: tuple[str, ...], stored: bool = False, **flags: Any
) -> None:
    """Regenerate a run's tasks, rescore every episode from its transcript, and recompute every total.

    It needs no key and no network, and Docker only for --replay. A study's runs are also held to its registration.
    """
    if replay and stored:
        raise click.UsageError("--replay needs the data, which --stored-tasks does not make.")
    settings = load_settings(**flags)
    suite_of = None if stored else suite_builder(settings)
    failed = []
    for each in [Study.open(path) if is_study(path) else RunFolder(path) for path in runs]:
        if isinstance(each, Study):
            problems, checked = _check_study(each, suite_of, replay, settings)
        else:
            found, checked = _check_run(each, suite_of, replay, settings, arm_files)
            problems = [f"{each.path}: {problem}" for problem in found]
        for problem in problems[:_SHOWN]:
            _tell(problem)
        if len(problems) > _SHOWN:
            _tell(f"{each.path}: and {len(problems) - _SHOWN:,} more problems")
        if problems:
            failed.append(str(each.path))
        else:
            _tell(f"{each.path}: verified. {checked}.")
    if failed:
        raise BenchError(f"Verification failed: {', '.join(failed)}.")


def _check_run(
    run: RunFolder, suite_of: SuiteOf | None, replay: bool, settings: Settings, arm_files: Sequence[str]
) -> tuple[list[str], str]:
    checked = f"{sum(1 for _ in run.manifest.planned()):,} episodes of {run.manifest.agent.label} rescored"
    if not suite_of:
        return list(stored_problems(run)), f"{checked} from the stored tasks"
    problems = list(find_problems(run, suite_of(run), lambda note: _tell(f"{run.path}: note: {note}")))
    if replay and not problems:
        replayed = Replay(run, suite_of(run), settings, arm_files)
        return replayed.find_problems(), f"{checked}, and {replayed.summary}"
    return problems, checked


def _check_study(study: Study, suite_of: SuiteOf | None, replay: bool, settings: Settings) -> tuple[list[str], str]:
    problems = list(checks.offline_problems(study))
    if suite_of and not problems and not (study.stop and study.stop.withdrawn):
        problems = list(checks.regenerated_problems(study, suite_of))
        if replay and not problems:
            problems = list(checks.replay_problems(study, suite_of, settings, _tell))
    for deviation in () if problems else checks.deviations(study):
        _tell(f"{study.path}: deviation: {deviation}")
    planned = sum(part.planned for part in study.parts)
    done = f"{planned - sum(study.missing.values()):,} of {planned:,} episodes"
    return problems, f"{done} of {study.registration.agent.label} rescored, and held to the registration"


def _tell(line: str) -> None:
    click.echo(printable(line))
