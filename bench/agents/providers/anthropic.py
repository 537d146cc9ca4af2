"""A model behind the Messages API."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from pydantic import JsonValue

from bench.agents.base import Briefing
from bench.agents.faults import Fault
from bench.agents.messages import Incoming, conversation
from bench.agents.meter import Meter
from bench.agents.provider import Option, Provider
from bench.core.transcript import Reply, Turn

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex

_CACHE = {"type": "ephemeral"}
_THINKING = {"type": "adaptive", "display": "summarized"}


class Model(Provider):
    name = "anthropic"
    api = "Messages"
    options = (
        Option("automatic_caching", "cache_control"),
        Option("cache_control", "cache_control|prompt caching"),
        Option("thinking", "thinking|adaptive", shapes_replies=True),
        Option("effort", "effort|output_config", shapes_replies=True),
    )

    @cached_property
    def client(self) -> "AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex":
        import anthropic

        # Given no key, the SDK would look for the user's profile and send that to the other server.
        key = self.key or "none"
        return anthropic.AsyncAnthropic(
            api_key=key,
            base_url=(self.base_url or "https://api.anthropic.com").strip().rstrip("/").removesuffix("/v1"),
            # The SDK sends a bearer token, and many other servers read only this header.
            default_headers={"x-api-key": key} if self.base_url else None,
            **self.transport(),
        )

    def transport(self) -> dict[str, Any]:
        """The SDK's aiohttp client needs less of the driver's time than its default one."""
        import anthropic

        timeout = anthropic.Timeout(self.settings.request_seconds, connect=10)
        return {"max_retries": 0, "timeout": timeout, "http_client": anthropic.DefaultAioHttpClient()}

    async def __aenter__(self) -> Self:
        await self.client.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.client.close()

    def recorded(self) -> dict[str, JsonValue]:
        return super().recorded() | {"thinking": ", ".join(_THINKING.values()) if self.sends("thinking") else "none"}

    def body(self, briefing: Briefing, turns: Sequence[Turn]) -> dict[str, Any]:
        system: dict[str, Any] = {"type": "text", "text": briefing.system}
        messages = conversation(briefing.prompt, turns)
        body: dict[str, Any] = {
            "model": self.settings.model,
            "max_tokens": self.settings.max_tokens,
            "stream": True,
            "system": [system],
            "tools": [vars(tool) for tool in briefing.tools],
            "messages": messages,
        }
        if self.sends("cache_control"):
            # One cache entry ends after the system prompt and serves all episodes. The other follows the conversation.
            system["cache_control"] = _CACHE
            if self.sends("automatic_caching"):
                body["cache_control"] = _CACHE
            elif turns and turns[-1].results:
                messages[-1]["content"][-1]["cache_control"] = _CACHE
        if self.sends("thinking"):
            body["thinking"] = _THINKING
        if self.sends("effort"):
            body["output_config"] = {"effort": self.settings.effort}
        return body

    async def request(self, briefing: Briefing, turns: Sequence[Turn], meter: Meter) -> Reply:
        import anthropic

        incoming, streaming = Incoming(meter), False
        try:
            # Blocks are stored and sent back as they came, so the SDK's typed copies of them would be wasted work.
            async with await self.client.post(
                "/v1/messages",
                body=self.with_extra(self.body(briefing, turns)),
                cast_to=object,
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            ) as stream:
                if "event-stream" not in stream.response.headers.get("content-type", ""):
                    return incoming.whole((await stream.response.aread()).decode("utf-8-sig", errors="replace"))
                streaming = True
                async for event in stream.raw_events(stream.response):
                    incoming.add(event.event, event.data)
        except anthropic.APIStatusError as error:
            raise Fault(error.message, error.status_code, error.response.headers) from None
        except anthropic.APIConnectionError as error:
            if streaming:
                meter.count()  # Events that came just before a connection broke can be lost with it.
            if not incoming.ended:
                raise Fault(f"{error} {error.__cause__!r}") from None
        return incoming.reply()
