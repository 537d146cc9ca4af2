"""What an episode took of the agent beyond tokens: the bytes that it read, and what its calls were for."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from bench.arms.definitions import MAIN_ENGINES
from bench.core.answer import AnswerForm
from bench.core.arm import ToolSpec
from bench.core.transcript import SUBMIT, ToolCall, ToolResult, Transcript
from bench.engines import ENGINES
from bench.runs.records import Manifest, Measures

_FORMAT_1_SUBMIT_BYTES = {"standard": 1389, "failures": 1061, "query": 434}
"""A manifest of format 1 does not hold the definitions of `submit_answer`. These were their sizes."""

_LOOKING_TOOL = re.compile(r"(?<![a-z])(?:list|describe|find|show|schemas?)(?![a-z])", re.IGNORECASE)
_SQL_COMMENT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LOOKING_PYTHON = re.compile(r"(?:dictionary|tables)\.md|\b(?:listdir|scandir|iterdir|walk|r?glob)\(")
_READING_PYTHON = re.compile(
    r"read_csv|open_csv|read_table|loadtxt|genfromtxt|[rR]eader\(|dataset\(|open\([^\n]{0,200}csv"
)


def with_effort(measures: Measures, transcript: Transcript, form: AnswerForm, manifest: Manifest | None) -> Measures:
    """Without the manifest, which holds the system prompt and the tools, `bytes_read` lacks those two."""
    read = len(transcript.prompt.encode()) + measures.bytes_returned
    arm = manifest.started(measures.variant) if manifest else None
    if manifest and arm:
        submit = manifest.submit_tools.get(form)
        read += len(arm.system_prompt.encode()) + (_size([submit]) if submit else _FORMAT_1_SUBMIT_BYTES[form])
        read += _size(arm.info.tools) if manifest.mode == "agent" else 0
    sql_tool, engine = (arm.info.sql_tool, arm.info.engine) if arm else (("run_sql", "sql"), None)
    discovery = sum(is_discovery(call, sql_tool, engine) for _, call, _ in tool_calls(transcript))
    return measures.model_copy(
        update={"bytes_read": read, "discovery_calls": discovery, "query_calls": measures.tool_calls - discovery}
    )


def tool_calls(transcript: Transcript) -> Iterator[tuple[int, ToolCall, ToolResult]]:
    """Each call that ran, apart from submissions, with the number of its turn and its result."""
    for number, turn in enumerate(transcript.turns, 1):
        ran = zip(turn.reply.calls, turn.results, strict=False)
        yield from ((number, call, result) for call, result in ran if call.name != SUBMIT)


def is_discovery(call: ToolCall, sql_tool: tuple[str, str] | None, engine: str | None = None) -> bool:
    """Whether a call only asks what there is. That goes by what it does, since an arm may have no tool for it."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    if sql_tool and call.name == sql_tool[0]:
        return bool(_looking_sql(engine).search(_SQL_COMMENT.sub(" ", str(arguments.get(sql_tool[1])))))
    if call.name == "run_python":
        code = str(arguments.get("code"))
        return bool(_LOOKING_PYTHON.search(code)) and not _READING_PYTHON.search(code)
    return bool(_LOOKING_TOOL.search(call.name))


@cache
def _looking_sql(engine: str | None) -> re.Pattern[str]:
    """The main engines' catalogs count in every arm. Another's counts only in its own, so adding it moves no figure."""
    specs = [spec for name, spec in ENGINES.items() if name in (engine, *MAIN_ENGINES)]
    schemas = "|".join(["information_schema", *(schema for spec in specs for schema in spec.catalog_schemas)])
    tables = "|".join(table for spec in specs for table in spec.catalog_tables)
    return re.compile(rf"\A\s*(?:show|desc|describe)\b|\b(?:{schemas})\.|\b(?:from|join)\s+(?:{tables})\b", re.I)


def _size(tools: Iterable[ToolSpec]) -> int:
    return sum(len(tool.model_dump_json().encode()) for tool in tools)
