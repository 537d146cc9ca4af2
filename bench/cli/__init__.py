"""The `bench` command. A subcommand's module is imported only when it runs, which keeps `--help` quick."""

import importlib

import click

from bench import __version__
from bench.core.commands import ExplainingGroup

COMMANDS = {
    "run": "Run an agent on a suite in one or more arms.",
    "plan": "Say which run a budget buys, and what it could detect.",
    "ablate": "Run an arm whole, and with each feature switched off.",
    "report": "Compare the arms of one or more runs.",
    "compare": "Say what changed from one run to another, and gate on it.",
    "show": "List a run's episodes, or print their transcripts.",
    "plot": "Draw the main charts of one or more runs as SVG, PNG or PDF.",
    "export": "Write the episodes of runs for other tools.",
    "verify": "Check a run against its regenerated tasks.",
    "judge": "Have a model grade the explanations of a run.",
    "merge": "Join the shards of a run.",
    "init": "Write a suite file for your own CSV and Parquet files.",
    "tasks": "List, audit or export a suite's tasks.",
    "call": "Call one of an arm's tools.",
    "serve": "Offer the tasks and an arm's tools to your own agent, over MCP.",
    "study": "Register a study before its first episode, and carry it out.",
    "openrca": "Score or export OpenRCA predictions.",
    "images": "Build, list, save or load the arms' images.",
    "doctor": "Check what this machine can run.",
    "clean": "Remove what finished or killed runs left behind.",
}
"""Each is `command` in the module of its name."""


class _Commands(ExplainingGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"bench.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """A plain `bench call --url` is spared the imports that the other flags of `bench call` need."""
        flags = [arg.partition("=")[0] for arg in args if arg.startswith("-") and arg != "-"]
        if args[0] == "call" and flags == ["--url"]:
            return "call", importlib.import_module("bench.cli.call_url").command, args[1:]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ts-agent-bench")
def main() -> None:
    """Benchmark an LLM agent on the same time-series data in different databases."""
