"""Sending one episode's recorded calls to an arm again, and comparing the replies."""

import re
from collections import Counter
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from bench.agents.loop import brief, call_tool
from bench.arms.definitions import Arm
from bench.arms.launch import open_arm
from bench.core.arm import ArmDown, ArmInfo, RunningArm, Runtime, ToolSession
from bench.core.protocol import QueryResult
from bench.core.transcript import ToolCall, ToolResult
from bench.runs.effort import tool_calls
from bench.runs.folder import RunFolder
from bench.runs.records import Episode, StartedArm
from bench.scoring.replies import Match, compare_replies, compare_results, same_error
from bench.settings import Settings
from bench.suites.base import Suite

SCHEMA = "the schema in the prompt"
SUBMITTED = "the submitted query"
_STOPPED = re.compile(r"Stopped: the call|The call passed the time limit")
_CLOCK_OR_CHANCE = re.compile(
    r"\b(?:now|utcnow|today|clock_timestamp|perf_counter|time\.time|rand|uuid\w*|gen_random_uuid)\(|\brandom[.(]"
    r"|\b(?:current_(?:date|time|timestamp)|tablesample|using\s+sample|explain\s+\(?analy[sz]e)\b|\.sample\(",
    re.IGNORECASE,
)
_LISTS_A_FOLDER = re.compile(r"\b(?:listdir|scandir|iterdir|walk|[ir]?glob)\(")
_FURTHER_REPLAYS = 8
"""Two rows that tie fall either way like a coin, so one further replay would miss half of such calls."""


@dataclass(frozen=True)
class Resent:
    """Something that an episode asked of its arm, with the recorded reply and today's."""

    place: str
    call: ToolCall | None
    """None for `SCHEMA` and `SUBMITTED`, which the kit asks for itself."""
    old: ToolResult
    new: ToolResult
    match: Match

    @property
    def differs(self) -> bool:
        return self.match == "different" or self.old.is_error != self.new.is_error

    @property
    def stopped(self) -> bool:
        """By a limit on time or memory, then or now."""
        return any(each.is_error and _STOPPED.search(each.text) for each in (self.old, self.new))

    @property
    def unsteady(self) -> bool:
        """It reads the clock or draws at random."""
        return self._asks(_CLOCK_OR_CHANCE)

    @property
    def relisted(self) -> bool:
        """It lists a folder, and got the same words in another order."""
        old, new = (Counter(re.findall(r"[\w.-]+", each.text)) for each in (self.old, self.new))
        return self._asks(_LISTS_A_FOLDER) and old == new

    def _asks(self, pattern: re.Pattern[str]) -> bool:
        arguments = self.call.arguments if self.call else None
        values = arguments.values() if isinstance(arguments, dict) else ()
        return any(pattern.search(str(value)) for value in values)


async def send_again(run: RunFolder, episode: Episode, session: ToolSession, arm: ArmInfo) -> list[Resent]:
    """In the recorded order, up to the first that the arm does not survive."""
    manifest, transcript, sent = run.manifest, episode.transcript, []
    place, call, old = SCHEMA, None, ToolResult(call_id="", text=transcript.prompt)
    try:
        briefing = await brief(run.tasks[episode.measures.task_id], arm, session, manifest.mode, manifest.max_turns)
        if manifest.mode == "query":
            new = ToolResult(call_id="", text=briefing.prompt)
            sent.append(Resent(place, None, old, new, "same" if old == new else "different"))
        offered = [tool.name for tool in briefing.tools]
        for number, call, old in tool_calls(transcript):
            place = f"turn {number}, {call.name}"
            new = await call_tool(call, session, offered)
            sent.append(Resent(place, call, old, new, _compare(call, old, new, arm)))
        if episode.answer and (query := episode.answer.query) and (recorded := transcript.query_result):
            place, call, old = SUBMITTED, None, _as_reply(recorded)
            result = await session.fetch(query)
            sent.append(
                Resent(place, None, old, _as_reply(result), compare_results(recorded, result, query, arm.engine))
            )
    except ArmDown as error:
        sent.append(Resent(place, call, old, ToolResult(call_id="", text=str(error), is_error=True), "different"))
    return sent


class Tries:
    """An episode's calls, sent to an arm as many times as it takes to judge them."""

    def __init__(self, run: RunFolder, episode: Episode, arm: RunningArm) -> None:
        self._run, self._episode, self._arm = run, episode, arm
        self._made: list[list[Resent]] = []

    async def sent(self, number: int = 0) -> list[Resent]:
        while len(self._made) <= number:
            async with self._arm.episode() as session:
                self._made.append(await send_again(self._run, self._episode, session, self._arm.info))
        return self._made[number]

    async def why_unrepeatable(self, at: int) -> str | None:
        """Of a call of the first try. An interpreter keeps its variables, so there the earlier calls count too."""
        sent = await self.sent()
        first = sent[at]
        if not (call := first.call):
            return None
        causes = sent[: at + 1] if call.name == "run_python" else [first]
        if any(each.stopped for each in causes):
            return "a limit on time or memory"
        if first.relisted:
            return "a folder listed in another order"
        if any(each.unsteady for each in causes):
            return "a clock or a random draw"
        for number in range(1, 1 + _FURTHER_REPLAYS):
            for again in (await self.sent(number))[at : at + 1]:  # It may not have got as far.
                alike = again.new.is_error == first.new.is_error
                if alike and _compare(call, first.new, again.new, self._arm.info) == "different":
                    return "the engine's reply varies"
        return None


def open_as_recorded(
    arm: Arm, started: StartedArm, suite: Suite, settings: Settings, runtime: Runtime
) -> AbstractAsyncContextManager[RunningArm]:
    """With the switches and limits under which `started` ran."""
    limits = started.info.limits
    settings = settings.model_copy(
        update={"call_seconds": limits.call_seconds, "call_memory_mb": limits.call_memory_mb}
    )
    return open_arm(arm, started.variant.without, suite.dataset, settings, runtime)


def _compare(call: ToolCall, old: ToolResult, new: ToolResult, arm: ArmInfo) -> Match:
    sql = _sql(call, arm)
    if sql is not None and old.is_error and new.is_error:
        return "same" if same_error(old.text, new.text, arm.engine) else "different"
    return compare_replies(old.text, new.text, sql, arm.engine)


def _sql(call: ToolCall, arm: ArmInfo) -> str | None:
    if arm.sql_tool and call.name == arm.sql_tool[0] and isinstance(call.arguments, dict):
        return str(call.arguments.get(arm.sql_tool[1]))
    return None


def _as_reply(result: QueryResult) -> ToolResult:
    rows = "\n".join(",".join(map(str, row)) for row in (result.columns, *result.rows))
    return ToolResult(call_id="", text=result.error or rows, is_error=result.error is not None)
