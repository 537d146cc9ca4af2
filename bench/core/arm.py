"""What the agent loop and the scheduler know of an arm."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from operator import not_
from typing import Literal, Protocol

from pydantic import Field, JsonValue

from bench.core.changes import Changes
from bench.core.errors import BenchError
from bench.core.frozen import Frozen, digest
from bench.core.protocol import EngineName, Feature, Limits, QueryResult, Toolset

Runtime = Literal["docker", "local"]


class ArmDown(BenchError):
    """The arm stopped answering. The episode is an `infra_error`, and the arm restarts for the next one."""


class Variant(Frozen):
    """An arm with some features switched off."""

    arm: str
    without: tuple[Feature, ...] = ()
    """Sorted."""

    @property
    def label(self) -> str:
        return f"{self.arm} without {', '.join(self.without)}" if self.without else self.arm


class ToolSpec(Frozen):
    name: str
    description: str
    input_schema: dict[str, JsonValue]


class ArmInfo(Frozen):
    """A started arm, as the model meets it and as the manifest records it."""

    runtime: Runtime
    engine: EngineName | None
    """For a user's own arm, the SQL dialect that its file names, if any."""
    toolset: Toolset | None
    """None for a user's own arm."""
    instructions: str
    tools: tuple[ToolSpec, ...]
    limits: Limits
    versions: dict[str, str] = Field(default_factory=dict)
    """Of the engine and its libraries. One that has several editions says which, as `edition`."""
    setup: dict[str, str] = Field(default_factory=dict)
    """How the engine keeps the data, in words: its storage, indexes and rollups. Older runs did not record it."""
    image_id: str | None = None
    base_image: str | None = None
    packages: tuple[str, ...] = ()
    """The image's Debian packages, as name=version."""
    sql_tool: tuple[str, str] | None = None
    """The tool that runs SQL and its argument, where there is one."""
    language: str | None = Field(None, exclude_if=not_)
    """Its engine's own language, if it has one."""
    declaration: dict[str, JsonValue] | None = None
    """The content of the file that declares a user's own arm."""
    renamed_tools: dict[str, str] = Field(default_factory=dict)
    """For each tool whose name a provider would reject: the name that it is offered under, and its server's."""
    changes: Changes | None = None
    """For a variant of one of the kit's arms."""

    @property
    def tools_hash(self) -> str:
        return digest(self.instructions, self.tools)


@dataclass(frozen=True)
class ToolReply:
    text: str
    is_error: bool = False
    acted: tuple[Feature, ...] = ()
    """Features that acted without showing in the text."""


class ToolSession(Protocol):
    """One episode's access to an arm. Every method may raise `ArmDown`."""

    async def call(self, name: str, arguments: Mapping[str, JsonValue]) -> ToolReply:
        """Call a listed tool. Any other name is a tool error."""
        ...

    async def fetch(self, sql: str) -> QueryResult:
        """Run a submitted query, for grading. The kit's SQL arms only."""
        ...

    async def schema(self) -> str:
        """Every table's description, for a model that may not explore. The kit's SQL arms only."""
        ...


class RunningArm(Protocol):
    @property
    def info(self) -> ArmInfo: ...

    def episode(self) -> AbstractAsyncContextManager[ToolSession]:
        """A session that nothing of another episode reaches. Many may be open at once."""
        ...
