"""The tools' options that have no switch, and how to tell from a call that one was used."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.core.arm import ArmInfo
from bench.core.transcript import ToolCall, ToolResult


@dataclass(frozen=True)
class Option:
    tools: tuple[str, ...]
    arguments: tuple[str, ...]
    word: str = ""
    """What one of the arguments must hold, beyond being set."""

    def among(self, tool: str, arguments: object) -> bool:
        """Takes a call's arguments, or the properties of a tool's schema."""
        if tool not in self.tools or not isinstance(arguments, dict):
            return False
        return any(value and self.word in str(value) for value in map(arguments.get, self.arguments))


_LISTINGS, _RANGE = ("list_tables", "describe_table"), ("query_range",)
OPTIONS = {
    "listing search": Option(_LISTINGS, ("query",)),
    "paging": Option((*_LISTINGS, "find_series"), ("offset",)),
    "groups": Option(_RANGE, ("group_by", "combine")),
    "slope": Option(_RANGE, ("aggregates",), "slope"),
    "crossing": Option(_RANGE, ("aggregates",), "first_"),
    "dedupe": Option(_RANGE, ("dedupe", "after_dedupe")),
    "after dedupe": Option(_RANGE, ("after_dedupe",)),
    "unit": Option((*_RANGE, "latest_values"), ("unit",)),
}


def options_offered(info: ArmInfo | None) -> list[str]:
    """Read from the run's own definitions, so a release that lacked one is not said to have left it unused."""
    tools = info.tools if info and info.toolset else ()
    schemas = [(tool.name, tool.input_schema.get("properties")) for tool in tools]
    return [name for name, option in OPTIONS.items() if any(option.among(*each) for each in schemas)]


def options_used(ran: Iterable[tuple[ToolCall, ToolResult]]) -> frozenset[str]:
    calls = [(call.name, call.arguments) for call, result in ran if not result.is_error]
    return frozenset(name for name, option in OPTIONS.items() if any(option.among(*each) for each in calls))
