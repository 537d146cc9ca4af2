"""Progress and remarks, always on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG_SECONDS = 15
_DONE = re.compile(r"done: (\d+)\s*")

Advance = Callable[[int], None]
Note = Callable[[], str]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """For what is unused or odd, and does no harm."""
    say(f"Warning: {message}")


def print_done(amount: int) -> None:
    """An `Advance` for a child process, whose parent gives each line of its output to `relayed`."""
    print(f"done: {amount}", flush=True)


def relayed(line: str, advance: Advance) -> bool:
    """Whether the line came from `print_done`, in which case it is passed on."""
    if done := _DONE.fullmatch(line):
        advance(int(done[1]))
    return bool(done)


def unheard(amount: int) -> None:
    """The `Advance` of work that nobody watches."""


@contextmanager
def progress(title: str, total: int | None = None, note: Note | None = None) -> Iterator[Advance]:
    """Yields a function that takes the amount just done. A terminal gets a bar, and a log an occasional line.

    What `note` returns is shown with each, and once more at the end.
    """
    with (_bar if sys.stderr.isatty() else _lines)(title, total, note) as advance:
        yield advance


@contextmanager
def _bar(title: str, total: int | None, note: Note | None) -> Iterator[Advance]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.text import Text

    counter = [MofNCompleteColumn()] if total else []
    bar = Progress(TextColumn("{task.description}", markup=False), BarColumn(), *counter, TimeElapsedColumn())
    task = bar.add_task(title, total=total)

    def view() -> Group:
        return Group(bar, Text(f"  {note()}")) if note else Group(bar)

    with Live(get_renderable=view, console=Console(stderr=True), redirect_stdout=False):
        yield lambda amount: bar.advance(task, amount)
        if not total:
            bar.update(task, total=1, completed=1)


@contextmanager
def _lines(title: str, total: int | None, note: Note | None) -> Iterator[Advance]:
    done, last = 0, time.monotonic()

    def log() -> None:
        say(f"{title}: {done:,}" + (f" of {total:,}" if total else "") + (f". {note()}" if note else ""))

    def advance(amount: int) -> None:
        nonlocal done, last
        done += amount
        if time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            log()

    say(f"{title} ...")
    yield advance
    if note:
        log()
