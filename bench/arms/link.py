"""One live MCP server: started, watched and taken down by a task of its own."""

import json
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager, asynccontextmanager
from typing import Any, TextIO, TypeVar

import anyio
import httpx2
from anyio.abc import TaskStatus
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client import MCPMessage, SendNext, Transport
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    PARSE_ERROR,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    RequestParamsMeta,
    TextContent,
    TextResourceContents,
    Tool,
)
from pydantic import JsonValue, ValidationError

from bench.arms.deployment import Deployment
from bench.arms.processes import Launcher
from bench.core.arm import ArmDown, ToolReply, ToolSpec
from bench.core.errors import BenchError, first_cause
from bench.core.protocol import ACTED_META, FEATURES
from bench.core.userfiles import explain

START_SECONDS = 300
"""Long, since an engine may first copy its store."""
HANG_GRACE_SECONDS = 30
_MOST_PAGES = 200
_SERVER_FAULTS = (INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR, 0)
"""Error codes that do not blame a call's arguments. The Python SDK answers an uncaught exception with 0."""

Result = TypeVar("Result")

# The client logs a traceback for each stray line that a server prints. What matters reaches the user as an error.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


async def in_thread(work: Callable[[], Result]) -> Result:
    """Blocking work that Ctrl-C does not wait for. The lease ends whatever it had started."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)


@asynccontextmanager
async def entered(manager: AbstractContextManager[Result]) -> AsyncIterator[Result]:
    """A blocking context manager, entered and left in a thread. Neither step is cut short."""
    with anyio.CancelScope(shield=True):
        value = await anyio.to_thread.run_sync(manager.__enter__)
    try:
        yield value
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(manager.__exit__, None, None, None)


def reply_of(result: CallToolResult) -> ToolReply:
    """A result that comes both as text and as `structuredContent` is given once, as its text."""
    texts = [_text_of(part) for part in result.content]
    parts = [
        f"[{part.type} left out]" if text is None else text for part, text in zip(result.content, texts, strict=True)
    ]
    if result.structured_content is not None and not any(text and text.strip() for text in texts):
        parts = [
            json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":")),
            *filter(str.strip, parts),
        ]
    said = (result.meta or {}).get(ACTED_META)
    acted = tuple(feature for feature in FEATURES if feature in said) if isinstance(said, list) else ()
    return ToolReply("\n".join(parts), bool(result.is_error), acted)


def _text_of(part: ContentBlock) -> str | None:
    content = part.resource if isinstance(part, EmbeddedResource) else part
    return content.text if isinstance(content, TextContent | TextResourceContents) else None


async def _allow_no_content(message: MCPMessage[Any], send: SendNext) -> dict[str, Any]:
    """MCP requires `content`, but some servers leave it out of a structured result or an error."""
    result = await send(message)
    if result.get("content") is None and ("structuredContent" in result or result.get("isError")):
        return {**result, "content": []}
    return result


async def listed_tools(client: Client) -> tuple[ToolSpec, ...]:
    """Those of every page, each once."""
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            return tuple(
                ToolSpec(name=name, description=t.description or "", input_schema=t.input_schema)
                for name, t in tools.items()
            )
    raise BenchError(f"its list of tools has not ended after {_MOST_PAGES} pages")


class Link:
    instructions: str
    tools: tuple[ToolSpec, ...]
    versions: dict[str, str]
    _client: Client
    _launcher: Launcher

    def __init__(self, name: str, deployment: Deployment, call_seconds: float) -> None:
        self._name = name
        self._deployment = deployment
        # A call may rightly wait long for a worker, but then other calls are being answered.
        # So it is silence, not the age of a call, that shows a server to be hung.
        self._patience = 2 * call_seconds + HANG_GRACE_SECONDS
        self._waiting = 0
        self._heard = 0.0
        self._stray_lines = 0
        self._refusals: list[str] = []
        self._secrets = deployment.secrets
        self._closed = anyio.Event()
        self._fate: str | None = None

    @property
    def alive(self) -> bool:
        return not self._closed.is_set()

    def close(self) -> None:
        self._closed.set()

    async def run(self, first: Callable[[Launcher], None] | None, *, task_status: TaskStatus[None]) -> None:
        """Serve until closed or hung. `first` runs in the server's place before it starts."""
        async with entered(self._deployment.place()) as launcher:
            self._launcher = launcher
            if first:
                await in_thread(lambda: first(launcher))
            try:
                await self._serve(task_status)
            except Exception as error:
                if not self._heard:
                    raise BenchError(
                        f"{self._name} did not start: {self._last_words() or self._cause(error)}"
                    ) from None
                self._fate = f"broke its connection ({self._cause(error)})"
            finally:
                self.close()
            if not self._heard:
                raise BenchError(f"{self._name} did not start in {START_SECONDS} s. {self._last_words()}".strip())

    async def _serve(self, task_status: TaskStatus[None]) -> None:
        with self._launcher.log.open("w") as log, anyio.move_on_after(START_SECONDS) as starting:
            # To validate results, the client would list the tools anew for each call of an unlisted one.
            async with Client(
                self._transport(log),
                validate_tool_results=False,
                cache=None,
                message_handler=self._notice,
                middleware=[_allow_no_content],
            ) as self._client:
                self._refusals.clear()  # An older server may refuse the client's first try at a greeting.
                named, tools = self._client.server_info, await listed_tools(self._client)
                self.instructions = self._secrets.hide_within(self._client.instructions or "")
                self.versions = self._secrets.hide_within({named.name: named.version} if named else {})
                self.tools = tuple(ToolSpec(**self._secrets.hide_within(tool.model_dump())) for tool in tools)
                starting.deadline = float("inf")
                self._heard = anyio.current_time()
                task_status.started()
                await self._watch()

    def _transport(self, log: TextIO) -> Transport:
        if endpoint := self._deployment.endpoint:
            return endpoint.connect(self._refusals.append)
        program, *arguments = self._launcher.argv(self._deployment.serve)
        env, folder = dict(self._launcher.env), self._launcher.folder
        return stdio_client(StdioServerParameters(command=program, args=arguments, env=env, cwd=folder), log)

    def _last_words(self) -> str:
        return self._secrets.hide_pieces(self._launcher.last_words())

    def _cause(self, error: BaseException) -> str:
        cause = first_cause(error)
        if isinstance(cause, MCPError) and self._refusals:
            return f"its server answered {self._refusals[-1]}"
        words = self._secrets.hide_pieces(str(cause) or type(cause).__name__)
        return f"no answer from its url: {words}" if isinstance(cause, httpx2.RequestError) else words

    async def _notice(self, message: object) -> None:
        self._stray_lines += isinstance(message, Exception)

    async def _watch(self) -> None:
        while self.alive:
            silence = anyio.current_time() - self._heard if self._waiting else 0
            if silence >= self._patience:
                self._fate = f"gave no answer for {self._patience:g} s"
                self.close()
            with anyio.move_on_after(self._patience - silence):
                await self._closed.wait()

    async def call(
        self,
        name: str,
        arguments: Mapping[str, JsonValue],
        meta: RequestParamsMeta | None = None,
        seconds: float | None = None,
    ) -> ToolReply:
        """Raises `TimeoutError` after `seconds`, and `ArmDown` once the server is dead, hung or broken."""
        if not self.alive:
            raise self._down()
        if not self._waiting:
            self._heard = anyio.current_time()
        self._waiting += 1
        stray_lines, refusals = self._stray_lines, len(self._refusals)
        try:
            reply = reply_of(await self._client.call_tool(name, dict(arguments), seconds, meta=meta))
        except ConnectionClosedError:
            raise self._down() from None
        except RequestTimeoutError:
            if self._stray_lines > stray_lines:
                raise self._down("answered a call with text that is not MCP") from None
            raise TimeoutError from None
        except MCPError as error:
            if len(self._refusals) > refusals:
                raise self._down(f"answered {self._refusals[-1]}") from None
            # The kit's servers exit when they break, so only another's is judged by its error codes.
            if error.code in _SERVER_FAULTS and not self._deployment.check:
                raise self._down(
                    f"failed with protocol error {error.code}: {self._secrets.hide_pieces(str(error))[:300]}"
                ) from None
            reply = ToolReply(str(error), is_error=True)
        except (ValidationError, RuntimeError) as error:
            problem = explain(error) if isinstance(error, ValidationError) else str(error)
            raise self._down(f"sent an invalid result: {self._secrets.hide_pieces(problem)[:300]}") from None
        finally:
            self._waiting -= 1
        self._heard = anyio.current_time()
        return ToolReply(self._secrets.hide(reply.text, data=not reply.is_error), reply.is_error, reply.acted)

    def _down(self, fate: str | None = None) -> ArmDown:
        self._fate = self._fate or fate
        if not self._fate:
            words = self._last_words() if self.alive else ""
            self._fate = f"stopped: {words}" if words else "stopped"
        self.close()
        return ArmDown(f"{self._name} {self._fate}")
