"""Every word that an outside agent reads, beyond the arm's own. None of it depends on a task's kind or answer."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from bench.agents.submission import SUBMIT_TOOLS, submit_tool
from bench.core.answer import AnswerForm
from bench.core.arm import ArmInfo, ToolSpec
from bench.core.errors import InputError
from bench.core.transcript import SUBMIT
from bench.scoring.task import Task

INSTRUCTIONS, LIST, START, GIVE_UP = "read_instructions", "list_tasks", "start_task", "give_up"
TASK = "task"
"""The argument that says which task a call is for. It travels with the call, so a client needs no session."""

_RULES = """\
This is a test of {count} independent questions about time-series data. For each one:

1. Call start_task. It gives you a question and its task number.
2. Work on it with the data tools, passing that number as "task" in every call.
3. Call submit_answer, with "task", once. You are not told whether it is right.

- Base the answer on the data. Find out what the tables and series mean before you rely on them.
- The question's own definitions, time zone and precision decide what is right.
- The data is read-only. Use only these tools to reach it.
- Nobody will reply to a question of yours.

{instructions}"""

_NUMBER: dict[str, Any] = {"type": "integer", "description": "The task's number, from start_task."}


def _tool(name: str, description: str, required: Sequence[str] = (), **properties: Any) -> ToolSpec:
    schema: dict[str, Any] = {"type": "object", "properties": properties, "required": list(required)}
    return ToolSpec(name=name, description=description, input_schema={**schema, "additionalProperties": False})


DESK_TOOLS = (
    _tool(INSTRUCTIONS, "Read the rules of the test, the notes on the database, and every tool's arguments."),
    _tool(LIST, "See which task numbers are waiting, in progress and finished."),
    _tool(
        START,
        "Take a task and read its question. Nobody else is then given it.",
        task={"type": "integer", "description": "The task to take. Default: the next one waiting."},
        resume={"type": "boolean", "description": "Go on with a task that is in progress, and read it again."},
    ),
    _tool(GIVE_UP, "End a task with no answer. To say that it cannot be answered, submit that.", [TASK], task=_NUMBER),
)


def rules(arm: ArmInfo, count: int) -> str:
    return _RULES.format(count=count, instructions=arm.instructions).strip()


def offered_tools(arm: ArmInfo, forms: Collection[AnswerForm]) -> tuple[ToolSpec, ...]:
    for tool in arm.tools:
        if tool.name in {SUBMIT, *(own.name for own in DESK_TOOLS)} or TASK in _properties(tool):
            raise InputError(f"Cannot serve this arm: its tool {tool.name} has a name or an argument that serve needs.")
    submits = [submit_tool(form, arm.language) for form in SUBMIT_TOOLS if form in forms]
    fields = {name: field for tool in submits for name, field in _properties(tool).items()}
    return (*DESK_TOOLS, *map(_for_task, (*arm.tools, _tool(SUBMIT, submits[0].description, **fields))))


def manual(rules: str, tools: Sequence[ToolSpec]) -> str:
    """For a client that shows its agent neither the server's instructions nor its list of tools."""
    entries = (
        f"{tool.name}: {tool.description}\n{json.dumps(_properties(tool), ensure_ascii=False)}" for tool in tools
    )
    return "\n\n".join([rules, "The tools, each with its arguments:", *entries])


def assignment(number: int, task: Task, arm: ArmInfo) -> str:
    tools, fields = ", ".join(tool.name for tool in arm.tools), ", ".join(_properties(SUBMIT_TOOLS[task.form]))
    return (
        f"Task {number}\n\n{task.question}\n\n"
        f'Pass "{TASK}": {number} in every call. The data tools are {tools}. '
        f"Finish with {SUBMIT} ({fields}). {INSTRUCTIONS} explains them all."
    )


def _properties(tool: ToolSpec) -> dict[str, Any]:
    properties = tool.input_schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _for_task(tool: ToolSpec) -> ToolSpec:
    required = tool.input_schema.get("required")
    schema = {
        **tool.input_schema,
        "properties": {TASK: _NUMBER, **_properties(tool)},
        "required": [TASK, *(required if isinstance(required, list) else [])],
    }
    return tool.model_copy(update={"input_schema": schema})
