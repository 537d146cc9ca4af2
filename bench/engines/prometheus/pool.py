"""A server for each call that may run at once, so that one call can be stopped with no harm to another."""

import asyncio
import time
from collections.abc import Callable, Mapping

from bench.core.protocol import Limits
from bench.engines.prometheus.instance import GONE, Instance, Reply
from bench.server.processes import MEGABYTE, POLL_SECONDS, over_memory, over_time, resident_mb
from bench.server.toolkit import QueryFailure

_MOST_BYTES = 8 * MEGABYTE
"""Of Prometheus's JSON. That is more rows than any reply holds."""


class Pool:
    def __init__(self, start: Callable[[], Instance], limits: Limits) -> None:
        self._start, self._limits = start, limits
        self._turns = asyncio.Semaphore(limits.workers)
        self._idle = [start()]

    async def ask(self, endpoint: str, parameters: Mapping[str, str]) -> Reply:
        async with self._turns:
            instance = self._idle.pop() if self._idle else self._start()
            request: asyncio.Future[Reply] | None = None
            try:
                await asyncio.to_thread(instance.wait_until_ready)
                request = asyncio.ensure_future(asyncio.to_thread(instance.ask, endpoint, parameters, _MOST_BYTES))
                return await self._watch(instance, request)
            except GONE:
                request = None
                raise QueryFailure(
                    "Stopped: the call crashed its process, most likely by running out of memory."
                ) from None
            finally:
                # What one call left in memory must not count against the next.
                lean = resident_mb(instance.process.pid) < self._limits.call_memory_mb / 2
                if request and not request.cancel() and lean:
                    self._idle.append(instance)
                else:
                    instance.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _watch(self, instance: Instance, request: asyncio.Future[Reply]) -> Reply:
        began = time.monotonic()
        while not (await asyncio.wait([request], timeout=POLL_SECONDS))[0]:
            if resident_mb(instance.process.pid) > self._limits.call_memory_mb:
                raise QueryFailure(over_memory(self._limits))
            if time.monotonic() - began > self._limits.call_seconds:
                raise QueryFailure(over_time(self._limits))
        return request.result()
