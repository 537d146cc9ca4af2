"""Which tasks do not apply to an arm. They are never run there, and count as neither right nor wrong."""

from collections import defaultdict
from collections.abc import Iterable

from bench.core.protocol import EngineName
from bench.scoring.task import Task
from bench.server.language import Problem, own_language


def problem_of(task: Task) -> Problem:
    return Problem(task.workload, task.template, task.form, task.params)


def inapplicable(engine: EngineName | None, tasks: Iterable[Task]) -> dict[str, tuple[str, ...]]:
    """Their ids, by the engine's reason. Every task applies where the kit writes the language."""
    found = defaultdict(list)
    if language := engine and own_language(engine):
        for task in tasks:
            if reason := language.obstacle(problem_of(task)):
                found[reason].append(task.id)
    return {reason: tuple(ids) for reason, ids in found.items()}


def applicable(engine: EngineName | None, tasks: Iterable[Task]) -> list[Task]:
    return [task for task in tasks if not inapplicable(engine, [task])]
