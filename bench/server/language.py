"""What the driver must know of an engine whose language the kit does not write. It is `LANGUAGE` in its language.py."""

import importlib
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, TypeAlias

from pydantic import JsonValue

from bench.core.answer import Answer, AnswerForm
from bench.core.protocol import EngineName
from bench.server.spec import spec_of


@dataclass(frozen=True)
class Problem:
    """All that an engine learns of a task. Never the truth."""

    workload: str
    template: str
    form: AnswerForm
    params: Mapping[str, Any]


OwnScript: TypeAlias = Generator[tuple[str, dict[str, JsonValue]], str, Answer]
"""A reference solution. It yields a tool's name and arguments, and is sent the reply."""


class QueryWords(Protocol):
    """What a submitted query mentions, from which a wrong one gets its failure class."""

    def reads(self, identifier: str) -> bool:
        """Whether it reads this table or column."""
        ...

    def names(self, value: str) -> bool:
        """Whether it selects series by this stored value."""
        ...

    def covers(self, start: datetime, end: datetime, zone: str) -> bool:
        """False only where it plainly covers another period."""
        ...


@dataclass(frozen=True, kw_only=True)
class OwnLanguage:
    obstacle: Callable[[Problem], str | None]
    """Why a task does not apply to the engine, or None if it does. Reports count the tasks of each reason."""
    solve: Callable[[Problem], OwnScript]
    """Solves any task that applies."""
    read: Callable[[str], QueryWords]


def own_language(engine: EngineName) -> OwnLanguage | None:
    if not spec_of(engine).own_language:
        return None
    found: OwnLanguage = importlib.import_module(f"bench.engines.{engine}.language").LANGUAGE
    return found
