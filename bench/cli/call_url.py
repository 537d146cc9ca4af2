"""`bench call --url`. An outside agent starts it for every call, so it imports neither MCP's SDK nor pydantic.

`bench serve` keeps no session and answers in plain JSON, which makes a call one POST.
"""

import ipaddress
import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any, NoReturn
from urllib.parse import SplitResult, urlsplit

import click

from bench import __version__
from bench.core.errors import BenchError, InputError

MAX_JSON_BYTES = 1024 * 1024

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_HEADERS = {"content-type": "application/json", "accept": "application/json"}
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": __version__},
}


@click.command()
@click.option("--url", required=True)
@click.argument("tool", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}")
def command(url: str, tool: str | None, arguments: str) -> NoReturn:
    text, _ = read_arguments(arguments, _only_checked)
    address = _on_loopback(url)
    if tool is None:
        instructions = _post(address, "initialize", json.dumps(_GREETING)).get("instructions", "")
        tools = _post(address, "tools/list", "{}")["tools"]
        show(overview(instructions, ((each["name"], each["description"], each["inputSchema"]) for each in tools)))
    # The arguments go as they were typed, since a served task records even a call that is past a limit.
    result = _post(address, "tools/call", f'{{"name": {json.dumps(tool)}, "arguments": {text}}}')
    show("\n".join(part["text"] for part in result["content"]), failed=bool(result.get("isError")))


def read_arguments(argument: str, read: Callable[[str], Any]) -> tuple[str, dict[str, Any]]:
    """As text, and as `read` parses it."""
    data = sys.stdin.buffer.read(MAX_JSON_BYTES + 1) if argument == "-" else os.fsencode(argument)
    if len(data) > MAX_JSON_BYTES:
        raise InputError(f"The arguments are over the limit of {MAX_JSON_BYTES // 1024} KiB.")
    try:
        parsed = read(text := data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise InputError('The arguments must be a JSON object, such as {"sql": "SELECT 1"}.')
    return text, parsed


def overview(instructions: str, tools: Iterable[tuple[str, str, object]]) -> str:
    sections = [f"## {name}\n{description}\n{json.dumps(schema)}" for name, description, schema in tools]
    return "\n\n".join([instructions, *sections]).strip()


def show(reply: str, *, failed: bool = False) -> NoReturn:
    # A reply can hold anything, and a terminal would obey its escape sequences.
    print(_CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", reply) if sys.stdout.isatty() else reply)
    sys.exit(1 if failed else 0)


def _only_checked(text: str) -> Any:
    try:
        return json.loads(text, parse_int=str)
    except RecursionError:
        from bench.agents.limits import read_json

        return read_json(text)


def _post(address: SplitResult, method: str, params: str) -> Any:
    body = f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}'
    try:
        with closing(HTTPConnection(address.hostname or "", address.port or 80)) as connection:
            connection.request("POST", address.path.rstrip("/"), body.encode(), _HEADERS)
            response = connection.getresponse()
            if response.status != 200:
                raise HTTPException(f"HTTP {response.status} {response.reason}")
            answer = json.load(response)
        return answer["result"]
    except (OSError, HTTPException, ValueError) as error:
        cause = str(error)
    except (KeyError, TypeError):
        cause = f"its reply was {json.dumps(answer)[:300]}"
    raise BenchError(f"No MCP server answered at {address.geturl()}: {cause}")


def _on_loopback(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        local = parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
        if local and parts.scheme == "http" and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise InputError(f"--url takes an address on this machine, such as http://127.0.0.1:8000/mcp, not {url!r}.")
