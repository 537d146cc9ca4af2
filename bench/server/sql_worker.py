"""The process that runs queries. The server kills it when one passes a limit."""

import os
import resource
import sys
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import islice

from bench.server.acting import watching
from bench.server.backend import Execute, SqlEngine, StoreError
from bench.server.formatting import beyond_float, format_value
from bench.server.processes import MEGABYTE, Channel, be_first_to_go, over_memory
from bench.server.store import engine_class
from bench.server.toolkit import QueryFailure, Rows

RESULT_BYTES = 64 * MEGABYTE
"""About the most that one result may take up in the server, whatever its row count."""
_CELL_BYTES = 32
_SMALL = (type(None), bool, int, float, date, timedelta)


class Runner:
    def __init__(self, engine: SqlEngine, execute: Execute) -> None:
        self._limits, self._execute = engine.limits, execute
        self._store = str(engine.store).lstrip("/")

    def run(self, sql: str, max_rows: int) -> Rows | QueryFailure | StoreError:
        try:
            return self._rows(sql, max_rows)
        except MemoryError:
            return QueryFailure(over_memory(self._limits))
        except StoreError as error:
            return error
        except Exception as error:
            return QueryFailure(self._text(str(error) or type(error).__name__))

    def _rows(self, sql: str, max_rows: int) -> Rows:
        rows: list[tuple[object, ...]] = []
        size = 0
        with closing(self._execute(sql, max_rows + 1)) as result:
            columns = tuple(map(self._text, next(result)))
            for row in islice(result, max_rows + 1):
                if len(rows) == max_rows or size > RESULT_BYTES:
                    return Rows(columns, rows, more=True)
                rows.append(tuple(map(self._cell, row)))
                size += sum(_size(cell) for cell in rows[-1])
        return Rows(columns, rows)

    def _cell(self, value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value
        if isinstance(value, _SMALL):
            return value
        if (
            isinstance(value, Decimal | list | dict)
            and not beyond_float(value)
            and _size(value) <= self._limits.ceiling_bytes
        ):
            return value
        return self._text(format_value(value))

    def _text(self, text: str) -> str:
        """Left a little too long for any reply, so that the formatter states the cut. Host paths stay out."""
        return text.replace(self._store, "store")[: self._limits.ceiling_bytes + 1]


class _NoPandas:
    """Where pandas is installed, engines load it and return its types, which costs time and memory for nothing."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("No module named 'pandas'", name=name)


def _size(value: object) -> int:
    return _CELL_BYTES if isinstance(value, (*_SMALL, Decimal)) else _CELL_BYTES + len(format_value(value))


def _exit_with(parent: int) -> None:
    """A runaway query must not outlive a server that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    channel = Channel.from_stdio()
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    be_first_to_go()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.meta_path.insert(0, _NoPandas())
    with suppress(EOFError, BrokenPipeError):
        name, *setup = channel.receive()
        engine = engine_class(name)(*setup)
        assert isinstance(engine, SqlEngine)
        runner = Runner(engine, engine.connect())
        channel.send("ready")
        while True:
            with watching() as acted:
                channel.send((runner.run(*channel.receive()), acted))


if __name__ == "__main__":
    main()
