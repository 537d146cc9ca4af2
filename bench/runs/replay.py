"""Running a run's recorded tool calls again in fresh arms, and comparing the replies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

import anyio

from bench.agents.loop import brief, call_tool
from bench.arms.definitions import Arm, recorded_arm
from bench.arms.launch import choose_runtime, open_arm
from bench.core.arm import ArmDown, ArmInfo, RunningArm, Runtime, ToolSession
from bench.core.progress import progress
from bench.core.protocol import QueryResult
from bench.core.transcript import ToolCall, ToolResult
from bench.runs.effort import tool_calls
from bench.runs.folder import RunFolder
from bench.runs.plan import change_differences, other_version, tool_differences
from bench.runs.records import Episode, StartedArm
from bench.runs.signals import run_until_signalled
from bench.scoring.replies import Match, compare_replies, compare_results, same_error
from bench.settings import Settings
from bench.suites.base import Suite

SCHEMA = "the schema in the prompt"
SUBMITTED = "the submitted query"
_OTHER_SCHEMA = f"{SCHEMA} is not the arm's"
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


def open_as_recorded(
    arm: Arm, started: StartedArm, suite: Suite, settings: Settings, runtime: Runtime
) -> AbstractAsyncContextManager[RunningArm]:
    """With the switches and limits under which `started` ran."""
    limits = started.info.limits
    settings = settings.model_copy(
        update={"call_seconds": limits.call_seconds, "call_memory_mb": limits.call_memory_mb}
    )
    return open_arm(arm, started.variant.without, suite.dataset, settings, runtime)


@dataclass
class Replay:
    run: RunFolder
    suite: Suite
    settings: Settings
    arm_files: Sequence[str] = ()
    matches: Counter[Match] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    excuse: bool = False
    """Whether a call that cannot repeat is counted apart, in `excused`, and is no problem."""
    excused: Counter[str] = field(default_factory=Counter)

    def find_problems(self) -> list[str]:
        run_until_signalled(self.check)
        return sorted(self.problems)

    async def check(self) -> None:
        starts = [started for variant in self.run.manifest.variants if (started := self.run.manifest.started(variant))]
        arms = [recorded_arm(started.variant.arm, started.info, self.arm_files) for started in starts]
        # Anyone can write a run folder, so its Python runs only in a container, whatever agent it names.
        runtimes = [choose_runtime(arm, self.settings, trusted=False) for arm in arms]
        for started, arm, runtime in zip(starts, arms, runtimes, strict=True):
            variant = started.variant
            async with open_as_recorded(arm, started, self.suite, self.settings, runtime) as running:
                old, new = started.info, running.info
                if changed := change_differences(old.changes, new.changes) + tool_differences(old, new):
                    self.problems.append(f"{variant.label}: not as recorded: {', '.join(changed)}.{self._advice}")
                    continue
                queue = (each for each in self.run.episodes() if each.measures.variant == variant)
                with progress(f"Replaying {variant.label}", sum(1 for _ in self.run.manifest.planned(variant))) as step:
                    async with anyio.create_task_group() as workers:
                        for _ in range(self.settings.jobs):
                            workers.start_soon(self._work, running, queue, step)

    async def _work(self, arm: RunningArm, queue: Iterator[Episode], step: Callable[[int], None]) -> None:
        for episode in queue:
            fault = await self._first_fault(episode, arm)
            if fault:
                self.problems.append(f"{episode.measures.key}: {fault}.{self._advice}")
            step(1)

    async def _first_fault(self, episode: Episode, arm: RunningArm) -> str | None:
        async def send() -> list[Resent]:
            async with arm.episode() as session:
                return await send_again(self.run, episode, session, arm.info)

        further: list[list[Resent]] = []

        async def varies(at: int) -> bool:
            for number in range(_FURTHER_REPLAYS):
                if number == len(further):
                    further.append(await send())
                if _varies(sent[at], further[number][at : at + 1], arm.info):
                    return True
            return False

        sent = await send()
        for at, each in enumerate(sent):
            if each.differs and each.call and self.excuse:
                if not (why := _why_unrepeatable(sent[: at + 1])):
                    why = "the engine's reply varies" if await varies(at) else None
                if why:
                    self.excused[why] += 1
                    continue
            if each.call or each.place == SUBMITTED:
                self.matches[each.match] += 1
            if each.differs and each.call:
                return f"{each.place}: recorded {each.old.text[:120]!r}, now {each.new.text[:120]!r}"
            if each.differs:
                return f"{each.place} now gives another result" if each.place == SUBMITTED else _OTHER_SCHEMA
        return None

    @property
    def _advice(self) -> str:
        return other_version(self.run.manifest, "replay")

    @property
    def summary(self) -> str:
        undecided = self.matches["undecided"]
        caveat = f" ({undecided:,} gave other rows under a limit with no settled order)" if undecided else ""
        reasons = "; ".join(f"{why}: {count:,}" for why, count in sorted(self.excused.items()))
        apart = f", and {self.excused.total():,} more that cannot repeat ({reasons})" if reasons else ""
        return f"{self.matches.total():,} tool calls replayed{caveat}{apart}"


def _why_unrepeatable(sent: Sequence[Resent]) -> str | None:
    """Of the last call. An interpreter keeps its variables, so there the earlier calls count too."""
    last = sent[-1]
    causes = sent if last.call and last.call.name == "run_python" else [last]
    if any(each.stopped for each in causes):
        return "a limit on time or memory"
    if last.relisted:
        return "a folder listed in another order"
    return "a clock or a random draw" if any(each.unsteady for each in causes) else None


def _varies(first: Resent, second: Sequence[Resent], arm: ArmInfo) -> bool:
    """Whether a further replay, if it got as far, disagrees with the first."""
    return any(_compare(first.call, first.new, each.new, arm) == "different" for each in second)


def _compare(call: ToolCall | None, old: ToolResult, new: ToolResult, arm: ArmInfo) -> Match:
    sql = _sql(call, arm) if call else None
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
