"""What every kind of suite provides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, TypeVar

from bench.core.dataset import Dataset
from bench.core.frozen import digest
from bench.query.script import Solver
from bench.scoring.task import Task
from bench.suites.spec import SuiteNotes, SuiteSpec

Item = TypeVar("Item")


@dataclass(frozen=True)
class Sources:
    """Where a suite's files are on this machine. None of it is stored in a run."""

    datasets: Path
    """The folder to pass to `cached_dataset`."""
    download: Path | None = None
    """The user's `--data` folder."""


@dataclass(frozen=True)
class Suite:
    spec: SuiteSpec
    dataset: Dataset
    tasks: tuple[Task, ...]
    """Ordered so that the first few, which `--limit` takes, are a fair mix."""
    solve: Solver
    notes: SuiteNotes = field(default_factory=SuiteNotes)

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.dataset.fingerprint, self.tasks)


@dataclass(frozen=True)
class Kind:
    """The `KIND` in a folder's suite.py. Code asks this, and never tests a kind's name."""

    build: Callable[[SuiteSpec, Sources], Suite]
    solve: Solver
    imported: bool = False
    """Whether it reads the user's `--data`. Otherwise its file and the code decide it, so its tasks are cached."""
    sql_only: bool = False
    """Whether its answers are queries, so that it runs only in arms that take them."""
    audit: Literal["agents", "own"] | None = None
    """How `bench tasks audit` checks it: with the scripted agents, or with `audit(spec, settings)` in its audit.py."""
    anchor: Callable[[dict[str, Any], Path], dict[str, Any]] | None = None
    """Makes a suite file's options hold without that file, as they must in a run. Only paths in them need this."""
    files: Callable[[SuiteSpec, Sources], str] | None = None
    """A hash of the files that the options name, if any, so that cached tasks follow them. `--data` moves them."""


def in_turns(groups: Iterable[Sequence[Item]]) -> tuple[Item, ...]:
    """One from each group in turn, so that the first few are a fair mix."""
    return tuple(item for turn in zip_longest(*groups) for item in turn if item is not None)
