"""All that happened in one episode."""

from enum import StrEnum
from operator import not_
from typing import Literal

from pydantic import Field, JsonValue

from bench.core.blocks import Block, ToolUse, read_block
from bench.core.cost import Usage
from bench.core.frozen import Frozen
from bench.core.protocol import Feature, QueryResult

SUBMIT = "submit_answer"

Outcome = Literal["answered", "no_answer", "limit", "infra_error"]
Mode = Literal["agent", "query"]


class Stop(StrEnum):
    """Why a reply ended. The values are the words that a run stores, and a provider turns its own into them."""

    DONE = "end_turn"
    CALLS = "tool_use"
    PAUSED = "pause_turn"
    """The model will go on if it is asked again."""
    MALFORMED = "schema_enforcement_failed"
    """The server could not make a call fit its tool's schema."""
    BROKEN = "broken"
    """The request failed after it was billed. That is the provider's trouble, and costs the agent no turn."""
    OUTPUT_LIMIT = "max_tokens"
    CONTEXT_FULL = "model_context_window_exceeded"
    DECLINED = "refusal"


class ToolCall(Frozen):
    id: str
    name: str
    arguments: JsonValue


class Reply(Frozen):
    content: tuple[Block, ...]
    stop_reason: str
    """A `Stop`, or the server's own word for any other reason."""
    usage: Usage | None = None
    """None unless a model replied."""
    usage_estimated: bool = Field(False, exclude_if=not_)
    """The server never gave its final usage, so the size of the text stands in."""
    stop_details: JsonValue = Field(None, exclude_if=not_)
    """What the server said of a refusal or a failure."""
    dropped_options: tuple[str, ...] = Field((), exclude_if=not_)
    """Left out of the request, since the server had rejected them."""
    retry_seconds: float = Field(0, exclude=True)
    """Spent on failed requests, and on waiting between them. It is not stored."""

    @property
    def calls(self) -> list[ToolCall]:
        # A copy with other content is not validated, and may hold plain dicts.
        uses = (block for block in map(read_block, self.content) if isinstance(block, ToolUse))
        return [ToolCall(id=use.id, name=use.name, arguments=use.arguments) for use in uses]


class ToolResult(Frozen):
    call_id: str
    text: str
    is_error: bool = False
    seconds: float | None = Field(None, exclude_if=lambda seconds: seconds is None)
    """How long the arm took. None for a call that never reached it, and in runs that did not time their calls."""
    acted: tuple[Feature, ...] = Field((), exclude_if=not_)
    """Features that acted without showing in the text, by the arm's own account. The model is not told."""


class Turn(Frozen):
    reply: Reply
    results: tuple[ToolResult, ...] = ()
    """Of the calls that ran, in order. Those after an answer or the time limit, or in an unusable reply, have none."""
    follow_up: str | None = None
    """What the loop said next, such as the reminder to submit."""
    discarded: bool = False
    """The reply was unusable: paid for, but neither run nor sent back."""


class Transcript(Frozen):
    prompt: str
    """The first user message. The system prompt and the tools are in the manifest."""
    turns: tuple[Turn, ...]
    outcome: Outcome
    detail: str = ""
    """Which limit was hit, why there was no answer, or what broke."""
    query_result: QueryResult | None = None
