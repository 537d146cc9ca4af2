"""A study's outside agents: serving a part, and handing out its tasks a few to each agent."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import BenchError, InputError
from bench.core.progress import say
from bench.publishing.study import conduct
from bench.publishing.study.folder import REGISTRATION, Part, Study, finished_in
from bench.publishing.study.protocol import OutsideAgent
from bench.runs.folder import RunFolder
from bench.runs.serve.desk import numbered
from bench.runs.serve.sitting import Sitting
from bench.runs.serve.transports import listen, url_of
from bench.settings import Settings

_URL, _HANDED = ".url", ".handed"


@dataclass(frozen=True)
class Turn:
    """What is left of one sitting: the tasks that one agent takes, in this order."""

    part: Part
    number: int
    """Counted through the whole study."""
    tasks: tuple[int, ...]
    url: str
    handed_out: bool

    def hand_out(self) -> None:
        with self.part.beside(_HANDED).open("a") as file:
            print(self.number, file=file)


def outside_agent(study: Study) -> OutsideAgent:
    if not study.protocol.agent:
        raise InputError(f"This study is for the kit's own loop. Run it with: bench study run {study.path}")
    return study.protocol.agent


def sittings(run: RunFolder, size: int) -> list[dict[int, str]]:
    """For each agent, its tasks' ids by number. The numbers depend on the suite and seed alone, and on no arm."""
    tasks = list(numbered(list(run.tasks.values()), run.manifest.suite_fingerprint).items())
    return [{number: task.id for number, task in tasks[at : at + size]} for at in range(0, len(tasks), size)]


def serve(study: Study, parts: Sequence[Part], settings: Settings, port: int, announce: Callable[[str], None]) -> None:
    """The first of these parts that is neither finished nor being served, until its last task ends."""
    agent, settings = outside_agent(study), conduct.as_registered(study, settings)
    if conduct.uncommitted(study):
        raise BenchError(f"Commit {study.path / REGISTRATION} first: it must precede every episode.")
    for part in parts:
        with conduct.held(part) as ours:
            if ours and any(conduct.unfinished([part])):
                return _serve(study, part, agent, settings, port, announce)
    raise BenchError("Nothing is left to serve: each such part is finished, or is being served.")


def _serve(
    study: Study, part: Part, agent: OutsideAgent, settings: Settings, port: int, announce: Callable[[str], None]
) -> None:
    for suffix in (_URL, _HANDED):
        part.beside(suffix).unlink(missing_ok=True)
    say(f"Preparing {part.label}.")
    with listen(port) as listener:

        def ready() -> None:
            part.beside(_URL).write_text(url_of(listener))
            announce(url_of(listener))

        sitting = Sitting(settings, *conduct.prepare(study, part, settings), agent.name, study.registration.hash)
        with conduct.under_way(study, part):
            try:
                sitting.serve(part.work, listener, ready)
            finally:
                part.beside(_URL).unlink(missing_ok=True)


def served_at(part: Part) -> str | None:
    """A killed server leaves its address behind, but not its lock."""
    if not (url := _text(part.beside(_URL))):
        return None
    with conduct.held(part) as abandoned:
        return None if abandoned else url


def open_turns(study: Study) -> Iterator[Turn]:
    """The unfinished sittings of every part that is being served."""
    size = outside_agent(study).tasks_per_sitting
    for place, part in enumerate(study.parts):
        if url := served_at(part):
            earlier = sum(math.ceil(each.planned / size) for each in study.parts[:place])
            finished, handed = set(finished_in(part.work)), _text(part.beside(_HANDED)).split()
            for number, tasks in enumerate(sittings(RunFolder(part.work), size), earlier + 1):
                if left := tuple(task for task, task_id in tasks.items() if task_id not in finished):
                    yield Turn(part, number, left, url, str(number) in handed)


def _text(file: Path) -> str:
    try:
        return file.read_text()
    except FileNotFoundError:
        return ""
