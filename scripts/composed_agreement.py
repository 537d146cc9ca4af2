"""Runs the gold query of seeded composed questions in each engine, and compares the rows with the pandas truth.

Prints each disagreement with its question, query and cause, and exits 1 if there is any.
"""

import sys
import time
from collections.abc import Sequence

import anyio
import click

from bench.arms.definitions import ARMS
from bench.arms.launch import choose_runtime, open_arm
from bench.core.answer import Answer
from bench.core.dataset import Dataset
from bench.core.progress import progress, say
from bench.engines import ENGINES
from bench.query.script import Assignment
from bench.scoring.result import ResultCheck
from bench.scoring.task import Task, grade
from bench.server.language import own_language
from bench.settings import Settings, load_settings
from bench.suites.applicability import applicable, problem_of
from bench.suites.composed.suite import Recipe, solve, task_of
from bench.suites.loading import read_spec

ENGINES_ASKED = [name for name, spec in ENGINES.items() if spec.takes_queries]


def gold_query(task: Task, engine: str) -> str:
    language = own_language(engine)
    script = language.solve(problem_of(task)) if language else solve(Assignment(task.template, task.params, engine))
    try:
        next(script)
    except StopIteration as finished:
        return str(finished.value.query)
    raise AssertionError("A gold query takes no look at the data.")


async def agreements(dialect: str, questions: Sequence[Task], dataset: Dataset, settings: Settings) -> int:
    arm, agreed = ARMS[next(iter(ENGINES[dialect].arms))], 0
    slowest = (0.0, 0)
    runtime = choose_runtime(arm, settings, trusted=True)
    async with open_arm(arm, (), dataset, settings, runtime) as running, running.episode() as session:
        with progress(dialect, len(questions)) as advance:
            for number, task in enumerate(questions, start=1):
                sql = gold_query(task, dialect)
                started = time.perf_counter()
                result = await session.fetch(sql)
                slowest = max(slowest, (time.perf_counter() - started, number))
                verdict = grade(task, Answer(query=sql), result)
                agreed += verdict.correct
                if not verdict.correct:
                    print(f"{dialect}, question {number}: {result.error or verdict.reason}\n{task.question}\n{sql}")
                    assert isinstance(task.check, ResultCheck)
                    print(f"truth: {task.check.gold.rows[:5]}\ngiven: {result.rows[:5]}\n")
                advance(1)
    say(f"{dialect}: the slowest query took {slowest[0]:.1f} s (question {slowest[1]})")
    return agreed


@click.command(help=__doc__)
@click.option("--suite", default="composed", show_default=True)
@click.option("--count", type=click.IntRange(1), default=1_000, show_default=True)
@click.option("--seed", type=click.IntRange(0), help="Replaces the suite's seed.")
@click.option("--engine", "engines", type=click.Choice(ENGINES_ASKED), multiple=True, default=ENGINES_ASKED)
def main(suite: str, count: int, seed: int | None, engines: tuple[str, ...]) -> None:
    settings = load_settings()
    recipe = Recipe.of(read_spec(suite, seed), settings.cache_dir / "datasets")
    tasks = list(map(task_of, recipe.questions(count)))
    asked = {engine: applicable(engine, tasks) for engine in engines}
    agreed = {engine: anyio.run(agreements, engine, own, recipe.dataset, settings) for engine, own in asked.items()}
    for engine, own in asked.items():
        rest = f"; the other {count - len(own):,} do not apply" * (len(own) < count)
        print(f"{engine}: {agreed[engine]:,} of {len(own):,} agree{rest}")
    sys.exit(any(agreed[engine] < len(own) for engine, own in asked.items()))


if __name__ == "__main__":
    main()
