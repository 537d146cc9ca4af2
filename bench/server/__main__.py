"""`python -m bench.server`: load a dataset into an engine, read it back, serve it over MCP, or unload it."""

import argparse
import asyncio
import gc
import json
import sys
from pathlib import Path
from typing import get_args

import anyio

from bench.core.progress import print_done, unheard
from bench.core.protocol import FEATURES, EngineName, Limits, Toolset
from bench.server import store as engines
from bench.server.backend import StoreError
from bench.server.confine import DUMPABLE, prctl
from bench.server.spec import spec_of
from bench.server.toolkit import ToolOptions


class DirectOutput(anyio.AsyncFile[str]):
    """MCP's own output hands each write and each flush to a thread, which costs more than a small query."""

    async def write(self, text: str) -> int:
        sys.stdout.buffer.write(text.encode())
        return len(text)

    async def flush(self) -> None:
        sys.stdout.buffer.flush()


def engine(name: str) -> EngineName:
    try:
        return spec_of(name).name
    except (ModuleNotFoundError, AttributeError):
        raise argparse.ArgumentTypeError(f"there is no engine {name!r}") from None


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.server", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    load, check, serve, unload = map(commands.add_parser, ("load", "check", "serve", "unload"))
    for command in (load, check, serve, unload):
        command.add_argument("--engine", required=True, type=engine, help="a folder of bench/engines")
        command.add_argument("--store", required=True, type=Path, help="where the engine keeps the data")
    for command in (check, serve):
        command.add_argument("--scratch", type=Path, help="a writable folder that no other server uses")
        command.add_argument("--settings", default={}, type=json.loads, metavar="JSON", help="for the engine")
    for command in (load, check):
        command.add_argument(
            "--progress", action="store_const", const=print_done, default=unheard, help="print counts of rows done"
        )
    load.add_argument("--source", required=True, type=Path, help="a dataset's public folder")
    serve.add_argument("--toolset", default="generic", choices=get_args(Toolset))
    serve.add_argument("--without", action="append", default=[], choices=FEATURES)
    serve.add_argument("--limits", default=Limits(), type=Limits.model_validate_json, metavar="JSON")
    serve.add_argument(
        "--sweep",
        action="append",
        default=[],
        type=Path,
        help="in a container, a folder that Python code may write to; it is EMPTIED after every episode",
    )
    arguments = parser.parse_args()
    if arguments.command == "serve" and arguments.toolset not in (toolsets := spec_of(arguments.engine).arms.values()):
        parser.error(f"{arguments.engine} has only the {' and '.join(toolsets)} toolset")
    return arguments


async def serve(arguments: argparse.Namespace) -> None:
    from mcp.server.stdio import stdio_server  # The other commands start faster without MCP.

    from bench.server.app import open_app

    prctl(DUMPABLE, 0)  # An agent's code runs as the same user, and could otherwise reach this process through /proc.
    options = ToolOptions(arguments.limits, frozenset(arguments.without))
    for feature in arguments.without:
        arguments.settings |= spec_of(arguments.engine).switches.get(feature, {})
    async with (
        open_app(
            arguments.engine,
            arguments.store,
            arguments.toolset,
            options,
            arguments.scratch,
            arguments.sweep,
            arguments.settings,
        ) as app,
        stdio_server(stdout=DirectOutput(sys.stdout)) as (reading, writing),
    ):
        gc.freeze()
        await app.run(reading, writing, app.create_initialization_options())


def main() -> None:
    arguments = parse()
    try:
        match arguments.command:
            case "load":
                engines.load(arguments.engine, arguments.source, arguments.store, arguments.progress)
            case "check":
                found = engines.check(
                    arguments.engine, arguments.store, arguments.scratch, arguments.settings, arguments.progress
                )
                print(found.model_dump_json())
            case "serve":
                asyncio.run(serve(arguments))
            case "unload":
                engines.unload(arguments.engine, arguments.store)
    except (StoreError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
