"""A SQL engine behind a fixed pool of worker processes, which any number of episodes share."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from bench.core.catalog import Catalog
from bench.core.protocol import EngineName, Feature, Limits
from bench.server.acting import note
from bench.server.backend import SqlEngine, StoreError
from bench.server.store import open_engine
from bench.server.toolkit import QueryFailure, Rows
from bench.server.worker import Worker


class PooledDatabase:
    def __init__(self, engine: EngineName, catalog: Catalog, instructions: str, workers: list[Worker]) -> None:
        self.engine = engine
        self.catalog = catalog
        self.instructions = instructions
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()  # The last one used has the warmest caches.
        for worker in workers:
            self._idle.put_nowait(worker)

    async def query(self, sql: str, max_rows: int) -> Rows:
        worker = await self._idle.get()
        try:
            answer: tuple[Rows | QueryFailure | StoreError, set[Feature]] = await worker.ask((sql, max_rows))
        finally:
            self._idle.put_nowait(worker)
        reply, acted = answer
        if isinstance(reply, Exception):
            raise reply
        note(*acted)
        return reply


@asynccontextmanager
async def open_database(
    engine: EngineName,
    store: Path,
    limits: Limits,
    scratch: Path | None = None,
    settings: Mapping[str, str] | None = None,
) -> AsyncIterator[PooledDatabase]:
    async with AsyncExitStack() as stack:
        opened = stack.enter_context(open_engine(engine, store, limits, scratch, settings))
        if not isinstance(opened, SqlEngine):
            raise StoreError(f"{engine} takes no SQL")
        environment = {name: value for name, value in os.environ.items() if name.startswith(opened.environment)}
        setup = (engine, opened.store, opened.scratch, limits, opened.settings)
        workers = [Worker("bench.server.sql_worker", setup, limits, environment) for _ in range(limits.workers)]
        for worker in workers:
            stack.push_async_callback(worker.stop)
            await worker.start()
        yield PooledDatabase(engine, Catalog.read(store), opened.instructions(), workers)
