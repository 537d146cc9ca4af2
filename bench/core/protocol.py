"""What the driver and an arm's server agree on, beyond MCP itself."""

from operator import not_
from typing import Literal, TypeAlias, get_args

from pydantic import Field, JsonValue

from bench.core.frozen import Frozen

EngineName: TypeAlias = str
"""A folder of bench/engines. A stored run may name one that this kit does not have."""
Toolset = Literal["generic", "timeseries"]
Feature = Literal["metadata", "downsampling", "helpful-errors", "result-caps", "sql", "rollups"]
FEATURES: tuple[Feature, ...] = get_args(Feature)

EPISODE_META = "ts-agent-bench/episode"
"""The key, in a tool call's `_meta`, of the episode that makes the call."""
ACTED_META = "ts-agent-bench/acted"
"""The key, in a result's `_meta`, of the features that acted without showing in its text. No model is given them."""

# The driver's own tools. The server does not list them, and no agent's call reaches them.
END_EPISODE = "_end_episode"
"""No arguments. Discards the calling episode's interpreter, processes and files. Only Python arms need it."""
FETCH = "_fetch"
"""Takes `sql`, guarded like `run_sql`, and returns a `QueryResult` as JSON."""
SCHEMA = "_schema"
"""No arguments. Returns every table as the generic `describe_table` words it."""

FETCH_ROWS = 5_000


class Limits(Frozen):
    """The same for every arm."""

    rows: int = 200
    """Rows in one reply."""
    reply_bytes: int = 16_000
    ceiling_bytes: int = 1_000_000
    """What still bounds a reply when `result-caps` is off."""
    call_seconds: float = 60
    call_memory_mb: int = 2048
    cpus: int = 2
    workers: int = 2
    """Calls that run at once. Time spent waiting for a worker does not count toward `call_seconds`."""


class QueryResult(Frozen):
    """A submitted query's rows. Timestamps and dates are ISO 8601 text; NaN and infinities are text too."""

    columns: tuple[str, ...] = ()
    rows: tuple[tuple[JsonValue, ...], ...] = ()
    cut: bool = False
    """There were more than `FETCH_ROWS` rows, or more bytes than the ceiling."""
    error: str | None = None
    engine: EngineName | None = Field(None, exclude_if=not_)
    """The engine that ran it, if that has a language of its own. Otherwise the query is SQL."""
