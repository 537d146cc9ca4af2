"""What each tool's calls took, and their errors grouped by message."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.core.arm import ArmInfo
from bench.core.transcript import ToolCall, Transcript
from bench.report.records import ErrorGroup, ToolUse
from bench.runs.effort import is_discovery, tool_calls

UNKNOWN_TOOL = "(unknown)"
BLANK = "…"
_LONGEST_MESSAGE = 160
_LONGEST_EXAMPLE = 600

_EXCEPTION = re.compile(r'^  File ".*\n(?:  .*\n)*(\S.*)', re.MULTILINE)
_CAUSE = re.compile(r"^caused by\n(.+)", re.MULTILINE)
_QUOTED = re.compile(r"""(?<!\w)(['"`]).*?\1(?!\w)""")
_SENTENCE = re.compile(r"(?:\S+ ){2,}?\S*?(?=[.!?](?: |$))")
"""The first one of three words or more, so that an error's code is not taken for it. Advice comes after it."""
_ECHO = re.compile(r"\bSELECT\b.*\bFROM\b.*")
_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
_NAMING = re.compile(r"\b(?:named?|column|field|table|function|identifier|alias|for|before) $", re.IGNORECASE)
_PROSE = {"and", "as", "for", "from", "in", "is", "name", "not", "of", "on", "or", "with"}
_NUMBER = re.compile(r"(?<!\w)\d(?:[\w.,:+-]*\w)?")


@dataclass
class Failure:
    message: str
    """Without its particulars."""
    statement: str
    reply: str
    wasted: int = 1
    """The failed call, and the discovery calls that came of it."""


@dataclass(frozen=True)
class Call:
    tool: str
    size: int
    seconds: float | None
    failure: Failure | None


def calls_of(transcript: Transcript, info: ArmInfo | None) -> list[Call]:
    """A discovery call is laid to the last error if it came in a later turn, and before any query had worked again."""
    offered = {tool.name for tool in info.tools} if info else set()
    calls: list[Call] = []
    pending: tuple[int, Failure] | None = None
    for turn, call, result in tool_calls(transcript):
        failure = None
        if result.is_error:
            said = statement(call)
            failure = Failure(
                general(result.text, said), _cut(said, _LONGEST_EXAMPLE), _cut(result.text, _LONGEST_EXAMPLE)
            )
            pending = turn, failure
        elif pending and turn > pending[0]:
            if is_discovery(call, info.sql_tool if info else None, info.engine if info else None):
                pending[1].wasted += 1
            else:
                pending = None
        tool = call.name if call.name in offered else UNKNOWN_TOOL
        calls.append(Call(tool, len(result.text.encode()), result.seconds, failure))
    return calls


def statement(call: ToolCall) -> str:
    """A query or program as it was written, and any other arguments as JSON."""
    values = list(call.arguments.values()) if isinstance(call.arguments, dict) else []
    if len(values) == 1 and isinstance(values[0], str):
        return values[0]
    return json.dumps(call.arguments, ensure_ascii=False)


def general(error: str, statement: str) -> str:
    """The sentence that says what is wrong, without its quotations, its numbers and the names that the agent gave."""
    lines = _EXCEPTION.findall(error) or _CAUSE.findall(error) or error.strip().splitlines()[:1] or ["(no message)"]
    text = _QUOTED.sub(rf"\1{BLANK}\1", " ".join(lines[-1][: 4 * _LONGEST_MESSAGE].split()))
    text = _ECHO.sub(BLANK, sentence[0] if (sentence := _SENTENCE.match(text)) else text)
    given = {part for name in _NAME.findall(statement.lower()) for part in name.split(".")} - _PROSE

    def unnamed(name: re.Match[str]) -> str:
        no_word = "_" in name[0] or "." in name[0] or _NAMING.search(text, 0, name.start())
        return BLANK if no_word and name[0].lower().rpartition(".")[2] in given else name[0]

    return _cut(_NUMBER.sub("N", _NAME.sub(unnamed, text)), _LONGEST_MESSAGE)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + BLANK


def tool_use(episodes: Sequence[Sequence[Call]], offered: Iterable[str]) -> dict[str, ToolUse]:
    by_tool: dict[str, list[tuple[int, Call]]] = {name: [] for name in offered}
    for episode, calls in enumerate(episodes):
        for call in calls:
            by_tool.setdefault(call.tool, []).append((episode, call))
    return {
        name: ToolUse(
            episodes=len({episode for episode, _ in made}),
            calls=len(made),
            errors=sum(call.failure is not None for _, call in made),
            bytes_returned=sum(call.size for _, call in made),
            seconds=_seconds([call for _, call in made]),
        )
        for name, made in by_tool.items()
    }


def _seconds(calls: Sequence[Call]) -> float | None:
    """A call that the kit refused has no time. Any other without one is from a run that timed none."""
    times = [call.seconds for call in calls if call.seconds is not None or not call.failure]
    return round(sum(filter(None, times)), 4) if times and None not in times else None


def error_groups(episodes: Sequence[Sequence[Call]], correct: Sequence[bool | None]) -> tuple[ErrorGroup, ...]:
    """Those that wasted the most come first. The example is the shortest statement, as the easiest to read."""
    groups: Mapping[tuple[str, str], list[tuple[int, Failure]]] = defaultdict(list)
    for episode, calls in enumerate(episodes):
        for call in calls:
            if call.failure:
                groups[call.tool, call.failure.message].append((episode, call.failure))
    found = []
    for (tool, message), failures in groups.items():
        example = min((each for _, each in failures), key=lambda each: len(each.statement))
        met = {episode for episode, _ in failures}
        found.append(
            ErrorGroup(
                tool=tool,
                message=message,
                errors=len(failures),
                wasted_calls=sum(each.wasted for _, each in failures),
                episodes=len(met),
                wrong=sum(not correct[episode] for episode in met),
                statement=example.statement,
                reply=example.reply,
            )
        )
    return tuple(sorted(found, key=lambda group: (-group.wasted_calls, group.tool, group.message)))
