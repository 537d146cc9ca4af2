"""Which tools an episode called and which features acted in it, read from its transcript."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bench.arms.definitions import Arm
from bench.core.arm import ArmInfo, Variant
from bench.core.protocol import Feature
from bench.core.transcript import ToolCall, ToolResult, Transcript
from bench.report.tool_options import options_used
from bench.runs.effort import tool_calls

_METADATA = re.compile(r"(?<![a-z])(?:description|comment|help|[Uu]nits?|(?:dictionary|tables)\.md)(?![a-z])")
"""The names of the columns, notes and file that hold descriptions and units."""
_ADVICE = re.compile(r"(?!Invalid arguments|Unknown tool|Stopped).*\. \w")
"""The time-series tools say what is wrong in one sentence, and advise in the next."""
_NO_SUCH_TOOL = ("Unknown tool", "There is no tool")


def _has_note(result: ToolResult, start: str) -> bool:
    return f"\n{start}" in result.text


def _described(call: ToolCall, result: ToolResult) -> bool:
    return not result.is_error and bool(_METADATA.search(str(call.arguments)) or _METADATA.search(result.text))


def _hinted(call: ToolCall, result: ToolResult) -> bool:
    advised = result.is_error and call.name != "run_sql" and _ADVICE.match(result.text)
    return bool(advised) or _has_note(result, "Hint: ") or "Nearest words: " in result.text


def _sent_sql(call: ToolCall, result: ToolResult) -> bool:
    return call.name == "run_sql" and not (result.is_error and result.text.startswith(_NO_SUCH_TOOL))


@dataclass(frozen=True)
class Sign:
    meaning: str
    seen: Callable[[ToolCall, ToolResult], bool]


SIGNS: dict[Feature, Sign] = {
    "metadata": Sign("a description or unit was read", _described),
    "downsampling": Sign("a reply was downsampled", lambda _, result: _has_note(result, "Downsampled: ")),
    "helpful-errors": Sign("a hint was given", _hinted),
    "result-caps": Sign("a reply was cut", lambda _, result: _has_note(result, "[cut")),
    "sql": Sign("a statement was sent to run_sql", _sent_sql),
    "rollups": Sign(
        "a rollup answered, or a tool read the latest-value index", lambda _, result: "rollups" in result.acted
    ),
}
"""Each must fit the replies of every release. A feature with no row is not counted, and never called not exercised."""


@dataclass(frozen=True)
class Activity:
    calls: Counter[str]
    errors: Counter[str]
    """Both by tool."""
    acted: frozenset[Feature]
    options: frozenset[str]


def watched_features(variant: Variant, info: ArmInfo | None) -> list[Feature]:
    """Those that are on and can be seen. The kit does not know the words of a user's own server."""
    switches = Arm(variant.arm, info.engine, info.toolset).switches if info and info.toolset else ()
    if info and not info.setup:  # The run is older than the rollups.
        switches = tuple(feature for feature in switches if feature != "rollups")
    return [feature for feature in switches if feature in SIGNS and feature not in variant.without]


def activity_of(transcript: Transcript, features: list[Feature], *, schema_in_prompt: bool) -> Activity:
    ran = [(call, result) for _, call, result in tool_calls(transcript)]
    acted = {feature for feature in features if any(SIGNS[feature].seen(*each) for each in ran)}
    if schema_in_prompt and "metadata" in features and _METADATA.search(transcript.prompt):
        acted.add("metadata")
    return Activity(
        Counter(call.name for call, _ in ran),
        Counter(call.name for call, result in ran if result.is_error),
        frozenset(acted),
        options_used(ran),
    )
