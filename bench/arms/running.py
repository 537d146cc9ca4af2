"""A started arm: which server an episode talks to, and what happens when one dies."""

import itertools
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import cast

import anyio
from anyio.abc import TaskGroup
from mcp_types import RequestParamsMeta
from pydantic import JsonValue
from pydantic_core import from_json, to_json

from bench.arms.deployment import Deployment
from bench.arms.link import Link
from bench.arms.processes import Launcher
from bench.core.arm import ArmDown, ArmInfo, ToolReply
from bench.core.errors import BenchError
from bench.core.protocol import END_EPISODE, EPISODE_META, FETCH, SCHEMA, QueryResult


class Servers:
    """An arm's live servers. The pool grows only when more episodes are open than it can take."""

    def __init__(self, name: str, deployment: Deployment, call_seconds: float, tasks: TaskGroup) -> None:
        self.sharing = deployment.sharing
        self._new_link = partial(Link, f"The arm {name}", deployment, call_seconds)
        self._tasks = tasks
        self._idle: list[Link] = []
        self._starting = anyio.Semaphore(1 if self.sharing == "shared" else os.cpu_count() or 1)

    async def start(self, first: Callable[[Launcher], None] | None = None) -> Link:
        link = self._new_link()
        try:
            await self._tasks.start(link.run, first)
        except BaseException:
            link.close()
            raise
        return link

    async def take(self) -> Link:
        """A live server. Unless servers are shared, it is the caller's alone until it is given back."""
        if link := self._ready():
            return link
        async with self._starting:
            if link := self._ready():
                return link
            try:
                link = await self.start()
            except (BenchError, OSError) as error:
                raise ArmDown(str(error)) from None
            if self.sharing == "shared":
                self.give_back(link)
            return link

    def give_back(self, link: Link) -> None:
        self._idle.append(link)

    def _ready(self) -> Link | None:
        while self._idle and not self._idle[-1].alive:
            self._idle.pop()
        if not self._idle:
            return None
        return self._idle[-1] if self.sharing == "shared" else self._idle.pop()


class Session:
    def __init__(self, servers: Servers, info: ArmInfo, episode: int) -> None:
        self._servers = servers
        self._info = info
        self._meta = cast(RequestParamsMeta, {EPISODE_META: str(episode)})
        self._own: Link | None = None
        self._used = False

    async def open(self) -> None:
        """Take a server now, so that its start is not counted as the agent's time. A call reports any failure."""
        with suppress(ArmDown):
            await self._link()

    async def close(self, finished: bool) -> None:
        """Hand the server on if nothing of this episode is left in it, and else discard it."""
        link, clean = self._own, not self._used
        if not link:
            return
        try:
            if self._used and finished and self._servers.sharing == "reset":
                with suppress(ArmDown):
                    clean = not (await link.call(END_EPISODE, {}, self._meta)).is_error
        finally:
            if clean:
                self._servers.give_back(link)
            else:
                link.close()

    async def call(self, name: str, arguments: Mapping[str, JsonValue]) -> ToolReply:
        if not any(tool.name == name for tool in self._info.tools):
            names = ", ".join(tool.name for tool in self._info.tools)
            return ToolReply(f"There is no tool named {name[:80]!r}. The tools are: {names}.", is_error=True)
        return await self._send(name, arguments)

    async def fetch(self, sql: str) -> QueryResult:
        reply = await self._send(FETCH, {"sql": sql})
        return QueryResult(error=reply.text) if reply.is_error else QueryResult.model_validate_json(reply.text)

    async def schema(self) -> str:
        reply = await self._send(SCHEMA, {})
        if reply.is_error:
            raise ArmDown(f"The arm did not describe its tables: {reply.text}")
        return reply.text

    async def _link(self) -> Link:
        link = self._own or await self._servers.take()
        if self._servers.sharing != "shared":
            self._own = link
        return link

    async def _send(self, name: str, arguments: Mapping[str, JsonValue]) -> ToolReply:
        try:
            # A message that cannot be written would break the connection, and one that cannot be read would get
            # no answer: half a surrogate pair, say, or deep nesting. That is the agent's error, not the arm's.
            from_json(to_json({"message": {"params": dict(arguments)}}))
        except ValueError as error:
            return ToolReply(f"The arguments cannot be sent as JSON: {error}", is_error=True)
        link = await self._link()
        self._used = True
        if self._info.declaration is None:
            return await link.call(name, arguments, self._meta)
        return await self._send_within_limits(link, self._info.renamed_tools.get(name, name), arguments)

    async def _send_within_limits(self, link: Link, name: str, arguments: Mapping[str, JsonValue]) -> ToolReply:
        """The kit's servers keep to the limits themselves. Another's server is held to them here."""
        limits = self._info.limits
        try:
            reply = await link.call(name, arguments, self._meta, limits.call_seconds)
        except TimeoutError:
            if self._own:  # Replacing the server is the only sure way to stop its work.
                self._own = None
                link.close()
            return ToolReply(f"The call passed the time limit of {limits.call_seconds:g} s.", is_error=True)
        pattern = (self._info.declaration or {}).get("error_pattern")
        if pattern and re.search(str(pattern), reply.text):
            reply = ToolReply(reply.text, is_error=True)
        if reply.is_error and not reply.text.strip():  # Providers reject an error with no text.
            reply = ToolReply("The tool failed, and gave no reason.", is_error=True)
        data = reply.text.encode()
        if len(data) <= limits.ceiling_bytes:
            return reply
        kept = data[: limits.ceiling_bytes].decode(errors="ignore")
        return ToolReply(f"{kept}\n\n[cut: first {limits.ceiling_bytes} of {len(data)} bytes]", reply.is_error)


class LiveArm:
    def __init__(self, servers: Servers, info: ArmInfo) -> None:
        self.info = info
        self._servers = servers
        self._episodes = itertools.count(1)

    @asynccontextmanager
    async def episode(self) -> AsyncIterator[Session]:
        session, finished = Session(self._servers, self.info, next(self._episodes)), False
        try:
            await session.open()
            yield session
            finished = True
        finally:
            await session.close(finished)
