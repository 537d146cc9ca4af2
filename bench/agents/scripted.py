"""Agents that follow a script through the same loop and tools as a model. They use no tokens."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from bench.agents.base import Briefing
from bench.arms.definitions import Arm
from bench.arms.launch import open_arm
from bench.core.answer import Answer, AnswerForm, Failure, Interval
from bench.core.arm import ArmInfo, Runtime, Variant
from bench.core.blocks import Text, ToolUse
from bench.core.catalog import Catalog
from bench.core.errors import InputError
from bench.core.progress import say
from bench.core.transcript import SUBMIT, Reply, Stop, ToolResult, Turn
from bench.engines import reference_engine
from bench.query.calls import Call, look_up, query_call
from bench.query.discovery import find_call
from bench.query.form import Find
from bench.query.resolve import tables_of
from bench.query.rows import UnreadableReply, read_rows
from bench.query.script import Assignment, Script
from bench.scoring.task import Task
from bench.server.language import OwnScript, own_language
from bench.settings import Settings
from bench.suites.applicability import problem_of
from bench.suites.base import Suite

SCRIPTED_AGENTS = ("reference", "naive", "refuse", "guess")
_QUERYING = ("reference", "naive")

_NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)
_GUESSES: dict[AnswerForm, Answer] = {
    "standard": Answer(value=1.0, entities=("A",), interval=Interval(start=_NEW_YEAR, end=_NEW_YEAR)),
    "failures": Answer(failures=(Failure(time=_NEW_YEAR),)),
    "query": Answer(query="SELECT 1"),
}

Moves = Generator[list[Call], tuple[ToolResult, ...], Answer]
"""Yields each reply's calls, and is sent their results."""


def require_dialect(agent: str, arm: Arm) -> None:
    if agent in _QUERYING and arm.engine is None:
        raise InputError(
            f"The {agent} agent cannot drive the arm {arm.name}: it writes SQL, and the arm's file has no [sql] with "
            "a tool, an argument and a dialect. Add them, or run a model."
        )


def sql_obstacle(agent: str, variant: Variant) -> str | None:
    if agent in _QUERYING and "sql" in variant.without:
        return f"the {agent} agent is a script that writes SQL. A model can be run without it."
    return None


def search_obstacle(agent: str, arm: Arm, variant: Variant, suite: Suite, tasks: Sequence[Task]) -> str | None:
    """Why solutions that look for their own series cannot do so here, if these tasks have any."""
    if agent not in _QUERYING or (arm.toolset and "metadata" not in variant.without):
        return None
    samples = {task.template: task for task in tasks if task.solved and (agent == "reference" or not task.traps)}
    scripts = (suite.solve(Assignment(task.template, task.params, reference_engine())) for task in samples.values())
    if not any(isinstance(next(script, None), Find) for script in scripts):
        return None
    means = "by their descriptions" if arm.toolset else "with the kit's own listings"
    return f"in this suite the {agent} agent is a script that finds its series {means}. A model can be run there."


def within_reach(agent: str, tasks: Sequence[Task]) -> Sequence[Task]:
    """An agent that follows reference solutions is not set the tasks that have none, which it could only fail."""
    solved = [task for task in tasks if task.solved]
    if agent not in _QUERYING or len(solved) == len(tasks):
        return tasks
    why = f"the {agent} agent is a script, and your own questions have no solution for it to follow"
    if not solved:
        raise InputError(f"Run a model on these tasks: {why}.")
    say(f"Left out {len(tasks) - len(solved):,} of {len(tasks):,} tasks: {why}.")
    return solved


async def require_readable_replies(arm: Arm, suite: Suite, settings: Settings, runtime: Runtime) -> None:
    """A user's server may print rows in a form that a model reads and a script does not."""
    if settings.agent not in _QUERYING or not arm.declaration or not arm.declaration.sql:
        return
    async with open_arm(arm, (), suite.dataset, settings, runtime) as running, running.episode() as session:
        assert running.info.sql_tool
        tool, argument = running.info.sql_tool
        reply = await session.call(tool, {argument: "SELECT 7 AS n, 'seven' AS word"})
    with suppress(UnreadableReply, TypeError):
        if read_rows(reply.text, {"n": False, "word": True}) == [{"n": 7, "word": "seven"}]:
            return
    raise InputError(
        f"The {settings.agent} agent cannot drive the arm {arm.name}: it reads rows as CSV or JSON, and the "
        f"server sent {reply.text[:200]!r}. A model can be run on it."
    )


class ScriptedAgent:
    def __init__(self, name: str, suite: Suite) -> None:
        self._name = name
        self._suite = suite

    def begin(self, task: Task, arm: ArmInfo) -> "_Player":
        return _Player(self._moves(task, arm))

    def _moves(self, task: Task, arm: ArmInfo) -> Moves:
        if self._name == "refuse":
            return Answer() if task.form == "query" else Answer(refused=True)
        if self._name == "guess":
            return _blind_guess(task)
        if self._name == "naive" and task.traps:
            return next(iter(task.traps.values()))
        if language := arm.engine and own_language(arm.engine):
            return (yield from _follow(language.solve(problem_of(task))))
        script = self._suite.solve(Assignment(task.template, task.params, arm.engine or reference_engine()))
        return (yield from _solve(script, arm, self._suite.dataset.catalog))


def _blind_guess(task: Task) -> Answer:
    """A guesser can tell the unit from the question, so it is not marked wrong for that alone."""
    guess = _GUESSES[task.form]
    return guess.model_copy(update={"unit": task.expected.unit}) if task.form == "standard" else guess


def _solve(script: Script, arm: ArmInfo, catalog: Catalog) -> Moves:
    """Each query is one reply. As a model would have to, it reads a table's description when it first needs it."""
    seen: list[Call] = []
    try:
        query = next(script)
        while True:
            tables = filter(None, [query.within]) if isinstance(query, Find) else tables_of(query)
            look_ups = [call for table in dict.fromkeys(tables) for call in look_up(table, arm)]
            fresh = [call for index, call in enumerate(look_ups) if call not in seen + look_ups[:index]]
            seen += fresh
            call, read = find_call(query, arm, catalog) if isinstance(query, Find) else query_call(query, arm, catalog)
            *_, result = yield [*fresh, call]
            if result.is_error:
                raise UnreadableReply(result.text)
            query = script.send(read(result.text))
    except StopIteration as finished:
        answer: Answer = finished.value
        return answer


def _follow(script: OwnScript) -> Moves:
    try:
        call = next(script)
        while True:
            [result] = yield [Call(*call)]
            if result.is_error:
                raise UnreadableReply(result.text)
            call = script.send(result.text)
    except StopIteration as finished:
        answer: Answer = finished.value
        return answer


class _Player:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self._given_up: Reply | None = None

    async def reply(self, briefing: Briefing, turns: Sequence[Turn]) -> Reply:
        if self._given_up:
            return self._given_up
        try:
            calls = self._moves.send(turns[-1].results) if turns else next(self._moves)
        except StopIteration as finished:
            answer: Answer = finished.value or Answer()
            calls = [Call(SUBMIT, answer.model_dump(mode="json", exclude_none=True))]
        except Exception as error:  # Rows that a script does not expect fail its episode, not the run.
            text = f"The script cannot go on: {type(error).__name__}: {error}"
            self._given_up = Reply(content=(Text.of(text),), stop_reason=Stop.DONE)
            return self._given_up
        uses = (ToolUse.of(f"call_{len(turns) + 1}_{n}", call.name, call.arguments) for n, call in enumerate(calls, 1))
        return Reply(content=tuple(uses), stop_reason=Stop.CALLS)
