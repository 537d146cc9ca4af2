"""The one agent loop. It is never told which arm it runs in."""

import math
import time

from bench.agents import prompts
from bench.agents.base import AgentDown, Briefing, ContextOverflow, Conversation, too_small
from bench.agents.limits import refusal, short, within_limits
from bench.agents.submission import MalformedAnswer, read_submission, submit_tool
from bench.core.answer import Answer, AnswerForm
from bench.core.arm import ArmDown, ArmInfo, ToolSession
from bench.core.protocol import QueryResult
from bench.core.transcript import SUBMIT, Mode, Outcome, Stop, ToolCall, ToolResult, Transcript, Turn
from bench.scoring.task import Task

_FULL = "the model's context is full"
# A reply that stopped for one of these reasons may hold half a tool call, so none of it is run.
_ENDINGS: dict[str, tuple[Outcome, str]] = {
    Stop.OUTPUT_LIMIT: ("limit", "a reply reached the output token limit"),
    Stop.CONTEXT_FULL: ("limit", _FULL),
    Stop.DECLINED: ("no_answer", "the model declined to go on"),
}


async def brief(
    task: Task, arm: ArmInfo, session: ToolSession, mode: Mode, max_turns: int, own_prompt: str | None = None
) -> Briefing:
    system = prompts.system_prompt(mode, max_turns, arm.instructions, own_prompt, arm.language)
    submit = submit_tool(task.form, arm.language)
    if mode == "query":
        return Briefing(
            system, (submit,), prompts.WITH_SCHEMA.format(question=task.question, schema=await session.schema())
        )
    return Briefing(system, (*arm.tools, submit), task.question)


async def run_episode(
    agent: Conversation,
    session: ToolSession,
    briefing: Briefing,
    form: AnswerForm,
    max_turns: int,
    seconds: float = math.inf,
) -> Transcript:
    """After `seconds`, no request or tool call starts. One in flight has a limit of its own, and is not cut off."""
    turns: list[Turn] = []
    deadline = time.monotonic() + seconds

    def end(outcome: Outcome, detail: str = "", result: QueryResult | None = None) -> Transcript:
        return Transcript(
            prompt=briefing.prompt, turns=tuple(turns), outcome=outcome, detail=detail, query_result=result
        )

    try:
        while _taken(turns) < max_turns and time.monotonic() < deadline:
            reply = await agent.reply(briefing, turns)
            deadline += reply.retry_seconds  # A provider's trouble is not the agent's.
            reply = within_limits(reply, turns)
            if reply.stop_reason == Stop.CONTEXT_FULL and not reply.content and not _taken(turns):
                raise too_small(str(reply.stop_details or reply.stop_reason))
            if reply.stop_reason in _ENDINGS:
                turns.append(Turn(reply=reply, discarded=True))
                return end(*_ENDINGS[reply.stop_reason])
            if reply.stop_reason in (Stop.MALFORMED, Stop.BROKEN):
                turns.append(Turn(reply=reply, discarded=True))
            elif calls := reply.calls:
                results: list[ToolResult] = []
                try:
                    answer = await _run_calls(calls, session, briefing, form, results, deadline)
                finally:  # The reply was paid for, even if the arm died under its calls.
                    turns.append(Turn(reply=reply, results=tuple(results)))
                if answer is not None:
                    return end("answered", result=await session.fetch(answer.query) if answer.query else None)
            elif reply.stop_reason == Stop.PAUSED:
                turns.append(Turn(reply=reply))
            elif any(turn.follow_up for turn in turns):
                turns.append(Turn(reply=reply))
                return end("no_answer", "the agent stopped without submitting, even after a reminder")
            else:
                turns.append(Turn(reply=reply, follow_up=prompts.REMINDER))
    except ContextOverflow as error:
        if not _taken(turns):
            raise too_small(str(error)) from None
        return end("limit", f"{_FULL}: {error}" if str(error) else _FULL)
    except (AgentDown, ArmDown) as error:
        return end("infra_error", str(error))
    return end(
        "limit", f"no answer in {max_turns} turns" if time.monotonic() < deadline else f"no answer in {seconds:g} s"
    )


def _taken(turns: list[Turn]) -> int:
    return sum(turn.reply.stop_reason != Stop.BROKEN for turn in turns)


async def _run_calls(
    calls: list[ToolCall],
    session: ToolSession,
    briefing: Briefing,
    form: AnswerForm,
    results: list[ToolResult],
    deadline: float,
) -> Answer | None:
    """Run calls in order, adding to `results`, up to the first well-formed submission or the deadline."""
    offered = [tool.name for tool in briefing.tools]
    for call in calls:
        if call.name != SUBMIT and time.monotonic() >= deadline:
            break
        result, answer = await run_call(call, session, offered, form)
        results.append(result)
        if answer is not None:
            return answer
    return None


async def run_call(
    call: ToolCall, session: ToolSession, offered: list[str], form: AnswerForm
) -> tuple[ToolResult, Answer | None]:
    """The result of any call, and the answer if it submits a well-formed one."""
    if call.name != SUBMIT or refusal(call):
        return await call_tool(call, session, offered), None
    try:
        return ToolResult(call_id=call.id, text=prompts.ACCEPTED), read_submission(call.arguments, form)
    except MalformedAnswer as error:
        return ToolResult(call_id=call.id, text=str(error), is_error=True), None


async def call_tool(call: ToolCall, session: ToolSession, offered: list[str]) -> ToolResult:
    if text := refusal(call):
        return ToolResult(call_id=call.id, text=text, is_error=True)
    if call.name not in offered:
        text = prompts.UNKNOWN_TOOL.format(name=short(call.name), tools=", ".join(offered))
        return ToolResult(call_id=call.id, text=text, is_error=True)
    if not isinstance(call.arguments, dict):
        return ToolResult(call_id=call.id, text=prompts.NOT_AN_OBJECT, is_error=True)
    began = time.monotonic()
    reply = await session.call(call.name, call.arguments)
    seconds = round(time.monotonic() - began, 4)
    return ToolResult(call_id=call.id, text=reply.text, is_error=reply.is_error, seconds=seconds, acted=reply.acted)
