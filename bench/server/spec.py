"""What an engine says of itself. Code asks this, and never tests an engine's name."""

import importlib.util
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from bench.core.catalog import Table
from bench.core.protocol import EngineName, Feature, Toolset

Language: TypeAlias = str
KIT_LANGUAGES = ("sql", "python")
"""Those in which the kit itself writes solutions and offers tools."""


class Distribution(NamedTuple):
    package: str
    module: str


@dataclass(frozen=True)
class DataSize:
    rows: int
    parquet: int
    plain: int
    """In bytes: as compressed files, and as columns in memory."""


@dataclass(frozen=True, kw_only=True)
class EngineSpec:
    """The `SPEC` of a folder in bench/engines. It must load where the engine's own libraries are not installed."""

    name: EngineName
    """Of its folder, here and in images/."""
    title: str
    """As reports print it."""
    languages: tuple[Language, ...]
    """What an agent writes for it. Any but `KIT_LANGUAGES` is spelled as a prompt should name it."""
    arms: Mapping[str, Toolset]
    """Its arms by name."""
    words: tuple[str, ...]
    """Patterns for the names and functions that give it away. The judge is not shown them."""
    fences: tuple[str, ...] = ()
    """What a model may call its language at the top of a code block, beside its name and any word with "sql"."""
    catalog_schemas: tuple[str, ...] = ()
    catalog_tables: tuple[str, ...] = ()
    """Patterns for its own schemas and tables that tell what there is. Reading one counts as discovery."""
    time_casts: tuple[str, ...] = ()
    """Its own functions that make a time of text, in lower case. The grader reads a query's period through them."""
    holds: Callable[[Table], bool] = lambda table: True
    """Whether its data model can store a table. It is read back against only these."""

    local: bool = True
    """Whether it can run as a child process, with no Docker."""
    extra: str | None = None
    """The kit's optional extra that it needs for that."""
    modules: tuple[str, ...] = ()
    """What that extra installs, by the names that are imported."""
    writable_store: bool = False
    """Whether it opens its files for writing even to read them. Each container then gets a throw-away copy."""
    server_variable: str | None = None
    """The `BENCH_` variable that points it at a user's own server. It becomes a setting."""
    server_environment: tuple[str, ...] = ()
    """Prefixes of the other variables that the client of such a server reads."""
    system_versions: Mapping[str, int] = field(default_factory=dict)
    """Software that Debian updates under any image that is built anew, and how many parts of its version to compare."""
    wheel: Distribution | None = None
    """The Python package that is the engine, where a variant may bring another build of it."""
    fixed_settings: tuple[str, ...] | None = None
    """Patterns for the settings that isolate it, which no variant may change. None if it takes no settings."""
    switches: Mapping[Feature, Mapping[str, str]] = field(default_factory=dict)
    """Features of its own that its arms can run without, and the settings that turn each off."""
    disk: Callable[[DataSize], float] = lambda size: 1.25 * size.parquet
    """The bytes that its store takes, or a little more."""
    reference: bool = False
    """Whether the kit itself uses it where any SQL engine would do. Exactly one is, and it is always installed."""

    @property
    def own_language(self) -> Language | None:
        """For such a language the folder brings the tools, the solutions and the rules of which tasks apply."""
        return next((language for language in self.languages if language not in KIT_LANGUAGES), None)

    @property
    def takes_queries(self) -> bool:
        """Whether a query can be submitted to it as an answer."""
        return "sql" in self.languages or self.own_language is not None

    @property
    def lacks(self) -> str | None:
        """The command that would install it here, unless it is installed."""
        installed = all(map(importlib.util.find_spec, self.modules))
        return None if installed else f"pip install 'ts-agent-bench[{self.extra}]'"


def spec_of(name: EngineName) -> EngineSpec:
    spec: EngineSpec = importlib.import_module(f"bench.engines.{name}").SPEC
    return spec
