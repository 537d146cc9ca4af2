"""`bench call`: one tool call, as an agent would make it."""

import json
from pathlib import Path
from typing import Any

import anyio
import click

from bench.arms.definitions import ARMS, resolve_arm, variant_of
from bench.arms.launch import choose_runtime, open_arm
from bench.arms.link import in_thread
from bench.cli import call_url, options
from bench.core.arm import ToolReply
from bench.core.protocol import Feature
from bench.settings import Settings, load_settings
from bench.suites.loading import load_suite

MAX_JSON_BYTES = call_url.MAX_JSON_BYTES


@click.command()
@click.option("--arm", metavar="NAME|FILE", help=f"One of {', '.join(ARMS)}, or your own arm's file.")
@click.option("--url", metavar="URL", help="Talk to a `bench serve` on this machine, instead of starting an arm.")
@options.suite
@options.seed
@options.data
@options.runtime
@options.without
@click.argument("tool", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}")
def command(
    arm: str | None,
    url: str | None,
    without: tuple[Feature, ...],
    tool: str | None,
    arguments: str,
    **flags: str | int | Path | None,
) -> None:
    """Call one of an arm's tools and print the reply. Exits 1 on a tool error.

    With no TOOL, print the arm's instructions and tools. JSON holds the arguments; `-` reads it from standard input.

    \b
      bench call --arm NAME run_sql '{"sql": "SELECT count(*) FROM plant_tags"}'
    """
    if bool(arm) == bool(url):
        raise click.UsageError("Give either --arm or --url.")
    if url and (without or any(value is not None for value in flags.values())):
        raise click.UsageError("With --url, the suite and the arm are those that `bench serve` was started with.")
    if url:
        click.get_current_context().invoke(call_url.command, url=url, tool=tool, arguments=arguments)
    _, parsed = call_url.read_arguments(arguments, json.loads)
    reply = anyio.run(_call_arm, str(arm), without, load_settings(**flags), tool, parsed)
    call_url.show(reply.text, failed=reply.is_error)


async def _call_arm(
    name: str, without: tuple[Feature, ...], settings: Settings, tool: str | None, arguments: dict[str, Any]
) -> ToolReply:
    arm = resolve_arm(name)
    variant = variant_of(arm, without)
    runtime = choose_runtime(arm, settings, trusted=False)
    suite = await in_thread(lambda: load_suite(settings))
    async with open_arm(arm, variant.without, suite.dataset, settings, runtime) as running:
        if tool is None:
            tools = ((each.name, each.description, each.input_schema) for each in running.info.tools)
            return ToolReply(call_url.overview(running.info.instructions, tools))
        async with running.episode() as session:
            return await session.call(tool, arguments)
