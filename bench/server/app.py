"""An arm's MCP server."""

import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from pydantic import ValidationError

from bench.core.protocol import ACTED_META, EPISODE_META, EngineName, Toolset
from bench.server.acting import watching
from bench.server.backend import StoreError, ToolEngine
from bench.server.database import open_database
from bench.server.formatting import cut_text
from bench.server.generic import driver_tools, generic_tools
from bench.server.instructions import PYTHON_TOOLS, SQL_TOOLS, WITHOUT_SQL
from bench.server.python.tools import EPISODE, open_python
from bench.server.spec import spec_of
from bench.server.store import open_engine
from bench.server.toolkit import Tool, ToolFailure, ToolOptions, short

_MOST_PROBLEMS = 5


@asynccontextmanager
async def open_app(
    engine: EngineName,
    store: Path,
    toolset: Toolset,
    options: ToolOptions,
    scratch: Path | None = None,
    sweep: Sequence[Path] = (),
    settings: Mapping[str, str] | None = None,
) -> AsyncIterator[Server[Any]]:
    if "python" in spec_of(engine).languages:
        with open_engine(engine, store, options.limits, scratch) as files:
            async with open_python(files, options, sweep) as python:
                yield make_app(
                    f"{files.instructions()}\n\n{PYTHON_TOOLS}", python.tools(), python.driver_tools(), options
                )
        return
    if spec_of(engine).own_language:
        with open_engine(engine, store, options.limits, scratch, settings) as own:
            assert isinstance(own, ToolEngine)
            async with own.tools(options) as (listed, hidden):
                yield make_app(own.instructions(), listed, hidden, options)
        return
    async with open_database(engine, store, options.limits, scratch, settings) as db:
        tools = generic_tools(db, options)
        if toolset == "timeseries":
            from bench.server.timeseries import indexed_tools  # Only its arms pay for importing it.

            tools = await indexed_tools(db, options, tools)
        instructions = WITHOUT_SQL if "sql" in options.without else f"{db.instructions}\n\n{SQL_TOOLS[toolset]}"
        yield make_app(instructions, tools, driver_tools(db, options), options)


def make_app(instructions: str, listed: Sequence[Tool], hidden: Sequence[Tool], options: ToolOptions) -> Server[Any]:
    tools = {tool.name: tool for tool in (*listed, *hidden)}
    specs = [types.Tool(name=t.name, description=t.description, input_schema=t.input_schema) for t in listed]

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=specs)

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        EPISODE.set(dict(context.meta or {}).get(EPISODE_META))
        meta = None
        try:
            if call.name not in tools:
                names = ", ".join(tool.name for tool in listed)
                raise ToolFailure(f"Unknown tool {short(call.name)!r}. The tools are {names}.")
            with watching() as acted:
                text, failed = await _run(tools[call.name], call.arguments or {}), False
            meta = {ACTED_META: sorted(acted)} if acted else None
        except ToolFailure as failure:
            text, failed = cut_text(str(failure), options), True
        except StoreError as error:
            # An error reply would count against the agent. A server that is gone is restarted, and the episode retried.
            print(f"Error: {error}", file=sys.stderr, flush=True)
            os._exit(1)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed, _meta=meta)

    return Server("ts-agent-bench", instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool)


async def _run(tool: Tool, arguments: dict[str, Any]) -> str:
    try:
        valid = tool.arguments.model_validate(arguments)
    except ValidationError as error:
        found = error.errors()[:_MOST_PROBLEMS]
        problems = (": ".join(filter(None, (short(".".join(map(str, e["loc"]))), e["msg"]))) for e in found)
        accepted = ", ".join(tool.input_schema.get("properties", ())) or "no arguments"
        raise ToolFailure(f"Invalid arguments ({'; '.join(problems)}). {tool.name} takes {accepted}.") from None
    return await tool.run(valid)
