"""The warm parent, and the supervisor that it forks for each episode."""

import gc
import importlib
import os
import resource
import select
import signal
import subprocess
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.server.confine import CHILD_SUBREAPER, DUMPABLE, prctl
from bench.server.processes import (
    MEGABYTE,
    POLL_SECONDS,
    Channel,
    descendants,
    kill_descendants,
    over_memory,
    over_time,
    resident_mb,
)
from bench.server.python.interpreter import interpret
from bench.server.python.messages import Outcome, Setup

OUTPUT_MB = 16
"""A call that prints more is taken for a runaway."""
WARM_MODULES = ("numpy", "pandas", "pyarrow.compute", "pyarrow.csv")


class Interpreter:
    """The supervisor's end of one interpreter process."""

    def __init__(self, setup: Setup, server: Channel) -> None:
        self._limits, self._server = setup.limits, server
        self._output, printing = os.pipe()
        requests, verdicts = os.pipe(), os.pipe()
        self._requests = Channel(verdicts[0], requests[1])
        far_end = Channel(requests[0], verdicts[1])

        def become_interpreter() -> None:
            server.close()
            self._close_pipes()
            interpret(setup, far_end, printing)

        self._pid = _fork(become_interpreter)
        far_end.close()
        os.close(printing)
        os.set_blocking(self._output, False)

    def run(self, code: str) -> Outcome:
        output = bytearray()
        began = looked = time.monotonic()
        with suppress(BrokenPipeError):
            self._requests.send(code)
        watched = [self._requests.reading, self._server.reading, self._output]
        while True:
            ready, _, _ = select.select(watched, [], [], POLL_SECONDS)
            if self._server.reading in ready:
                raise EOFError  # The server sends nothing during a call, so it is gone.
            with suppress(BlockingIOError):
                output += (more := os.read(self._output, MEGABYTE))
                if not more:
                    watched = watched[:2]
            stopped = None
            if self._requests.reading in ready:
                if verdict := os.read(self._requests.reading, 1):
                    return Outcome(bytes(output), failed=verdict != b"0")
                stopped = _ENDED
            elif len(output) > OUTPUT_MB * MEGABYTE:
                stopped = f"Stopped: the call printed more than {OUTPUT_MB} MB."
            elif time.monotonic() - looked >= POLL_SECONDS:
                looked = time.monotonic()
                stopped = self._breach(looked - began)
            if stopped:
                return Outcome(bytes(output), failed=True, stopped=stopped)

    def stop(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        _kill_children()
        self._close_pipes()

    def _breach(self, seconds: float) -> str | None:
        family = [process.pid for process in descendants(os.getpid())]
        if self._pid not in family:
            return _ENDED
        if resident_mb(*family) > self._limits.call_memory_mb:
            return over_memory(self._limits)
        return over_time(self._limits) if seconds > self._limits.call_seconds else None

    def _close_pipes(self) -> None:
        self._requests.close()
        os.close(self._output)


_ENDED = "Stopped: the interpreter exited or crashed."


def supervise(setup: Setup, server: Channel) -> None:
    """Serve one episode. The interpreter is forked ahead of its first call."""
    prctl(CHILD_SUBREAPER, 1)  # Daemons stay among this process's descendants, to be measured and killed.
    interpreter = Interpreter(setup, server)
    while (code := server.receive()) is not None:
        outcome = interpreter.run(code)
        if outcome.stopped:
            interpreter.stop()
            interpreter = Interpreter(setup, server)
        server.send(outcome)
    interpreter.stop()
    _clear_files(setup)
    server.send(None)


def _fork(work: Callable[[], None]) -> int:
    """The child's exit status is zero only if `work` returns."""
    if pid := os.fork():
        return pid
    status = 1
    try:
        work()
        status = 0
    except (EOFError, BrokenPipeError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _kill_children() -> None:
    kill_descendants(os.getpid())
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _clear_files(setup: Setup) -> None:
    """With chmod and rm, which cope with any depth and with folders that the agent locked."""
    doomed: list[Path] = [entry for folder in setup.sweep if folder.is_dir() for entry in folder.iterdir()]
    doomed.append(setup.work)
    if folders := [path for path in doomed if path.is_dir() and not path.is_symlink()]:
        _run_on(folders, "chmod", "-R", "u+rwx")
    _run_on(doomed, "rm", "-rf")
    setup.work.mkdir(parents=True)


def _run_on(paths: list[Path], *command: str) -> None:
    subprocess.run(["xargs", "-0", *command], input=b"\0".join(map(os.fsencode, paths)), capture_output=True)


def main() -> None:
    server = Channel.from_stdio()
    prctl(CHILD_SUBREAPER, 1)
    prctl(DUMPABLE, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for module in WARM_MODULES:
        importlib.import_module(module)
    gc.freeze()  # Or each fork's first collection would copy every page.
    with suppress(EOFError, BrokenPipeError):
        setup: Setup = server.receive()
        _clear_files(setup)
        server.send("ready")
        while os.waitpid(_fork(lambda: supervise(setup, server)), 0)[1] == 0:
            pass
    _kill_children()


if __name__ == "__main__":
    main()
