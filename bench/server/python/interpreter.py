"""The process that runs an agent's code, cell by cell."""

import ast
import io
import linecache
import os
import sys
import traceback
from contextlib import suppress
from itertools import count
from types import ModuleType
from typing import Any

from bench.server.confine import DUMPABLE, confine, prctl
from bench.server.processes import Channel, be_first_to_go
from bench.server.python.messages import Setup

_CELL = "<call "


class _Output(io.TextIOWrapper):
    def close(self) -> None:
        """Stays open, or one call's `with sys.stdout` would silence all later ones."""


def interpret(setup: Setup, supervisor: Channel, printing: int) -> None:
    """After each cell, sends one byte: "0" if it ran to its end. The supervisor trusts nothing more from here."""
    os.setsid()
    prctl(DUMPABLE, 1)
    be_first_to_go()
    setup.work.mkdir(parents=True, exist_ok=True)
    os.chdir(setup.work)
    confine([setup.data], [setup.work, *setup.sweep])
    for standard in (1, 2):
        os.dup2(printing, standard)
    os.close(printing)
    # One stream for both keeps their lines in the order they were printed.
    stream = _Output(io.BufferedWriter(io.FileIO(1, "w")), "utf-8", "backslashreplace", line_buffering=True)
    sys.stdout = sys.stderr = stream
    sys.argv = [""]
    sys.path.insert(0, "")
    main = sys.modules["__main__"] = ModuleType("__main__")
    own_pid = os.getpid()
    for number in count(1):
        finished = _run_cell(supervisor.receive(), f"{_CELL}{number}>", vars(main), stream)
        with suppress(OSError, ValueError):
            stream.flush()
        if os.getpid() != own_pid:
            return  # The code forked, and this is the copy.
        os.write(supervisor.writing, b"0" if finished else b"1")


def _run_cell(code: str, name: str, namespace: dict[str, Any], stream: io.TextIOWrapper) -> bool:
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    try:
        cell = ast.parse(code, name)
        last = cell.body.pop() if cell.body and isinstance(cell.body[-1], ast.Expr) else None
        exec(compile(cell, name, "exec"), namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), name, "eval"), namespace)
            if value is not None:
                print(repr(value), file=stream)
    except BaseException as error:
        if isinstance(error, SystemExit) and error.code in (None, 0):
            return True
        print(_report(error), end="", file=stream)
        return False
    return True


def _report(error: BaseException) -> str:
    """The traceback through the agent's own code. Libraries' frames would cost tokens and show host paths."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith(_CELL)]
    return "".join(report.format(chain=False))
